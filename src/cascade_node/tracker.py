"""Keeps one id on each animal: prediction by camera motion and flow, then two-pass matching."""

import itertools
from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import linear_sum_assignment

from zoo_ar import boxes, motion
from zoo_ar.camera import Camera
from zoo_ar.images import crop
from zoo_ar.values import Array

CONFIRM_AFTER = 0.1
"""Seconds for which an animal must be seen before it is reported."""
COAST = 0.3
"""Seconds for which a missed animal is still reported where it is predicted."""
HIDDEN_LIFE, AWAY_LIFE = 2.5, 6.0
"""Seconds for which an id waits for an animal that is hidden, and for one out of view."""
SMOOTHING = 0.05
"""Half-life, in seconds, of the prediction's weight against new detections."""
LEAST_OVERLAP, LEAST_WEAK_OVERLAP = 0.2, 0.4
PART_OF_ANOTHER = 0.8


@dataclass(eq=False)
class Track:
    box: Array
    """The box in this frame, cut to the image. It is empty while the animal is out of view."""
    score: float
    born: float
    seen: float
    id: int = 0
    """Zero until the track is confirmed."""
    hidden: float = 0.0
    """Seconds that the animal has been missed while it should have been in plain view."""
    anchor: Array = field(default_factory=lambda: np.zeros((4, 2)))
    """The middles of the box's sides, undistorted, when it was last seen."""
    drift: Array = field(default_factory=lambda: np.eye(3))
    """The camera's and the animal's motion since then."""


class Tracker:
    def __init__(self, min_score: float) -> None:
        self._min_score = min_score
        self._ids = itertools.count(1)
        self.reset()

    def reset(self) -> None:
        self.tracks: list[Track] = []
        self._time: float | None = None

    def update(
        self,
        time: float,
        found: Array,
        camera: Camera,
        step: Array,
        flow: Array | None = None,
        turning: bool = False,
    ) -> list[Track]:
        """The tracks to report, given detections and the camera's `step` since the last update.

        While the head is `turning` fast the picture is a blur, so a miss counts for nothing.
        """
        elapsed, self._time = 0.0 if self._time is None else time - self._time, time
        for track in self.tracks:
            self._predict(track, camera, step, flow, elapsed)
        strong, weak = found[found[:, 4] >= self._min_score], found[found[:, 4] < self._min_score]
        active = [track for track in self.tracks if track.hidden <= COAST]
        strong = self._match(active, strong, time, elapsed, LEAST_OVERLAP)
        waiting = [track for track in active if track.seen < time and track.id]
        self._match(waiting, weak, time, elapsed, LEAST_WEAK_OVERLAP)
        lost = [track for track in self.tracks if track.seen < time and track.id]
        strong = self._match(lost, strong, time, elapsed, None)
        self._start(strong, time)

        for track in self.tracks:
            if track.seen == time and not track.id and time - track.born >= CONFIRM_AFTER - 1e-3:
                track.id = next(self._ids)
            if track.seen < time and not turning and _in_view(track, camera):
                track.hidden += elapsed
            if track.seen == time:
                track.anchor = camera.undistort(boxes.side_middles(track.box))
                track.drift = np.eye(3)
        self.tracks = [
            track
            for track in self.tracks
            if time - track.seen <= (AWAY_LIFE if track.id else CONFIRM_AFTER)
            and track.hidden <= HIDDEN_LIFE
        ]
        return [
            track
            for track in self.tracks
            if track.id and track.hidden <= COAST and _in_view(track, camera)
        ]

    def _predict(
        self, track: Track, camera: Camera, step: Array, flow: Array | None, elapsed: float
    ) -> None:
        track.drift = step @ track.drift
        track.box = boxes.clip(_anchored_box(track, camera), camera.width, camera.height)
        if flow is not None and track.hidden <= COAST and _in_view(track, camera):
            core = boxes.from_centre(boxes.centres(track.box), boxes.sizes(track.box) / 2)
            inside = crop(flow, core * flow.shape[1] / camera.width).reshape(-1, 2)
            shift = np.median(inside[:: 1 + len(inside) // 200], axis=0) * elapsed
            track.drift = np.array([[1, 0, shift[0]], [0, 1, shift[1]], [0, 0, 1]]) @ track.drift
            track.box = boxes.clip(track.box + np.tile(shift, 2), camera.width, camera.height)

    def _match(
        self, tracks: list[Track], found: Array, time: float, elapsed: float, overlap: float | None
    ) -> Array:
        """Give detections to tracks, by overlap or else by nearness. Returns those left over."""
        if not tracks or not len(found):
            return found
        predicted = np.array([track.box for track in tracks])
        if overlap is None:
            fit = _nearness(predicted, found, np.array([time - track.seen for track in tracks]))
        else:
            fit = np.maximum(boxes.iou(predicted, found) - overlap, 0)
            fit *= np.array([1.0 if track.id else 0.3 for track in tracks])[:, None]
        rows, columns = linear_sum_assignment(fit, maximize=True)
        taken = fit[rows, columns] > 0
        for row, column in zip(rows[taken], columns[taken], strict=True):
            track = tracks[row]
            keep = 0.5 ** ((time - track.seen) / SMOOTHING) if overlap else 0.0
            track.box = keep * track.box + (1 - keep) * found[column, :4]
            track.score += (1 - 0.5 ** (elapsed / 0.2)) * (found[column, 4] - track.score)
            track.seen, track.hidden = time, 0.0
        return np.delete(found, columns[taken], axis=0)

    def _start(self, found: Array, time: float) -> None:
        """Start tracks, but none on a head or a flank of an animal that has one."""
        for row in found:
            known = np.array([t.box for t in self.tracks if t.seen == time]).reshape(-1, 4)
            shared = boxes.intersections(row[None], known)[0]
            larger = np.maximum(boxes.areas(known), boxes.areas(row))
            smaller = np.minimum(boxes.areas(known), boxes.areas(row))
            if not ((shared > PART_OF_ANOTHER * smaller) & (smaller > 0.35 * larger)).any():
                self.tracks.append(Track(row[:4], float(row[4]), time, time))


def _anchored_box(track: Track, camera: Camera) -> Array:
    sides = motion.transform(track.drift, track.anchor)
    if not np.isfinite(sides).all():
        return np.zeros(4)
    return boxes.from_side_middles(camera.distort(sides))


def _in_view(track: Track, camera: Camera) -> bool:
    """Whether at least half of the animal's last box is in the picture."""
    whole = boxes.areas(_anchored_box(track, camera))
    return bool(boxes.sizes(track.box).min() >= 2 and boxes.areas(track.box) >= 0.5 * whole)


def _nearness(predicted: Array, found: Array, missed: Array) -> Array:
    """Above zero for a detection that a lost animal could have walked to in `missed` seconds."""
    was, now = boxes.sizes(predicted).max(1)[:, None], boxes.sizes(found).max(1)
    distance = np.linalg.norm(boxes.centres(predicted)[:, None] - boxes.centres(found), axis=2)
    reach = np.maximum(was, now) * np.minimum(0.6 + 0.6 * missed, 1.5)[:, None]
    alike = (now < 2.2 * was) & (was < 2.2 * now)
    return np.maximum(1 - distance / reach, 0) * alike
