"""Where a script takes an animal, and where each of its feet lands on the way.

A point on the ground is the complex number x + iy. One lap of the script is tabulated. Every later
lap is the same, moved to start where the one before it ended.
"""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from zoo_ar.values import ACTIONS, MOVING_ACTIONS, Array
from zoo_bodies.paint import ramp
from zoo_bodies.quadruped import Species

BLEND = 0.4
"""Seconds that a change of action takes."""
TICK = 0.01


@dataclass(frozen=True)
class Step:
    """One line of a script."""

    action: str
    seconds: float
    turn: float = 0.0
    """Degrees to the left over the whole step."""
    pace: float = 1.0
    """A factor on the species' usual speed."""

    def __post_init__(self) -> None:
        if self.action not in ACTIONS:
            raise ValueError(f"The action {self.action!r} is not one of {', '.join(ACTIONS)}.")
        if not self.seconds >= BLEND:
            raise ValueError(f"A step must last at least {BLEND} s.")
        if self.turn and self.action not in MOVING_ACTIONS:
            raise ValueError(f"An animal cannot turn while {self.action}.")


class Track:
    def __init__(
        self, species: Species, script: Sequence[Step], start: complex, heading: float
    ) -> None:
        if not script:
            raise ValueError("A script needs at least one step.")
        self._script, self._start, self._heading = script, start, heading
        self._ends = np.cumsum([step.seconds for step in script])
        self.period = float(self._ends[-1])
        self._times = np.linspace(0, self.period, round(self.period / TICK) + 1)
        shares = self._shares(self._times)
        gaits = [species.run if step.action == "running" else species.walk for step in script]
        paces = np.array([step.pace * (step.action in MOVING_ACTIONS) for step in script])
        self._angles = self._integral(shares @ [math.radians(s.turn) / s.seconds for s in script])
        speeds = shares @ (paces * [gait.speed for gait in gaits])
        self._places = self._integral(speeds * np.exp(1j * self._angles))

        # The stride clock never stops: a still animal's feet land where they already are.
        cadences = np.where(paces > 0, paces**0.4, 1.6) * [gait.cadence for gait in gaits]
        strides = self._integral(shares @ cadences)
        self._count = max(1, round(strides[-1]))
        self._strides = strides * self._count / strides[-1]
        phases = self._strides[:, None] - shares @ [gait.delays for gait in gaits]
        swings = shares @ [1 - gait.duty for gait in gaits]
        self._swings = [self._plan(np.maximum.accumulate(phase), swings) for phase in phases.T]

    def _shares(self, t: Array) -> Array:
        """Times x steps: how much of each step is blended in, within one lap."""
        edges = np.concatenate([[0], self._ends])
        past = ramp(-BLEND / 2, BLEND / 2, t[:, None] - edges)
        shares = past[:, :-1] - past[:, 1:]
        shares[:, -1] += 1 - past[:, 0]
        shares[:, 0] += past[:, -1]
        return shares

    def _integral(self, rate: Array) -> Array:
        return np.concatenate([[0], np.cumsum(rate[1:] + rate[:-1]) * self._times[1] / 2])

    def _plan(self, phase: Array, swings: Array) -> tuple[Array, Array]:
        """When one foot lifts and lands, from two laps before the first to two laps after it."""
        whole = math.ceil(phase[0]) + np.arange(self._count)
        lifts = np.interp(whole, phase, self._times)
        lengths = np.diff(lifts, append=lifts[0] + self.period)
        lands = lifts + lengths * np.interp(lifts, self._times, swings)
        laps = np.arange(-2, 3)[:, None] * self.period
        return (laps + lifts).ravel(), (laps + lands).ravel()

    def action(self, t: float) -> str:
        step = int(np.searchsorted(self._ends[:-1], t % self.period, "right"))
        return self._script[step].action

    def blend(self, t: float) -> dict[str, float]:
        """The weight of each action that shows at a time."""
        weights: dict[str, float] = {}
        shares = self._shares(np.array([t % self.period]))[0]
        for i in np.flatnonzero(shares).tolist():
            action = self._script[i].action
            weights[action] = weights.get(action, 0.0) + float(shares[i])
        return weights

    def stride(self, t: float) -> float:
        """The phase of the gait, in radians."""
        return 2 * math.pi * float(np.interp(t % self.period, self._times, self._strides))

    def place(self, t: float) -> tuple[complex, float]:
        """The position and the heading in radians."""
        laps, t = divmod(t, self.period)
        turn = float(self._angles[-1])
        spin, total = cmath.exp(1j * turn), cmath.exp(1j * turn * laps)
        before = laps if abs(spin - 1) < 1e-9 else (total - 1) / (spin - 1)
        place = self._places[-1] * before + total * np.interp(t, self._times, self._places)
        heading = self._heading + turn * laps + float(np.interp(t, self._times, self._angles))
        return complex(self._start + cmath.exp(1j * self._heading) * place), heading

    def foot(self, leg: int, t: float, home: complex) -> tuple[complex, float]:
        """Where a foot is whose place under the body is `home`, and how high, from 0 to 1."""
        lifts, lands = self._swings[leg]
        within = t % self.period
        i = int(np.searchsorted(lifts, within, "right")) - 1

        def print_after(swing: int) -> complex:
            place, heading = self.place(t - within + (lands[swing] + lifts[swing + 1]) / 2)
            return place + cmath.exp(1j * heading) * home

        end = print_after(i)
        if within >= lands[i]:
            return end, 0.0
        start, done = print_after(i - 1), float((within - lifts[i]) / (lands[i] - lifts[i]))
        height = math.sin(math.pi * done) * min(1.0, abs(end - start) / 0.6)
        return start + (end - start) * done * done * (3 - 2 * done), height
