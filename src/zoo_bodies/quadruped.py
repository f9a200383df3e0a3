"""What describes a four-legged species: its shape, its coat, its gaits and its postures."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from zoo_ar.values import Array
from zoo_bodies.body import Body
from zoo_bodies.loft import Bones, Tube, loft

LEGS = (("fore", ".l"), ("fore", ".r"), ("hind", ".l"), ("hind", ".r"))
LEG_BONES = ("1", "2", "3", "4")
"""A leg's bones start at the shoulder or hip, elbow or stifle, knee or hock, and fetlock."""

Angles = dict[str, tuple[float, float, float]]
"""Roll, pitch and yaw by bone, in radians."""


@dataclass(frozen=True)
class Gait:
    speed: float
    """Metres a second."""
    cadence: float
    """Strides a second."""
    duty: float
    """The share of a stride for which a foot is down."""
    delays: tuple[float, float, float, float]
    """When each of LEGS lifts, in strides."""
    lift: float
    """How high a foot rises, in metres."""
    bounce: float
    """How far the body rises and falls, in metres."""
    rock: float
    """How far the body pitches, in radians."""


@dataclass(frozen=True)
class Species:
    """Needs the bones body, neck1, head, jaw, ear, tail1, tail2, fore1 to 4 and hind1 to 4."""

    bones: Bones
    tubes: Sequence[Tube]
    coat: Callable[[int, str, Array, Array], Array]
    """A loft.Coat that takes a seed first."""
    walk: Gait
    run: Gait
    postures: dict[str, Angles]
    """By action."""
    belly: float
    """How far the body sinks when it lies down."""
    folded: tuple[tuple[float, float, float], tuple[float, float, float]]
    """Where a lying fore and hind leg's three long bones point, in radians back from down."""
    straddle: float = 0.0
    """How far each fore foot moves out for the head to reach the ground."""
    stoop: float = 0.0
    """How far the body sinks then."""
    gesture: Callable[[str, float], Angles] = lambda action, t: {}
    """Motion of the species' own, added to the posture of an action at a time."""

    def build(self, seed: int) -> Body:
        """One individual, with its own size, proportions and coat."""
        rng = np.random.default_rng(seed)
        scale = rng.uniform(0.92, 1.05) * (1 + rng.uniform(-1, 1, 3) * (0.04, 0.08, 0.03))
        return loft(self.bones, self.tubes, partial(self.coat, seed), scale)


def leg(name: str, y: float, *joints: tuple[float, float]) -> Bones:
    """A pair of legs, from x and z of their four joints."""
    names = [name + bone for bone in LEG_BONES]
    chain = zip(names, ["body", *names], joints, strict=False)
    return {bone: (parent, x, y, z) for bone, parent, (x, z) in chain}
