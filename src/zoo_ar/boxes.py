"""Boxes as rows of x0, y0, x1, y1."""

import numpy as np

from zoo_ar.values import Array


def sizes(boxes: Array) -> Array:
    return boxes[..., 2:4] - boxes[..., :2]


def centres(boxes: Array) -> Array:
    return (boxes[..., :2] + boxes[..., 2:4]) / 2


def areas(boxes: Array) -> Array:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def from_centre(centre: Array, size: Array) -> Array:
    return np.concatenate([centre - size / 2, centre + size / 2], axis=-1)


def clip(boxes: Array, width: float, height: float) -> Array:
    return np.clip(boxes, 0, [width, height, width, height])


def intersections(first: Array, second: Array) -> Array:
    """The shared area of every pair, as len(first) x len(second)."""
    width, height = (
        np.minimum.outer(first[:, axis + 2], second[:, axis + 2])
        - np.maximum.outer(first[:, axis], second[:, axis])
        for axis in (0, 1)
    )
    return np.maximum(width, 0) * np.maximum(height, 0)


def iou(first: Array, second: Array) -> Array:
    """Intersection over union of every pair, as len(first) x len(second)."""
    shared = intersections(first, second)
    return shared / (areas(first)[:, None] + areas(second) - shared + 1e-9)


def suppress(found: Array, overlap: float) -> Array:
    """Non-maximum suppression over rows of box and score, best first.

    Each kept box is the score-weighted mean of its near twins, which steadies it between frames.
    """
    found = found[np.argsort(-found[:, 4], kind="stable")]
    kept = []
    while len(found):
        overlaps = np.append(1, iou(found[:1], found[1:]))
        weights = (overlaps > 0.7) * found[:, 4] ** 2
        kept.append([*weights @ found[:, :4] / weights.sum(), found[0, 4]])
        found = found[overlaps < overlap]
    return np.array(kept).reshape(-1, 5)


def side_middles(box: Array) -> Array:
    """The middles of the left, top, right and bottom side. Unlike corners, they survive a roll."""
    return np.concatenate([box[..., :4], centres(box)], -1)[..., [[0, 5], [4, 1], [2, 5], [4, 3]]]


def from_side_middles(sides: Array) -> Array:
    return sides[..., [0, 1, 2, 3], [0, 1, 0, 1]]
