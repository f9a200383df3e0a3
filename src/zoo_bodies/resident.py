"""One animal of the zoo, animated as a pure function of time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from zoo_ar.values import Array
from zoo_bodies.body import Body, rotations
from zoo_bodies.leg import Leg
from zoo_bodies.quadruped import LEGS, Angles
from zoo_bodies.species import SPECIES
from zoo_bodies.track import Step, Track


@dataclass(frozen=True)
class State:
    action: str
    position: Array
    """The point on the ground under the middle of the body."""
    heading: float
    """Degrees to the left of the world's x axis."""
    bones: Array
    """Each bone's 4 x 4 transform from the rest pose to the world."""


class Resident:
    """Starts its script at `position` and `heading` (degrees), and repeats it without a jump.

    At time 0 it is `head_start` seconds into the script.
    """

    def __init__(
        self,
        species: str,
        position: tuple[float, float],
        heading: float,
        script: Sequence[Step],
        seed: int = 0,
        head_start: float = 0.0,
    ) -> None:
        if species not in SPECIES:
            raise ValueError(f"The species {species!r} is not one of {', '.join(SPECIES)}.")
        self.species, self._kind = species, SPECIES[species]
        self._seed, self._head_start = seed, head_start
        self._track = Track(self._kind, script, complex(*position), math.radians(heading))

    @cached_property
    def body(self) -> Body:
        return self._kind.build(self._seed)

    @cached_property
    def _legs(self) -> list[Leg]:
        folded = np.array(self._kind.folded)
        return [Leg(self.body.skeleton, end, s, folded[int(end == "hind")]) for end, s in LEGS]

    def position(self, t: float) -> Array:
        """`state(t).position`, without the cost of posing the body."""
        place, _ = self._track.place(t + self._head_start)
        return np.array([place.real, place.imag, 0.0])

    def centre(self, t: float) -> Array:
        """Roughly the middle of the trunk, without the bounce of the gait."""
        lying = self._track.blend(t + self._head_start).get("resting", 0.0)
        height = self._kind.bones["body"][3] - lying * self._kind.belly
        return self.position(t) + np.array([0, 0, height])

    def state(self, t: float) -> State:
        t += self._head_start
        skeleton, blend = self.body.skeleton, self._track.blend(t)
        place, heading = self._track.place(t)
        position, stride = np.array([place.real, place.imag, 0.0]), self._track.stride(t)
        angles, shifts = np.zeros((2, len(skeleton.names), 3))
        for action, weight in blend.items():
            rise, layers = self._posture(action, t + 7.3 * (self._seed % 100), stride)
            shifts[0, 2] += weight * rise * skeleton.pivots[0, 2] / self._kind.bones["body"][3]
            for layer in layers:
                for bone, turn in layer.items():
                    angles[skeleton.index[bone]] += np.multiply(weight, turn)
        angles[0, 2] += heading
        shifts[0] += position
        turns = rotations(angles)
        self._place_legs(t, heading, blend, turns, shifts)
        bones = skeleton.pose(turns, shifts)
        return State(self._track.action(t), position, math.degrees(heading), bones)

    def _posture(self, action: str, t: float, stride: float) -> tuple[float, list[Angles]]:
        """How far the body rises, and the joint angles to add up, for all but the legs."""
        kind, sin = self._kind, math.sin
        swish, flick = sin(0.6 * t) ** 2, 0.25 * sin(0.9 * t) ** 31
        motion: Angles = {
            "tail1": (0.22 * swish * sin(3.1 * t), 0, 0),
            "tail2": (0.35 * swish * sin(3.1 * t - 1), 0, 0),
            "ear.l": (0, 0, flick),
            "ear.r": (0, 0, -flick),
        }
        if action in ("walking", "running"):
            gait = kind.walk if action == "walking" else kind.run
            beat = stride * (2 if gait.duty > 0.4 else 1)
            rise = gait.bounce * (math.cos(beat - 3.6) - 1.2)
            motion["body"] = (0.015 * sin(stride), gait.rock * math.cos(beat - 0.6), 0)
            motion["neck1"] = (0, (0.025 + gait.rock) * sin(beat), 0)
        elif action == "feeding":
            rise = -kind.stoop
            motion["neck1"] = (0, 0.02 * sin(2.3 * t), 0.07 * sin(0.9 * t))
            motion["head"] = (0.05 * sin(1.7 * t), 0.05 * sin(5.2 * t) * sin(1.1 * t), 0)
            motion["jaw"] = (0, 0.08 + 0.08 * sin(9 * t), 0.05 * math.cos(9 * t))
        else:
            rise = 0.004 * sin(1.4 * t) - kind.belly * (action == "resting")
            motion["neck1"] = (0, 0.025 * sin(0.5 * t), 0.06 * sin(0.37 * t))
            motion["head"] = (0, 0.04 * sin(0.8 * t), 0.15 * sin(0.45 * t))
        return rise, [kind.postures.get(action, {}), motion, kind.gesture(action, t)]

    def _place_legs(
        self, t: float, heading: float, blend: dict[str, float], turns: Array, shifts: Array
    ) -> None:
        """Fill in the legs' turns and shifts, given the root's."""
        kind, centre = self._kind, self.body.skeleton.pivots[0]
        lying = blend.get("resting", 0.0)
        lift = kind.walk.lift + blend.get("running", 0.0) * (kind.run.lift - kind.walk.lift)
        straddle = kind.straddle * blend.get("feeding", 0.0)
        for i, leg in enumerate(self._legs):
            x, y, z = leg.fetlock
            y += straddle * leg.outward * leg.fore
            place, height = self._track.foot(i, t, complex(x, y))
            foot = np.array([place.real, place.imag, z + lift * height])
            pitches, roll, slide = leg.reach((foot - shifts[0] - centre) @ turns[0] + centre, lying)
            curl = min(1.2, 1.5 * lift / z) * height * 0.7 + lying * pitches.sum()
            angles = [*((0, pitch, 0) for pitch in pitches), (roll, 0, 0), (0, curl, heading)]
            upper, middle, lower, sideways, hoof = rotations(np.array(angles))
            upper = sideways @ upper
            turns[leg.bones] = upper, middle, lower, (turns[0] @ upper @ middle @ lower).T @ hoof
            shifts[leg.bones[0]] = slide
