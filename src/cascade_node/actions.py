"""Stage 2: from a track's motion and posture to its action and direction."""

from dataclasses import dataclass

import numpy as np

from cascade_node.descriptors import describe_gait, describe_heading, velocity
from cascade_node.models import Models
from cascade_node.taught import action_names, blend, describe_taught
from zoo_ar.values import DIRECTIONS, MOVING_ACTIONS, Array

GAITS = ("running", "still", "walking")
POSTURES = ("feeding", "resting", "standing")
HEADINGS = ("away", "sideways", "toward")
HALF_LIFE = 0.2
LEAST_MOTION = 0.15
"""Seconds of motion that must have been seen before an action is named."""
LEAST_SCORE = 0.35
LEAD = 0.15
"""The probability by which a new action or direction must beat the one on show."""


@dataclass(frozen=True)
class Evidence:
    """What one frame says about one track."""

    elapsed: float
    channels: Array
    """The multi-motion map."""
    growth: float
    """How fast the box grows against the background, as a share a second."""
    appearance: Array
    """The backbone's features of the latest looks."""


class ActionReader:
    """Motion says whether and where an animal moves. Appearance only tells still actions apart."""

    def __init__(self, models: Models) -> None:
        self._models, self._names = models, action_names(models.taught)
        self.reset()

    def reset(self) -> None:
        self._actions, self._directions = np.zeros(len(self._names)), np.zeros(len(DIRECTIONS))
        self._age, self._direction = 0.0, ""
        self.action, self.direction, self.score = "", "", 0.0

    def update(self, evidence: Evidence) -> None:
        models, seen = self._models, (evidence.channels, evidence.growth)
        running, still, walking = models.gait.probabilities(describe_gait(*seen))
        feeding, resting, standing = models.posture.probabilities(evidence.appearance) * still
        away, sideways, toward = models.heading.probabilities(describe_heading(*seen))
        right = sideways * (velocity(evidence.channels)[0] > 0)
        self._age += evidence.elapsed
        gain = (1 - 0.5 ** (evidence.elapsed / HALF_LIFE)) / (1 - 0.5 ** (self._age / HALF_LIFE))
        chances = np.array([standing, walking, running, feeding, resting])
        if models.taught:
            chances = blend(models.taught, chances, describe_taught(*seen, evidence.appearance))
        self._actions += gain * (chances - self._actions)
        self._directions += gain * ([sideways - right, right, toward, away] - self._directions)
        if self._age >= LEAST_MOTION:
            self._decide()

    def _decide(self) -> None:
        action = _choose(self._names, self._actions, self.action)
        score = float(self._actions[self._names.index(action)])
        known = score >= LEAST_SCORE - (LEAD if self.action else 0)
        self.action, self.score = (action, score) if known else ("", 0.0)
        self._direction = _choose(DIRECTIONS, self._directions, self._direction)
        self.direction = self._direction if self.action in MOVING_ACTIONS else ""


def _choose(names: tuple[str, ...], scores: Array, current: str) -> str:
    return names[int(np.argmax(scores + [LEAD * (name == current) for name in names]))]
