"""Square windows and their histograms of oriented gradients (thesis, section 5.3)."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from cascade_node.descriptors import HOG_CLIP
from cascade_node.thesis.settings import ThesisSettings
from zoo_ar import boxes
from zoo_ar.images import shrink
from zoo_ar.values import Array

CELL = 8
MARGIN = 1.15
"""A window's side over its box's longer side, so that the outline lies inside the window."""
PLANES = {"appearance": 1, "motion": 2, "both": 3}


@dataclass(frozen=True)
class Hog:
    """Blocks of 2×2 cells at a stride of one cell, Gaussian-weighted and L2-Hys-normalised."""

    window: int = 64
    signed: bool = True
    """18 bins over 360°, or else 9 bins over 180°."""
    mix: str = "motion"
    """What is described: appearance, motion or both."""

    @property
    def span(self) -> int:
        """Blocks along a window's side."""
        return self.window // CELL - 1

    @property
    def length(self) -> int:
        return self.span**2 * PLANES[self.mix] * _block(self.signed).getDescriptorSize()

    def blocks(self, image: Array, motion: Array) -> Array:
        """Rows x columns x values, from an 8-bit image and its 8-bit motion map of x and y.

        The one that the mix leaves out is not read.
        """
        planes = [] if self.mix == "motion" else [image]
        planes += [] if self.mix == "appearance" else cv2.split(motion)
        rows, columns = (side // CELL - 1 for side in planes[0].shape[:2])
        values = [_block(self.signed).compute(plane, (CELL, CELL)) for plane in planes]
        return np.dstack([np.reshape(plane, (rows, columns, -1)) for plane in values])

    def describe(self, image: Array, motion: Array) -> Array:
        """The descriptor of one window's crops."""
        return self.blocks(image, motion).ravel()


def detector_hog(settings: ThesisSettings) -> Hog:
    return Hog(settings.window, settings.stage1_signed, settings.stage1)


def action_hog(settings: ThesisSettings) -> Hog:
    return Hog(settings.window, settings.stage2_signed, settings.stage2)


@cache
def _block(signed: bool) -> cv2.HOGDescriptor:
    size, cell, bins = (2 * CELL, 2 * CELL), (CELL, CELL), 18 if signed else 9
    return cv2.HOGDescriptor(size, size, cell, cell, bins, 1, CELL, 0, HOG_CLIP, False, 1, signed)


def window_around(box: Array) -> Array:
    return boxes.from_centre(boxes.centres(box), np.full(2, boxes.sizes(box).max() * MARGIN))


def cut(picture: Array, region: Array, side: int) -> Array:
    """A region as side x side pixels. Beyond the picture, its edge is repeated."""
    size = np.array(picture.shape[1::-1])
    low = np.minimum(np.round(region[:2]).astype(int), size - 1)
    high = np.maximum(np.round(region[2:4]).astype(int), np.maximum(low, 0) + 1)
    (left, top), (right, bottom) = np.maximum([-low, high - size], 0).tolist()
    inside = picture[low[1] + top : high[1], low[0] + left : high[0]]
    return shrink(
        cv2.copyMakeBorder(inside, top, bottom, left, right, cv2.BORDER_REPLICATE), (side, side)
    )
