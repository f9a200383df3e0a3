"""The graph, described once: its nodes, its arguments and its environment.

`launch/hmd.launch.py` and `zoo-ar launch` both start what `plan` returns.
"""

import json
import os
import re
import signal
from collections.abc import Iterator, Mapping
from dataclasses import Field, asdict, dataclass, fields
from itertools import chain, count
from pathlib import Path, PurePosixPath
from typing import Any

from bag_recorder.settings import RecorderSettings
from cascade_node.settings import CascadeSettings
from flow_node.settings import FlowSettings
from hmd_driver.settings import DriverSettings
from overlay_node.settings import OverlaySettings
from posture_node.settings import PostureSettings
from zoo_ar.errors import ZooError
from zoo_ar.files import is_taken, shipped
from zoo_ar.ros import topics
from zoo_ar.ros.dds import UDP_TOPICS
from zoo_ar.settings import parse, refuse_unknown, setting
from zoo_tools.environment import node_environment
from zoo_tools.parameter_file import read_parameters

RESTART_DELAY = 0.05
START_UP = 10.0
NODES: dict[str, type] = {
    "hmd_driver": DriverSettings,
    "flow_node": FlowSettings,
    "cascade_node": CascadeSettings,
    "overlay_node": OverlaySettings,
    "posture_node": PostureSettings,
    "bag_recorder": RecorderSettings,
}
OUTPUTS = {"overlay_node": "video", "bag_recorder": "record"}


@dataclass(frozen=True)
class GraphSettings:
    params_file: str = setting("hmd", "A ROS parameter file, or the name of a profile in config/.")
    namespace: str = setting("", "The namespace of every node and topic.")
    left_image: str = setting(
        topics.LEFT, "The left image topic, raw or /compressed, with camera_info beside it."
    )
    right_image: str = setting(topics.RIGHT, "The right image topic.")
    use_sim_time: bool = setting(
        False, "Take the time from /clock. With a bag as source, it is true."
    )
    log_level: str = setting("info", "What is logged.", choices=("debug", "info", "warn", "error"))
    network: bool = setting(False, "Let other machines see the graph, and so the cameras.")
    hmd_driver: bool = setting(True, "Start this node.")
    flow_node: bool = setting(True, "Start this node.")
    cascade_node: bool = setting(True, "Start this node.")
    overlay_node: bool = setting(True, "Start this node.")
    posture_node: bool = setting(False, "Start this node, which needs a fixed camera.")


ARGUMENTS: dict[str, Field[Any]] = {
    entry.name: entry for kind in (GraphSettings, *NODES.values()) for entry in fields(kind)
}
"""Every launch argument: the graph's own, and each parameter of each node."""


@dataclass(frozen=True)
class Plan:
    nodes: dict[str, list[str]]
    """The ROS arguments of each node that is started."""
    namespace: str
    environment: dict[str, str]
    outputs: dict[str, tuple[str, Path]]
    """The parameter and the path of what a node writes."""

    def arguments(self, name: str) -> list[str]:
        """A node's arguments now. One that starts again goes on in NAME-2, and so on."""
        if name not in self.outputs:
            return self.nodes[name]
        key, first = self.outputs[name]
        later = (first.with_stem(f"{first.stem}-{number}") for number in count(2))
        free = next(path for path in chain([first], later) if not is_taken(path))
        return [*self.nodes[name], "-p", f"{key}:={_yaml(str(free))}"]


