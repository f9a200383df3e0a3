"""Trains the sliding-window detectors (thesis, section 7.3)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from cascade_node.linear import Linear
from cascade_node.thesis.detector import pyramid
from cascade_node.thesis.hog import Hog, window_around
from cascade_node.thesis.stage2 import crops, mirror
from zoo_ar import boxes
from zoo_ar.errors import ZooError
from zoo_ar.values import Array
from zoo_tools.thesis.svm import fit_svms

NEGATIVES, SEARCHED_VIEWS = 6000, 400
"""Random windows to start from, and the views that are then searched for hard negatives."""
MOST_HARD, HARD_MARGIN = 10, -0.5
"""A view's worst false windows above this margin are hard negatives."""
MISS = 0.3
"""The overlap below which a window has missed an animal."""


@dataclass(frozen=True)
class View:
    """A picture, its motion map, and its animals."""

    image: Array
    motion: Array
    boxes: Array
    species: tuple[str, ...]

    def of(self, name: str) -> Array:
        return self.boxes[[species == name for species in self.species]].reshape(-1, 4)


def fit_detectors(
    views: Sequence[View], species: Sequence[str], hog: Hog, size: int, seed: int
) -> tuple[Linear, Array]:
    """An SVM for each species, and the shape of its boxes."""
    weights, bias, shapes = zip(*(_fit(views, n, hog, size, seed) for n in species), strict=True)
    return Linear(tuple(species), np.array(weights), np.array(bias)), np.array(shapes)


def _fit(
    views: Sequence[View], name: str, hog: Hog, size: int, seed: int
) -> tuple[Array, float, Array]:
    rng = np.random.default_rng(seed)
    animals = [
        (view, box)
        for view in views
        for box in view.of(name)
        if boxes.sizes(box).max() >= 0.75 * hog.window and boxes.sizes(box).min() > 0
    ]
    if not animals:
        raise ZooError(f"the data has no box of '{name}' large enough to learn from")
    windows = (crops(view.image, view.motion, box, hog.window) for view, box in animals)
    positives = [hog.describe(*pair) for window in windows for pair in (window, mirror(*window))]
    shape = np.median([boxes.sizes(b) / boxes.sizes(window_around(b)) for _, b in animals], 0)
    each = min(NEGATIVES // len(views) + 1, 30)
    negatives = [row for view in views for row in _random(view, name, hog, each, rng)]
    if not negatives:
        raise ZooError(f"the data shows no background to tell '{name}' from")

    def fit() -> tuple[Array, float]:
        labels = ["yes"] * len(positives) + ["no"] * len(negatives)
        svms = fit_svms(positives + negatives, labels, seed)
        return svms.weights[1], float(svms.bias[1])

    first = fit()
    searched = rng.permutation(len(views))[:SEARCHED_VIEWS]
    for index in tqdm(searched, "Hard negatives", unit="image", disable=None):
        negatives += _hard(views[index], name, hog, size, *first, shape)
    return *fit(), shape


def _misses(found: Array, animals: Array) -> Array:
    return boxes.iou(found, animals).max(1, initial=0) < MISS


def _random(
    view: View, name: str, hog: Hog, count: int, rng: np.random.Generator
) -> Iterator[Array]:
    size = np.array(view.image.shape[1::-1])
    sides = size.min() * np.exp(rng.uniform(np.log(0.2), np.log(0.9), (count, 1)))
    corners = rng.random((count, 2)) * (size - sides)
    squares = np.hstack([corners, corners + sides])
    taken = np.array([window_around(box) for box in view.of(name)]).reshape(-1, 4)
    for box in squares[_misses(squares, taken) & _misses(squares, view.of(name))]:
        yield hog.describe(*crops(view.image, view.motion, box, hog.window))


def _hard(
    view: View, name: str, hog: Hog, size: int, weights: Array, bias: float, shape: Array
) -> list[Array]:
    false = []
    for level in pyramid(hog, view.image, view.motion, size):
        margins = level.margins(weights)[..., 0] + bias
        rows, columns = np.nonzero(margins > HARD_MARGIN)
        wrong = _misses(level.boxes(rows, columns, shape), view.of(name))
        places = zip(rows[wrong], columns[wrong], strict=True)
        false += [(margins[place], level, place) for place in places]
    false.sort(key=lambda entry: -entry[0])
    return [level.descriptor(*place) for _, level, place in false[:MOST_HARD]]
