"""The part of the room that a lens model can project."""

from functools import lru_cache

import numpy as np

from posture_node.room import WIDEST, Room
from zoo_ar.values import Array

WIDEST_PINHOLE = np.radians(85)


@lru_cache(maxsize=64)
def reach(view: Room) -> float:
    """The cosine of the widest angle from the axis. Beyond it, distortion folds points back."""
    angles = np.linspace(0, WIDEST if view.camera.model == "equidistant" else WIDEST_PINHOLE, 400)
    rays = np.column_stack([np.sin(angles), np.zeros_like(angles), np.cos(angles)])
    growing = np.diff(view.pixels(rays @ view.rotation.T)[:, 0]) > 0
    return float(rays[np.logical_and.accumulate(growing).sum(), 2])


def seen_at(view: Room, points: Array) -> Array:
    """The pixels of N x 3 points in the room. NaN for one that is out of `reach`."""
    sights = points - view.position
    seen = sights @ view.rotation[:, 2] > reach(view) * np.linalg.norm(sights, axis=1)
    return np.where(seen[:, None], view.pixels(sights), np.nan)
