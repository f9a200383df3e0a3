"""Bouts, time budgets and transitions. They are kept on disk, so memory does not grow."""

import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import cv2
import numpy as np

from zoo_ar import boxes
from zoo_ar.images import crop, shrink
from zoo_ar.values import UNKNOWN_SPECIES, Animal, Array, Frame
from zoo_tools.report.tables import Bout, Budget

LEAST_BREAK, BREAK_PERIODS = 1.0, 3
"""A pause longer than this many seconds, and frame periods, is a break in the recording."""
THUMBNAIL = (192, 144)
BETTER = 1.05
"""The factor by which a view of an animal must beat its thumbnail to replace it."""

TABLES = """
CREATE TABLE spans (animal INTEGER, action TEXT, start REAL, stop REAL, before TEXT);
CREATE INDEX by_animal ON spans (animal, start);
CREATE TABLE names (animal INTEGER, species TEXT, frames INTEGER, image TEXT);
CREATE TABLE thumbnails (animal INTEGER PRIMARY KEY, merit REAL, jpeg BLOB);
CREATE TABLE animals (animal INTEGER PRIMARY KEY, species TEXT, seconds REAL, image TEXT);
"""
SUMMARISE = """
INSERT INTO animals
SELECT animal, species, (SELECT TOTAL(stop - start) FROM spans WHERE animal = named.animal), image
FROM (
    SELECT animal, species, image, MAX(frames) FROM (
        SELECT animal, species, image, SUM(frames) AS frames FROM names GROUP BY animal, species
    ) GROUP BY animal
) AS named
"""


@dataclass
class _Visit:
    """An animal's unbroken stay in view."""

    action: str
    since: float
    image: str
    before: str = ""
    names: Counter[str] = field(default_factory=Counter)
    merit: float = 0.0
    thumbnail: Array = field(default_factory=lambda: np.zeros((1, 1), np.uint8))


