"""Everything that is known of one tracked animal, beyond where it is."""

import math

import numpy as np

from cascade_node.actions import ActionReader, Evidence
from cascade_node.appearance import Look, SpeciesVote
from cascade_node.models import Models
from cascade_node.motion_map import MotionMap, pace_of
from cascade_node.tracker import Track
from zoo_ar.camera import Camera
from zoo_ar.values import MOVING_ACTIONS, UNKNOWN_SPECIES, Animal, Array, Range

FIRST_LOOKS, QUICK_LOOK, STILL_LOOK, MOVING_LOOK = 3, 0.15, 0.35, 0.8
"""Seconds between looks at an animal's appearance: at first, while still, while it moves."""
APPEARANCE_HALF_LIFE, GROWTH_HALF_LIFE = 0.25, 0.5
READ_AFTER = 0.075
"""Seconds of motion that are summed before the action is read again."""


class Subject:
    def __init__(self, models: Models) -> None:
        self.species = SpeciesVote(models.species)
        self.motion = MotionMap()
        self.reader = ActionReader(models)
        self.evidence: Evidence | None = None
        self._appearance = np.zeros(1)
        self._looked, self._halted = -math.inf, False
        self._height, self._growth = 0.0, 0.0
        self._path: Array | float = 0.0
        self._span, self._zoom = 0.0, 1.0

    @property
    def next_look(self) -> float:
        """The time at which the appearance is worth reading again."""
        if self.species.looks < FIRST_LOOKS or self._halted:
            return self._looked + QUICK_LOOK
        settled = self.reader.action in MOVING_ACTIONS and self.species.name != UNKNOWN_SPECIES
        return self._looked + (MOVING_LOOK if settled else STILL_LOOK)

    def look(self, time: float, look: Look) -> None:
        self.species.add(look.identity)
        self._halted = False
        keep = 0.5 ** ((time - self._looked) / APPEARANCE_HALF_LIFE)
        self._appearance, self._looked = keep * self._appearance + (1 - keep) * look.pose, time

    def watch(self, flow: Array, box: Array, camera: Camera, elapsed: float, zoom: float) -> None:
        """Add a frame's motion. `zoom` is the factor by which the background grew."""
        self._path = path = self._path + pace_of(flow, box, camera.width) * elapsed
        self._span, self._zoom = self._span + elapsed, self._zoom * zoom
        if self._span >= READ_AFTER:
            self._read(path / self._span, float(box[3] - box[1]), self._span, self._zoom)
            self._path, self._span, self._zoom = 0.0, 0.0, 1.0

    def _read(self, pace: Array, height: float, elapsed: float, zoom: float) -> None:
        rate = min(max(math.log(height / (self._height * zoom or height)), -0.2), 0.2) / elapsed
        self._growth += (1 - 0.5 ** (elapsed / GROWTH_HALF_LIFE)) * (rate - self._growth)
        self._height = height
        motion = self.motion
        motion.update(pace, elapsed, hasten=True)
        self._halted |= motion.age == elapsed
        self.evidence = Evidence(
            elapsed, motion.channels, self._growth, self._appearance, motion.course
        )
        self.reader.update(self.evidence)

    def report(self, track: Track, located: Range | None) -> Animal:
        return Animal(
            track.id,
            tuple(track.box.tolist()),
            float(track.score),
            self.species.name,
            self.species.score,
            self.reader.action,
            self.reader.direction,
            self.reader.score,
            located,
        )
