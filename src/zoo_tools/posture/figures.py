"""Posed people and animals, on the floor at the origin and facing along x."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from zoo_ar.values import Array
from zoo_bodies.body import Body, rotations
from zoo_bodies.human import human, posed
from zoo_bodies.quadruped import Angles
from zoo_bodies.resident import Resident
from zoo_bodies.track import Step

Rng = np.random.Generator
POSES: dict[str, Angles] = {
    "at ease": {"upper_arm.l": (0.1, 0, 0), "upper_arm.r": (-0.1, 0, 0)},
    "arms out": {"upper_arm.l": (1.45, 0, 0), "upper_arm.r": (-1.45, 0, 0)},
    "waving": {"upper_arm.r": (-2.2, 0, 0), "forearm.r": (-0.7, 0, 0)},
    "striding": {
        "thigh.l": (0, -0.45, 0),
        "shin.l": (0, 0.15, 0),
        "thigh.r": (0, 0.3, 0),
        "shin.r": (0, 0.3, 0),
        "upper_arm.l": (0.1, 0.5, 0),
        "upper_arm.r": (-0.1, -0.4, 0),
        "forearm.r": (0, -0.6, 0),
    },
    "stooping": {
        "pelvis": (0, 0.5, 0),
        "chest": (0, 0.4, 0),
        **dict.fromkeys(("thigh.l", "thigh.r"), (0, -0.7, 0)),
        **dict.fromkeys(("shin.l", "shin.r"), (0, 0.3, 0)),
        **dict.fromkeys(("upper_arm.l", "upper_arm.r"), (0.0, -1.0, 0.0)),
    },
}
FALLS = {"back": (0, -np.pi / 2, 0), "front": (0, np.pi / 2, 0), "side": (np.pi / 2, 0, 0)}
"""The paper exchanges z with x or with y. These turns do so without mirroring the body."""
ANIMAL_ACTIONS = ("standing", "walking", "running", "feeding", "resting")
ACTION_SECONDS = 4.0


@dataclass(frozen=True, eq=False)
class Figure:
    points: Array
    body: Body

    def turned(self, roll: float, pitch: float, yaw: float) -> "Figure":
        return replace(self, points=self.points @ rotations(np.array([roll, pitch, yaw])).T)

    def moved(self, shift: Array) -> "Figure":
        return replace(self, points=self.points + shift)

    def grounded(self, sunk: float = 0.0) -> "Figure":
        """Centred on the floor, which flattens the lowest `sunk` share of the vertices."""
        x, y, _ = (self.points.min(0) + self.points.max(0)) / 2
        floor = np.sort(self.points[:, 2])[int(sunk * len(self.points))]
        return replace(self, points=np.maximum(self.points - (x, y, floor), (-np.inf, -np.inf, 0)))


def standing_person(seed: int, pose: str) -> Figure:
    """One of POSES. Each person holds it a little differently."""
    body, rng = _human(seed), np.random.default_rng([seed, list(POSES).index(pose)])
    return _person(body, _loosened(body, POSES[pose], rng, 0.04)).grounded()


def fallen(figure: Figure, fall: str) -> Figure:
    return figure.turned(*FALLS[fall]).grounded(0.15)


def animal(species: str, seed: int, action: str, phase: float) -> Figure:
    """`phase` runs from 0 to 1 through the action."""
    resident = _resident(species, seed)
    time = (ANIMAL_ACTIONS.index(action) + 0.2 + 0.6 * phase) * ACTION_SECONDS
    figure = Figure(resident.body.mesh.skin(resident.state(time).bones), resident.body)
    return figure.grounded(0.03 if action == "resting" else 0)


def any_person(rng: Rng, seed: int, lying: bool) -> Figure:
    """In any pose. One who does not lie may also walk, run, bend, crouch or sit."""
    body = _human(seed)
    if not lying:
        return _person(body, _loosened(body, _upright(rng), rng, 0.07)).grounded()
    spin, angles = _recumbent(rng)
    figure = _person(body, _loosened(body, angles, rng, 0.1))
    figure = figure.turned(0, 0, spin + rng.normal(0, 0.25)).turned(0, -np.pi / 2, 0)
    return figure.grounded(0.1)


def any_animal(rng: Rng, seed: int, lying: bool) -> Figure:
    """From a goat's size to an elephant's, with longer or shorter legs than the species has."""
    species = str(rng.choice(["zebra", "elephant", "giraffe"], p=(0.65, 0.22, 0.13)))
    on_side = lying and rng.random() < 0.5
    action = "resting" if lying and not on_side else ANIMAL_ACTIONS[rng.integers(4)]
    figure = animal(species, seed, action, rng.random())
    points = figure.points * rng.uniform((0.85, 0.85, 0.85), (1.15, 1.35, 1.1))
    if action != "resting":
        knee = 0.35 * points[:, 2].max()
        points[:, 2] += rng.uniform(-0.5, 0.1) * np.minimum(points[:, 2], knee)
    shrink = rng.uniform(0.45, 1.15) if species == "zebra" else rng.uniform(0.3, 1.0)
    figure = replace(figure, points=points * shrink)
    if on_side:
        return figure.turned(rng.choice((-1, 1)) * rng.uniform(1.3, 1.6), 0, 0).grounded(0.1)
    return figure


@cache
def _human(seed: int) -> Body:
    return human(seed)


@cache
def _resident(species: str, seed: int) -> Resident:
    return Resident(species, (0, 0), 0, [Step(a, ACTION_SECONDS) for a in ANIMAL_ACTIONS], seed)


def _person(body: Body, angles: Angles) -> Figure:
    return Figure(body.mesh.skin(posed(body.skeleton, angles)), body)


def _loosened(body: Body, angles: Angles, rng: Rng, spread: float) -> Angles:
    names = body.skeleton.names
    table = rng.normal([angles.get(name, (0, 0, 0)) for name in names], spread)
    return dict(zip(names, map(tuple, table), strict=True))


def _arms(rng: Rng, out: float, forward: float) -> Angles:
    """Both arms, raised by up to these angles to the side and forward; half the time alike."""
    draws = rng.random((2, 3))[[0, int(rng.integers(2))]] ** (2, 1.5, 1.5)
    angles: Angles = {}
    for (side, sign), (lift, swing, bend) in zip(((".l", 1), (".r", -1)), draws, strict=True):
        angles["upper_arm" + side] = (sign * out * lift, 0.4 - (forward + 0.4) * swing, 0)
        angles["forearm" + side] = (sign * rng.uniform(-1.3, 0.4) * bend, -2 * bend, 0)
    return angles


def _legs(hips: Array, knees: Array, apart: float) -> Angles:
    return {
        "thigh.l": (apart, -hips[0], 0),
        "thigh.r": (-apart, -hips[1], 0),
        "shin.l": (0, knees[0], 0),
        "shin.r": (0, knees[1], 0),
    }


def _upright(rng: Rng) -> Angles:
    between, both = rng.uniform, np.ones(2)
    kind = rng.choice(["stand", "stride", "bend", "crouch", "sit"], p=(0.4, 0.25, 0.17, 0.1, 0.08))
    arms = _arms(rng, 2.9, 2.6) if rng.random() < 0.35 else _arms(rng, 0.4, 0.5)
    lean, curl, hips, knees = 0.0, 0.0, 0 * both, between(0, 0.2, 2)
    if kind == "stride":
        reach = between(0.1, 0.9)
        lean, hips = between(0, 0.4) * reach, rng.permutation([reach, -0.6 * reach])
        knees = between(0, 2, 2) * reach
    elif kind == "bend":
        lean, curl, knees = between(0.3, 1.5), between(0.1, 0.7), between(0, 0.7) * both
        hips, arms = lean + 0.1 + knees / 2, _arms(rng, 0.3, 0)
        for side in (".l", ".r"):
            arms["upper_arm" + side] = (0, -(lean + curl) * between(0.5, 1.2), 0)
    elif kind == "crouch":
        lean, curl, knees = between(0.1, 0.7), between(0, 0.4), between(1, 2.4) * both
        hips = lean + 0.65 * knees
    elif kind == "sit":
        hips, knees = between(1.3, 1.6, 2), between(1.1, 1.9, 2)
    trunk = {"pelvis": (0.0, lean, 0.0), "chest": (0.0, curl, rng.normal(0, 0.15))}
    return trunk | arms | _legs(hips, knees, between(-0.08, 0.1) + 0.35 * rng.random() ** 4)


def _recumbent(rng: Rng) -> tuple[float, Angles]:
    """The turn about the body's own length, from lying on the back, and the joints."""
    between, prop = rng.uniform, 0.9 * rng.random() ** 2
    bends, apart = rng.random(2)[[0, int(rng.integers(2))]] ** 2, 0.4 * rng.random() ** 2 - 0.04
    kind = rng.choice(["back", "front", "side"], p=(0.4, 0.25, 0.35))
    if kind == "back":
        hips = 1.2 * bends
        knees = hips * (between(0, 2, 2) if rng.random() < 0.2 else 2)
        trunk = {"chest": (0.0, 0.8 * prop, 0.0), "head": (0.0, between(0, 0.5), 0.0)}
        return 0, trunk | _arms(rng, 3, 1.2) | _legs(hips, knees, apart)
    if kind == "front":
        trunk = {"chest": (0.0, -prop, 0.0), "head": (0.0, -0.5 * prop, 0.0)}
        return np.pi, trunk | _arms(rng, 3, 2 * prop) | _legs(0 * bends, 2 * bends, apart)
    side = rng.choice((-1, 1))
    trunk = {"chest": (-side * prop, between(0, 0.4), 0.0), "head": (-side * 0.3 * prop, 0.2, 0.0)}
    legs = _legs(1.7 * bends, 2 * bends + between(0, 0.4, 2), -0.05)
    return -side * np.pi / 2, trunk | _arms(rng, 0.4, 3) | legs
