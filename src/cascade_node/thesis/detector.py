"""The thesis's stage 1: a linear SVM for each species, slid over an image pyramid."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import expit

from cascade_node.thesis.hog import CELL, Hog, detector_hog
from cascade_node.thesis.models import ThesisModels
from cascade_node.thesis.stage2 import motion_map
from zoo_ar import boxes
from zoo_ar.images import shrink
from zoo_ar.values import Array

SCALE_STEP = 1.1
PADDING = 2 * CELL
"""Pixels by which a window may reach beyond the picture."""
OVERLAP, PART_OF_ANOTHER = 0.3, 0.7
MOST_CANDIDATES = 300


@dataclass(frozen=True)
class Level:
    """One scale of the pyramid."""

    hog: Hog
    blocks: Array
    zoom: Array
    """Source pixels in one of this level's, across and down."""

    def margins(self, weights: Array) -> Array:
        """Rows x columns x SVMs: every window's descriptor times each row of `weights`."""
        span, (rows, columns, depth) = self.hog.span, self.blocks.shape
        votes = weights.reshape(-1, depth) @ self.blocks.reshape(-1, depth).T
        votes = votes.reshape(-1, span, span, rows, columns)
        windows = np.lib.stride_tricks.sliding_window_view(votes, (span, span), (3, 4))
        return np.einsum("sijrcij->rcs", windows)

    def descriptor(self, row: int, column: int) -> Array:
        return self.blocks[row : row + self.hog.span, column : column + self.hog.span].flatten()

    def boxes(self, rows: Array, columns: Array, shapes: Array) -> Array:
        """The middle `shapes` of these windows, in source pixels."""
        centres = np.column_stack([columns, rows]) * CELL - PADDING + self.hog.window / 2
        return boxes.from_centre(centres * self.zoom, shapes * self.hog.window * self.zoom)


def pyramid(hog: Hog, image: Array, motion: Array, size: int) -> Iterator[Level]:
    for sides in _sizes(image, hog.window, size):
        planes = (_pad(shrink(plane, sides)) for plane in (image, motion))
        yield Level(hog, hog.blocks(*planes), np.divide(image.shape[1::-1], sides))


def _sizes(image: Array, window: int, size: int) -> Iterator[tuple[int, int]]:
    """From the pixels of a 4:3 image of width `size`, down to one window."""
    source = np.array(image.shape[1::-1])
    sides = source * min(np.sqrt(size * size * 0.75 / source.prod()), 1)
    while sides.min() >= max(window - 2 * PADDING, CELL):
        yield round(sides[0]), round(sides[1])
        sides = sides / SCALE_STEP


def _pad(plane: Array) -> Array:
    return cv2.copyMakeBorder(plane, PADDING, PADDING, PADDING, PADDING, cv2.BORDER_REPLICATE)


def score_of(margins: Array) -> Array:
    """Margins on the scale of `min_score`, where 0.5 is the SVM's boundary. Not calibrated."""
    return expit(2 * margins)


class SlidingDetector:
    def __init__(self, models: ThesisModels, size: int) -> None:
        self._models, self._size = models, size

    def detect(self, image: Array, lowest: float = 0.2) -> Array:
        """Rows of x0, y0, x1, y1, score, best first."""
        return self.search(image, motion_map(None, image, 1), lowest)[:, :5]

    def windows(self, image: Array) -> int:
        """How many windows are tried."""
        reach = 2 * PADDING - self._models.settings.window
        sizes = _sizes(image, self._models.settings.window, self._size)
        return int(sum(((np.array(size) + reach) // CELL + 1).prod() for size in sizes))

    def search(self, image: Array, motion: Array, lowest: float) -> Array:
        """Rows of x0, y0, x1, y1, score and the index of the species, best first."""
        head, hits = self._models.species, [np.zeros((0, 6))]
        for level in pyramid(detector_hog(self._models.settings), image, motion, self._size):
            scores = score_of(level.margins(head.weights) + head.bias)
            rows, columns, kinds = np.nonzero(scores >= lowest)
            found = level.boxes(rows, columns, self._models.shapes[kinds])
            hits.append(np.column_stack([found, scores[rows, columns, kinds], kinds]))
        found = np.vstack(hits)
        found[:, :4] = boxes.clip(found[:, :4], *image.shape[1::-1])
        return _suppress(found[np.argsort(-found[:, 4])[:MOST_CANDIDATES]])


def _suppress(found: Array) -> Array:
    """Non-maximum suppression, which also drops a window on a part of a better one."""
    kept = boxes.suppress(found[:, :5], OVERLAP)
    kinds = found[np.searchsorted(-found[:, 4], -kept[:, 4]), 5]
    smaller = np.minimum.outer(boxes.areas(kept), boxes.areas(kept))
    nested = np.triu(boxes.intersections(kept, kept) > PART_OF_ANOTHER * smaller, 1)
    return np.column_stack([kept, kinds])[~nested.any(0)]
