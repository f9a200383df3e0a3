"""Trains the SVMs of stage 2, on what the pipeline itself sees in labelled clips."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from cascade_node.actions import Evidence
from cascade_node.descriptors import HOG_LENGTH
from cascade_node.models import Models
from zoo_ar import boxes
from zoo_ar.errors import ZooError
from zoo_ar.settings import refuse_unknown
from zoo_ar.values import ACTIONS, MOVING_ACTIONS, Array
from zoo_tools.clips import Segment, Viewing, read_segments, watch
from zoo_tools.pipeline import Pipeline
from zoo_tools.train import renders
from zoo_tools.train.settings import TrainSettings
from zoo_tools.train.svm import Sample, fit_head

LEARN_AFTER = 0.4
"""Seconds at the start of a segment that are not learned from."""
LONGEST_USE = 10.0
"""Seconds of a segment that are learned from."""
MOST_SAMPLES = 20
RENDERED_SCENES, RENDER_SHARE = range(1000, 1150), 0.5
HOG_SCALE = 1.2
SLOW_MOTION, SLOW_WEIGHT = (0.15, 0.3, 0.5), 0.6


@dataclass(frozen=True)
class Episode:
    """One animal doing one thing."""

    scene: str
    action: str
    direction: str
    evidence: list[Evidence] = field(default_factory=list)

    @property
    def rendered(self) -> bool:
        return self.scene.startswith("render-")


def training_segments(folder: Path, hold_out: Collection[str]) -> list[Segment]:
    """Those outside the scenes that are held out. Only our own data need have the default ones."""
    segments = [segment for clip in read_segments(folder).values() for segment in clip]
    asked = [scene for scene in hold_out if scene not in TrainSettings.hold_out]
    refuse_unknown(asked, sorted({segment.scene for segment in segments}), "scene")
    return [segment for segment in segments if segment.scene not in hold_out]


def real_episodes(segments: list[Segment], pipeline: Pipeline) -> Iterator[Episode]:
    used = [s.first(LONGEST_USE) for s in segments if s.action in ACTIONS]
    for clip in tqdm(dict.fromkeys(s.clip for s in used), "Clips", unit="clip"):
        yield from episodes_of(watch(clip, [s for s in used if s.clip == clip], pipeline))


def episodes_of(viewing: Viewing) -> Iterator[Episode]:
    """What there is to learn from a viewing."""
    for segment in viewing.segments:
        start, end = segment.start + LEARN_AFTER, segment.first(LONGEST_USE).end
        seen = [g.evidence[-1] for g in viewing.glimpses if g.evidence and start <= g.time <= end]
        if seen and segment.action in ACTIONS:
            yield Episode(segment.scene, segment.action, segment.direction, seen)


def rendered_episodes(pipeline: Pipeline) -> Iterator[Episode]:
    times = np.arange(0, 1.6, 1 / 15).tolist()
    scenes = renders.scenes(RENDERED_SCENES, times)
    for seed, scene in tqdm(scenes, "Renders", len(RENDERED_SCENES)):
        episodes: dict[tuple[int, str], Episode] = {}
        pipeline.reset()
        for frame, seen in scene:
            true_boxes = np.array([s.box for s in seen]).reshape(-1, 4)
            for animal in pipeline.update(frame, renders.CAMERA):
                overlaps = boxes.iou(np.array([animal.box]), true_boxes)
                evidence = pipeline.cascade.subjects[animal.track_id].evidence
                if evidence and frame.time > LEARN_AFTER and overlaps.max(initial=0) > 0.5:
                    true = seen[overlaps.argmax()]
                    new = Episode(f"render-{seed}", true.action, true.direction)
                    episodes.setdefault((true.id, true.direction), new).evidence.append(evidence)
        yield from episodes.values()


def _weighted(episodes: list[Episode]) -> Iterator[tuple[Episode, Evidence, float]]:
    """A spread of each episode's frames. A long episode weighs no more than a short one."""
    rendered = sum(episode.rendered for episode in episodes)
    render_weight = (
        RENDER_SHARE / (1 - RENDER_SHARE) * (len(episodes) - rendered) / max(rendered, 1)
    )
    for episode in episodes:
        chosen = episode.evidence[:: 1 + len(episode.evidence) // MOST_SAMPLES]
        weight = (render_weight if episode.rendered else 1.0) / max(len(chosen), 5)
        yield from ((episode, evidence, weight) for evidence in chosen)


def fit_actions(models: Models, episodes: list[Episode]) -> Models:
    """The models, with every head that learns from clips fitted anew."""
    if all(episode.rendered for episode in episodes):
        raise ZooError("no animal was found in the clips that are left to learn from")
    if lacking := set(ACTIONS) - {episode.action for episode in episodes}:
        raise ZooError(f"no clip shows an animal that is {min(lacking)}")
    gaits, headings = [], []
    for index, (episode, evidence, weight) in enumerate(_weighted(episodes)):
        action, scene = episode.action, episode.scene
        gaits.append(Sample(evidence.for_gait(models.posture), action, scene, weight))
        if action == "walking":
            slow = _slowed(evidence, SLOW_MOTION[index % len(SLOW_MOTION)])
            gaits.append(Sample(slow.for_gait(models.posture), action, scene, SLOW_WEIGHT * weight))
        if action in MOVING_ACTIONS and episode.direction:
            way = "sideways" if episode.direction in ("left", "right") else "along"
            headings.append(Sample(evidence.for_heading(), way, scene, weight))
    if len({sample.label for sample in headings}) < 2:
        raise ZooError("the clips must show animals that move sideways, and toward or away")
    scale = _standardising(gaits)
    scale[:HOG_LENGTH] = HOG_SCALE
    movements = [replace(s, label=("still", "moving")[s.label in MOVING_ACTIONS]) for s in gaits]
    moving = [sample for sample in gaits if sample.label in MOVING_ACTIONS]
    return replace(
        models,
        movement=fit_head(movements, cost=0.2, scale=scale),
        gait=fit_head(moving, cost=0.03, scale=scale, balance=0.7),
        heading=fit_head(headings, cost=0.3, scale=_standardising(headings), balance=0.3),
    )


def _slowed(evidence: Evidence, factor: float) -> Evidence:
    """The same walk in slow motion. Large animals amble far more slowly than most clips show."""
    channels, course = evidence.channels * factor, evidence.course * factor
    return replace(evidence, channels=channels, course=course, growth=evidence.growth * factor)


def _standardising(samples: list[Sample]) -> Array:
    return 1 / (np.std([sample.features for sample in samples], 0) + 1e-3)
