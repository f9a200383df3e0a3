"""Reads boxes over time, ours or anyone's, as results or as ground truth."""

import csv
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from zoo_ar.bags.files import is_bag
from zoo_ar.errors import ZooError
from zoo_ar.values import UNKNOWN_SPECIES, Animal
from zoo_tools.evaluation.bag_rows import bag_rows
from zoo_tools.evaluation.settings import BagResultsSettings

MOT_COLUMNS = ("frame", "track_id", "x", "y", "width", "height", "score")
NO_ID = -1


@dataclass
class Tracks:
    frames: dict[int, list[Animal]] = field(default_factory=dict)
    """Frames count from 0. One with no animals may be absent."""
    images: dict[int, str] = field(default_factory=dict)
    """The file name of each frame that has one."""

    @property
    def has_ids(self) -> bool:
        return all(a.track_id != NO_ID for animals in self.frames.values() for a in animals)


def read_tracks(path: Path, bags: BagResultsSettings | None = None) -> Tracks:
    """A detections.csv, a MOT file, a bag, or one animal's boxes as frame,x0,y0,x1,y1."""
    tracks = Tracks()
    rows = bag_rows(path, bags or BagResultsSettings()) if is_bag(path) else _rows(path)
    try:
        for line, row in rows:
            try:
                frame, animal = _parse(row)
            except KeyError as error:
                raise ZooError(f"{path}, line {line}: there is no column {error}") from None
            except (ValueError, OverflowError):
                raise ZooError(
                    f"{path}, line {line}: the frame, id, box and scores must be numbers, "
                    "and sizes not negative"
                ) from None
            animals = tracks.frames.setdefault(frame, [])
            if animal.track_id != NO_ID and any(a.track_id == animal.track_id for a in animals):
                raise ZooError(f"{path}, line {line}: this frame has that id already")
            animals.append(animal)
            if row.get("image"):
                tracks.images[frame] = row["image"]
    except (UnicodeDecodeError, csv.Error):
        raise ZooError(f"{path}: not a CSV or MOT text file") from None
    return tracks


def _rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    with path.open(newline="", encoding="utf-8-sig") as file:
        first = file.readline()
        lines = itertools.chain([first], file)
        cells = csv.reader(lines) if "," in first or not first.strip() else map(str.split, lines)
        rows = ((line, [c.strip() for c in row]) for line, row in enumerate(cells, 1) if any(row))
        names = next(rows)[1] if "frame" in first.lower() else None
        for line, row in rows:
            columns = [name.lower() for name in names or MOT_COLUMNS]
            yield line, {**dict(zip(columns, row, strict=False)), "mot": "" if names else "1"}


def _parse(row: dict[str, str]) -> tuple[int, Animal]:
    origin = 1 if row["mot"] else 0  # MOT counts frames and pixels from 1.
    if "x0" in row:
        x0, y0, x1, y1 = (float(row[name]) for name in ("x0", "y0", "x1", "y1"))
    else:
        x0, y0 = float(row["x"]) - origin, float(row["y"]) - origin
        x1, y1 = x0 + float(row["width"]), y0 + float(row["height"])
    scores = [float(row.get(name) or 1) for name in ("score", "species_score", "action_score")]
    if not all(map(math.isfinite, (x0, y0, x1, y1, *scores))) or x1 < x0 or y1 < y0:
        raise ValueError
    track = int(float(row.get("track_id") or (1 if "x0" in row else NO_ID)))
    species = row.get("species", "").lower().replace(" ", "_") or UNKNOWN_SPECIES
    doing = (row.get("action", "").lower().replace("_", " "), row.get("direction", "").lower())
    animal = Animal(track, (x0, y0, x1, y1), scores[0], species, scores[1], *doing, scores[2])
    return int(float(row["frame"])) - origin, animal
