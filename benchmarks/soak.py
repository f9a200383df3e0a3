"""Feeds a live graph seeded random faults, and fails on a crash or on growth.

    python benchmarks/soak.py [--minutes 30] [--seed 0]

A fault and a stretch of sound frames take turns. Only the sound stretches are measured.
"""

import argparse
import os
import random
import signal
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import psutil
from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import Image
from tf2_msgs.msg import TFMessage

from zoo_bodies import Resident, Step, Zoo, ZooRenderer, head_pose

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))
import faults
from graph import children, running_graph
from rig import LEFT, RIGHT, Rig

PERIOD, FAULTY_FRAMES, SOUND_FRAMES = 0.1, 12, 15
KILLING = 0.25
"""The share of the run in which nodes are killed. Later, a fresh process would hide a leak."""
ALLOWED = {"memory": (1.03, 5.0), "shared": (1.0, 2.0), "tracks": (1.0, 1.0), "delay": (1.25, 3.0)}
"""The factor, and the amount on top, by which the last quarter may exceed the second."""
LONGEST_RETURN = 3.0


class Sample(NamedTuple):
    at: float
    memory: float
    """Megabytes over all processes, without Fast DDS's buffers, which fill up to a fixed size."""
    shared: float
    """Megabytes in /dev/shm."""
    tracks: float
    delay: float
    """Median milliseconds from sending a pair, which takes 16, to its detections."""


class Soak:
    def __init__(self, rig: Rig, seed: int) -> None:
        self.rig, self.random = rig, random.Random(seed)
        self.samples: list[Sample] = []
        self.returns: list[tuple[str, float]] = []
        self._reports = rig.graph.listen(DiagnosticArray, "/diagnostics")
        self._results = {
            "hmd_driver": rig.graph.listen(TFMessage, "/tf"),
            "flow_node": rig.graph.listen(Image, "/zoo/flow/camera_motion"),
            "cascade_node": rig.found,
            "overlay_node": rig.overlay,
        }
        self._tracks = 0

    def run(self, seconds: float) -> None:
        rig, deck = self.rig, self._shuffled(self._faults())
        rig.settle(cameras=(LEFT, RIGHT))
        victims = self._shuffled(sorted(children(rig.launcher)))
        began = time.monotonic()
        while (share := (time.monotonic() - began) / seconds) < 1:
            if share < KILLING and (len(self.returns) < 4 or self.random.random() < 0.3):
                self._kill(next(victims))
            next(deck)()
            self._measure(share)
            if rig.launcher.poll() is not None or "Traceback" in rig.graph.output:
                sys.exit(f"the graph has crashed:\n{rig.graph.output[-3000:]}")

    def _shuffled(self, items: list[Any]) -> Iterator[Any]:
        while True:
            yield from self.random.sample(items, len(items))

    def _faults(self) -> list[Callable[[], None]]:
        rig, pick, play = self.rig, self.random.choice, self._play
        sound, broken = (self._shuffled([*k.values()]) for k in (faults.RAW, faults.BROKEN_RAW))
        sizes = [(5, 2), (160, 120), (321, 241), (400, 300)]
        slips = [
            (RIGHT, LEFT),
            (LEFT, LEFT.pinhole(320, 240, 275, 60)),
            (LEFT.resized(640, 480), RIGHT.resized(640, 480)),
            (LEFT.resized(640, 360), RIGHT.resized(640, 360)),
            (LEFT.assumed(320, 240),) * 2,
            (),
        ]

        def resized(size: tuple[int, int]) -> None:
            play(encode=lambda image: faults.raw(cv2.resize(image, size), "bgr8", padding=1))

        def jump(seconds: float) -> None:
            rig.time += seconds

        def bad_poses() -> None:
            for _ in range(FAULTY_FRAMES):
                rig.send_pose(pick([np.nan, 0.0, 7.0, 1.0, 1.0]))
                play(frames=1)

        def pause() -> None:
            rig.enable(False)
            play()
            rig.enable(True)

        return [
            lambda: play(encode=next(sound)),
            lambda: play(encode=next(broken)),
            lambda: resized(pick(sizes)),
            lambda: play(encode=lambda image: faults.raw(image[::-1], "rgb8")),  # A cut.
            lambda: play(at=0),
            lambda: play(frames=1, at=pick([0, rig.time - 0.2, rig.time - 9, rig.time + 1e6])),
            lambda: jump(pick([-10, 10])),
            lambda: play(cameras=pick(slips)),
            lambda: play(swap=True),
            lambda: rig.rest(pick([0.5, 4])),
            bad_poses,
            pause,
        ]

    def _play(self, frames: int = FAULTY_FRAMES, **fault: Any) -> None:
        for _ in range(frames):
            self._paced(partial(self.rig.send, **{"cameras": (LEFT, RIGHT)} | fault))

    def _paced(self, send: Callable[[], object]) -> float:
        began = time.monotonic()
        send()
        taken = time.monotonic() - began
        self.rig.rest(PERIOD - taken)
        return taken

    def _kill(self, name: str) -> None:
        """Note how long it takes until the node's own results are back."""
        rig, began = self.rig, time.monotonic()
        os.kill(children(rig.launcher)[name], signal.SIGKILL)
        self._play(frames=3)
        results = self._results[name]
        results.clear()
        rig.graph.until(lambda: results, lambda: self._play(frames=1))
        self.returns.append((name, time.monotonic() - began))

    def _measure(self, share: float) -> None:
        rig, cameras = self.rig, (LEFT, RIGHT)
        self._play(frames=3)
        rig.settle(cameras=cameras)
        delays = [self._paced(partial(rig.show, cameras=cameras)) for _ in range(SOUND_FRAMES)]
        for report in self._reports:
            for entry in report.status[0].values:
                self._tracks = int(entry.value) if entry.key == "tracks" else self._tracks
        usage = [process.memory_info() for process in self.processes()]
        memory = sum(each.rss - each.shared for each in usage) / 1e6
        shared = psutil.disk_usage("/dev/shm").used / 1e6
        delay = 1000 * float(np.median(delays))
        self.samples.append(Sample(share, memory, shared, self._tracks, delay))
        for messages in rig.graph.heard.values():
            messages.clear()

    def processes(self) -> list[psutil.Process]:
        launcher = psutil.Process(self.rig.launcher.pid)
        return [launcher, *launcher.children()]


