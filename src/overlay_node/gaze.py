"""Which animal the wearer is looking at."""

import math
from collections.abc import Sequence

from overlay_node.follower import Pinned
from zoo_ar import boxes

DWELL, LINGER, GLANCE = 1.0, 2.0, 0.25
"""Seconds: the look that opens a card, how long the card outlasts it, and a lapse it forgives."""
SLACK = math.radians(2)


class Gaze:
    def __init__(self) -> None:
        self._target: int | None = None
        self._open: int | None = None
        self._since = self._on_target = self._on_open = -math.inf

    def update(self, time: float, animals: Sequence[Pinned]) -> int | None:
        """The track whose card is open. The wearer looks along the middle of the view."""
        areas = {}
        for pinned in animals:
            box = boxes.from_side_middles(pinned.outline / pinned.outline[:, 2:])
            if (box[:2] < SLACK).all() and (box[2:] > -SLACK).all():
                areas[pinned.animal.track_id] = boxes.areas(box)
        if self._target in areas and time >= self._since:
            self._on_target = time
        elif not 0 <= time - self._on_target <= GLANCE:
            self._target = min(areas, key=areas.__getitem__, default=None)
            self._since = self._on_target = time
        if self._target in areas and time - self._since >= DWELL:
            self._open, self._on_open = self._target, time
        return self._open if 0 <= time - self._on_open <= LINGER else None
