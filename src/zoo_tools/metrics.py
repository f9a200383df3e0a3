"""Detection metrics."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from zoo_ar import boxes
from zoo_ar.values import Array


@dataclass(frozen=True)
class Ranking:
    """All detections of a set of images, best first, and whether each found an animal."""

    scores: Array
    hits: Array
    animals: int

    @property
    def average_precision(self) -> float:
        """The area under the precision-recall curve, interpolated at every point."""
        precision = self.hits.cumsum() / np.arange(1, len(self.hits) + 1)
        envelope = np.maximum.accumulate(precision[::-1])[::-1]
        return float(envelope @ self.hits / max(self.animals, 1))

    def recall(self, threshold: float) -> float:
        return float(self.hits[self.scores >= threshold].sum() / max(self.animals, 1))


def rank(detections: Sequence[Array], truths: Sequence[Array], overlap: float) -> Ranking:
    """Match each image's detections, best first, to the free true box they overlap most."""
    scores, hits = [], []
    for found, truth in zip(detections, truths, strict=True):
        found = found[np.argsort(-found[:, 4], kind="stable")]
        free = np.ones(len(truth))
        for score, row in zip(found[:, 4], boxes.iou(found, truth), strict=True):
            hit = (row * free).max(initial=0) >= overlap
            if hit:
                free[(row * free).argmax()] = 0
            scores.append(score)
            hits.append(hit)
    order = np.argsort(-np.array(scores), kind="stable")
    return Ranking(np.array(scores)[order], np.array(hits, bool)[order], sum(map(len, truths)))
