"""Turns a camera's stamps, whatever they are, into times that can be trusted."""

import math

JUMP = 1.0
"""Seconds by which a stamp must stray before it can be the start of another run."""
MOST_STRAYS = 30
"""Stamps in a row that are dropped before they are believed after all."""


class Timeline:
    """Time goes forward, but for a new start such as a bag's loop.

    A stamp out of line is dropped, unless the next one bears it out. If the stamps stand still,
    time goes by the images' arrival.
    """

    def __init__(self) -> None:
        self.time = -math.inf
        """Of the last image that was admitted."""
        self.stuck: float | None = None
        """The stamp that all images have, while they do."""
        self._first: float | None = None
        self._stamp = math.nan
        self._arrival = self._step = 0.0
        self._repeats = 0
        self._strays: list[float] = []

    def admit(self, stamp: float, arrival: float) -> bool:
        """Whether to use the next image. `arrival` is in seconds on any steady clock."""
        previous, self._stamp, waited = self._stamp, stamp, arrival - self._arrival
        self._repeats = self._repeats + 1 if stamp == previous else 0
        if self._repeats > (stamp != 0):
            return self._move(self.time + max(waited, 1e-3), arrival, stuck=stamp)
        if self._repeats:
            return False
        if self._first in (None, stamp):  # A loop that is known loses not even its first image.
            self._first = stamp
        elif not 0 < stamp - self.time <= JUMP + waited + 2 * self._step:
            strays = self._strays = [*self._strays, stamp]
            jumped = len(strays) > 1 and stamp > previous and abs(previous - self.time) > JUMP
            if not jumped and len(strays) <= MOST_STRAYS:
                return False
            self._first = min(strays)
        self._step = max(stamp - max(previous, self.time), 0.0) if stamp != self._first else 0.0
        return self._move(stamp, arrival, stuck=None)

    def time_of(self, stamp: float) -> float:
        """The time of an image that was admitted, or of a result that carries its stamp."""
        return self.time if stamp == self.stuck else stamp

    def _move(self, time: float, arrival: float, stuck: float | None) -> bool:
        self.time, self._arrival, self.stuck, self._strays = time, arrival, stuck, []
        return True
