"""The thesis's stage 2 (sections 5.2.4 to 5.3): the mean of N flow crops, and its HOG."""

from collections import deque
from collections.abc import Iterable

import numpy as np

from cascade_node.thesis.hog import Hog, cut, window_around
from zoo_ar.values import Array

THRESHOLD = 0.4
"""The margin from which an action's SVM accepts a map."""
STILL = 128
"""The grey of no motion."""


def flow_scale(fields: Iterable[Array], width: int) -> float:
    """Four standard deviations of a sequence's flow, in image widths a second."""
    return 4 * float(np.sqrt(np.mean([field.var() for field in fields]))) / width


def motion_map(field: Array | None, image: Array, scale: float) -> Array:
    """The flow of an image as 8-bit x and y, clamped at half the `scale`. None is no motion."""
    if field is None:
        return np.full((1, 1, 2), STILL, np.uint8)
    return np.clip(field * (255 / (scale * image.shape[1])) + STILL + 0.5, 0, 255).astype(np.uint8)


def crops(image: Array, motion: Array, box: Array, window: int) -> tuple[Array, Array]:
    """The square around a box, from an image and from its motion map, which may be smaller."""
    region = window_around(box)
    ratio = np.tile(np.divide(motion.shape[1::-1], image.shape[1::-1]), 2)
    return cut(image, region, window), cut(motion, region * ratio, window)


def mirror(image: Array, motion: Array) -> tuple[Array, Array]:
    """Crops as a mirror shows them: motion to the left becomes motion to the right."""
    across = np.minimum(2 * STILL - motion[:, ::-1, 0].astype(int), 255).astype(np.uint8)
    return np.ascontiguousarray(image[:, ::-1]), np.dstack([across, motion[:, ::-1, 1]])


class MultiMotionMap:
    """The mean of a track's last `frames` crops, or of as many as there have been."""

    def __init__(self, frames: int = 10, window: int = 64) -> None:
        self._window = window
        self._crops: deque[Array] = deque(maxlen=frames)
        self._sum = np.zeros((window, window, 5), np.int32)

    @property
    def full(self) -> bool:
        return len(self._crops) == self._crops.maxlen

    @property
    def net(self) -> Array:
        """The mean motion in x and y, from -1 to 1 between the clamps."""
        count = len(self._crops)
        return ((self._sum[..., 3:] / STILL - count) / max(count, 1)).astype(np.float32)

    def add(self, image: Array, motion: Array, box: Array) -> None:
        self.add_crops(*crops(image, motion, box, self._window))

    def add_crops(self, image: Array, motion: Array) -> None:
        if self.full:
            self._sum -= self._crops[0]
        self._crops.append(np.dstack([image, motion]))
        self._sum += self._crops[-1]

    def mean(self) -> tuple[Array, Array]:
        """The averaged appearance and motion crops."""
        mean = ((self._sum + len(self._crops) // 2) // len(self._crops)).astype(np.uint8)
        return np.ascontiguousarray(mean[..., :3]), np.ascontiguousarray(mean[..., 3:])

    def describe(self, hog: Hog) -> Array:
        return hog.describe(*self.mean())
