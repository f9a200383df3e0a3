"""Reads a copy of KTH: its videos, its list of sequences and, if it is there, `boxes.txt`."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from cascade_node.thesis.detector import SlidingDetector
from zoo_ar.errors import ZooError
from zoo_ar.values import Array, Frame
from zoo_ar.video import Footage
from zoo_tools.thesis.people import Performance

ACTIONS = ("boxing", "handclapping", "handwaving", "jogging", "running", "walking")
TRAINING, VALIDATION = (11, 12, 13, 14, 15, 16, 17, 18), (19, 20, 21, 23, 24, 25, 1, 4)
NAME = re.compile(rf"person(\d\d)_({'|'.join(ACTIONS)})_d(\d)")
SHORTEST = 6

Key = tuple[int, str, int]
"""A video's person, action and scenario."""
Span = tuple[int, int]
"""The first and the last frame, from 1."""


class Kth:
    def __init__(self, folder: Path) -> None:
        listing = folder / "00sequences.txt"
        if not listing.is_file():
            raise ZooError(f"{folder}: lacks 00sequences.txt, KTH's list of frame ranges")
        self._ranges = {
            key: [(int(first), int(last)) for first, last in re.findall(r"(\d+)-(\d+)", line)]
            for line in listing.read_text("latin-1").splitlines()
            if (key := _key(line))
        }
        self._videos = {
            key: path
            for path in sorted(folder.rglob("person*"))
            if path.suffix.lower() in (".avi", ".mp4") and (key := _key(path.name))
        }
        for people in (TRAINING, VALIDATION):
            if not any(person in people for person, _, _ in self._videos):
                raise ZooError(f"{folder}: has no video of the people {people}")
        self._boxes = _read_boxes(folder / "boxes.txt") if (folder / "boxes.txt").exists() else {}

    def performances(
        self,
        people: Sequence[int],
        detector: SlidingDetector | None,
        longest: int,
        actions: Sequence[str] = ACTIONS,
    ) -> Iterator[Performance]:
        """The `longest` middle frames of each sequence.

        Where no boxes are given, the `detector` finds them, and without one it is left out.
        """
        keys = [key for key in self._videos if key[0] in people and key[1] in actions]
        for key in tqdm(keys, "KTH", unit="video", disable=None):
            video = list(Footage(self._videos[key]))
            spans = self._boxes.get(key) or [(span, None) for span in self._ranges.get(key, [])]
            for (first, last), given in spans:
                frames = video[first - 1 : last]
                start = max(len(frames) - longest, 0) // 2
                frames, found = frames[start : start + longest], np.zeros((0, 4))
                if given is not None:
                    found = given[start:]
                elif detector:
                    frames, found = _find(frames, detector)
                if (count := min(len(frames), len(found))) >= SHORTEST:
                    yield Performance(str(key[0]), key[1], frames[:count], found[:count])


def _find(frames: list[Frame], detector: SlidingDetector) -> tuple[list[Frame], Array]:
    """The frames from the first detection to the last, and their boxes with the gaps filled."""
    best = [detector.detect(frame.left, 0.5)[:1, :4] for frame in frames]
    seen = [index for index, box in enumerate(best) if len(box)]
    if not seen:
        return [], np.zeros((0, 4))
    places = np.arange(seen[0], seen[-1] + 1)
    sides = [np.interp(places, seen, side) for side in np.vstack(best).T]
    return frames[seen[0] : seen[-1] + 1], np.column_stack(sides)


def _key(text: str) -> Key | None:
    match = NAME.match(text)
    return (int(match[1]), match[2], int(match[3])) if match else None


def _read_boxes(path: Path) -> dict[Key, list[tuple[Span, Array | None]]]:
    """Lin, Jiang and Davis's boxes, for the part of each sequence that shows the whole person."""
    found: dict[Key, list[tuple[Span, Array | None]]] = {}
    for number, line in enumerate(path.read_text("latin-1").splitlines(), 1):
        try:
            if line.strip():
                person, scenario, action, _, first, last, *sides = map(int, line.split())
                rows = np.reshape(sides, (-1, 4))[:, [1, 0, 3, 2]] - [1.0, 1.0, 0, 0]
                key = (person, ACTIONS[action - 1], scenario)
                found.setdefault(key, []).append(((first, last), rows))
        except (ValueError, IndexError):
            raise ZooError(f"{path}, line {number}: not six numbers and then boxes") from None
    return found
