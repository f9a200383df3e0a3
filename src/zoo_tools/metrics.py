"""Metrics for detection, tracking, classes and calibration, and their bootstrap intervals."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from zoo_ar import boxes
from zoo_ar.values import Animal, Array

RESAMPLES = 1000
BINS = 10


@dataclass(frozen=True)
class Ranking:
    """All detections of a set of images, best first, and whether each found an animal."""

    scores: Array
    hits: Array
    animals: int

    @property
    def precisions(self) -> Array:
        """At each detection, the best precision at this recall or a higher one."""
        precision = self.hits.cumsum() / np.arange(1, len(self.hits) + 1)
        return np.maximum.accumulate(precision[::-1])[::-1]

    @property
    def average_precision(self) -> float:
        """The area under the precision-recall curve, interpolated at every point."""
        return float(self.precisions @ self.hits / max(self.animals, 1))

    def recall(self, threshold: float) -> float:
        return float(self.hits[self.scores >= threshold].sum() / max(self.animals, 1))


def rank(
    detections: Sequence[Array],
    truths: Sequence[Array],
    overlap: float,
    ignored: Sequence[Array] | None = None,
) -> Ranking:
    """Match each image's detections, best first, to the free true box they overlap most.

    As in COCO, one that finds none is left out if `overlap` of it lies in an `ignored` region.
    """
    rankings = []
    crowds = ignored or [np.zeros((0, 4))] * len(truths)
    for found, truth, crowd in zip(detections, truths, crowds, strict=True):
        found = found[np.argsort(-found[:, 4], kind="stable")]
        free, hits = np.ones(len(truth)), np.zeros(len(found), bool)
        for index, row in enumerate(boxes.iou(found, truth)):
            if (row * free).max(initial=0) >= overlap - 1e-9:
                hits[index], free[(row * free).argmax()] = True, 0
        inside = boxes.intersections(found, crowd).max(1, initial=-1)
        kept = hits | (inside < overlap * boxes.areas(found))
        rankings.append(Ranking(found[kept, 4], hits[kept], len(truth)))
    return merge(rankings)


def merge(rankings: Sequence[Ranking]) -> Ranking:
    scores = np.concatenate([np.zeros(0), *(ranking.scores for ranking in rankings)])
    hits = np.concatenate([np.zeros(0, bool), *(ranking.hits for ranking in rankings)])
    order = np.argsort(-scores, kind="stable")
    return Ranking(scores[order], hits[order], sum(ranking.animals for ranking in rankings))


def rows_of(animals: Sequence[Animal]) -> Array:
    """Rows of x0, y0, x1, y1, score."""
    return np.array([[*animal.box, animal.score] for animal in animals], float).reshape(-1, 5)


def pair(first: Array, second: Array, overlap: float) -> list[tuple[int, int]]:
    """As many pairs of boxes as reach `overlap`, and of those the ones that overlap most."""
    overlaps = boxes.iou(first, second)
    worth = (overlaps + len(first)) * (overlaps >= overlap)
    pairs = zip(*linear_sum_assignment(worth, maximize=True), strict=True)
    return [(int(row), int(column)) for row, column in pairs if worth[row, column]]


@dataclass(frozen=True)
class Tracking:
    """The counts behind CLEAR MOT and IDF1. They add up over sequences."""

    true: int = 0
    reported: int = 0
    matched: int = 0
    identified: int = 0
    """True boxes that are covered by their animal's one best track."""
    switches: tuple[int, ...] = ()
    """The position in the sequence of each id switch."""

    def __add__(self, other: "Tracking") -> "Tracking":
        return Tracking(*(value + vars(other)[name] for name, value in vars(self).items()))

    @property
    def idf1(self) -> float:
        return ratio(2 * self.identified, self.true + self.reported)

    @property
    def mota(self) -> float:
        errors = self.true + self.reported - 2 * self.matched + len(self.switches)
        return 1 - ratio(errors, self.true)


def follow(
    frames: Iterable[tuple[Sequence[Animal], Sequence[Animal]]], overlap: float = 0.5
) -> Tracking:
    """Score one sequence, given each frame's true and reported animals."""
    true = reported = matched = 0
    switches, partners, together = [], dict[int, int](), Counter[tuple[int, int]]()
    for position, (truth, found) in enumerate(frames):
        true, reported = true + len(truth), reported + len(found)
        free, spare = list(truth), list(found)
        for row, column in np.argwhere(boxes.iou(rows_of(truth), rows_of(found)) >= overlap):
            animal, track = truth[row], found[column]
            together[animal.track_id, track.track_id] += 1
            if partners.get(animal.track_id) == track.track_id and track in spare:
                free.remove(animal)
                spare.remove(track)
                matched += 1
        for row, column in pair(rows_of(free), rows_of(spare), overlap):
            if free[row].track_id in partners:
                switches.append(position)
            partners[free[row].track_id] = spare[column].track_id
            matched += 1
    ids = np.array(list(together), int).reshape(-1, 2)
    rows, columns = (np.unique(side, return_inverse=True)[1] for side in ids.T)
    shared = np.zeros((rows.max(initial=0) + 1, columns.max(initial=0) + 1), int)
    shared[rows, columns] = list(together.values())
    identified = int(shared[linear_sum_assignment(shared, maximize=True)].sum())
    return Tracking(true, reported, matched, identified, tuple(switches))


def confuse(
    pairs: Iterable[tuple[str, str]], truths: Sequence[str], answers: Sequence[str]
) -> Array:
    """Counts with a row for each truth. Answers that are not listed share a last column."""
    counts = np.zeros((len(truths), len(answers) + 1), int)
    for truth, answer in pairs:
        counts[truths.index(truth), answers.index(answer) if answer in answers else -1] += 1
    return counts


def accuracy(confusion: Array) -> float:
    return ratio(np.trace(confusion), confusion.sum())


def class_mean(confusion: Array) -> float:
    """The mean recall of the classes that occur."""
    totals = confusion.sum(1)
    return ratio((np.diag(confusion) / np.maximum(totals, 1)).sum(), int((totals > 0).sum()))


def reliability(scores: Sequence[float] | Array, hits: Sequence[bool] | Array) -> Array:
    """For each of BINS equal ranges of score: the count, the summed scores and the hits."""
    bins = np.clip(np.multiply(scores, BINS).astype(int), 0, BINS - 1)
    sums = (np.ones(len(bins)), np.asarray(scores, float), np.asarray(hits, float))
    return np.array([np.bincount(bins, weights, BINS) for weights in sums], float)


def calibration_error(table: Array) -> float:
    """The expected gap between a score and the share that is right, from `reliability`."""
    counts, scores, hits = table
    return ratio(np.abs(scores - hits).sum(), counts.sum())


def ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else math.nan


def bootstrap(statistic: Callable[..., float], *samples: Any) -> tuple[float, float, float]:
    """A statistic of lists or arrays of independent units, and the ends of its 95% interval."""
    value, rng = float(statistic(*samples)), np.random.default_rng(0)
    if math.isnan(value) or min(map(len, samples)) < 2:
        return value, math.nan, math.nan

    def redraw(units: Any) -> Any:
        chosen = rng.integers(len(units), size=len(units))
        return units[chosen] if isinstance(units, np.ndarray) else [units[i] for i in chosen]

    values = np.array([statistic(*map(redraw, samples)) for _ in range(RESAMPLES)])
    values = np.sort(values[~np.isnan(values)])
    tail = int(0.025 * len(values))
    return value, float(values[tail]), float(values[-1 - tail])
