"""Stage 2: from a track's motion and posture to its action and direction."""

from dataclasses import dataclass

import numpy as np

from cascade_node.descriptors import describe_gait, describe_heading, describe_progress, looming
from cascade_node.linear import Linear
from cascade_node.models import Models
from cascade_node.motion_map import gain, net_motion, velocity
from cascade_node.taught import action_names, blend, describe_taught
from zoo_ar.values import DIRECTIONS, MOVING_ACTIONS, Array

HALF_LIFE = 0.12
LEAST_SCORE = 0.35
COURSE, CREEP, STRAIGHT, PERSISTENCE = 0.014, 0.004, 0.9, 0.5
"""A walk creeps on between two steps if its course has this speed, its trunk this one, and the
course is this straight. This share of "still" then counts for the walk."""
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
    """The pose of the latest looks."""
    course: Array
    """The map's slower summary."""

    def for_gait(self, posture: Linear) -> Array:
        """Motion, and a hint from the posture: what lies down is rarely walking."""
        progress = describe_progress(self.channels, self.course)
        hint = np.log(posture.probabilities(self.appearance) + 0.02)
        return np.concatenate([describe_gait(self.channels, self.growth), progress, hint])

    def creeps_on(self) -> bool:
        """Whether the trunk still edges along the straight course that it has been on."""
        way, trunk = self.course[:2], velocity(net_motion(self.channels))
        length = np.hypot(*way)
        return bool(
            length > max(COURSE, STRAIGHT * self.course[3]) and trunk @ way > CREEP * length
        )

    def for_heading(self) -> Array:
        return describe_heading(self.channels, self.growth, self.course)


class ActionReader:
    """Motion says whether and where an animal moves. Appearance tells still actions apart."""

    def __init__(self, models: Models) -> None:
        self._models, self._names = models, action_names(models.taught)
        self.reset()

    def reset(self) -> None:
        self._actions, self._directions = np.zeros(len(self._names)), np.zeros(len(DIRECTIONS))
        self._age = 0.0
        self.action, self.direction, self.score = "", "", 0.0

    def update(self, evidence: Evidence) -> None:
        models, seen = self._models, (evidence.channels, evidence.growth)
        described = evidence.for_gait(models.posture)
        moving, still = models.movement.probabilities(described)
        running, walking = moving * models.gait.probabilities(described)
        if self.action == "walking" and evidence.creeps_on():
            still, walking = still * (1 - PERSISTENCE), walking + still * PERSISTENCE
        feeding, resting, standing = still * models.posture.probabilities(evidence.appearance)
        along, sideways = models.heading.probabilities(evidence.for_heading())
        toward = along * (looming(evidence.growth, evidence.course) > 0)
        right = sideways * (velocity(net_motion(evidence.channels))[0] + evidence.course[0] > 0)
        self._age += evidence.elapsed
        share = gain(evidence.elapsed, self._age, HALF_LIFE)
        chances = np.array([standing, walking, running, feeding, resting])
        if models.taught:
            chances = blend(models.taught, chances, describe_taught(*seen, evidence.appearance))
        self._actions += share * (chances - self._actions)
        ways = np.array([sideways - right, right, toward, along - toward]) * (walking + running)
        self._directions += share * (ways - self._directions)
        self._decide()

    def _decide(self) -> None:
        action = _choose(self._names, self._actions, self.action)
        score = float(self._actions[self._names.index(action)])
        known = score >= LEAST_SCORE - (LEAD if self.action else 0)
        self.action, self.score = (action, score) if known else ("", 0.0)
        way = _choose(DIRECTIONS, self._directions, self.direction)
        self.direction = way if self.action in MOVING_ACTIONS else ""


def _choose(names: tuple[str, ...], scores: Array, current: str) -> str:
    return names[int(np.argmax(scores + [LEAD * (name == current) for name in names]))]
