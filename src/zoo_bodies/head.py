"""How a visitor's head moves."""

import numpy as np

from zoo_ar.pose import Pose
from zoo_bodies.body import rotations
from zoo_bodies.landscape import EYE_HEIGHT
from zoo_bodies.paint import ramp
from zoo_bodies.zoo import Zoo

GLANCE_EVERY = 13.0
"""Seconds. Each glance rests on the next animal for 2.4 s."""

HERTZ = np.array([0.043, 0.11, 0.29, 0.9, 2.3, 5.9])
AMPLITUDES = np.array(
    [
        [0.012, 0.008, 0.004, 0.001, 0.0004, 0.0002],  # roll, in radians
        [0.015, 0.012, 0.005, 0.0015, 0.0007, 0.0003],  # pitch
        [0.06, 0.035, 0.008, 0.002, 0.0007, 0.0003],  # yaw
        [0.04, 0.015, 0.005, 0.001, 0, 0],  # x, in metres
        [0.07, 0.025, 0.008, 0.001, 0, 0],  # y
        [0.008, 0.005, 0.004, 0.001, 0, 0],  # z
    ]
)
PHASES = 2.4 * np.arange(AMPLITUDES.size).reshape(AMPLITUDES.shape) ** 2


def head_pose(t: float, zoo: Zoo | None = None) -> Pose:
    """Looks around, with sway and tremor. Given a zoo, it also glances at each animal in turn."""
    waves = AMPLITUDES * np.sin(2 * np.pi * HERTZ * t + PHASES)
    position = waves[3:].sum(1) + np.array([0, 0, EYE_HEIGHT])
    gaze, tremor = waves[:3, :3].sum(1) - (0, 0.02, 0), waves[:3, 3:].sum(1)
    if zoo and zoo.residents:
        glance, since = divmod(t, GLANCE_EVERY)
        resident = zoo.residents[int(glance) % len(zoo.residents)]
        x, y, z = resident.centre(t) - position
        aim = np.array([gaze[0], -np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)])
        gaze += (aim - gaze) * ramp(5, 6.5, since) * ramp(10.4, 8.9, since)
    return Pose(rotations(gaze + tremor), position)
