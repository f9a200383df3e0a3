"""The thesis's stage 2 on another pass's boxes: its own flow, maps, HOG and SVMs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from cascade_node.thesis.hog import Hog
from cascade_node.thesis.stage2 import MultiMotionMap, flow_scale, mirror, motion_map
from flow_node.flow import FlowEstimator
from flow_node.settings import FlowSettings
from zoo_ar.camera import Camera
from zoo_ar.errors import ZooError
from zoo_ar.values import ACTIONS, Animal, Array, Frame
from zoo_ar.video import Footage, split_eyes
from zoo_tools.clips import Viewing
from zoo_tools.evaluation.bench import Bench
from zoo_tools.evaluation.labels import Stretch, stretches_of
from zoo_tools.thesis.svm import fit_svms
from zoo_tools.thesis.takes import OPPOSITES

EXEMPLARS = 250
"""Maps of each action that are learned from, each also in a mirror."""
Mapped = tuple[Viewing, dict[float, Array]]
"""A viewing, and the labelled animal's multi-motion map at each time."""


def cross_validate(
    bench: Bench, viewings: Sequence[Viewing], folds: Sequence[set[str]]
) -> list[Stretch]:
    light = [replace(v, glimpses=[replace(g, evidence=()) for g in v.glimpses]) for v in viewings]
    scale = float(np.median(bench.map(_scale, [v.clip for v in light], "Thesis: scale"))) or 1.0
    maps = bench.map(_maps, [(viewing, scale) for viewing in light], "Thesis: maps")
    tasks = [(scenes, list(zip(light, maps, strict=True))) for scenes in folds]
    return [stretch for fold in bench.map(_fold, tasks, "Thesis: folds") for stretch in fold]


def _flows(frames: Iterator[Frame]) -> Iterator[tuple[Frame, Array]]:
    estimator = FlowEstimator(FlowSettings(recipe="thesis"))
    for frame in map(split_eyes, frames):
        camera = Camera.assumed(*frame.left.shape[1::-1])
        yield frame, estimator.update(frame.time, frame.left, camera).field


def _scale(_: Bench, clip: Path) -> float:
    frames, fields = zip(*_flows(islice(Footage(clip), 6)), strict=True)
    return flow_scale(fields[1:] or fields, frames[0].left.shape[1])


def _maps(_: Bench, task: tuple[Viewing, float]) -> dict[float, Array]:
    viewing, scale = task
    glimpses = {glimpse.time: glimpse for glimpse in viewing.glimpses}
    frames = islice(Footage(viewing.clip), max((g.index + 1 for g in viewing.glimpses), default=0))
    wanted = {glimpse.labelled.track_id for glimpse in viewing.glimpses if glimpse.labelled}
    tracks = {track: MultiMotionMap() for track in wanted}
    maps = {}
    for frame, field in _flows(frame for frame in frames if frame.time in glimpses):
        glimpse, motion = glimpses[frame.time], motion_map(field, frame.left, scale)
        for animal in glimpse.animals:
            if animal.track_id in tracks:
                tracks[animal.track_id].add(frame.left, motion, np.array(animal.box))
        if glimpse.labelled:
            maps[frame.time] = tracks[glimpse.labelled.track_id].mean()[1]
    return maps


def _fold(_: Bench, task: tuple[set[str], list[Mapped]]) -> list[Stretch]:
    """Each action and direction has an SVM, and the highest margin wins."""
    scenes, mapped = task
    pools, held = defaultdict[str, list[tuple[str, list[Array]]]](list), []
    for viewing, maps in mapped:
        for stretch in stretches_of(viewing):
            seen = [maps[time] for time in stretch.times if time in maps]
            if stretch.scene in scenes:
                held.append((stretch, maps))
            elif seen and stretch.action in ACTIONS:
                pools[stretch.action].append((stretch.direction, seen))
    if len(pools) < 2:
        raise ZooError("the thesis's stage 2 needs two actions to learn from")
    descriptors, names = [], []
    for action, pool in pools.items():
        for direction, seen in pool:
            ways = (direction, OPPOSITES.get(direction, direction))
            for index in np.linspace(0, len(seen) - 1, 1 + EXEMPLARS // len(pool)).astype(int):
                descriptors += [_describe(seen[index]), _describe(mirror(*[seen[index]] * 2)[1])]
                names += [f"{action}_{way}" for way in ways]
    svms = fit_svms(descriptors, names)

    def read(animal: Animal, motion: Array) -> Animal:
        action, _, direction = svms.classes[svms.margins(_describe(motion)).argmax()].partition("_")
        return replace(animal, action=action, direction=direction, action_score=1.0)

    return [
        replace(
            s, reported=[a and read(a, maps[t]) for t, a in zip(s.times, s.reported, strict=True)]
        )
        for s, maps in held
    ]


def _describe(motion: Array) -> Array:
    return Hog().describe(motion, motion)
