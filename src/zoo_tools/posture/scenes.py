"""Random subjects before random cameras: what the shipped networks learn from."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from posture_node.room import Room, fisheye
from posture_node.silhouette import Silhouette, facing
from zoo_ar.camera import Camera
from zoo_bodies.body import rotations
from zoo_tools.posture.figures import Figure, Rng, any_animal, any_person
from zoo_tools.posture.render import clean, spoiled

PEOPLE, ANIMALS = 120, 5
"""Bodies for each seed; of animals, that many of each species."""
CLASS_SHARES = (0.37, 0.37, 0.13, 0.13)
VIEWS_PER_FIGURE = 2
CLEAN_SHARE = 0.15


@dataclass(frozen=True)
class Sample:
    silhouette: Silhouette
    room: Room | None
    label: int


def scenes(count: int, calibrated: bool, seed: int) -> Iterator[Sample]:
    """Labels count through the classifier's CLASSES. No two seeds share a body."""
    rng = np.random.default_rng([seed, calibrated])
    for index in range(count):
        if index % VIEWS_PER_FIGURE == 0:
            label = int(rng.choice(4, p=CLASS_SHARES))
            make, bodies = (any_person, PEOPLE) if label < 2 else (any_animal, ANIMALS)
            figure = make(rng, (seed + 1) * 1000 + int(rng.integers(bodies)), bool(label % 2))
        placed, room = (_from_above if calibrated else _from_the_side)(figure, rng)
        drawn = clean(placed, room) if rng.random() < CLEAN_SHARE else spoiled(placed, room, rng)
        yield Sample(drawn, _misjudged(room, rng) if calibrated else None, label)


def _focal(figure: Figure, distance: float, rng: Rng) -> float:
    """One that makes the figure 35 to 130 pixels long."""
    return float(rng.uniform(35, 130) * distance / np.ptp(figure.points, axis=0).max())


def _from_above(figure: Figure, rng: Rng) -> tuple[Figure, Room]:
    top = figure.points[:, 2].max()
    height = max(2.3 + 3.7 * rng.random() ** 2, top + rng.uniform(0.5, 1.2))
    away, bearing = height * np.tan(1.3 * rng.random() ** 0.6), rng.uniform(0, 2 * np.pi)
    focal = _focal(figure, np.hypot(away, height - top / 2), rng)
    place = away * np.array([np.cos(bearing), np.sin(bearing), 0])
    return figure.moved(place), Room.ceiling(fisheye(2, 2, focal), height)


def _from_the_side(figure: Figure, rng: Rng) -> tuple[Figure, Room]:
    """An ordinary camera: mostly about level, at times high on a wall, and never quite straight."""
    size = np.ptp(figure.points, axis=0)
    broadside = size[0] > size[2] and rng.random() < 0.5
    heading = rng.choice((-1, 1)) * rng.normal(np.pi / 2, 0.4) if broadside else rng.uniform(0, 7)
    dip = rng.uniform(-0.03, 0.3) if rng.random() < 0.6 else rng.uniform(0.2, 0.8)
    distance = size.max() * (1.1 + 5 * rng.random() ** 2)
    sight = np.array([np.cos(dip), 0, -np.sin(dip)])
    roll = rotations(np.array([0, 0, rng.normal(0, 0.07)]))
    camera = Camera.pinhole(2, 2, _focal(figure, distance, rng))
    camera = replace(camera, matrix=camera.matrix * (np.exp(rng.normal(0, 0.1)), 1, 1))
    position = np.array([0, 0, size[2] / 2]) - distance * sight
    return figure.turned(0, 0, heading), Room(camera, facing(sight).T @ roll, position)


def _misjudged(room: Room, rng: Rng) -> Room:
    """As a rough calibration would have it."""
    tilt = rotations(rng.normal(0, 0.025, 3))
    return Room(room.camera, tilt @ room.rotation, room.position * np.exp(rng.normal(0, 0.08)))
