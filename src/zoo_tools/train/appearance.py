"""Trains the two SVMs that read appearance: species and posture."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from tqdm import tqdm

from cascade_node.appearance import BACKGROUND, Features, Look
from cascade_node.detector import Detector
from cascade_node.linear import Linear
from zoo_ar import boxes
from zoo_ar.files import shipped
from zoo_ar.images import crop, read_image, shrink
from zoo_ar.values import MOVING_ACTIONS, UNKNOWN_SPECIES, Array
from zoo_tools.sheets import plain, read_sheet, species_name
from zoo_tools.train.augment import spoil
from zoo_tools.train.photos import Photo, photos_under, read_photos, without_twins
from zoo_tools.train.renders import rendered_photos
from zoo_tools.train.svm import Sample, fit_head

MOST_BOXES = 90
"""Boxes of one species that are taken from the detector's photos."""
SMALLEST_BOX, RENDERED_ZOOS = 40, 300
POSTURES, FEWEST_PHOTOS = ("feeding", "resting", "standing"), 20
STRANGE_WEIGHT, STRANGE_SPECIES = 8.0, 0.25
UNKNOWN_SHARE = 0.1
"""How often an animal is expected to be of none of the species."""


@dataclass(frozen=True)
class Example:
    """One animal, or one thing that is none. A label that is not known is empty."""

    name: str
    image: Array
    box: Array
    species: str
    posture: str = ""
    views: int = 3


def main_box(detector: Detector, image: Array) -> Array:
    """The box of a photo's subject; the whole photo if no animal is found."""
    found = detector.detect(image, 0.1)
    if not len(found):
        return np.array([0, 0, *image.shape[1::-1]], float)
    return found[(boxes.areas(found) * found[:, 4] ** 2).argmax(), :4]


def views_of(example: Example, features: Features, rng: Generator) -> Iterator[Look]:
    """Features of the example as it is, then mirrored and spoiled, then also from far away."""
    yield features.look(example.image, example.box)
    size = boxes.sizes(example.box)
    around = boxes.from_centre(boxes.centres(example.box), np.full(2, 1.5 * size.max()))
    region = boxes.clip(around, *example.image.shape[1::-1])
    for view in range(1, example.views):
        image, box = crop(example.image, region), example.box - np.tile(region[:2].astype(int), 2)
        box = box + rng.normal(0, 0.04, 4) * np.tile(size, 2)
        if view % 2:
            image = cv2.flip(image, 1)
            box[[0, 2]] = image.shape[1] - box[[2, 0]]
        scale = min((rng.uniform(100, 260) if view % 2 else rng.uniform(36, 90)) / size.max(), 1)
        small = np.maximum(np.array(image.shape[1::-1]) * scale, 8).astype(int)
        yield features.look(spoil(shrink(image, (small[0], small[1])), rng), box * scale)


def read_postures(data: Path) -> dict[str, str]:
    """By each photo's path within the data folder: from its own list, or else from ours."""
    path = data / "postures.csv"
    path = path if path.exists() else shipped("models/postures.csv")
    rows = read_sheet(path, ("photo", "posture"))
    return {_key(row["photo"]): row.choice("posture", POSTURES) for row in rows}


def _key(path: str) -> str:
    return os.path.normpath(plain(path).replace("\\", "/"))


def gather_examples(data: Path, detector: Detector, rng: Generator) -> list[Example]:
    postures = read_postures(data)
    named = list(_from_species_photos(data, detector, postures))
    known = {example.species for example in named}
    return [*named, *_from_boxed_photos(data, detector, postures, known, rng), *_rendered(known)]


def _from_species_photos(
    data: Path, detector: Detector, postures: dict[str, str]
) -> Iterator[Example]:
    photos = [
        Photo(str(path.relative_to(data)), read_image(path), np.zeros((0, 4)), path=path)
        for path in photos_under(data, "species/train/*")
    ]
    for photo in tqdm(without_twins(photos, data), "Boxes", unit="photo"):
        box, species = main_box(detector, photo.image), species_name(photo.path.parent.name)
        yield Example(photo.name, photo.image, box, species, postures.get(_key(photo.name), ""))


