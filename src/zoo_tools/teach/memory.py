"""What teaching knows of the old classes: a few feature vectors of each, at a byte a value."""

import zipfile
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from cascade_node.actions import Evidence
from cascade_node.appearance import BACKGROUND
from cascade_node.taught import describe_taught
from zoo_ar.errors import ZooError
from zoo_ar.files import whole
from zoo_ar.values import Array
from zoo_tools.train.actions import Episode
from zoo_tools.train.svm import Sample

SPECIES, ACTIONS = "species_memory.npz", "action_memory.npz"
PER_SPECIES, BACKGROUNDS = 32, 160
PER_ACTION, PER_EPISODE = 120, 10


def species_memory(samples: Sequence[Sample]) -> list[Sample]:
    animals = spread((s for s in samples if s.label != BACKGROUND), PER_SPECIES)
    return animals + spread((s for s in samples if s.label == BACKGROUND), BACKGROUNDS)


def remember_species(folder: Path, samples: Sequence[Sample]) -> None:
    """Write the species memory of a model folder, from what its species head was fitted on."""
    save_memory(folder / SPECIES, _anonymous(species_memory(samples)))


def remember_actions(folder: Path, episodes: Sequence[Episode]) -> None:
    """Write the action memory of a model folder."""
    samples = [
        sample
        for episode in episodes
        for sample in action_samples(
            episode.evidence, episode.action, episode.scene, 1 if episode.rendered else PER_EPISODE
        )
    ]
    save_memory(folder / ACTIONS, _anonymous(spread(samples, PER_ACTION)))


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
    with whole(path) as draft:
        np.savez_compressed(
            draft,
            codes=np.round((features - low) / step).astype(np.uint8),
            low=low,
            step=step,
            labels=np.array([sample.label for sample in samples]),
            groups=np.array([sample.group for sample in samples]),
        )


def load_memory(path: Path) -> list[Sample]:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            features = arrays["codes"] * arrays["step"] + arrays["low"]
            rows = zip(features, arrays["labels"].tolist(), arrays["groups"].tolist(), strict=True)
            return [Sample(*row) for row in rows]
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile):
        raise ZooError(f"{path}: missing or damaged; `zoo-ar train` writes it") from None


def check_fit(path: Path, memory: Sequence[Sample], fresh: Sequence[Sample]) -> None:
    if not memory or memory[0].features.shape != fresh[0].features.shape:
        raise ZooError(f"{path}: was made for other models than those beside it")


def _anonymous(samples: Sequence[Sample]) -> list[Sample]:
    """With numbers in place of the names of photos and scenes."""
    numbers = {group: str(n) for n, group in enumerate(dict.fromkeys(s.group for s in samples))}
    return [replace(sample, group=numbers[sample.group]) for sample in samples]