def film() -> list[Any]:
    zoo = Zoo([Resident("elephant", (10, -2), 90, [Step("walking", 20)], seed=5)])
    renderer = ZooRenderer(zoo, LEFT, RIGHT.baseline)
    return [renderer.render(index / 15, head_pose(index / 15)) for index in range(45)]


def verdict(soak: Soak) -> list[str]:
    """Print the figures, and give what is wrong with them."""
    failures = []
    for name, (factor, more) in ALLOWED.items():
        quarters = [
            np.median([getattr(s, name) for s in soak.samples if int(4 * s.at) == quarter])
            for quarter in range(4)
        ]
        print(f"{name} in each quarter:", *(f"{value:.1f}" for value in quarters))
        if not quarters[3] <= factor * quarters[1] + more:
            failures.append(f"{name} has grown")
    for name in sorted({name for name, _ in soak.returns}):
        times = [seconds for killed, seconds in soak.returns if killed == name]
        print(f"{name}: killed {len(times)} times, back within {max(times):.1f} s")
        if max(times) > LONGEST_RETURN:
            failures.append(f"{name} took over {LONGEST_RETURN:g} s to return")
    return failures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30.0)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with running_graph() as graph:
        soak, began = Soak(Rig(graph, film()), options.seed), time.monotonic()
        soak.run(60 * options.minutes)
        busy = sum(sum(p.cpu_times()[:4]) for p in (psutil.Process(), *soak.processes()))
        print(
            f"{len(soak.samples)} faults, no crash, {busy / (time.monotonic() - began):.2f} cores"
        )
        failures = verdict(soak)
        if graph.output.count("restarting it") != len(soak.returns):
            failures.append("a node has died that was not killed")
    sys.exit("; ".join(failures) or None)


if __name__ == "__main__":
    main()
