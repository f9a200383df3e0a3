"""What an animal looks like: backbone features of its crop, and the species that they vote for."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cascade_node.linear import Linear, softmax
from zoo_ar import boxes
from zoo_ar.images import crop, shrink
from zoo_ar.inference import Network
from zoo_ar.runtime import RuntimeSettings
from zoo_ar.settings import refuse_unknown
from zoo_ar.values import UNKNOWN_SPECIES, Array

BACKGROUND = "background"
"""The species SVM's class for whatever is no animal: people, vehicles, rocks."""
CROP_PIXELS, CROP_MARGIN = 224, 1.2
IDENTITY_LENGTH = 1280
NAME_ABOVE, FORGET_BELOW = 0.6, 0.4
MEMORY = 12
"""How many looks a species vote remembers."""


class Look(NamedTuple):
    """What an animal is, and how it holds itself."""

    identity: Array
    """Of unit length, and then the probability that it is an animal unlike all of our species."""
    pose: Array


class Features:
    def __init__(self, path: Path, runtime: RuntimeSettings | None = None) -> None:
        self._network = Network(path, runtime, (CROP_PIXELS, CROP_PIXELS, 3))

    def __call__(self, image: Array, box: Array) -> Array:
        return self.look(image, box).identity

    def look(self, image: Array, box: Array) -> Look:
        size = boxes.sizes(box) * CROP_MARGIN
        region = boxes.from_centre(boxes.centres(box), np.maximum(size, size.max() * 0.6))
        features = self._network(shrink(crop(image, region), (CROP_PIXELS, CROP_PIXELS)))
        identity, pose = (v / np.linalg.norm(v) for v in np.split(features[:-1], [IDENTITY_LENGTH]))
        return Look(np.append(identity, features[-1]), pose)


def limit_species(head: Linear, names: Sequence[str]) -> Linear:
    """The same SVM, with every species that is not in `names` renamed to `animal`."""
    wanted = [name.lower().replace(" ", "_") for name in names]
    refuse_unknown(wanted, (name for name in head.classes if name != BACKGROUND), "species")
    kept = [*(wanted or head.classes), BACKGROUND]
    classes = tuple(name if name in kept else UNKNOWN_SPECIES for name in head.classes)
    return Linear(classes, head.weights, head.bias)


class SpeciesVote:
    """One track's species: the running mean of its looks."""

    def __init__(self, head: Linear) -> None:
        self._head = head
        self._mean = np.zeros(len(head.classes))
        self.looks = 0
        self.name, self.score = UNKNOWN_SPECIES, 0.0

    def add(self, features: Array) -> None:
        self.looks += 1
        look = softmax(self._head.margins(features))
        self._mean += (look - self._mean) / min(self.looks, MEMORY)
        best = self._head.classes[self._mean.argmax()]
        named = self._mean.max() >= (FORGET_BELOW if best == self.name else NAME_ABOVE)
        self.name = best if named else UNKNOWN_SPECIES
        self.score = float(self._mean.max()) if self.name != UNKNOWN_SPECIES else 0.0

    @property
    def is_animal(self) -> bool:
        return self.looks > 0 and self.name != BACKGROUND
