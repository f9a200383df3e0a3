"""Follows the labelled animal through clips, which have no boxes, with the default recipe."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, takewhile

import numpy as np
from tqdm import tqdm

from cascade_node.cascade import Cascade
from cascade_node.settings import CascadeSettings
from cascade_node.thesis.stage2 import crops, flow_scale, motion_map
from flow_node.flow import FlowEstimator
from flow_node.settings import FlowSettings
from zoo_ar.camera import Camera
from zoo_ar.errors import ZooError
from zoo_ar.values import Array, Frame
from zoo_ar.video import Footage, split_eyes
from zoo_tools.clips import Segment, labelled_animal
from zoo_tools.pipeline import Pipeline
from zoo_tools.thesis.stage1 import View
from zoo_tools.thesis.takes import Take

LONGEST_USE = 6.0
"""Seconds of a segment that are used."""


@dataclass(frozen=True)
class Sighting:
    segment: Segment
    view: View
    track: int
    box: Array
    """The animal that the segment's label describes."""


def label_of(segment: Segment) -> str:
    return f"{segment.action}_{segment.direction}".strip("_")


def choose_segments(
    segments: Sequence[Segment], species: Sequence[str], actions: Sequence[str]
) -> list[Segment]:
    return [s for s in segments if s.species in species and label_of(s) in actions]


def with_flow(frames: Iterable[Frame], settings: FlowSettings) -> Iterator[tuple[Frame, Array]]:
    """Every frame but the first, with its flow."""
    estimator = FlowEstimator(settings)
    for index, frame in enumerate(frames):
        flow = estimator.update(frame.time, frame.left, Camera.assumed(*frame.left.shape[1::-1]))
        if index:
            yield frame, flow.field


def measure_scale(segments: Sequence[Segment]) -> float:
    """The flow's scale, on a sequence made of 10 frames from the middle of each segment."""
    scales = []
    for segment in segments:
        frames = _frames(segment)
        flows = with_flow(frames[len(frames) // 2 :][:11], FlowSettings(recipe="thesis"))
        scales += [flow_scale([field], frame.left.shape[1]) for frame, field in flows]
    if not any(scales):
        raise ZooError("the clips show no motion of these species doing these actions")
    return float(np.sqrt(np.mean(np.square(scales))))


def sightings(segments: Sequence[Segment], scale: float, models: str = "") -> Iterator[Sighting]:
    pipeline = Pipeline(Cascade(CascadeSettings(models=models)))
    for segment in tqdm(segments, "Clips", unit="segment", disable=None):
        pipeline.reset()
        for frame, field in with_flow(_frames(segment), FlowSettings(recipe="thesis")):
            animals = pipeline.update(frame)
            if animal := labelled_animal(segment.clip, frame.left, animals):
                found = np.array([other.box for other in animals])
                motion = motion_map(field, frame.left, scale)
                view = View(frame.left, motion, found, (segment.species,) * len(found))
                yield Sighting(segment, view, animal.track_id, np.array(animal.box))


def takes_of(seen: Iterable[Sighting], window: int) -> Iterator[tuple[str, Take]]:
    """The species and the take, for each run of sightings of one track."""
    for (segment, _), run in groupby(seen, lambda sighting: (sighting.segment, sighting.track)):
        windows = [crops(s.view.image, s.view.motion, s.box, window) for s in run]
        yield segment.species, Take(label_of(segment), segment.scene, windows)


def _frames(segment: Segment) -> list[Frame]:
    end = min(segment.end, segment.start + LONGEST_USE)
    frames = takewhile(lambda frame: frame.time <= end, Footage(segment.clip))
    return [split_eyes(frame) for frame in frames if frame.time >= segment.start]
