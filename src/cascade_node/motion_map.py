"""The multi-motion map: what moved where on one animal in the last moments."""

import math

import numpy as np

from zoo_ar.images import crop, shrink
from zoo_ar.values import Array

SIZE = 32
MARGIN = 1.25
"""The map shows some ground around the animal too."""
HALF_LIFE, COURSE_HALF_LIFE = 0.35, 1.0
BODY, CORE = np.s_[8:20, 9:23], np.s_[6:26, 6:26]
OFFSETS = np.dstack(np.meshgrid(*[np.linspace(-0.5, 0.5, SIZE)] * 2))[CORE]
OPPOSED = np.array([[1, 0], [0, 1], [-1, 0], [0, -1]], np.float32)
HALT_SHARE, HALT_SECONDS, HALT_SPEED = 0.15, 0.15, 0.04
"""An animal has halted when it keeps this long below this share of at least this speed."""
LEAP_SHARE, LEAP_SPEED = 0.3, 0.15
"""A speed is of another gait if it differs by this share, and by at least this much."""


def quantile(values: Array, share: float = 0.5) -> Array:
    """Along the first axis. On so few values, NumPy's own takes ten times as long."""
    return np.sort(values, axis=0)[int(share * len(values))]


def pace_of(flow: Array, box: Array, source_width: int) -> Array:
    """The `flow` around a box as SIZE x SIZE x (x, y), in body sizes a second."""
    scale, (x0, y0, x1, y1) = flow.shape[1] / source_width, box.tolist()
    across, down = (x1 - x0) * (MARGIN - 1) / 2, (y1 - y0) * (MARGIN - 1) / 2
    region = [edge * scale for edge in (x0 - across, y0 - down, x1 + across, y1 + down)]
    return shrink(crop(flow, region), (SIZE, SIZE)) / math.sqrt((x1 - x0) * (y1 - y0))


def net_motion(channels: Array) -> Array:
    """SIZE x SIZE x (x, y): what is left when opposite directions cancel."""
    return channels @ OPPOSED


def velocity(net: Array) -> Array:
    """The trunk's motion over the ground: x and y in body sizes a second."""
    return quantile(net[BODY].reshape(-1, 2))


def spread(net: Array) -> float:
    """How fast the animal's surface grows, as a share a second."""
    return float(np.vdot(net[CORE], OFFSETS) / np.vdot(OFFSETS, OFFSETS))


class MotionMap:
    """A running mean that forgets with time, not frames, in body sizes a second.

    Right, down, left and up have a channel each, so that a swinging leg does not cancel out.
    """

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.channels: Array = np.zeros((SIZE, SIZE, 4), np.float32)
        """SIZE x SIZE x (right, down, left, up)."""
        self.course: Array = np.zeros(5)
        """Over a longer time: the means of x, y and spread, and of the speed and spread's size."""
        self.age = 0.0
        self._speed = self._calm = self._leap = 0.0

    def update(self, pace: Array, elapsed: float, hasten: bool = False) -> None:
        """Add the mean `pace_of` the last `elapsed` seconds. `hasten` a change of gait."""
        speed = float(np.hypot(*velocity(pace)))
        if hasten:
            self._hasten(speed, elapsed)
        # A mean would fade for seconds after a halt, and look like a very slow walk meanwhile.
        halting = self._speed > HALT_SPEED and speed < HALT_SHARE * self._speed
        self._calm = self._calm + elapsed if halting else 0.0
        if self._calm >= HALT_SECONDS:
            self.reset()
        self.age += elapsed
        split = np.clip(pace @ OPPOSED.T, 0, 12)
        self.channels = self.channels + gain(elapsed, self.age, HALF_LIFE) * (split - self.channels)
        net = self.net
        trunk, growing = velocity(net), spread(net)
        self._speed = float(np.hypot(*trunk))
        now = np.array([*trunk, growing, self._speed, abs(growing)])
        self.course = self.course + gain(elapsed, self.age, COURSE_HALF_LIFE) * (now - self.course)

    def _hasten(self, speed: float, elapsed: float) -> None:
        """Forget most of the past if this `speed` and the last are both of another gait."""
        leap = speed - self._speed
        leap = leap if abs(leap) > max(LEAP_SPEED, LEAP_SHARE * max(speed, self._speed)) else 0.0
        if leap * self._leap > 0:
            self.age = min(self.age, elapsed / 2)
        self._leap = leap

    @property
    def net(self) -> Array:
        return net_motion(self.channels)


def gain(elapsed: float, age: float, half_life: float) -> float:
    """The weight of the last `elapsed` seconds in a fading mean that is `age` seconds old."""
    return float((1 - 0.5 ** (elapsed / half_life)) / (1 - 0.5 ** (age / half_life)))
