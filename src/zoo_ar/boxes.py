"""Boxes as rows of x0, y0, x1, y1."""

import numpy as np

from zoo_ar.values import Array


def sizes(boxes: Array) -> Array:
    return boxes[..., 2:4] - boxes[..., :2]


def centres(boxes: Array) -> Array:
    return (boxes[..., :2] + boxes[..., 2:4]) / 2


def areas(boxes: Array) -> Array:
    return sizes(boxes).prod(-1)


def from_centre(centre: Array, size: Array) -> Array:
    return np.concatenate([centre - size / 2, centre + size / 2], axis=-1)


def clip(boxes: Array, width: float, height: float) -> Array:
    return np.clip(boxes, 0, [width, height, width, height])


def intersections(first: Array, second: Array) -> Array:
    """The shared area of every pair, as len(first) x len(second)."""
    low = np.maximum(first[:, None, :2], second[None, :, :2])
    high = np.minimum(first[:, None, 2:4], second[None, :, 2:4])
    return np.maximum(high - low, 0).prod(-1)


def iou(first: Array, second: Array) -> Array:
    """Intersection over union of every pair, as len(first) x len(second)."""
    shared = intersections(first, second)
    return shared / (areas(first)[:, None] + areas(second) - shared + 1e-9)


def suppress(found: Array, overlap: float) -> Array:
    """Non-maximum suppression over rows of box and score, best first.

    Each kept box is the score-weighted mean of its near twins, which steadies it between frames.
    """
    found = found[np.argsort(-found[:, 4], kind="stable")]
    overlaps = iou(found, found)
    free = np.ones(len(found), bool)
    kept = []
    while free.any():
        best = free.argmax()
        weights = (overlaps[best] > 0.7) * free * found[:, 4] ** 2
        weights[best] = found[best, 4] ** 2
        kept.append([*weights @ found[:, :4] / weights.sum(), found[best, 4]])
        free &= overlaps[best] < overlap
        free[best] = False
    return np.array(kept).reshape(-1, 5)


def side_middles(box: Array) -> Array:
    """The middles of the left, top, right and bottom side. Unlike corners, they survive a roll."""
    return np.concatenate([box[..., :4], centres(box)], -1)[..., [[0, 5], [4, 1], [2, 5], [4, 3]]]


def from_side_middles(sides: Array) -> Array:
    return sides[..., [0, 1, 2, 3], [0, 1, 0, 1]]
