"""The disparity of the one object that a box frames, in a rectified pair of grey patches."""

from typing import NamedTuple

import cv2
import numpy as np

from zoo_ar.values import Array

SEARCH = 32
"""Disparities tried, in the patch's pixels. The patches need this much room left of the box."""
BEHIND = 2
"""How many of them are negative, so that the far background finds its match too."""
REACH = SEARCH - BEHIND - 2
"""The largest disparity that is reported."""
BLOCK = 5
LEAST_SCORE = 0.07
"""The share of the box that a layer must fill, after what it fills around the box is deducted."""
MOST_LIKENESS = 0.8
"""The correlation of a texture with itself, further along the row, that makes it ambiguous."""

STEPS = 4
LEVELS = np.arange((SEARCH + 2) * STEPS) / STEPS - BEHIND - 1
"""The disparity of each histogram bin. The first holds the pixels without a match."""
WIDTHS = 0.3 + 0.1 * np.abs(LEVELS)
"""How far a layer reaches from its level: matching noise, and the depth of a body."""
LAYERS = np.maximum(1 - ((LEVELS - LEVELS[:, None]) / WIDTHS[:, None]) ** 2, 0) * (LEVELS > -BEHIND)

Window = tuple[slice, slice]


class Disparity(NamedTuple):
    value: float
    sigma: float


class Matcher:
    """Block matching finds the object's layer, and a gradient step refines it below the pixel."""

    def __init__(self) -> None:
        self._blocks = cv2.StereoBM.create(SEARCH, BLOCK)
        self._blocks.setMinDisparity(-BEHIND)
        self._blocks.setPreFilterCap(63)
        self._blocks.setTextureThreshold(3 * BLOCK**2)
        self._blocks.setUniquenessRatio(25)

    def measure(self, left: Array, right: Array, box: Window) -> Disparity | None:
        """`box` is rows and columns of the left patch, with a margin above and at both sides."""
        right = _match_contrast(right, left)
        found = self._blocks.compute(left, right).astype(np.float32) / 16
        layer = _layer(found, box)
        if layer is None:
            return None
        chosen = np.abs(found[box] - LEVELS[layer]) <= WIDTHS[layer]
        if _repeats(left, chosen, box):
            return None
        values = np.sort(_refine(left, right, found[box], chosen, box))
        low, middle, high = values[np.arange(1, 4) * len(values) // 4]
        independent = len(values) / BLOCK**2
        return Disparity(float(middle), float((high - low) / np.sqrt(independent)))


def _match_contrast(image: Array, like: Array) -> Array:
    (mean, spread), (wanted_mean, wanted_spread) = (
        (value.item() for value in cv2.meanStdDev(patch)) for patch in (image, like)
    )
    gain = min(wanted_spread / max(spread, 1.0), 2.0)
    return cv2.addWeighted(image, gain, image, 0, wanted_mean - gain * mean)


def _layer(found: Array, box: Window) -> int | None:
    """The level of disparity that is common inside the box and rare around it.

    Background, ground and bars all carry on past the box. The object does not.
    """
    bins = ((found + BEHIND + 1) * STEPS + 0.5).astype(np.intp)
    region = bins[BLOCK // 2 : box[0].stop, SEARCH:-BLOCK]
    inside = np.bincount(bins[box].ravel(), minlength=len(LEVELS))
    around = np.bincount(region.ravel(), minlength=len(LEVELS)) - inside
    inside_share, around_share = (LAYERS @ (counts / counts.sum()) for counts in (inside, around))
    scores = inside_share - 0.85 * np.minimum(around_share, inside_share)
    best = int(scores.argmax())
    return best if scores[best] >= LEAST_SCORE and LEVELS[best] <= REACH else None


def _repeats(left: Array, chosen: Array, box: Window) -> bool:
    """Whether the chosen pixels look like others in their rows, and so have several matches."""
    rows, columns = (index[:: len(index) // 150 + 1, None] for index in np.nonzero(chosen))
    places = (rows + box[0].start) * left.shape[1] + columns + box[1].start
    slopes = np.diff(left.take(places - np.arange(SEARCH)).astype(np.float32))
    norms = np.linalg.norm(slopes, axis=0) + 1e-6
    likeness = slopes[:, 0] @ slopes / (norms * norms[0])
    return bool((likeness[np.minimum.accumulate(likeness) < 0.3] > MOST_LIKENESS).any())


def _refine(left: Array, right: Array, found: Array, chosen: Array, box: Window) -> Array:
    """The chosen pixels' disparities after a Lucas-Kanade step in which only they take part."""
    window, weight = (2 * BLOCK - 1, BLOCK), chosen.astype(np.float32)
    share = cv2.blur(weight, window) + 1e-6

    def mean(values: Array) -> Array:
        return cv2.blur(values * weight, window) / share

    level = float(found[chosen].mean())
    start = level + mean(found - level)
    rows, columns = np.mgrid[box].astype(np.float32)
    first = left[box].astype(np.float32)
    second = cv2.remap(right.astype(np.float32), columns - start, rows, cv2.INTER_LINEAR)
    slope = cv2.Sobel(first + second, -1, 1, 0, ksize=1, scale=0.25)
    varying = slope - mean(slope)
    step = mean(varying * (second - first)) / (np.abs(mean(varying * slope)) + 0.1)
    return (start + step)[chosen]
