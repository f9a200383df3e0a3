"""The disparity of the one object that a box frames, in a rectified pair of grey patches."""

from typing import NamedTuple

import cv2
import numpy as np

from zoo_ar.values import Array

SEARCH = 32
"""Disparities tried, in the patch's pixels. The patches need this much room left of the box."""
BEHIND = 2
"""How many of them are negative, so that the far background finds its match too."""
BLOCK = 5
STEPS = 4
"""Histogram bins per pixel."""
LEAST_SCORE = 0.07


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

    def measure(self, left: Array, right: Array, box: tuple[slice, slice]) -> Disparity | None:
        """`box` is rows and columns of the left patch, and has a margin on every side."""
        right = _match_contrast(right, left)
        found = self._blocks.compute(left, right).astype(np.float32) / 16
        layer = _layer(found, box)
        if layer is None:
            return None
        chosen = (found[box] >= layer[0]) & (found[box] <= layer[1])
        values = _refine(left, right, found, box)[chosen]
        low, middle, high = np.sort(values)[np.arange(1, 4) * len(values) // 4]
        independent = len(values) / BLOCK**2
        return Disparity(float(middle), float((high - low) / np.sqrt(independent)))


def _match_contrast(image: Array, like: Array) -> Array:
    (mean, spread), (wanted_mean, wanted_spread) = (
        (value.item() for value in cv2.meanStdDev(patch)) for patch in (image, like)
    )
    gain = min(wanted_spread / max(spread, 1.0), 2.0)
    return cv2.addWeighted(image, gain, image, 0, wanted_mean - gain * mean)


def _layer(found: Array, box: tuple[slice, slice]) -> tuple[float, float] | None:
    """The span of disparities that is common inside the box and rare around it.

    Background, ground and bars all carry on past the box. The object does not.
    """
    bins = np.rint((found + BEHIND + 1) * STEPS).astype(np.intp)
    edge = BLOCK // 2
    region = bins[edge : box[0].stop, SEARCH:-BLOCK]
    inside = np.bincount(bins[box].ravel(), minlength=len(_LEVELS))
    around = np.bincount(region.ravel(), minlength=len(_LEVELS)) - inside
    inside_share = _WINDOWS @ inside / inside.sum()
    around_share = _WINDOWS @ around / around.sum()
    scores = inside_share - 0.85 * np.minimum(around_share, inside_share)
    best = scores.argmax()
    if scores[best] < LEAST_SCORE or _LEVELS[best] > SEARCH - BEHIND - 2:
        return None
    return _LEVELS[best] - _WIDTHS[best], _LEVELS[best] + _WIDTHS[best]


_LEVELS = np.arange((SEARCH + 2) * STEPS) / STEPS - BEHIND - 1
_WIDTHS = 0.5 + 0.1 * np.abs(_LEVELS)
_WINDOWS = np.maximum(1 - ((_LEVELS - _LEVELS[:, None]) / _WIDTHS[:, None]) ** 2, 0)
_WINDOWS[:, _LEVELS < -BEHIND + 0.5] = 0


def _refine(left: Array, right: Array, found: Array, box: tuple[slice, slice]) -> Array:
    """One Lucas-Kanade step at every pixel of the box."""
    rows, columns = np.mgrid[box].astype(np.float32)
    start = found[box]
    first = left[box].astype(np.float32)
    second = cv2.remap(right.astype(np.float32), columns - start, rows, cv2.INTER_LINEAR)
    slope = cv2.Sobel(first + second, -1, 1, 0, ksize=1, scale=0.25)
    window = (BLOCK, BLOCK)
    varying = slope - cv2.blur(slope, window)
    step = cv2.blur(varying * (second - first + slope * start), window)
    return (step + 0.01 * start) / np.maximum(cv2.blur(varying * slope, window) + 0.01, 0.01)
