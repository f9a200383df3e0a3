"""Scenes: animals in a landscape. The visitor stands at the origin and faces along x."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from zoo_ar.values import ACTIONS, MOVING_ACTIONS, Array
from zoo_bodies.landscape import Landscape
from zoo_bodies.resident import Resident
from zoo_bodies.scenery import Scenery, arrange
from zoo_bodies.species import SPECIES
from zoo_bodies.track import Step

DEMO_SECONDS = 50.0
"""The default zoo's animals are back where they started after this long."""
CLIP_SECONDS = 3.0
"""A random zoo's animals keep their action, and keep apart, from time 0 to this."""


@dataclass(frozen=True, eq=False)
class Zoo:
    residents: Sequence[Resident]
    landscape: Landscape = Landscape()  # noqa: RUF009
    seconds: float = DEMO_SECONDS
    """The scenery keeps clear of where the animals go in this time."""

    @cached_property
    def scenery(self) -> Scenery:
        paths = [_path(resident, self.seconds) for resident in self.residents]
        return arrange(self.landscape, np.array(paths, complex).ravel())

    @classmethod
    def default(cls) -> "Zoo":
        """The demo. Each script turns by half a circle, so two laps of it close a loop."""
        elephant = [
            Step("walking", 1, pace=0.85),
            Step("feeding", 6),
            Step("resting", 5),
            Step("standing", 1.5),
            Step("walking", 2, turn=-90, pace=0.6),
            Step("running", 1.5, pace=0.72),
            Step("walking", 2, turn=-90, pace=0.6),
            Step("standing", 6),
        ]
        zebra = [
            Step("walking", 1, pace=0.7),
            Step("running", 1.5, pace=0.7),
            Step("walking", 2, turn=90, pace=0.6),
            Step("standing", 4.5),
            Step("walking", 1.5, pace=0.8),
            Step("walking", 2, turn=90, pace=0.6),
            Step("resting", 5),
            Step("standing", 1.5),
            Step("feeding", 6),
        ]
        giraffe = [
            Step("walking", 1, pace=0.85),
            Step("standing", 6),
            Step("walking", 2, turn=90, pace=0.5),
            Step("running", 1.5, pace=0.6),
            Step("walking", 2, turn=90, pace=0.5),
            Step("resting", 5),
            Step("standing", 1.5),
            Step("feeding", 6),
        ]
        return cls(
            [
                Resident("elephant", (17.7, 2.9), -90, elephant, seed=1, head_start=12.5),
                Resident("zebra", (10.7, -3.5), 75, zebra, seed=2, head_start=22.5),
                Resident("giraffe", (16.9, -2.4), 95, giraffe, seed=3, head_start=29.5),
            ]
        )

    @classmethod
    def random(cls, seed: int) -> "Zoo":
        """A training scene of up to three animals, each in view in the middle of CLIP_SECONDS."""
        rng = np.random.default_rng(seed)
        count = rng.choice(4, p=(0.08, 0.42, 0.3, 0.2))
        residents: list[Resident] = []
        taken = [np.zeros(1)]
        while len(residents) < count:
            resident = _stranger(rng)
            path = _path(resident, CLIP_SECONDS)
            gaps = [np.abs(path - other).min() for other in taken]
            if gaps[0] > 4 and min(gaps[1:], default=np.inf) > 5:
                residents.append(resident)
                taken.append(path)
        return cls(residents, Landscape.random(rng), CLIP_SECONDS)


def _path(resident: Resident, seconds: float) -> Array:
    times = np.linspace(0, seconds, round(5 * seconds) + 1)
    return np.array([complex(*resident.position(t)[:2]) for t in times])


def _stranger(rng: np.random.Generator) -> Resident:
    """An animal whose seed is none of the demo's."""
    species, action = str(rng.choice(list(SPECIES))), str(rng.choice(ACTIONS))
    turn = rng.normal(0, 100) if action in MOVING_ACTIONS else 0.0
    script = [Step(action, 20, turn, rng.uniform(0.65, 1.2))]
    heading, seed, lead = rng.uniform(0, 360), int(rng.integers(100, 2**31)), rng.uniform(0, 3)
    place = 4 * (25 / 4) ** rng.random() * np.exp(1j * rng.uniform(-0.42, 0.42))
    x, y, _ = Resident(species, (0, 0), heading, script).position(lead + CLIP_SECONDS / 2)
    return Resident(species, (place.real - x, place.imag - y), heading, script, seed, lead)