def _from_boxed_photos(
    data: Path, detector: Detector, postures: dict[str, str], known: set[str], rng: Generator
) -> Iterator[Example]:
    """The largest animal of each of the detector's photos, or else its background."""
    taken = Counter[str]()
    for photo in without_twins(read_photos(data / "photos", "train"), data):
        if not len(photo.boxes):
            yield from _backgrounds(photo, detector, rng)
            continue
        largest = boxes.areas(photo.boxes).argmax()
        box, species = photo.boxes[largest], photo.species[largest]
        posture = postures.get(_key(os.path.relpath(photo.path, data)), "")
        if posture:  # Some photos' boxes hold only a head, and a posture needs the whole animal.
            found = main_box(detector, photo.image)
            if boxes.intersections(found[None], box[None]) > 0.8 * boxes.areas(box):
                box = found
        taken[species] += 1
        named = species if species in known and taken[species] <= MOST_BOXES else ""
        if (named or posture) and boxes.sizes(box).min() >= SMALLEST_BOX:
            yield Example(photo.name, photo.image, box, named, posture)


def _rendered(known: set[str]) -> Iterator[Example]:
    for photo, seen in rendered_photos(RENDERED_ZOOS):
        for box, animal in zip(photo.boxes, seen, strict=True):
            posture = "standing" if animal.action in MOVING_ACTIONS else animal.action
            species = animal.species if animal.species in known else ""
            yield Example(photo.name, photo.image, box, species, posture, views=1)


def _backgrounds(photo: Photo, detector: Detector, rng: Generator) -> list[Example]:
    """From a photo without animals: what the detector likes best in it, and a random part."""
    size = np.array(photo.image.shape[1::-1])
    anywhere = boxes.from_centre(size * rng.uniform(0.3, 0.7, 2), size * rng.uniform(0.25, 0.6, 2))
    found = [*detector.detect(photo.image, 0.01)[:2, :4], anywhere]
    return [
        Example(photo.name, photo.image, box, BACKGROUND, views=int(rng.integers(1, 3)))
        for box in found
    ]


def appearance_samples(
    examples: list[Example], features: Features, rng: Generator
) -> tuple[list[Sample], list[Sample]]:
    """The samples for species and for posture."""
    species, postures = [], []
    for example in tqdm(examples, "Features", unit="crop"):
        for view, look in enumerate(views_of(example, features, rng)):
            weight = 0.5 if view or example.name.startswith("render-") else 1.0
            if example.species:
                species.append(Sample(look.identity, example.species, example.name, weight))
            if example.posture:
                postures.append(Sample(look.pose, example.posture, example.name, weight))
    return species, postures


def fit_species(samples: list[Sample]) -> Linear:
    """The SVM, and a last row for `animal`. It wins if no species fits, or ImageNet knows better.

    A species that ImageNet takes for a stranger itself gains as much from that as `animal` does.
    """
    scale = np.append(np.ones(len(samples[0].features) - 1), 0)
    head = fit_head(samples, cost=0.5, scale=scale, folds=1, balance=0.5, unknown=UNKNOWN_SHARE)
    for row, name in enumerate(head.classes):
        strange = [sample.features[-1] for sample in samples if sample.label == name]
        head.weights[row, -1] = STRANGE_WEIGHT * (np.median(strange or 1) > STRANGE_SPECIES)
    return replace(head, classes=(*head.classes[:-1], UNKNOWN_SPECIES))


def fit_posture(samples: list[Sample]) -> Linear | None:
    """Nothing where a posture has too few real photos, as renders alone would teach it badly."""
    real = {(s.label, s.group) for s in samples if not s.group.startswith("render-")}
    if min(sum(label == name for label, _ in real) for name in POSTURES) < FEWEST_PHOTOS:
        return None
    return fit_head(samples, cost=0.3, balance=0.8)