def plan(arguments: Mapping[str, str]) -> Plan:
    """Check the launch arguments and the parameter file. Arguments win over the file."""
    refuse_unknown(arguments, ARGUMENTS, "launch argument")
    graph = parse(GraphSettings, _own(GraphSettings, arguments))
    filed = read_parameters(_parameter_file(graph.params_file), NODES)
    given = {name: filed[name] | _own(kind, arguments) for name, kind in NODES.items()}
    driver = parse(DriverSettings, given["hmd_driver"])
    recorder = parse(RecorderSettings, given["bag_recorder"])
    for name in (graph.namespace, graph.left_image, graph.right_image, *recorder.record_topics):
        if not re.fullmatch(r"/?([A-Za-z_]\w*(/[A-Za-z_]\w*)*)?", name, re.ASCII):
            raise ZooError(f"'{name}' is not a ROS name: use letters, digits, _ and /")
    switches = asdict(graph) | {"bag_recorder": recorder.record}
    started = [name for name in NODES if switches[name]]
    if not started:
        raise ZooError("every node is switched off")
    if "duration" in arguments and not graph.hmd_driver:
        raise ZooError("hmd_driver keeps the duration: use source:=none in place of leaving it out")
    outputs = {
        name: (key, Path(str(given[name][key])).expanduser().absolute())
        for name, key in OUTPUTS.items()
        if name in started and given[name].get(key)
    }
    for key, path in outputs.values():
        if is_taken(path):
            raise ZooError(f"{path} exists already, and is never written over; change {key}")
    if driver.recorded_results and graph.cascade_node:
        raise ZooError("recorded_results would mix with fresh ones: add cascade_node:=false")
    given["hmd_driver"].setdefault("wait_for", [name for name in started if name != "hmd_driver"])

    clocked = graph.hmd_driver and driver.plays_bag and driver.clock
    simulated = graph.use_sim_time if "use_sim_time" in arguments else clocked
    shared = ["--log-level", graph.log_level, "-p", f"use_sim_time:={simulated}"]
    nodes = {}
    for name in started:
        values = asdict(parse(NODES[name], given[name]))
        nodes[name] = [
            *shared,
            *_remappings(graph, raw=name == "hmd_driver"),
            *(w for key in given[name] for w in ("-p", f"{key}:={_yaml(values[key])}")),
        ]
    environment = node_environment(os.environ, graph.network)
    if driver.source == "none" or not graph.hmd_driver:
        environment[UDP_TOPICS] = " ".join(sorted(set(_outside_topics(graph))))
    return Plan(nodes, graph.namespace, environment, outputs)


def should_restart(status: int, lived: float) -> bool:
    """A killed or stuck node starts again. One that ends, or crashes at once, ends the graph."""
    killed = -status in (signal.SIGKILL, signal.SIGTERM, signal.SIGVTALRM)
    return killed or (status < 0 and lived > START_UP)


def grace(name: str) -> float:
    """Seconds that a node has to end in. The recorder may have a backlog to write."""
    return 60.0 if name == "bag_recorder" else 5.0


def _remappings(graph: GraphSettings, raw: bool) -> Iterator[str]:
    """The driver publishes `raw` images, and adds the compressed topics by itself."""
    for image, info, target in (
        (topics.LEFT, topics.LEFT_INFO, graph.left_image or topics.LEFT),
        (topics.RIGHT, topics.RIGHT_INFO, graph.right_image or topics.RIGHT),
    ):
        base = target.removesuffix(topics.COMPRESSED)
        beside = topics.info_topic(base)
        yield from ("-r", f"{image}:={base if raw else target}", "-r", f"{info}:={beside}")


def _outside_topics(graph: GraphSettings) -> Iterator[str]:
    """The full names of the camera's topics, unless they are those of our own driver."""
    for image in {graph.left_image, graph.right_image} - {"", topics.LEFT, topics.RIGHT}:
        compressed = image.removesuffix(topics.COMPRESSED) + topics.COMPRESSED  # For the recorder.
        for name in (image, compressed, topics.info_topic(image)):
            yield str(PurePosixPath("/", graph.namespace, name))


def _own(kind: type, values: Mapping[str, Any]) -> dict[str, Any]:
    return {entry.name: values[entry.name] for entry in fields(kind) if entry.name in values}


def _parameter_file(name: str) -> Path:
    path, profile = Path(name).expanduser(), shipped("config") / f"{name or 'hmd'}.yaml"
    return profile if not path.is_file() and profile.is_file() else path


def _yaml(value: Any) -> str:
    return json.dumps(",".join(value) if isinstance(value, tuple) else value, ensure_ascii=False)