class Behaviour:
    """`add` each frame, `finish`, then ask. A frame's action holds until the next frame."""

    def __init__(self, fps: float) -> None:
        self._store = sqlite3.connect("")  # A temporary file that goes when it is closed.
        self._store.executescript(TABLES)
        self._period, self._time = 1 / fps, 0.0
        self._visits: dict[int, _Visit] = {}
        self.frames = 0
        self.start, self.end = np.inf, -np.inf

    def add(self, frame: Frame, animals: Sequence[Animal]) -> None:
        if not 0 < frame.time - self._time <= max(LEAST_BREAK, BREAK_PERIODS * self._period):
            self._leave(list(self._visits), self._time + self._period)
        self._time, self.frames = frame.time, self.frames + 1
        self.start, self.end = min(self.start, frame.time), max(self.end, frame.time + self._period)
        self._leave(sorted(self._visits.keys() - {a.track_id for a in animals}), frame.time)
        for animal in animals:
            if animal.track_id not in self._visits:
                self._visits[animal.track_id] = _Visit(animal.action, frame.time, frame.name)
            visit = self._visits[animal.track_id]
            if animal.action != visit.action:
                self._end_span(animal.track_id, visit, frame.time)
                visit.before = visit.action or visit.before
                visit.action, visit.since = animal.action, frame.time
            visit.names[animal.species] += 1
            if (merit := _merit(frame.left, animal)) > BETTER * visit.merit:
                visit.merit, visit.thumbnail = merit, _thumbnail(frame.left, np.array(animal.box))

    def finish(self) -> None:
        self._leave(list(self._visits), self._time + self._period)
        self._store.execute(SUMMARISE)

    def close(self) -> None:
        self._store.close()

    def bouts(self) -> Iterator[Bout]:
        rows = self._store.execute(
            "SELECT animal, species, action, start, stop, stop - start"
            " FROM spans JOIN animals USING (animal) WHERE action != '' ORDER BY animal, start"
        )
        return (Bout(*row) for row in rows)

    def budgets(self) -> Iterator[Budget]:
        rows = self._store.execute(
            "SELECT animal, species, action, TOTAL(stop - start), TOTAL(stop - start) / seconds,"
            " SUM(action != '') FROM spans JOIN animals USING (animal)"
            " GROUP BY animal, action ORDER BY animal, 4 DESC"
        )
        return (Budget(*row) for row in rows)

    def census(self) -> dict[str, int]:
        """How many animals each species has, most first. Those with no name come last."""
        query = "SELECT species, COUNT(*) FROM animals GROUP BY 1 ORDER BY species = ?, 2 DESC, 1"
        return dict(self._store.execute(query, [UNKNOWN_SPECIES]))

    def species_budgets(self) -> dict[str, dict[str, float]]:
        """Seconds by species and action."""
        budgets: dict[str, dict[str, float]] = {}
        for species, action, seconds in self._store.execute(
            "SELECT species, action, TOTAL(stop - start) FROM spans JOIN animals USING (animal)"
            " GROUP BY species, action"
        ):
            budgets.setdefault(species, {})[action] = seconds
        return budgets

    def transitions(self) -> dict[str, dict[tuple[str, str], int]]:
        """By species, how often one action gave way to another while the animal stayed in view."""
        counts: dict[str, dict[tuple[str, str], int]] = {}
        for species, before, action, count in self._store.execute(
            "SELECT species, before, action, COUNT(*) FROM spans JOIN animals USING (animal)"
            " WHERE before NOT IN ('', action) AND action != '' GROUP BY species, before, action"
        ):
            counts.setdefault(species, {})[before, action] = count
        return counts

    def longest_seen(self, count: int) -> list[Any]:
        """Id, species, seconds in view, first image's name and JPEG of that many animals, by id."""
        return self._store.execute(
            "SELECT animal, species, seconds, image, jpeg"
            " FROM (SELECT * FROM animals ORDER BY seconds DESC, animal LIMIT ?)"
            " JOIN thumbnails USING (animal) ORDER BY animal",
            [count],
        ).fetchall()

    def spans(self, animal: int) -> Iterator[tuple[str, float, float]]:
        """Action, start and end of an animal's bouts, and of its times with no known action."""
        query = "SELECT action, start, stop FROM spans WHERE animal = ? ORDER BY start"
        return self._store.execute(query, [animal])

    def _end_span(self, animal: int, visit: _Visit, time: float) -> None:
        row = (animal, visit.action, visit.since, time, visit.before)
        self._store.execute("INSERT INTO spans VALUES (?, ?, ?, ?, ?)", row)

    def _leave(self, animals: list[int], time: float) -> None:
        for animal in animals:
            visit = self._visits.pop(animal)
            self._end_span(animal, visit, time)
            image = visit.image.encode(errors="backslashreplace").decode()
            names = [(animal, *named, image) for named in visit.names.items()]
            self._store.executemany("INSERT INTO names VALUES (?, ?, ?, ?)", names)
            jpeg = cv2.imencode(".jpg", visit.thumbnail, [cv2.IMWRITE_JPEG_QUALITY, 75])[1]
            self._store.execute(
                "INSERT INTO thumbnails VALUES (?, ?, ?) ON CONFLICT (animal) DO UPDATE"
                " SET merit = excluded.merit, jpeg = excluded.jpeg WHERE excluded.merit > merit",
                (animal, visit.merit, jpeg.tobytes()),
            )


def _merit(image: Array, animal: Animal) -> float:
    """Highest for a sure view of a large animal that the picture's edge does not cut."""
    x0, y0, x1, y1 = animal.box
    cut = min(x0, y0, image.shape[1] - x1, image.shape[0] - y1) < 2
    return animal.score * min(max(x1 - x0, y1 - y0), THUMBNAIL[0]) * (0.5 if cut else 1)


def _thumbnail(image: Array, box: Array) -> Array:
    """The animal with its box drawn in, as neighbours may be in the picture too."""
    size = np.array(THUMBNAIL) * (boxes.sizes(box) / THUMBNAIL).max() * 1.15
    inside = np.minimum(boxes.centres(box), np.array(image.shape[1::-1]) - size / 2)
    region = boxes.from_centre(np.maximum(inside, size / 2), size)
    part = crop(image, region)
    found = np.array(part.shape[1::-1])
    scale = (THUMBNAIL / found).min()
    small = shrink(part, tuple(np.maximum(found * scale, 1).astype(int)))
    corners = (box.reshape(2, 2) - region[:2]) * scale
    top_left, bottom_right = corners.round().astype(int).tolist()
    return cv2.rectangle(small, top_left, bottom_right, (255, 255, 255))
