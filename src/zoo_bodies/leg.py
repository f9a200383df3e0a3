"""Inverse kinematics for a leg of three long bones and a hoof."""

import cmath
import math

import numpy as np

from zoo_ar.values import Array
from zoo_bodies.body import Skeleton
from zoo_bodies.quadruped import LEG_BONES

FLEXED = {"fore": (0.3, -1.3, 2.1), "hind": (-0.5, 1.2, -1.4)}
"""The pitch of each joint in a fully drawn-up leg."""
SLACK = 0.015
"""The share of its length by which a leg rides up into the body before it starts to bend."""


class Leg:
    """All joints flex together until the leg has the right length. Then it points at the foot.

    The shoulder or hip slides to make up what is left, so the foot is always exactly in place.
    """

    def __init__(self, skeleton: Skeleton, end: str, side: str, folded: Array) -> None:
        self.bones = [skeleton.index[end + bone + side] for bone in LEG_BONES]
        joints = skeleton.pivots[self.bones]
        self.top, self.fetlock = joints[0], joints[3]
        self.fore, self.outward = end == "fore", math.copysign(1, self.top[1])
        # As -z - ix, a bone's argument is its pitch from straight down.
        self._links = np.diff(-joints[:, 2] - 1j * joints[:, 0])
        self._flexed = np.array(FLEXED[end])
        self._folded = np.diff(folded - np.angle(self._links), prepend=0)
        self._flexes = np.linspace(1, 0, 40)
        lengths = [abs(self._span(flex * self._flexed)) for flex in self._flexes]
        self._lengths = np.minimum(np.maximum.accumulate(lengths), lengths[-1] - self._flexes / 50)

    def _span(self, pitches: Array) -> complex:
        return complex(self._links @ np.exp(1j * pitches.cumsum()))

    def reach(self, target: Array, lying: float) -> tuple[Array, float, Array]:
        """The long bones' pitches, the leg's roll and the slide that put the fetlock on `target`.

        All are in the body's rest frame. As `lying` nears 1 the leg folds and leaves the target.
        """
        x, y, z = target - self.top
        wanted, roll = complex(math.hypot(y, z), -x), math.atan2(y, -z)
        pitches = self._flexed * np.interp(abs(wanted) * (1 + SLACK), self._lengths, self._flexes)
        span = self._span(pitches)
        pitches[0] += cmath.phase(wanted / span)
        slide = (target - self.top) * (1 - abs(span) / abs(wanted))
        if lying:
            pitches += lying * (self._folded - pitches)
            roll += lying * (self.outward * (0.1 if self.fore else 0.45) - roll)
        return pitches, roll, slide * (1 - lying)
