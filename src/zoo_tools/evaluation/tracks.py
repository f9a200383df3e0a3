"""Reads boxes over time, ours or anyone's, as results or as ground truth."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from zoo_ar.bags.files import is_bag
from zoo_ar.values import UNKNOWN_SPECIES, Animal
from zoo_tools.clips import read_labels
from zoo_tools.evaluation.bag_rows import bag_rows
from zoo_tools.evaluation.settings import BagResultsSettings
from zoo_tools.report.tables import COLUMNS, from_text
from zoo_tools.sheets import Row, read_sheet

MOT_FRAME = "MOT's frame"
MOT_COLUMNS = (MOT_FRAME, "track_id", "x", "y", "width", "height", "score")
CORNERS = ("x0", "y0", "x1", "y1")
NO_ID = -1
MOST_BOXES = 2000
"""In one frame."""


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
    for row in _rows(path, bags or BagResultsSettings()):
        frame, animal = _parse(row)
        animals = tracks.frames.setdefault(frame, [])
        if animal.track_id != NO_ID and any(a.track_id == animal.track_id for a in animals):
            raise row.fault("this frame has that id already")
        if len(animals) == MOST_BOXES:
            raise row.fault(f"this frame is past the limit of {MOST_BOXES:,} boxes")
        animals.append(animal)
        image = from_text(row.get("image", ""))
        if image and tracks.images.setdefault(frame, image) != image:
            raise row.fault(f"frame {frame} is {tracks.images[frame]} already; number the images")
    return tracks


def _rows(path: Path, bags: BagResultsSettings) -> Iterator[Row]:
    if is_bag(path):
        return (Row(cells, f"{path}, message {count}") for count, cells in bag_rows(path, bags))
    return read_sheet(path, COLUMNS[:1], (*COLUMNS[1:], *CORNERS), headless=MOT_COLUMNS)


def _parse(row: Row) -> tuple[int, Animal]:
    origin = int(MOT_FRAME in row)  # MOT counts frames and pixels from 1.
    frame = row.whole_number(MOT_FRAME if origin else "frame") - origin
    if frame < 0:
        raise row.fault(f"{'MOT' if origin else 'a CSV'} counts frames from {origin}")
    if "x0" in row:
        x0, y0, x1, y1 = map(row.number, CORNERS)
    else:
        x0, y0 = row.number("x") - origin, row.number("y") - origin
        x1, y1 = x0 + row.number("width"), y0 + row.number("height")
    if x1 < x0 or y1 < y0:
        raise row.fault("the box has a negative size")
    scores = [row.number(name, 1.0) for name in ("score", "species_score", "action_score")]
    track = row.whole_number("track_id", 1 if "x0" in row else NO_ID)
    species, action, direction = read_labels(row)
    box, species = (x0, y0, x1, y1), species or UNKNOWN_SPECIES
    return frame, Animal(track, box, scores[0], species, scores[1], action, direction, scores[2])
