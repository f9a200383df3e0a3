"""Starts the real graph, and listens to it from outside over real DDS."""

import itertools
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

rclpy = pytest.importorskip("rclpy", reason="needs ROS 2: run make setup")

from rclpy.executors import SingleThreadedExecutor  # noqa: E402
from rclpy.signals import SignalHandlerOptions  # noqa: E402

ZOO_AR = [sys.executable, "-m", "zoo_tools"]
WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:])
FIRST_DOMAIN = 1 + (os.getppid() + WORKER) % 10 * 10
DOMAINS = itertools.cycle(range(FIRST_DOMAIN, FIRST_DOMAIN + 10))
PATIENCE = 90


class Graph:
    """A listener node in a domain of its own, and the processes that were started beside it."""

    def __init__(self):
        os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
        domain = next(DOMAINS)
        self.environment = {**os.environ, "ROS_DOMAIN_ID": str(domain)}
        self.context = rclpy.Context()
        rclpy.init(
            context=self.context, domain_id=domain, signal_handler_options=SignalHandlerOptions.NO
        )
        self.node = rclpy.create_node("listener", context=self.context)
        self.executor = SingleThreadedExecutor(context=self.context)
        self.executor.add_node(self.node)
        self.heard = defaultdict(list)
        self.processes = []
        self.log = tempfile.NamedTemporaryFile()  # noqa: SIM115

    def listen(self, kind, topic, quality=100):
        """The list that the topic's messages are collected in."""
        self.node.create_subscription(kind, topic, self.heard[topic].append, quality)
        return self.heard[topic]

    def start(self, command):
        process = subprocess.Popen(
            [str(word) for word in command],
            env=self.environment,
            stdout=self.log,
            stderr=self.log,
            start_new_session=True,
        )
        self.processes.append(process)
        return process

    def call(self, kind, service, request):
        client = self.node.create_client(kind, service)
        self.until(client.service_is_ready)
        answer = client.call_async(request)
        self.until(answer.done)
        self.node.destroy_client(client)
        return answer.result()

    def launch(self, *arguments):
        return self.start([*ZOO_AR, "launch", "display:=none", *arguments])

    def until(self, condition, meanwhile=lambda: None):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, f"waited in vain:\n{self.output}"
            meanwhile()
            self.executor.spin_once(timeout_sec=0.05)

    def finish(self, process):
        """Listen until the process ends, and give its exit status."""
        self.until(lambda: process.poll() is not None)
        return process.returncode

    @property
    def output(self):
        return Path(self.log.name).read_text()

    def close(self):
        for process in self.processes:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGINT)
                process.wait(30)
        self.executor.shutdown()
        self.node.destroy_node()
        self.context.shutdown()
        self.log.close()


@contextmanager
def running_graph():
    graph = Graph()
    try:
        yield graph
    finally:
        graph.close()


def children(process):
    """The nodes of a launcher, by name, as process ids."""
    ids = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    words = {}
    for pid in ids:
        with suppress(OSError):  # It has just ended.
            words[pid] = Path(f"/proc/{pid}/cmdline").read_text().split("\0")
    return {command[2]: int(pid) for pid, command in words.items() if len(command) > 2}


def stamp(message):
    return message.header.stamp.sec + message.header.stamp.nanosec * 1e-9
