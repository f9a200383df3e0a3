"""Ready silhouettes, as users' files hold them: bright on black."""

from pathlib import Path

import cv2
import numpy as np

from posture_node.silhouette import Silhouette
from zoo_ar.errors import ZooError
from zoo_ar.images import read_image
from zoo_ar.values import Array

BRIGHTEST_BORDER = 0.9
"""The share of a picture's border that a subject may cover, even in a tight crop."""


def bright(image: Array, still: bool = True) -> Array:
    """The subject's pixels. A still may hold the labels 0 and 1; in a video, ones are noise."""
    blue, green, red = cv2.split(image)
    level = np.maximum(np.maximum(blue, green), red)
    return level > (0 if still and level.max() == 1 else 127)


def read_silhouette(path: Path) -> Silhouette:
    mask = bright(read_image(path))
    if not mask.any():
        raise ZooError(f"{path}: the silhouette is empty: it has no white pixel")
    if np.hstack([mask[0], mask[-1], mask[:, 0], mask[:, -1]]).mean() > BRIGHTEST_BORDER:
        raise ZooError(f"{path}: the border is bright; a silhouette is white on black")
    return Silhouette.cut(mask * np.uint8(255))
