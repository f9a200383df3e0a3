"""The joints that a fit may move, and the vector of numbers that describes one pose."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from zoo_ar.values import Array
from zoo_bodies.body import rotations
from zoo_bodies.human import human
from zoo_bodies.species import SPECIES

AXES = ("roll", "pitch", "yaw")
PLACE, HEADING, LEAN, SHAPE, ANGLES = slice(0, 3), 3, slice(4, 6), slice(6, 9), slice(9, None)
"""The parts of a state. The root is at PLACE and turns by the rotation vector LEAN, then by
HEADING, which has no gimbal lock when lying. SHAPE is the log of size, depth and width."""
SIZE = SHAPE.start

Hinge = tuple[str, str, str, float, float, float]
"""Limb, bone, axis, least and greatest angle, and the unforeseen change in a thirtieth of a second.
All in degrees. A bone that comes in a pair is given for the left side."""

HUMAN: list[Hinge] = [
    ("trunk", "chest", "roll", -35, 35, 1),
    ("trunk", "chest", "pitch", -25, 70, 1),
    ("trunk", "chest", "yaw", -45, 45, 2),
    ("head", "head", "roll", -35, 35, 2),
    ("head", "head", "pitch", -40, 50, 2),
    ("arm", "upper_arm", "roll", -20, 150, 3),
    ("arm", "upper_arm", "pitch", -170, 60, 5),
    ("arm", "upper_arm", "yaw", -70, 70, 4),
    ("arm", "forearm", "pitch", -145, 0, 6),
    ("leg", "thigh", "roll", -25, 50, 1.5),
    ("leg", "thigh", "pitch", -120, 35, 4),
    ("leg", "thigh", "yaw", -35, 35, 2),
    ("leg", "shin", "pitch", 0, 150, 7),
    ("leg", "foot", "pitch", -30, 45, 6),
]
QUADRUPED: list[Hinge] = [
    ("head", "neck1", "pitch", -30, 90, 1.5),
    ("head", "neck1", "yaw", -45, 45, 1.5),
    ("head", "neck2", "pitch", -25, 35, 1.5),
    ("head", "head", "pitch", -80, 40, 2),
    ("head", "head", "yaw", -40, 40, 2),
    ("head", "trunk1", "pitch", -70, 40, 3),
    ("head", "trunk3", "pitch", -90, 90, 4),
    ("tail", "tail1", "pitch", -10, 70, 4),
    ("fore", "fore1", "roll", -10, 30, 1),
    ("fore", "fore1", "pitch", -50, 50, 3),
    ("fore", "fore2", "pitch", -100, 5, 5),
    ("fore", "fore3", "pitch", 0, 170, 7),
    ("hind", "hind1", "roll", -10, 30, 1),
    ("hind", "hind1", "pitch", -70, 40, 3),
    ("hind", "hind2", "pitch", -5, 100, 5),
    ("hind", "hind3", "pitch", -130, 5, 5),
]
AVERAGE_PERSON = 193
"""The seed of a person of middling weight and length of leg."""


class Rig:
    """A kind of body. A state is a row of numbers; see PLACE to ANGLES."""

    def __init__(self, kind: str) -> None:
        person = kind == "human"
        self.body = human(AVERAGE_PERSON) if person else SPECIES[kind].build(0)
        leans = [(0, 0), (1, 0), (-1, 0), *([(0, 1), (0, -1)] if person else [])]
        self.leans = np.pi / 2 * np.array(leans)
        """Upright, and the ways in which it can lie fallen."""
        self.height = float(self.body.mesh.positions[:, 2].max())
        index = self.body.skeleton.index
        hinges = [
            (limb + side, bone + side, axis, *((-high, -low) if mirrored else (low, high)), step)
            for limb, bone, axis, low, high, step in (HUMAN if person else QUADRUPED)
            for side in ("", ".l", ".r")
            for mirrored in [side == ".r" and axis != "pitch"]
            if bone + side in index
        ]
        limbs, bones, axes, *numbers = zip(*hinges, strict=True)
        low, high, step = np.radians(numbers)
        angles = [f"{bone}.{axis}" for bone, axis in zip(bones, axes, strict=True)]
        self.columns = ["x", "y", "z", *AXES, "height", "depth", "width", *angles]
        self._slots = [index[bone] for bone in bones], [AXES.index(axis) for axis in axes]
        self.limbs = np.array(["trunk"] * ANGLES.start + list(limbs))
        """For each number of a state, the limb that it belongs to."""
        self.low = np.concatenate([np.full(SIZE, -np.inf), np.log([0.3, 0.8, 0.8]), low])
        self.high = np.concatenate([np.full(SIZE, np.inf), np.log([1.5, 1.4, 1.4]), high])
        root = [0.012, 0.012, 0.008, 0.04, 0.015, 0.015]
        self.steps = np.concatenate([root, np.full(3, 0.002), step])
        """How far each number strays from its forecast in a thirtieth of a second."""

    def fix_height(self, metres: float) -> None:
        self.low[SIZE] = self.high[SIZE] = np.log(metres / self.height)

    def row(self, state: Array) -> Array:
        """A state under `columns`: in metres and degrees, with depth and width as ratios."""
        (xx, _, _), (yx, _, _), (zx, zy, zz) = self._facing(state[None]).as_matrix()[0]
        turn = np.arctan2([zy, -zx, yx], [zz, np.hypot(zy, zz), xx])
        shape = np.exp(state[SHAPE]) * (self.height, 1, 1)
        return np.concatenate([state[PLACE], np.degrees(turn), shape, np.degrees(state[ANGLES])])

    def poses(self, states: Array) -> Array:
        """Each bone's transform from the rest pose to the room: states x bones x 4 x 4."""
        skeleton = self.body.skeleton
        angles = np.zeros((len(states), len(skeleton.names), 3))
        angles[:, self._slots[0], self._slots[1]] = states[:, ANGLES]
        turns = rotations(angles)
        turns[:, 0] = self._facing(states).as_matrix()
        size, depth, width = states[:, SHAPE].T
        scales = np.exp(np.column_stack([size + depth, size + width, size]))
        shifts = np.zeros_like(angles)
        shifts[:, 0] = states[:, PLACE] - scales * skeleton.pivots[0]
        poses = np.array(
            [
                replace(skeleton, pivots=skeleton.pivots * scale).pose(turn, shift)
                for scale, turn, shift in zip(scales, turns, shifts, strict=True)
            ]
        )
        poses[..., :3] *= scales[:, None, None]
        return poses

    @staticmethod
    def _facing(states: Array) -> Rotation:
        """How the root is turned in the room."""
        heading, lean = np.zeros((2, len(states), 3))
        heading[:, 2], lean[:, :2] = states[:, HEADING], states[:, LEAN]
        return Rotation.from_rotvec(heading) * Rotation.from_rotvec(lean)


def joints(pivots: Array, pose: Array) -> Array:
    """Where each bone's joint is in the room."""
    return np.einsum("bij,bj->bi", pose[:, :3, :3], pivots) + pose[:, :3, 3]
