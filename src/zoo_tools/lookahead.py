"""A second core for one input: frames are decoded and searched for animals ahead of their turn."""

from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from cascade_node.cascade import Cascade
from cascade_node.detector import Detector
from zoo_ar.camera import Camera
from zoo_ar.pose import Pose
from zoo_ar.values import Animal, Array, Flow, Frame
from zoo_tools.inputs import Recording
from zoo_tools.pipeline import Pipeline

Item = TypeVar("Item")
DEPTH = 4


class ForewarnedCascade(Cascade):
    """A cascade whose detector may have seen the next frame already."""

    found: Array | None = None

    def update(
        self,
        frame: Frame,
        camera: Camera,
        flow: Flow | None,
        right: Camera | None = None,
        proposals: Array | None = None,
    ) -> list[Animal]:
        found, self.found = self.found, None
        return super().update(frame, camera, flow, right, found if proposals is None else proposals)


class _Scout(Pipeline):
    """Does the part of a pipeline's work that needs no earlier frame, and notes down the rest."""

    def __init__(self, cascade: Cascade) -> None:
        self.cascade = cascade

    def reset(self) -> None:
        self._poses: list[tuple[float, Pose]] = []

    def add_pose(self, time: float, pose: Pose) -> None:
        self._poses.append((time, pose))

    def update(
        self, frame: Frame, left: Camera | None = None, right: Camera | None = None
    ) -> list[Animal]:
        detector = self.cascade.detector  # The thesis's needs the flow, so it must wait.
        found = detector.detect(frame.left) if isinstance(detector, Detector) else None
        self.notes, self._poses = (self._poses, left, right, found), []
        return []


def run_ahead(
    recording: Recording, cascade: ForewarnedCascade
) -> Generator[tuple[Frame, list[Animal]], None, None]:
    """What `recording.run` gives, sooner."""
    scout, pipeline = _Scout(cascade), Pipeline(cascade)
    for frame, notes in ahead((frame, scout.notes) for frame, _ in recording.run(scout)):
        poses, left, right, cascade.found = notes
        for time, pose in poses:
            pipeline.add_pose(time, pose)
        yield frame, pipeline.update(frame, left, right)


def ahead(items: Generator[Item, None, None]) -> Iterator[Item]:
    """The same items, which another thread makes a few in advance. None must not be one."""
    with ThreadPoolExecutor(1) as thread:
        coming = deque(thread.submit(next, items, None) for _ in range(DEPTH))
        try:
            while (item := coming.popleft().result()) is not None:
                coming.append(thread.submit(next, items, None))
                yield item
        finally:
            thread.submit(items.close)
