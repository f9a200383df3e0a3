"""Photos with boxes, read from a data folder."""

import zlib
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from zoo_ar import boxes
from zoo_ar.errors import ZooError
from zoo_ar.images import list_images, read_image
from zoo_ar.values import Array
from zoo_tools.train.layouts import SPLITS, find_photos

SURE, DOUBTFUL = 0.75, 0.25


@dataclass(frozen=True)
class Photo:
    name: str
    image: Array
    boxes: Array
    ignored: Array = field(default_factory=lambda: np.zeros((0, 4)))
    """Regions that may or may not hold an animal, and teach nothing."""
    species: tuple[str, ...] = ()
    """The name that goes with each box, if there is one."""
    path: Path = Path()

    @property
    def for_tuning(self) -> bool:
        """One training photo in 16 is kept from the optimiser, to choose settings on."""
        return zlib.crc32(self.name.encode()) % 16 == 0


def read_photos(root: Path, split: str) -> list[Photo]:
    """A split's photos and their animals, from a YOLO or COCO layout."""
    photos = []
    for entry in find_photos(root, split):
        image = read_image(entry.path)
        scale = np.divide(image.shape[1::-1], np.maximum(entry.size, 1))
        if entry.size != (1, 1) and abs(scale[0] / scale[1] - 1) > 0.05:
            raise ZooError(f"{entry.path}: its annotations are for a photo of another shape")
        found, crowds = (
            np.reshape(rows, (-1, 4)) * np.tile(scale, 2) for rows in (entry.boxes, entry.crowds)
        )
        photos.append(Photo(entry.path.name, image, found, crowds, (*entry.species,), entry.path))
    if not photos:
        raise ZooError(f"{root}: there are no {split} photos in a YOLO or COCO layout")
    return photos


def photos_under(data: Path, pattern: str) -> list[Path]:
    """The photos in the folders that fit a pattern, and are not hidden."""
    folders = sorted(path for path in data.glob(pattern) if path.is_dir() and path.name[0] != ".")
    return [path for folder in folders for path in list_images(folder)]


def from_teacher(name: str, image: Array, detections: Array) -> Photo:
    """A photo whose boxes are a teacher's sure detections; its doubtful ones are ignored."""
    found = boxes.suppress(detections, 0.6)
    score = found[:, 4]
    return Photo(
        name, image, found[score >= SURE, :4], found[(score < SURE) & (score > DOUBTFUL), :4]
    )


def without_twins(photos: list[Photo], data: Path) -> list[Photo]:
    """The photos, less those that also stand in one of the data folder's validation sets."""
    paths = {*photos_under(data, "photos/images/val*"), *photos_under(data, "species/val/*")}
    for split in ("val", *SPLITS):
        paths |= {entry.path for entry in find_photos(data / "photos", split)}
    held = [_fingerprint(read_image(path)) for path in paths]
    prints = np.array(held).reshape(-1, 256)
    return [photo for photo in photos if (prints @ _fingerprint(photo.image) < 0.95).all()]


def _fingerprint(image: Array) -> Array:
    small = cv2.resize(image, (16, 16), interpolation=cv2.INTER_AREA).mean(2).ravel()
    return (small - small.mean()) / (16 * small.std() + 1e-6)
