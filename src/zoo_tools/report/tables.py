"""The CSV files. Times are in seconds."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from zoo_ar.values import Animal

if TYPE_CHECKING:
    from zoo_tools.inputs import SourceFrame

DETECTIONS, BOUTS, BUDGET = "detections.csv", "bouts.csv", "time_budget.csv"
COLUMNS = (
    *("frame", "time_s", "image", "track_id", "x", "y", "width", "height", "score"),
    *("species", "species_score", "action", "direction", "action_score"),
)
FORMULA = ("=", "+", "-", "@", "\t", "\r")


class Bout(NamedTuple):
    """One animal doing one thing without a break."""

    animal: int
    species: str
    action: str
    start: float
    end: float
    duration: float


class Budget(NamedTuple):
    """One animal's time at one action, which is empty for the time when it was not known."""

    animal: int
    species: str
    action: str
    duration: float
    share: float
    """Of the animal's time in view."""
    bouts: int


Row = TypeVar("Row", Bout, Budget)


def as_text(cell: str) -> str:
    """Keep a spreadsheet from taking a user's name for a formula."""
    return f"'{cell}" if cell.lstrip("'").startswith(FORMULA) else cell


def from_text(cell: str) -> str:
    """The name that `as_text` was given."""
    return cell.removeprefix("'") if cell.lstrip("'").startswith(FORMULA) else cell


class DetectionTable:
    def __init__(self, writer: Any) -> None:
        self._writer = writer

    def add(self, frame: "SourceFrame", animals: Sequence[Animal]) -> None:
        for animal in animals:
            x0, y0, x1, y1 = animal.box
            row = [
                *(frame.number, f"{frame.time:.4f}", as_text(frame.name), animal.track_id),
                *(f"{value:.1f}" for value in (x0, y0, x1 - x0, y1 - y0)),
                *(f"{animal.score:.3f}", as_text(animal.species), f"{animal.species_score:.3f}"),
                *(as_text(animal.action), as_text(animal.direction), f"{animal.action_score:.3f}"),
            ]
            self._writer.writerow(row)


@contextmanager
def detection_table(path: Path) -> Iterator[DetectionTable]:
    with _table(path, COLUMNS) as writer:
        yield DetectionTable(writer)


def write_rows(path: Path, kind: type[Row], rows: Iterable[Row]) -> None:
    with _table(path, kind._fields) as writer:
        writer.writerows(map(_cell, row) for row in rows)


def read_rows(path: Path, kind: type[Row]) -> list[Row]:
    parsers = {name: from_text if of is str else of for name, of in kind.__annotations__.items()}
    with path.open(newline="", encoding="utf-8-sig") as file:
        rows = csv.DictReader(file)
        return [kind._make(parse(row[name]) for name, parse in parsers.items()) for row in rows]


def _cell(value: object) -> object:
    if isinstance(value, str):
        return as_text(value)
    return f"{value:.4f}" if isinstance(value, float) else value


@contextmanager
def _table(path: Path, columns: Sequence[str]) -> Iterator[Any]:
    with path.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        yield writer
