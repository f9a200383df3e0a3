"""`zoo-ar posture analyze`: a fixed camera's video through the node's own objects."""

import csv
import math
import sys
from collections.abc import Sequence
from contextlib import ExitStack, closing
from itertools import islice, takewhile
from pathlib import Path
from typing import Any

import cv2
from tqdm import tqdm

from posture_node.settings import PostureSettings
from posture_node.subjects import LYING, Subject
from posture_node.watch import Watch
from zoo_ar.errors import ZooError
from zoo_ar.files import claim, whole
from zoo_ar.values import Array, Frame
from zoo_ar.video import Footage, VideoWriter
from zoo_tools.analysis import LEAST_SHARE
from zoo_tools.batch.job import name_of

POSTURES, EVENTS, FILM = "postures.csv", "events.csv", "postures.mp4"
POSTURE_COLUMNS = (
    *("frame", "time_s", "track_id", "x", "y", "width", "height"),
    *("posture", "score", "lying_s", "down"),
)
EVENT_COLUMNS = ("track_id", "lay_down_s", "down_s", "end_s")
REHEARSAL = 20.0
"""Seconds that are watched beforehand, to learn what is behind those in the first frame."""
REHEARSAL_RATE = 10.0
"""The most frames a second that are watched then."""

Event = list[float]


def analyze(
    source: Path,
    out: Path,
    settings: PostureSettings,
    fps: float = 30.0,
    video: bool = False,
    overwrite: bool = False,
) -> list[Event]:
    """Write the files into `out`/<the source's stem>/, and return the rows of events.csv."""
    folder = out / name_of(source)
    claim((folder / POSTURES, folder / EVENTS, folder / FILM), overwrite)
    footage, watch = Footage(source, fps), Watch(settings)
    if not settings.empty_room:
        start = takewhile(lambda frame: frame.time < REHEARSAL, footage)
        for frame in islice(start, 0, None, math.ceil(footage.fps / REHEARSAL_RATE)):
            _subjects(watch, frame, source)
        watch.reset()
    events: dict[tuple[int, float], Event] = {}
    with ExitStack() as stack:
        table, film, frames = _table(stack, folder / POSTURES, POSTURE_COLUMNS), None, 0
        for frame in tqdm(footage, source.name, footage.count or None, leave=False, disable=None):
            subjects = _subjects(watch, frame, source)
            table.writerows(_row(frames, frame.time, subject) for subject in subjects)
            _note(events, round(frame.time, 4), subjects)
            frames += 1
            if video:
                film = film or _film(stack, folder / FILM, frame.left, footage.fps)
                film.write(frame.time, _annotated(frame.left, subjects))
        if not frames:
            raise ZooError(f"{source}: there is no frame that can be read")
        _table(stack, folder / EVENTS, EVENT_COLUMNS).writerows(events.values())
    if not video:
        (folder / FILM).unlink(missing_ok=True)
    if max(frames, frame.time * footage.fps + 1) < LEAST_SHARE * footage.count:  # Rates may vary.
        print(f"warning: {source}: only {frames} of {footage.count} frames read", file=sys.stderr)
    return list(events.values())


def _subjects(watch: Watch, frame: Frame, source: Path) -> list[Subject]:
    try:
        return watch.update(frame.time, frame.left)
    except ZooError as error:
        raise ZooError(f"{source}: {error}") from None


def _note(events: dict[tuple[int, float], Event], time: float, subjects: list[Subject]) -> None:
    """Begin or lengthen the event of each subject that is down."""
    for subject in subjects:
        if subject.down and subject.posture == LYING:
            began = round(subject.lay_down, 4)
            event = [subject.track_id, began, time, time]
            events.setdefault((subject.track_id, began), event)[-1] = time


def _table(stack: ExitStack, path: Path, columns: Sequence[str]) -> Any:
    draft = stack.enter_context(whole(path))
    writer = csv.writer(stack.enter_context(draft.open("w", newline="")))
    writer.writerow(columns)
    return writer


def _row(index: int, time: float, subject: Subject) -> list[object]:
    x0, y0, x1, y1 = subject.box
    return [
        *(index, f"{time:.4f}", subject.track_id),
        *(f"{value:.1f}" for value in (x0, y0, x1 - x0, y1 - y0)),
        *(subject.posture, f"{subject.score:.3f}", f"{subject.lying_for:.2f}", int(subject.down)),
    ]


def _film(stack: ExitStack, path: Path, image: Array, fps: float) -> VideoWriter:
    size = (image.shape[1], image.shape[0])
    return stack.enter_context(closing(VideoWriter(path, size, fps)))


def _annotated(image: Array, subjects: list[Subject]) -> Array:
    font, scale = cv2.FONT_HERSHEY_SIMPLEX, max(image.shape[1] / 1100, 0.35)
    stroke = max(round(scale), 1)
    for subject in subjects:
        x0, y0, x1, y1 = map(round, subject.box)
        calm = (0, 200, 255) if subject.posture == LYING else (90, 220, 90)
        colour, state = ((60, 60, 255), "DOWN") if subject.down else (calm, subject.posture)
        cv2.rectangle(image, (x0, y0), (x1, y1), colour, max(round(2 * scale), 1))
        text = f"{subject.track_id} {state}"
        (width, height), below = cv2.getTextSize(text, font, scale, stroke)
        x, y = min(x0, image.shape[1] - width), max(y0 - below, height + below)
        cv2.rectangle(image, (x, y - height - below), (x + width, y + below), colour, cv2.FILLED)
        cv2.putText(image, text, (x, y), font, scale, (0, 0, 0), stroke, cv2.LINE_AA)
    return image
