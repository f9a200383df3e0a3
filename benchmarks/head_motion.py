"""What a moving head costs on real clips: ZOO_AR_DATA=... python benchmarks/head_motion.py

Each labelled segment is seen twice through the same crop: held still, and under a virtual head.
"""

import os
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from cascade_node.cascade import Cascade
from cascade_node.settings import CascadeSettings
from flow_node.background import outside
from hmd_driver.virtual_head import VirtualHead
from zoo_ar import motion
from zoo_ar.camera import Camera
from zoo_ar.images import shrink
from zoo_ar.pose import Pose
from zoo_ar.values import ACTIONS, Animal, Array, Frame
from zoo_ar.video import Footage
from zoo_tools.clips import Segment, labelled_animal, read_segments
from zoo_tools.pipeline import Pipeline

SWING, RATE, TREMOR = (8.0, 3.0, 4.0), 30.0, 0.1
SECONDS, SHORTEST_STEP = 3.5, 0.06
"""How much of each segment is used, and how close two recognised frames may be."""


@cache
def pipeline() -> Pipeline:
    cv2.setNumThreads(1)
    return Pipeline(Cascade(CascadeSettings()))


def watch(segment: Segment, moving: bool) -> Iterator[tuple[bool, Array | None]]:
    """For each scored frame: whether the action is right, and the background flow that is left."""
    stages, head, last, before = pipeline(), None, -1.0, None
    stages.reset()
    for frame in Footage(segment.clip):
        if frame.time > min(segment.end, segment.start + SECONDS):
            return
        if frame.time < segment.start:
            continue
        head = head or VirtualHead(Camera.assumed(*frame.left.shape[1::-1]), SWING, RATE, TREMOR)
        pose = head.pose(frame.time) if moving else Pose()
        stages.add_pose(frame.time, pose)
        view = head.view(frame, pose)
        flow = stages.skip(view, head.camera)
        if frame.time - last >= SHORTEST_STEP:
            last, animals = frame.time, stages.recognise(view, flow, head.camera)
            if segment.scores(frame.time) and before:
                animal = labelled_animal(segment.clip, view.left, animals)
                step = motion.between(before[1], flow.camera_motion)
                left = leftovers(before[0], view, step, animals) if moving else None
                yield bool(animal and animal.action == segment.action), left
        before = (view, flow.camera_motion)


def leftovers(before: Frame, now: Frame, step: Array, animals: list[Animal]) -> Array | None:
    """Mean background speed in a fresh flow field, less our homography and less its own mean."""
    size = (now.left.shape[1] // 2, now.left.shape[0] // 2)
    greys = [cv2.cvtColor(shrink(f.left, size), cv2.COLOR_BGR2GRAY) for f in (now, before)]
    dis = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    dis.setFinestScale(1)
    raw = 2 * dis.calc(greys[0], greys[1], None)[::4, ::4].reshape(-1, 2)  # type: ignore[call-overload]
    points = (
        np.dstack(np.meshgrid(*(np.arange(0, 2 * side, 8) for side in size))).reshape(-1, 2) + 0.5
    )
    origins = motion.transform(np.linalg.inv(step), points)
    shared = ((origins > 0) & (origins < 2 * np.array(size))).all(1)
    ground = shared & outside(points, np.array([animal.box for animal in animals]).reshape(-1, 4))
    if ground.sum() < 20:
        return None
    rests = [raw - (origins - points), raw - raw.mean(0)]
    return np.linalg.norm(rests, axis=2)[:, ground].mean(1) / (now.time - before.time)


def measure(segment: Segment) -> list[float]:
    still, moving = (list(watch(segment, moving)) for moving in (False, True))
    rests = [rest for _, rest in moving if rest is not None] or [np.full(2, np.nan)]
    right = [sum(ok for ok, _ in frames) for frames in (still, moving)]
    return [ACTIONS.index(segment.action), len(still), *right, *np.mean(rests, axis=0)]


if __name__ == "__main__":
    clips = read_segments(Path(os.environ["ZOO_AR_DATA"], "clips"))
    segments = [s for group in clips.values() for s in group if s.action in ACTIONS]
    with ProcessPoolExecutor() as pool:
        rows = np.array(list(pool.map(measure, segments)))
    totals = np.array([rows[rows[:, 0] == index, 1:4].sum(0) for index in range(len(ACTIONS))])
    print(f"{len(rows)} segments, {totals[:, 0].sum():.0f} scored frames")
    for name, column in (("held still", 1), ("virtual head", 2)):
        overall = totals[:, column].sum() / totals[:, 0].sum()
        mean = np.mean(totals[:, column] / totals[:, 0])
        print(f"actions, {name}: {overall:.1%} of frames, class mean {mean:.1%}")
    ours, theirs = np.nanmean(rows[:, 4:], axis=0)
    print(f"background flow left: {ours:.1f} px/s, against {theirs:.1f} after mean subtraction")
    typical = np.nanmedian(rows[:, 4] / rows[:, 5])
    print(f"ratio {ours / theirs:.2f}; median over segments {typical:.2f}")
