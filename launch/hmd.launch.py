"""Starts the zoo_ar graph. `ros2 launch zoo_ar hmd.launch.py --show-args` lists the arguments."""

import time

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown, TimerAction
from launch.events.process import ProcessExited
from launch_ros.actions import Node

from launch import Action, LaunchContext, LaunchDescription
from zoo_ar.settings import describe
from zoo_tools.graph import ARGUMENTS, RESTART_DELAY, Plan, grace, plan, should_restart


def generate_launch_description() -> LaunchDescription:
    # An empty argument leaves the value to the parameter file, and then to the node.
    arguments = [
        DeclareLaunchArgument(name, default_value="", description=describe(entry))
        for name, entry in ARGUMENTS.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=start_graph)])


def start_graph(context: LaunchContext) -> list[Action]:
    given = context.launch_configurations
    graph = plan({name: given[name] for name in ARGUMENTS if given[name]})
    return [node(name, graph) for name in graph.nodes]


def node(name: str, graph: Plan) -> Node:
    started = time.monotonic()

    def ended(event: ProcessExited, context: LaunchContext) -> list[Action]:
        if context.is_shutdown:
            return []
        if should_restart(event.returncode, time.monotonic() - started):
            return [TimerAction(period=RESTART_DELAY, actions=[node(name, graph)])]
        if event.returncode:
            raise RuntimeError(f"{name} failed")  # Only an exception sets launch's exit status.
        return [Shutdown(reason=f"{name} has finished")]

    return Node(
        package="zoo_ar",
        executable=name,
        name=name,
        namespace=graph.namespace or None,
        ros_arguments=graph.arguments(name),
        additional_env=graph.environment,
        output="screen",
        sigkill_timeout=str(grace(name)),
        on_exit=ended,
    )
