"""Small helpers for painting textures. Colours are RGB, from 0 to 1."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

from zoo_ar.values import Array

Colour = Sequence[float] | Array


def ramp(start: float, end: float, x: Array | float) -> Array:
    """A smooth step from 0 at `start` to 1 at `end`, which may be the smaller."""
    t = np.clip((x - start) / (end - start), 0, 1)
    return t * t * (3 - 2 * t)


def mix(under: Colour, over: Colour, amount: Array) -> Array:
    under, over = np.asarray(under, np.float32), np.asarray(over, np.float32)
    share = amount.astype(np.float32)
    channels = range(under.shape[-1])
    return np.stack([under[..., c] + (over[..., c] - under[..., c]) * share for c in channels], -1)


@cache
def _tile() -> Array:
    lattice = np.pad(np.random.default_rng(0).standard_normal((256, 256), np.float32), 2, "wrap")
    return cv2.resize(lattice, None, fx=4, fy=4, interpolation=cv2.INTER_CUBIC)[8:-8, 8:-8].copy()


def noise(rng: np.random.Generator, x: Array, y: Array, octaves: int = 1) -> Array:
    """Smooth noise of about unit deviation, with features one unit wide, at a 2D grid of points."""
    tile = _tile()
    moved = (np.asarray(axis, np.float32) * 4 + rng.uniform(0, len(tile)) for axis in (x, y))
    x, y = (np.ascontiguousarray(axis) for axis in np.broadcast_arrays(*moved))
    total = np.zeros(x.shape, np.float32)
    for octave in range(octaves):
        total += 0.6**octave * cv2.remap(tile, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
        x, y = x * 2.1 + 37, y * 2.1 + 91
    return total


def to_bytes(image: Array) -> Array:
    return cv2.convertScaleAbs(np.maximum(image, 0), alpha=255)
