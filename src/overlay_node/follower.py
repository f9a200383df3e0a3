"""Moves animals from the frame they were recognised in to the moment that is drawn."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from zoo_ar import boxes, motion
from zoo_ar.camera import Camera
from zoo_ar.pose import part_of
from zoo_ar.values import Animal, Array

LIFE = 1.0
"""Seconds after which a result, or a range that has not been measured again, is too old."""
FORESIGHT = 0.2
"""The longest time over which a motion is assumed to go on."""
VELOCITY_HALF_LIFE = 0.15
FAR = 1000.0


@dataclass(frozen=True)
class Pinned:
    animal: Animal
    outline: Array
    """The middles of its box's four sides, in the left optical frame, at the animal's depth."""


@dataclass(frozen=True)
class _Sighting:
    animal: Animal
    sides: Array
    velocity: Array
    ranged: float


class Follower:
    def __init__(self) -> None:
        self.prior = motion.PosePrior()
        """Give the head's poses to `prior.poses`."""
        self._totals: deque[tuple[float, Array]] = deque(maxlen=120)
        self._sightings: dict[int, _Sighting] = {}
        self._time = 0.0

    def add_motion(self, time: float, total: Array, camera: Camera) -> None:
        """Take the accumulated camera motion of the frame at `time`."""
        if self._totals and time <= self._totals[-1][0]:
            self._totals.clear()
        if self._totals:
            start, earlier = self._totals[-1]
            self.prior.check(start, time, motion.between(earlier, total), camera)
        self._totals.append((time, total))

    def add_animals(self, time: float, animals: Sequence[Animal], camera: Camera) -> None:
        elapsed, sightings = time - self._time, {}
        earlier = self._sightings if 0 < elapsed < LIFE else {}
        shift = self._shift(self._time, time, camera) if earlier else np.eye(3)
        for animal in animals:
            sides = camera.undistort(boxes.side_middles(np.array(animal.box)))
            velocity, ranged = np.zeros(2), time
            if last := earlier.get(animal.track_id):
                moves = (sides - motion.transform(shift, last.sides)) / elapsed
                # Of two opposite sides, the slower one: the other may be the picture's edge.
                own = np.median([moves[[0, 1], [0, 1]], moves[[2, 3], [0, 1]], [0, 0]], axis=0)
                keep = 0.5 ** (elapsed / VELOCITY_HALF_LIFE)
                velocity = keep * last.velocity + (1 - keep) * np.nan_to_num(own)
                if animal.range is None and time - last.ranged < LIFE:
                    animal, ranged = replace(animal, range=last.animal.range), last.ranged
            sightings[animal.track_id] = _Sighting(animal, sides, velocity, ranged)
        self._time, self._sightings = time, sightings

    def at(self, time: float, camera: Camera) -> list[Pinned]:
        """Where the animals are at `time`."""
        if not self._sightings or abs(time - self._time) > LIFE:
            return []
        shift, pinned = self._shift(self._time, time, camera), []
        ahead = np.clip(time - self._time, -FORESIGHT, FORESIGHT)
        for sighting in self._sightings.values():
            sides = motion.transform(shift, sighting.sides + sighting.velocity * ahead)
            if np.isfinite(sides).all():
                rays = np.column_stack([sides, np.ones(4)]) @ np.linalg.inv(camera.matrix).T
                located = sighting.animal.range
                distance = np.linalg.norm(located.position) if located else FAR
                outline = rays * distance / np.linalg.norm(rays.mean(0))
                pinned.append(Pinned(sighting.animal, outline))
        return pinned

    def _shift(self, start: float, end: float, camera: Camera) -> Array:
        """The background's motion: as measured where that is known, else as the pose tells."""
        first, last = self._total(start, camera), self._total(end, camera)
        if first is not None and last is not None:
            return motion.between(first, last)
        turn = self.prior.turn(start, end)
        return np.eye(3) if turn is None else camera.homography(turn)

    def _total(self, time: float, camera: Camera) -> Array | None:
        known = [entry for entry in self._totals if time - LIFE < entry[0] <= time][-2:]
        if not known or time - known[-1][0] > FORESIGHT:
            return None
        measured, total = known[-1]
        if measured == time:
            return total
        turn = self.prior.turn(measured, time)
        if turn is None and len(known) == 2:
            last_turn = motion.rotation_of(motion.between(known[0][1], total), camera)
            turn = part_of(last_turn, (time - measured) / (measured - known[0][0]))
        return total if turn is None else camera.homography(turn) @ total
