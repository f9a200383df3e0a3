"""One silhouette for each subject, followed from frame to frame, and how long it has lain."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.ndimage import find_objects
from scipy.optimize import linear_sum_assignment

from posture_node.silhouette import Silhouette
from zoo_ar import boxes
from zoo_ar.values import Array

STANDING, LYING = "standing", "lying"
LEAST_SIDE = 12
"""Pixels. What would not fill a square of this side has no shape to read."""
SMOOTHING = 0.25
"""Seconds over which the network's answers are averaged."""
RECOVERY = 1.5
"""Seconds that a subject must be up, or out of sight, before its time on the floor is forgotten."""


@dataclass(frozen=True)
class Subject:
    track_id: int
    box: tuple[float, float, float, float]
    """x0, y0, x1, y1 in the camera's pixels."""
    posture: str
    score: float
    lay_down: float
    """When it lay down, or infinity. Moments of seeming to stand do not count as getting up."""
    lying_for: float
    down: bool


@dataclass(eq=False)
class _Track:
    number: int
    silhouette: Silhouette
    seen: float
    lying: float
    """The smoothed probability."""
    lay_from: float = math.inf
    lay_until: float = -math.inf


class Tracker:
    def __init__(self, down_after: float, least_size: float) -> None:
        self._down_after, self._least_size = down_after, least_size
        self._count = 0
        self.reset()

    def reset(self) -> None:
        self._tracks: list[_Track] = []

    def occupied(self, shape: tuple[int, ...]) -> Array:
        """A mask of where the subjects were last seen."""
        return _painted([track.silhouette for track in self._tracks], shape)

    def update(
        self, time: float, foreground: Array, step: float, judge: Callable[[Silhouette], float]
    ) -> list[Subject]:
        """`judge` gives the probability that a silhouette lies. `step` is as in Silhouette."""
        subjects, seen = [], []
        for track, found in self._matched(foreground, step):
            lying = judge(found)
            if track is None:
                self._count += 1
                track = _Track(self._count, found, time, lying)
            track.lying += (lying - track.lying) * (1 - math.exp((track.seen - time) / SMOOTHING))
            track.silhouette, track.seen = found, time
            subjects.append(self._timed(track, time))
            seen.append(track)
        self._tracks = seen + [
            t for t in self._tracks if t not in seen and time - t.seen < RECOVERY
        ]
        return sorted(subjects, key=lambda subject: subject.track_id)

    def _timed(self, track: _Track, time: float) -> Subject:
        lies = track.lying > 0.5
        if lies:
            track.lay_from, track.lay_until = min(track.lay_from, time), time
        elif time - track.lay_until > RECOVERY:
            track.lay_from = math.inf
        lying_for = max(track.lay_until - track.lay_from, 0.0)
        return Subject(
            track.number,
            tuple(track.silhouette.box.tolist()),
            LYING if lies else STANDING,
            max(track.lying, 1 - track.lying),
            track.lay_from,
            lying_for,
            lying_for > self._down_after,
        )

    def _matched(
        self, foreground: Array, step: float
    ) -> Iterator[tuple[_Track | None, Silhouette]]:
        found = self._silhouettes(foreground, step)
        held = [track for track in self._tracks if self._is_visited(track, found, foreground)]
        if held:
            taken = _painted([track.silhouette for track in held], foreground.shape)
            found = self._silhouettes(
                cv2.subtract(foreground, cv2.dilate(taken, np.ones((5, 5)))), step
            )
        yield from ((track, track.silhouette) for track in held)
        free = [track for track in self._tracks if track not in held]
        old, new = _boxes([track.silhouette for track in free]), _boxes(found)
        gaps = np.linalg.norm(boxes.centres(new)[:, None] - boxes.centres(old), axis=2)
        gaps /= np.maximum(boxes.sizes(new).max(1)[:, None], boxes.sizes(old).max(1))
        pairs = zip(*linear_sum_assignment(np.minimum(gaps, 1)), strict=True)
        owners = {row: free[column] for row, column in pairs if gaps[row, column] < 1}
        yield from ((owners.get(row), silhouette) for row, silhouette in enumerate(found))

    def _is_visited(self, track: _Track, found: list[Silhouette], foreground: Array) -> bool:
        """Whether one who lies still has merged with another, and so keeps the last silhouette."""
        own = track.silhouette
        if track.lay_until - track.lay_from < RECOVERY or len(self._tracks) < 2:
            return False
        known = _boxes([own, *(other.silhouette for other in self._tracks if other is not track)])
        inside = boxes.intersections(known, _boxes(found)) > 0.5 * boxes.areas(known)[:, None]
        merged = (inside[0] & inside[1:]).any()
        return bool(merged and np.mean(foreground[own.window][own.mask > 0] > 0) > 0.85)

    def _silhouettes(self, foreground: Array, step: float) -> list[Silhouette]:
        """Pieces that are only a bar or a belt apart make one silhouette."""
        side = max(self._least_size * max(foreground.shape), LEAST_SIDE)
        reach = np.ones((2 * round(side / 4) + 3,) * 2, np.uint8)
        _, groups = cv2.connectedComponents(cv2.dilate(foreground, reach))
        found = []
        for group, (rows, columns) in enumerate(find_objects(groups), 1):
            mask = foreground[rows, columns] * (groups[rows, columns] == group)
            core = cv2.erode(mask, np.ones((3, 3)))  # A shaking camera draws thin lines.
            if cv2.countNonZero(mask) >= side**2 and cv2.countNonZero(core) >= side**2 / 4:
                found.append(replace(Silhouette.cut(mask, (columns.start, rows.start)), step=step))
        return found


def _boxes(silhouettes: list[Silhouette]) -> Array:
    return np.array([silhouette.box for silhouette in silhouettes]).reshape(-1, 4)


def _painted(silhouettes: list[Silhouette], shape: tuple[int, ...]) -> Array:
    mask = np.zeros(shape[:2], np.uint8)
    for silhouette in silhouettes:
        mask[silhouette.window] |= silhouette.mask
    return mask
