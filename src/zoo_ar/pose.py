"""Head poses, in REP-103 frames."""

from dataclasses import dataclass, field

import numpy as np

from zoo_ar.values import Array

BODY_FROM_OPTICAL = np.array([[0.0, 0.0, 1.0], [-1.0, 0.0, 0.0], [0.0, -1.0, 0.0]])
"""Turns x right, y down, z forward into x forward, y left, z up."""


@dataclass(frozen=True)
class Pose:
    """The head in the world (z up): x forward, y left, z up, with the left eye at its origin."""

    rotation: Array = field(default_factory=lambda: np.eye(3))
    position: Array = field(default_factory=lambda: np.zeros(3))

    @property
    def optical(self) -> Array:
        """The rotation from the camera's optical frame to the world."""
        return self.rotation @ BODY_FROM_OPTICAL
