"""The paper's synthetic sets: each figure at every place of a grid, turned all the way round."""

from collections.abc import Iterator

import numpy as np

from posture_node.room import Room, fisheye
from zoo_tools.posture.figures import FALLS, POSES, Figure, Rng, animal, fallen, standing_person
from zoo_tools.posture.render import clean, spoiled
from zoo_tools.posture.scenes import Sample

ROOM = Room.ceiling(fisheye(960, 960, 305.0), 3.0)
"""A fisheye of 180 degrees above the middle of the grid."""
PLACES = [
    np.array([x, y, 0])
    for x in (np.arange(13) - 6) / 2
    for y in (np.arange(8) - 3.5) / 2
    if np.hypot(x, y) >= 1
]

Cast = list[tuple[Figure, int]]
"""Figures with their labels."""


def poses(bodies: range) -> Cast:
    return [(standing_person(b, pose), i) for b in bodies for i, pose in enumerate(POSES)]


def standing_and_fallen(bodies: range) -> Cast:
    """Every standing figure, and the same one fallen on its back, front or side in turn."""
    standing, falls = [figure for figure, _ in poses(bodies)], list(FALLS)
    down = [fallen(figure, falls[index % len(falls)]) for index, figure in enumerate(standing)]
    return [(figure, label) for label, group in enumerate((standing, down)) for figure in group]


def quadrupeds(bodies: range) -> Cast:
    """Zebras that stand, walk and feed; that rest on the breast, and that lie on either side."""
    cast = []
    for body in bodies:
        phase = np.random.default_rng(body).random()
        *up, resting = (
            animal("zebra", body, action, phase)
            for action in ("standing", "walking", "feeding", "resting")
        )
        sides = [
            up[i].turned(sign * np.pi / 2, 0, 0).grounded(0.1) for i, sign in enumerate((1, -1))
        ]
        cast += [*((figure, 0) for figure in up), *((figure, 1) for figure in (resting, *sides))]
    return cast


def on_grid(
    cast: Cast, turns: int, faults: Rng | None = None, most: int | None = None
) -> Iterator[Sample]:
    """Clean silhouettes, or with `faults` spoiled ones; in a random order, up to `most`."""
    shape = (len(cast), turns, len(PLACES))
    chosen = np.random.default_rng(0).permutation(np.prod(shape))[:most]
    for who, turn, where in zip(*np.unravel_index(chosen, shape), strict=True):
        figure, label = cast[who]
        placed = figure.turned(0, 0, turn * 2 * np.pi / turns).moved(PLACES[where])
        yield Sample(spoiled(placed, ROOM, faults) if faults else clean(placed, ROOM), ROOM, label)
