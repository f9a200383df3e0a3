"""Videos with labelled actions: a folder with a labels.csv."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from zoo_ar import boxes
from zoo_ar.errors import ZooError
from zoo_ar.values import Animal, Array

SETTLING = 1.0
"""Seconds at the start of a segment that are not scored."""
CENTRED = "kabr_"
"""The labels of clips named so describe the central animal, not the largest."""


@dataclass(frozen=True)
class Segment:
    clip: Path
    scene: str
    species: str
    start: float
    end: float
    action: str
    direction: str

    def scores(self, time: float) -> bool:
        return self.start + SETTLING <= time <= self.end


def read_segments(folder: Path) -> dict[Path, list[Segment]]:
    """The labelled segments of each clip."""
    path, clips = folder / "labels.csv", dict[Path, list[Segment]]()
    with path.open(newline="", encoding="utf-8-sig") as file:
        for line, row in enumerate(csv.DictReader(file), 2):
            try:
                start, end = float(row["start_s"]), float(row["end_s"])
                clip, doing = folder / row["clip"], (row["action"], row["direction"])
                segment = Segment(clip, row["scene"], row["species"], start, end, *doing)
            except KeyError as error:
                raise ZooError(f"{path}: there is no column {error}") from None
            except (TypeError, ValueError):
                raise ZooError(f"{path}, line {line}: start_s and end_s must be numbers") from None
            clips.setdefault(segment.clip, []).append(segment)
    return clips


def labelled_animal(clip: Path, image: Array, animals: Sequence[Animal]) -> Animal | None:
    """The one that the clip's labels describe."""
    if not animals:
        return None
    found = np.array([animal.box for animal in animals])
    if clip.name.startswith(CENTRED):
        middle = np.array(image.shape[1::-1]) / 2
        return animals[int(np.linalg.norm(boxes.centres(found) - middle, axis=1).argmin())]
    return animals[int(boxes.areas(found).argmax())]
