"""Photos with boxes, read from a data folder."""

import zlib
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from zoo_ar import boxes
from zoo_ar.errors import ZooError
from zoo_ar.files import read_yaml
from zoo_ar.images import list_images, read_image
from zoo_ar.values import Array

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

    @property
    def for_tuning(self) -> bool:
        """One training photo in 16 is kept from the optimiser, to choose settings on."""
        return zlib.crc32(self.name.encode()) % 16 == 0


def read_yolo(root: Path, split: str) -> list[Photo]:
    """The photos of `root/images/split`. One with no label file has no animals."""
    names = read_yaml(root / "data.yaml").get("names", []) if (root / "data.yaml").exists() else []
    names = names if isinstance(names, dict) else dict(enumerate(names))
    photos = []
    for path in list_images(root / "images" / split):
        image, label = read_image(path), root / "labels" / split / f"{path.stem}.txt"
        lines = label.read_text("utf-8-sig").splitlines() if label.exists() else []
        try:
            rows = np.array([line.split() for line in lines if line.strip()], float)
            rows = rows.reshape(len(rows), 5)
        except ValueError:
            raise ZooError(f"{label}: each line must be 'class x y width height'") from None
        size = image.shape[1::-1]
        found = boxes.from_centre(rows[:, 1:3] * size, rows[:, 3:5] * size)
        species = tuple(str(names.get(int(number), "")) for number in rows[:, 0])
        photos.append(Photo(path.name, image, found, species=species))
    return photos


def from_teacher(name: str, image: Array, detections: Array) -> Photo:
    """A photo whose boxes are a teacher's sure detections; its doubtful ones are ignored."""
    found = boxes.suppress(detections, 0.6)
    score = found[:, 4]
    return Photo(
        name, image, found[score >= SURE, :4], found[(score < SURE) & (score > DOUBTFUL), :4]
    )


def without_twins(photos: list[Photo], data: Path) -> list[Photo]:
    """The photos, less those that also stand in one of the data folder's validation sets."""
    folders = [*data.glob("photos/images/val*/"), *data.glob("species/val/*/")]
    held = [_fingerprint(read_image(path)) for folder in folders for path in list_images(folder)]
    prints = np.array(held).reshape(-1, 256)
    return [photo for photo in photos if (prints @ _fingerprint(photo.image) < 0.95).all()]


def _fingerprint(image: Array) -> Array:
    small = cv2.resize(image, (16, 16), interpolation=cv2.INTER_AREA).mean(2).ravel()
    return (small - small.mean()) / (16 * small.std() + 1e-6)
