"""Times the real graph from outside: python benchmarks/live.py [name:=value ...]

The arguments go to `zoo-ar launch`, and must make it end. Run it on a quiet machine.
"""

import os
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import psutil
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import CameraInfo
from vision_msgs.msg import Detection2DArray

from zoo_ar.ros import topics
from zoo_ar.ros.sensors import seconds

LAUNCH = [sys.executable, "-m", "zoo_tools", "launch", "display:=none", "log_level:=warn"]
USAGE_EVERY = 2.0


@dataclass
class Run:
    """What a subscriber saw of one launch. Stamps are the keys."""

    began: float
    sent: list[float] = field(default_factory=list)
    arrivals: dict[float, float] = field(default_factory=dict)
    species: dict[float, tuple[str, ...]] = field(default_factory=dict)
    actions: dict[float, tuple[str, ...]] = field(default_factory=dict)
    first_animal: float = np.nan
    reports: dict[str, dict[str, str]] = field(default_factory=dict)
    """Each node's last diagnostics from while it had frames."""
    usage: list[tuple[float, float, float]] = field(default_factory=list)
    """Over all processes: the time, CPU seconds so far, and megabytes, shared pages once."""

    def delay(self, percentile: float) -> float:
        """Milliseconds from stamp to detections."""
        return 1000 * float(np.percentile([at - s for s, at in self.arrivals.items()], percentile))

    def share(self, node: str) -> float:
        """The share of the frames that reached a node and were not dropped."""
        done, dropped = (int(self.reports[node][key]) for key in ("frames", "dropped_frames"))
        return done / (done + dropped)

    def cores(self) -> float:
        """Over the second half of the run."""
        (start, before, _), (end, after, _) = self.usage[len(self.usage) // 2], self.usage[-2]
        return (after - before) / (end - start)

    def take_info(self, message: CameraInfo) -> None:
        self.sent.append(seconds(message.header))

    def take_detections(self, message: Detection2DArray) -> None:
        self.arrivals[seconds(message.header)] = time.time()
        self.species[seconds(message.header)] = _largest(message)
        if message.detections:
            self.first_animal = np.fmin(self.first_animal, time.time() - self.began)

    def take_actions(self, message: Detection2DArray) -> None:
        self.actions[seconds(message.header)] = _largest(message)[1:]

    def take_report(self, message: DiagnosticArray) -> None:
        values = {entry.key: entry.value for entry in message.status[0].values}
        if values["latency_p95_ms"]:
            self.reports[message.status[0].name.lstrip("/")] = values


def _largest(message: Detection2DArray) -> tuple[str, ...]:
    best = max(message.detections, key=lambda d: d.bbox.size_x * d.bbox.size_y, default=None)
    return (f"#{best.id}", best.results[0].hypothesis.class_id) if best else ("no animal",)


def measure(arguments: Sequence[str]) -> Run:
    os.environ.setdefault("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
    rclpy.init()
    node, executor, run = rclpy.create_node("benchmark"), SingleThreadedExecutor(), Run(time.time())
    listen = node.create_subscription
    listen(CameraInfo, topics.LEFT_INFO, run.take_info, 99)
    listen(Detection2DArray, topics.DETECTIONS, run.take_detections, 99)
    listen(Detection2DArray, topics.ACTIONS, run.take_actions, 99)
    listen(DiagnosticArray, "/diagnostics", run.take_report, 99)
    executor.add_node(node)
    with subprocess.Popen([*LAUNCH, *arguments]) as graph:
        launcher, sampled = psutil.Process(graph.pid), time.time()
        while graph.poll() is None:
            executor.spin_once(timeout_sec=0.2)
            if time.time() > sampled + USAGE_EVERY:
                sampled = time.time()
                processes = [launcher, *launcher.children()]
                busy = sum(sum(process.cpu_times()[:2]) for process in processes)
                memory = sum(process.memory_full_info().pss for process in processes) / 1e6
                run.usage.append((sampled - run.began, busy, memory))
    node.destroy_node()
    rclpy.shutdown()
    if graph.returncode:
        sys.exit(graph.returncode)
    return run


def show(run: Run) -> None:
    rate = (len(run.sent) - 1) / (run.sent[-1] - run.sent[0])
    print(f"launch to first animal: {run.first_animal:.1f} s")
    print(f"{len(run.arrivals)} of {len(run.sent)} frames recognised, at {rate:.1f} Hz")
    print(f"stamp to detections: p50 {run.delay(50):.1f} ms, p95 {run.delay(95):.1f} ms")
    settled = [stamp for stamp in run.sent if stamp >= run.sent[0] + 1]
    labels = (run.species.get(s, ("dropped",)) + run.actions.get(s, ()) for s in settled)
    for words, count in Counter(labels).most_common(4):
        print(f"  {count / len(settled):6.1%} of the frames after the first second:", *words)
    for name, report in sorted(run.reports.items()):
        print(f"{name}: p95 {report['latency_p95_ms']} ms, {report['dropped_frames']} dropped")
    fifths = [part[:, 2].max() for part in np.array_split(np.array(run.usage), 5) if len(part)]
    print(f"{run.cores():.2f} cores; peak MB in each fifth:", *(f"{peak:.0f}" for peak in fifths))


if __name__ == "__main__":
    show(measure(sys.argv[1:]))
