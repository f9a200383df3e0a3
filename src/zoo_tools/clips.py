"""Videos with labelled actions: a folder with a labels.csv."""

import difflib
import math
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from cascade_node.actions import ActionReader, Evidence
from cascade_node.models import Models
from zoo_ar import boxes
from zoo_ar.errors import ZooError
from zoo_ar.values import ACTIONS, DIRECTIONS, Animal, Array
from zoo_ar.video import Footage, split_eyes
from zoo_tools.pipeline import Pipeline
from zoo_tools.sheets import Row, plain, plain_name, read_sheet, species_name

COLUMNS = ("clip", "scene", "species", "start_s", "end_s", "action", "direction")
SETTLING = 1.0
"""Seconds at the start of a segment that are not scored."""
CENTRED = "kabr_"
"""The labels of clips named so describe the central animal, not the largest."""
VIDEO_SUFFIXES = {".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".mts", ".wmv"}
RUN_UP = 3.0
"""Seconds of a track's past that are kept when it becomes the labelled animal."""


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

    def first(self, seconds: float) -> "Segment":
        return replace(self, end=min(self.end, self.start + seconds))


@dataclass(frozen=True)
class Glimpse:
    """What the pipeline made of one frame."""

    index: int
    time: float
    animals: Sequence[Animal]
    labelled: Animal | None
    evidence: Sequence[Evidence]
    """The labelled animal's, from the frames since it last was that one, oldest first."""


@dataclass(frozen=True)
class Viewing:
    """One pass over a clip: all that scoring it, and learning actions from it, need."""

    clip: Path
    segments: Sequence[Segment]
    glimpses: Sequence[Glimpse]


def read_segments(folder: Path) -> dict[Path, list[Segment]]:
    """The labelled segments of each clip."""
    path, clips = folder / "labels.csv", dict[Path, list[Segment]]()
    scenes, actions = dict[str, str](), {*ACTIONS, "other"}
    files = {plain(file.name): file for file in folder.iterdir()}
    for row in read_sheet(path, COLUMNS):
        start, end = row.number("start_s"), row.number("end_s")
        if not 0 <= start < end:
            raise row.fault("start_s must be 0 or more, and end_s later")
        if not (row["clip"] and row["scene"]):
            raise row.fault("clip and scene must not be empty")
        species, action, direction = read_labels(row)
        # Not an error, as a keeper may teach "nesting".
        if action not in actions and (close := difflib.get_close_matches(action, ACTIONS, 1)):
            note = f"'{action}' is not a built-in action; did you mean '{close[0]}'?"
            print(row.fault(note), file=sys.stderr)
        actions.add(action)
        clip = files.get(row["clip"]) or folder / row["clip"].replace("\\", "/")
        scene = scenes.setdefault(row["scene"].lower(), row["scene"])
        clips.setdefault(clip, []).append(
            Segment(clip, scene, species, start, end, action, direction)
        )
    if not clips:
        raise ZooError(f"{path}: there are no rows under the header")
    return clips


def read_labels(row: Row) -> tuple[str, str, str]:
    """A row's species, action and direction, spelt as the pipeline spells them."""
    species, action = species_name(row.get("species", "")), plain_name(row.get("action", ""))
    return species, action, row.choice("direction", DIRECTIONS)


def require_clips(clips: Iterable[Path]) -> None:
    for clip in clips:
        if not clip.exists():
            raise ZooError(f"{clip}: labels.csv names it, but there is no such file")


def list_videos(folder: Path) -> list[Path]:
    return sorted(
        path
        for path in folder.iterdir()
        if path.suffix.lower() in VIDEO_SUFFIXES and not path.name.startswith(".")
    )


def labelled_animal(clip: Path, image: Array, animals: Sequence[Animal]) -> Animal | None:
    """The one that the clip's labels describe."""
    if not animals:
        return None
    found = np.array([animal.box for animal in animals])
    if clip.name.startswith(CENTRED):
        middle = np.array(image.shape[1::-1]) / 2
        return animals[int(np.linalg.norm(boxes.centres(found) - middle, axis=1).argmin())]
    return animals[int(boxes.areas(found).argmax())]


class Pace:
    """Picks frames at no more than `fps` a second on average, or all of them if that is 0."""

    def __init__(self, fps: float) -> None:
        self._fps, self._tick = fps, -1

    def takes(self, time: float) -> bool:
        last, self._tick = self._tick, int(time * self._fps + 0.01)
        return not self._fps or self._tick > last


def watch(
    clip: Path,
    segments: Sequence[Segment],
    pipeline: Pipeline,
    max_fps: float = 0.0,
    lead: float = math.inf,
    tail: float = 0.0,
) -> Viewing:
    """Run the pipeline from `lead` seconds before each segment until `tail` seconds after it.

    A clip without segments is watched whole. Frames beyond `max_fps` reach only the flow.
    """
    spans = [(s.start - lead, s.end + tail) for s in segments] or [(0, math.inf)]
    pace, glimpses, unread = Pace(max_fps), [], dict[int, list[tuple[float, Evidence]]]()
    pipeline.reset()
    for index, frame in enumerate(map(split_eyes, Footage(clip))):
        if all(frame.time > end for _, end in spans):
            break
        if not any(start <= frame.time <= end for start, end in spans):
            continue
        if not pace.takes(frame.time):
            pipeline.skip(frame)
            continue
        animals, subjects = pipeline.update(frame), pipeline.cascade.subjects
        unread = {
            track: [entry for entry in unread.get(track, []) if entry[0] > frame.time - RUN_UP]
            for track in subjects
        }
        for animal in animals:
            if evidence := subjects[animal.track_id].evidence:
                unread[animal.track_id].append((frame.time, evidence))
        labelled = labelled_animal(clip, frame.left, animals)
        past = [evidence for _, evidence in unread.pop(labelled.track_id)] if labelled else []
        glimpses.append(Glimpse(index, frame.time, animals, labelled, past))
    return Viewing(clip, segments, glimpses)


def replay(viewing: Viewing, models: Models) -> list[Animal | None]:
    """Each glimpse's labelled animal, with the action that these models would have given it."""
    readers, animals = dict[int, ActionReader](), list[Animal | None]()
    for glimpse in viewing.glimpses:
        if animal := glimpse.labelled:
            if animal.track_id not in readers:
                readers[animal.track_id] = ActionReader(models)
            reader = readers[animal.track_id]
            for evidence in glimpse.evidence:
                reader.update(evidence)
            animal = replace(
                animal, action=reader.action, direction=reader.direction, action_score=reader.score
            )
        animals.append(animal)
    return animals
