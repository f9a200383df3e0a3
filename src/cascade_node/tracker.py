"""Keeps one id on each animal: prediction by camera motion and flow, then two-pass matching."""

import itertools
from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import linear_sum_assignment

from zoo_ar import boxes, motion
from zoo_ar.camera import Camera
from zoo_ar.values import Array

CONFIRM_AFTER = 0.07
"""Seconds for which an animal must be seen before it is reported."""
COAST = 0.3
"""Seconds for which a missed animal is still reported where it is predicted."""
HIDDEN_LIFE, AWAY_LIFE = 2.5, 6.0
"""Seconds for which an id waits for an animal that is hidden, and for one out of view."""
SMOOTHING, SCORE_SMOOTHING = 0.05, 0.2
"""Half-lives, in seconds, of a track's own box and score against new detections."""
LEAST_OVERLAP, LEAST_WEAK_OVERLAP = 0.2, 0.4
PART_OF_ANOTHER = 0.8
MOST_ANIMALS = 100
"""Tracks at one time. Beyond it, the least certain detections start none."""
CORE = np.dstack(np.meshgrid(*[np.linspace(-0.25, 0.25, 7)] * 2)).reshape(-1, 2)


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
    in_view: bool = True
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
        self._searched = 0.0

    def update(
        self,
        time: float,
        found: Array | None,
        camera: Camera,
        step: Array,
        flow: Array | None = None,
        turning: bool = False,
    ) -> list[Track]:
        """The tracks to report, given detections and the camera's `step` since the last update.

        With no `found`, the frame was not searched, and the animals are only followed.
        While the head is `turning` fast the picture is a blur, so a miss counts for nothing.
        """
        elapsed, self._time = 0.0 if self._time is None else time - self._time, time
        if self.tracks:
            self._predict(camera, step, flow, elapsed)
        if found is not None:
            self._correct(found, time, camera)
        for track in self.tracks:
            if track.seen < self._searched and track.in_view and not turning:
                track.hidden += elapsed
        self.tracks = [
            track
            for track in self.tracks
            if self._searched - track.seen <= (AWAY_LIFE if track.id else CONFIRM_AFTER)
            and track.hidden <= HIDDEN_LIFE
        ]
        return [t for t in self.tracks if t.id and t.hidden <= COAST and t.in_view]

    def _predict(self, camera: Camera, step: Array, flow: Array | None, elapsed: float) -> None:
        """Move all tracks at once, so that a herd costs little more than one animal."""
        drifts = step @ np.array([track.drift for track in self.tracks])
        sides = motion.transform(drifts, np.array([track.anchor for track in self.tracks]))
        ahead = np.isfinite(sides).all((1, 2))
        whole = np.zeros((len(sides), 4))
        if ahead.any():
            seen = camera.distort(sides[ahead].reshape(-1, 2)).reshape(-1, 4, 2)
            whole[ahead] = boxes.from_side_middles(seen)
        cut, in_view = _cut(whole, camera)
        if flow is not None:
            followed = in_view & [track.hidden <= COAST for track in self.tracks]
            shifts = core_flow(flow, cut, camera) * elapsed
            shifts *= followed[:, None]
            drifts[:, :2] += shifts[..., None] * drifts[:, 2:]
            cut, in_view = _cut(whole + np.tile(shifts, 2), camera)
        for track, *state in zip(self.tracks, drifts, cut, in_view.tolist(), strict=True):
            track.drift, track.box, track.in_view = state

    def _correct(self, found: Array, time: float, camera: Camera) -> None:
        self._searched = time
        strong, weak = found[found[:, 4] >= self._min_score], found[found[:, 4] < self._min_score]
        active = [track for track in self.tracks if track.hidden <= COAST]
        strong = self._match(active, strong, time, LEAST_OVERLAP)
        waiting = [track for track in active if track.seen < time and track.id]
        self._match(waiting, weak, time, LEAST_WEAK_OVERLAP)
        lost = [track for track in self.tracks if track.seen < time and track.id]
        self._start(self._match(lost, strong, time, None), time)
        if seen := [track for track in self.tracks if track.seen == time]:
            sides = boxes.side_middles(np.array([track.box for track in seen]))
            anchors = camera.undistort(sides.reshape(-1, 2)).reshape(-1, 4, 2)
            for track, anchor in zip(seen, anchors, strict=True):
                track.anchor, track.drift, track.in_view = anchor, np.eye(3), True
                if not track.id and time - track.born >= CONFIRM_AFTER:
                    track.id = next(self._ids)

    def _match(
        self, tracks: list[Track], found: Array, time: float, overlap: float | None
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
            share = 1 - 0.5 ** ((time - track.seen) / SCORE_SMOOTHING)
            track.score += share * (found[column, 4] - track.score)
            track.seen, track.hidden = time, 0.0
        return np.delete(found, columns[taken], axis=0)

    def _start(self, found: Array, time: float) -> None:
        """Start tracks, but none on a head or a flank of an animal that has one."""
        for row in found[: MOST_ANIMALS - len(self.tracks)]:
            known = np.array([t.box for t in self.tracks if t.seen == time]).reshape(-1, 4)
            shared = boxes.intersections(row[None], known)[0]
            larger = np.maximum(boxes.areas(known), boxes.areas(row))
            smaller = np.minimum(boxes.areas(known), boxes.areas(row))
            if not ((shared > PART_OF_ANOTHER * smaller) & (smaller > 0.35 * larger)).any():
                self.tracks.append(Track(row[:4], float(row[4]), time, time))


def _cut(whole: Array, camera: Camera) -> tuple[Array, Array]:
    """The part of each box that is in the picture, and whether that is at least half of it."""
    cut = boxes.clip(whole, *camera.size)
    return cut, (boxes.sizes(cut).min(1) >= 2) & (boxes.areas(cut) >= 0.5 * boxes.areas(whole))


def core_flow(flow: Array, found: Array, camera: Camera) -> Array:
    """The median flow in the middle of each box."""
    found = found * flow.shape[1] / camera.width
    points = boxes.centres(found)[:, None] + boxes.sizes(found)[:, None] * CORE
    x, y = np.clip(points.astype(int), 0, [flow.shape[1] - 1, flow.shape[0] - 1]).T
    return np.sort(flow[y, x], axis=0)[len(CORE) // 2]


def _nearness(predicted: Array, found: Array, missed: Array) -> Array:
    """Above zero for a detection that a lost animal could have walked to in `missed` seconds."""
    was, now = boxes.sizes(predicted).max(1)[:, None], boxes.sizes(found).max(1)
    distance = np.linalg.norm(boxes.centres(predicted)[:, None] - boxes.centres(found), axis=2)
    reach = np.maximum(was, now) * np.minimum(0.6 + 0.6 * missed, 1.5)[:, None]
    alike = (now < 2.2 * was) & (was < 2.2 * now)
    return np.maximum(1 - distance / reach, 0) * alike
