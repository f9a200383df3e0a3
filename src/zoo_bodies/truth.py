"""What is really in a rendered frame."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from zoo_ar.camera import Camera
from zoo_ar.values import MOVING_ACTIONS, Array
from zoo_bodies.resident import State


@dataclass(frozen=True)
class Sighting:
    """One animal, as far as the left eye sees it."""

    id: int
    """Its index among the zoo's residents."""
    species: str
    box: tuple[int, int, int, int]
    """x0, y0, x1, y1, so that image[y0:y1, x0:x1] just holds the mask."""
    mask: Array
    depth: float
    """The median over the mask, in metres along the optical axis."""
    range: float
    """The median over the mask, in metres from the left eye."""
    action: str
    direction: str


@dataclass(frozen=True)
class Truth:
    depth: Array
    """Metres along the left eye's optical axis, per pixel. The sky is a wall 150 m away."""
    animals: list[Sighting]


def direction(state: State, eye: Array) -> str:
    """Which way an animal moves relative to the line of sight, or "" if it is still."""
    if state.action not in MOVING_ACTIONS:
        return ""
    x, y, _ = state.position - eye
    quarters = round((state.heading - math.degrees(math.atan2(y, x))) / 90)
    return ("away", "left", "toward", "right")[quarters % 4]


def measure(
    mask: Array, depth: Array, camera: Camera
) -> tuple[tuple[int, int, int, int], float, float]:
    """The box, median depth and median range of a mask that is not empty."""
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    rows, columns = np.nonzero(mask)
    rays = np.column_stack([columns, rows, np.ones(len(rows))]) @ np.linalg.inv(camera.matrix).T
    depths = depth[rows, columns]
    ranges = depths * np.linalg.norm(rays, axis=1)
    return (x, y, x + width, y + height), float(np.median(depths)), float(np.median(ranges))
