"""What teaching knows of the old classes: a few feature vectors of each, at a byte a value."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from cascade_node.actions import Evidence
from cascade_node.appearance import BACKGROUND
from cascade_node.models import Models
from cascade_node.motion_map import MotionMap
from cascade_node.taught import describe_taught
from zoo_ar.errors import ZooError
from zoo_ar.files import open_arrays, whole
from zoo_ar.values import Array
from zoo_tools.train.actions import Episode
from zoo_tools.train.svm import Sample

SPECIES, ACTIONS = "species_memory.npz", "action_memory.npz"
PER_SPECIES, BACKGROUNDS = 32, 160
PER_ACTION, PER_EPISODE = 120, 10
LARGEST, NPY_HEADER = 64_000_000, 128
"""Bytes in one memory, unpacked; and before each of its arrays."""
OWN = "taught "
"""Begins the group of each action sample that a keeper gave."""


def remember_species(folder: Path, samples: Sequence[Sample]) -> None:
    """Write the species memory of a model folder, from what its species head was fitted on."""
    animals = spread((s for s in samples if s.label != BACKGROUND), PER_SPECIES)
    backgrounds = spread((s for s in samples if s.label == BACKGROUND), BACKGROUNDS)
    save_memory(folder / SPECIES, _anonymous(animals + backgrounds))


def remember_actions(models: Models, episodes: Sequence[Episode]) -> None:
    """Write the action memory. A keeper's examples stay, as each lesson refits from them."""
    taught = [s for s in recall_actions(models) if s.group.startswith(OWN)] if models.taught else []
    samples = [
        sample
        for episode in episodes
        for sample in action_samples(
            episode.evidence, episode.action, episode.scene, 1 if episode.rendered else PER_EPISODE
        )
    ]
    save_memory(models.folder / ACTIONS, _anonymous(spread(samples, PER_ACTION)) + taught)


def recall_species(models: Models) -> list[Sample]:
    return load_memory(models.folder / SPECIES, models.species.weights.shape[1])


def recall_actions(models: Models) -> list[Sample]:
    any_pose = models.posture.weights[0]
    width = len(describe_taught(MotionMap().channels, 0.0, any_pose))
    return load_memory(models.folder / ACTIONS, width)


def action_samples(seen: Sequence[Evidence], label: str, scene: str, most: int) -> list[Sample]:
    chosen = (seen[i] for i in np.linspace(0, len(seen) - 1, min(most, len(seen))).astype(int))
    return [
        Sample(describe_taught(e.channels, e.growth, e.appearance), label, scene) for e in chosen
    ]


def spread(samples: Iterable[Sample], most: int) -> list[Sample]:
    """At most this many of each class, at random."""
    classes, rng = defaultdict[str, list[Sample]](list), np.random.default_rng(0)
    for sample in samples:
        classes[sample.label].append(sample)
    return [own[i] for own in classes.values() for i in sorted(rng.permutation(len(own))[:most])]


def stack(samples: Sequence[Sample]) -> Array:
    return np.array([sample.features for sample in samples], np.float32)


def save_memory(path: Path, samples: Sequence[Sample]) -> None:
    features = stack(samples)
    low, step = features.min(0), np.maximum(np.ptp(features, axis=0), 1e-6) / 255
    codes = np.round((features - low) / step).astype(np.uint8)
    labels, groups = np.array([s.label for s in samples]), np.array([s.group for s in samples])
    if sum(NPY_HEADER + array.nbytes for array in (codes, low, step, labels, groups)) > LARGEST:
        raise ZooError(
            f"{path.name} would be past the limit of {LARGEST:,} bytes of arrays; "
            "start from models with fewer classes or lessons"
        )
    with whole(path) as draft:
        np.savez_compressed(draft, codes=codes, low=low, step=step, labels=labels, groups=groups)


def load_memory(path: Path, width: int) -> list[Sample]:
    """The samples, each of which must have `width` features."""
    with open_arrays(path, LARGEST) as arrays:
        codes, labels, groups = arrays["codes"], arrays["labels"], arrays["groups"]
        if codes.shape[1:] != (width,) or not len(codes):
            raise ZooError(f"{path}: was made for other models than those beside it")
        step, low = (np.asarray_chkfinite(arrays[n], "f4").reshape(width) for n in ("step", "low"))
        features = np.asarray_chkfinite(codes * step + low)
        names = (map(str, column.reshape(len(codes))) for column in (labels, groups))
        return list(map(Sample, features, *names))


def _anonymous(samples: Sequence[Sample]) -> list[Sample]:
    """With numbers in place of the names of photos and scenes."""
    numbers = {group: str(n) for n, group in enumerate(dict.fromkeys(s.group for s in samples))}
    return [replace(sample, group=numbers[sample.group]) for sample in samples]
