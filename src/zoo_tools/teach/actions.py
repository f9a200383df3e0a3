"""Teaches an action: a head beside the built-in ones, which stay as they are."""

import math
import os
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from cascade_node.cascade import Cascade
from cascade_node.linear import Linear
from cascade_node.models import Models, save_head
from cascade_node.settings import CascadeSettings
from cascade_node.taught import TAUGHT
from zoo_ar.errors import ZooError
from zoo_ar.images import is_image
from zoo_ar.values import Array
from zoo_tools.clips import Segment, list_videos, read_segments, watch
from zoo_tools.pipeline import Pipeline
from zoo_tools.teach import memory
from zoo_tools.teach.fitting import fit_margin, hold_out
from zoo_tools.teach.memory import OWN
from zoo_tools.train.svm import Sample

FOOTAGE, LONGEST_USE = 60.0, 10.0
"""Seconds of video that are watched: in all, and of one segment."""
MOST_EXAMPLES, MOST_OTHERS = 12, 8
MAX_FPS, WARM_UP = 10, 0.5
PER_SEGMENT = 20
RIDGE, OTHERS_WEIGHT = 3e-3, 2.0


def against(name: str) -> str:
    """The label of what is known only not to be this action."""
    return f"!{name}"


def fit_action(name: str, samples: Sequence[Sample]) -> tuple[Array, float]:
    """The keeper's examples of an action, against all that is known to be something else."""
    own = [s for s in samples if s.label == name and s.group.startswith(OWN)]
    counter = [s for s in samples if s.label == against(name)]
    rest = [s for s in samples if s.label != name and not s.label.startswith(against(""))]
    parts = [(own, 1.0), (counter, 1.0), (rest, OTHERS_WEIGHT)]
    weights = np.array([total / len(part) for part, total in parts for _ in part])
    features = memory.stack([*own, *counter, *rest])
    return fit_margin(features, np.arange(len(weights)) < len(own), weights, RIDGE)


def teach_action(
    name: str, clips: Sequence[Path], others: Sequence[Path], models: Models, out: Path
) -> list[str]:
    """Write what changes into `out`, a copy of the models, and return what to tell the keeper."""
    remembered = memory.recall_actions(models)
    segments = [s for path in clips for s in _segments(path, name, name)]
    segments += [s for path in others for s in _segments(path, name, against(name))]
    fresh, notes = _watch(segments, name, Pipeline(Cascade(CascadeSettings(), models)))

    def learn(new: list[Sample], old: list[Sample]) -> Callable[[Sequence[Sample]], Array]:
        slopes, bias = fit_action(name, new + old)
        return lambda samples: memory.stack(samples) @ slopes + bias > 0

    trial = hold_out(fresh, remembered, learn)
    own = np.array([sample.label == name for sample in fresh])
    labels = np.array([sample.label for sample in remembered])
    old = (labels != name) & ~np.char.startswith(labels, against(""))
    lost = Counter(labels[old & trial.remembered].tolist())

    earlier = models.taught.classes if models.taught else ()
    names, samples = tuple(dict.fromkeys([*earlier, name])), remembered + fresh
    slopes, biases = zip(*(fit_action(action, samples) for action in names), strict=True)
    save_head(out, TAUGHT, Linear(names, np.array(slopes), np.array(biases)))
    memory.save_memory(out / memory.ACTIONS, samples)
    scenes = len({sample.group for sample in fresh if sample.label == name})
    notes.append(
        f"Cross-validated accuracy on {name}: {trial.fresh[own].mean():.0%} "
        f"of {own.sum()} frames from {scenes} scenes."
    )
    if not own.all():
        notes.append(f"Your frames of other actions that it takes: {trial.fresh[~own].mean():.0%}.")
    notes.append(
        f"Examples of other actions that it now takes: {lost.total() / max(old.sum(), 1):.1%}"
        + (f", most of them {lost.most_common(1)[0][0]}." if lost else ".")
    )
    return notes


def _segments(path: Path, name: str, label: str) -> list[Segment]:
    """What a labels.csv says is or is not the action; or else whole videos, under `label`."""
    if not path.exists():
        raise ZooError(f"{path}: no such file or folder")
    path = path.parent if path.name == "labels.csv" else path
    if (path / "labels.csv").exists():
        return [
            replace(s, action=name if s.action == name else against(name))
            for segments in read_segments(path).values()
            for s in segments
            if s.action not in ("", "other")
        ]
    videos = list_videos(path) if path.is_dir() else [path]
    if not videos and any(map(is_image, path.iterdir())):  # The frames of one video.
        videos = [path]
    return [Segment(v, str(v.resolve()), "", 0.0, math.inf, label, "") for v in videos]


def _watch(
    segments: list[Segment], name: str, pipeline: Pipeline
) -> tuple[list[Sample], list[str]]:
    """Samples of the labelled animal, with those of the action first."""
    segments, notes = list(dict.fromkeys(segments)), []
    examples = _varied([s for s in segments if s.action == name], MOST_EXAMPLES)
    chosen = examples + _varied([s for s in segments if s.action != name], MOST_OTHERS)
    _need_two_scenes({s.scene for s in examples}, f"'{name}' is shown")
    seconds, samples = min(FOOTAGE / len(chosen), LONGEST_USE), []
    for segment in tqdm(chosen, "Clips", leave=False, disable=None):
        viewing = watch(segment.clip, [segment.first(seconds)], pipeline, MAX_FPS, WARM_UP)
        settled = (g for g in viewing.glimpses if g.time >= segment.start + WARM_UP)
        seen = [glimpse.evidence[-1] for glimpse in settled if glimpse.evidence]
        scene = f"{OWN}{zlib.crc32(os.fsencode(segment.scene))}"  # A path stays out of the models.
        samples += memory.action_samples(seen, segment.action, scene, PER_SEGMENT)
        if not seen:
            notes.append(f"No animal was found in {segment.clip.name}, so it was left out.")
    _need_two_scenes({s.group for s in samples if s.label == name}, "an animal was found")
    notes.append(
        f"Watched up to {seconds:.1f} s each of {len(chosen)} of {len(segments)} segments."
    )
    return samples, notes


def _varied(segments: list[Segment], most: int) -> list[Segment]:
    """One segment of each scene before a second of any."""
    turns = [sum(s.scene == x.scene for s in segments[:i]) for i, x in enumerate(segments)]
    return [segments[index] for index in np.argsort(turns, kind="stable")[:most]]


def _need_two_scenes(scenes: set[str], what: str) -> None:
    if len(scenes) < 2:
        raise ZooError(f"{what} in {len(scenes)} of the clips or scenes; teaching needs at least 2")
