"""Starts the graph's processes where ROS's own `launch` is not installed."""

import ctypes
import os
import signal
import subprocess
import sys
import threading
from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction
from collections.abc import Mapping, Sequence
from time import monotonic
from typing import Any

from zoo_ar.errors import ZooError
from zoo_ar.ros.shared_memory import sweep
from zoo_ar.settings import describe
from zoo_tools.environment import missing_ros
from zoo_tools.graph import ARGUMENTS, NODES, RESTART_DELAY, Plan, grace, plan, should_restart

PR_SET_PDEATHSIG = 1


def launch(words: Sequence[str]) -> int:
    """Run the graph with `name:=value` arguments until it ends. Returns the exit status."""
    for word in words:
        if ":=" not in word:
            raise ZooError(f"'{word}' is not of the form name:=value, such as source:={word}")
    graph = plan(dict(word.split(":=", 1) for word in words))
    if missing := missing_ros(os.environ):
        raise ZooError(missing)
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stopping.set())
    processes: dict[str, subprocess.Popen[bytes]] = {}
    started = dict.fromkeys(graph.nodes, monotonic())
    try:
        for name in graph.nodes:
            processes[name] = _start(name, graph)
        while not stopping.wait(0.1):
            for name, process in processes.items():
                status = process.poll()
                if status is not None and not should_restart(status, monotonic() - started[name]):
                    if status < 0:
                        raise ZooError(f"{name} crashed as it started, with signal {-status}")
                    return status
                if status is not None and not stopping.wait(RESTART_DELAY):
                    print(f"{name} was killed by signal {-status}; restarting it", file=sys.stderr)
                    processes[name], started[name] = _start(name, graph), monotonic()
        return 0
    finally:
        _stop(processes)
        sweep()


def add_launch_options(parser: ArgumentParser, names: Sequence[str], without: str = "") -> None:
    """An option for each of these launch arguments, `without` a prefix. A switch needs no value."""
    for name in names:
        option, entry = name.removeprefix(without).replace("_", "-"), ARGUMENTS[name]
        how: dict[str, Any] = {"metavar": option.rpartition("-")[2].upper()}
        if isinstance(entry.default, bool):
            how = {"action": BooleanOptionalAction}
        parser.add_argument(f"--{option}", dest=name, default=SUPPRESS, help=describe(entry), **how)


def launch_alone(node: str, options: Mapping[str, object]) -> int:
    """Run one node, with those of a command's options that are launch arguments."""
    given = {name: False for name in NODES if name != node} | dict(options)
    return launch([f"{name}:={value}" for name, value in given.items() if name in ARGUMENTS])


def _start(name: str, graph: Plan) -> subprocess.Popen[bytes]:
    """A node in a session of its own, so that Ctrl-C reaches it once, and tied to our life."""
    namespace = ["-r", f"__ns:=/{graph.namespace.strip('/')}"]
    return subprocess.Popen(
        [sys.executable, "-m", name, "--ros-args", *namespace, *graph.arguments(name)],
        env={
            "RCUTILS_CONSOLE_OUTPUT_FORMAT": "[{name}] {message}",
            **os.environ,
            **graph.environment,
        },
        start_new_session=True,
        preexec_fn=lambda: ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM),
    )


def _stop(processes: dict[str, subprocess.Popen[bytes]]) -> None:
    for process in processes.values():
        process.terminate()
    for name, process in processes.items():
        try:
            process.wait(grace(name))
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
