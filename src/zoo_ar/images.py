"""Image files, and crops of images."""

import re
from pathlib import Path

import cv2
import numpy as np

from zoo_ar.errors import ZooError
from zoo_ar.values import Array

IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm"}


def list_images(folder: Path) -> list[Path]:
    """A folder's images in natural order, so that frame2 comes before frame10."""
    if not folder.is_dir():
        raise ZooError(f"{folder}: no such folder")
    paths = [
        path
        for path in folder.iterdir()
        if path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".")
    ]
    if not paths:
        raise ZooError(f"{folder}: the folder holds no images")
    return sorted(paths, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(24), path.name))


def read_image(path: Path) -> Array:
    """An image file as upright 8-bit BGR."""
    data = np.fromfile(path, np.uint8)
    image = cv2.imdecode(data, cv2.IMREAD_COLOR) if data.size else None
    if image is None:
        raise ZooError(f"{path}: not a readable image")
    return image


def shrink(image: Array, size: tuple[int, int]) -> Array:
    """Resize to (width, height) without aliasing, several times faster than INTER_AREA."""
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))
    return cv2.resize(image, size)


def crop(image: Array, box: Array | list[float]) -> Array:
    """The part of the image inside a box: a view of at least one pixel."""
    height, width = image.shape[:2]
    x0, y0 = int(min(max(box[0], 0), width - 1)), int(min(max(box[1], 0), height - 1))
    return image[y0 : max(round(box[3]), y0 + 1), x0 : max(round(box[2]), x0 + 1)]
