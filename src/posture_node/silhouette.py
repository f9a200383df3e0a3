"""A subject's pixels, and the square picture of them that a network reads."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from posture_node.room import Room
from zoo_ar.errors import ZooError
from zoo_ar.values import Array

SIDE = 113
FILLED = 101
"""Pixels that a silhouette's longer side takes up."""
BAR = 3
SIZES = np.log([0.4, 12.0])
"""The apparent sizes, in metres, that the bottom bar spans."""
KNOTS, CELL = 9, 17
"""The lens is evaluated on a grid of this many knots, this many pixels apart, and interpolated."""


@dataclass(frozen=True, eq=False)
class Silhouette:
    mask: Array
    """Bytes, 0 or 255, cut to the subject's box."""
    corner: Array
    """The box's top-left corner, in the pixels of a picture that was reduced by `step`."""
    step: float = 1.0

    @classmethod
    def cut(cls, mask: Array, corner: Array | tuple[int, int] = (0, 0)) -> "Silhouette":
        """From a mask of 0 and 255, whose top-left pixel lies at `corner`."""
        x, y, width, height = cv2.boundingRect(mask)
        if not width:
            raise ZooError("the silhouette is empty: it has no white pixel")
        return cls(mask[y : y + height, x : x + width].copy(), np.add(corner, (x, y)))

    @property
    def box(self) -> Array:
        """x0, y0, x1, y1 in the camera's own pixels."""
        return np.concatenate([self.corner, self.corner + self.mask.shape[::-1]]) * self.step

    @property
    def window(self) -> tuple[slice, slice]:
        """The rows and columns of the reduced picture that the mask covers."""
        (x, y), (height, width) = self.corner, self.mask.shape
        return np.s_[y : y + height, x : x + width]

    def in_camera(self, points: Array) -> Array:
        """The camera's own pixels, from N x 2 columns and rows of the mask."""
        return (points + self.corner + 0.5) * self.step - 0.5


def facing(sight: Array) -> Array:
    """The rows right, down and forward of a level camera that looks along a unit vector."""
    bearing = math.atan2(sight[1], sight[0])
    cos, sin, rise = math.cos(bearing), math.sin(bearing), sight[2]
    return np.array([[sin, -cos, 0], [rise * cos, rise * sin, -math.hypot(*sight[:2])], sight])


def picture(silhouette: Silhouette, room: Room | None) -> Array:
    """SIDE x SIDE bytes, 0 or 1, with the subject in the middle and gravity pointing down."""
    if room:
        return _picture_in_room(silhouette, room)
    height, width = silhouette.mask.shape
    scale = FILLED / max(width, height)
    left, top = ((SIDE - 1 - scale * (side - 1)) / 2 for side in (width, height))
    placing = np.array([[scale, 0, left], [0, scale, top]])
    return cv2.warpAffine(silhouette.mask, placing, (SIDE, SIDE)) // 128


def _picture_in_room(silhouette: Silhouette, room: Room) -> Array:
    """What a level camera would see if it turned to the subject, so the lens does not matter.

    From above, one who lies with the head away looks much like one who stands. What tells them
    apart goes into the margins: bars at the sides grow as the line of sight dips, and one at the
    bottom with the size that the subject would have on the floor behind it.
    """
    hull = cv2.convexHull(cv2.findNonZero(silhouette.mask))[:, 0]
    corners = (hull[:, None] + [(-0.5, -0.5), (0.5, 0.5)]).reshape(-1, 2)
    sights = room.sights(silhouette.in_camera(corners))
    middle = sights.min(0) + sights.max(0)
    axes = facing(middle / np.linalg.norm(middle))
    turned = sights @ axes.T
    flat = 2 * turned[:, :2] / (1 + turned[:, 2:])  # Stereographic, as a near subject is wide.
    low, high = flat.min(0), flat.max(0)
    extent = (high - low).max()

    steps = (np.arange(KNOTS) - KNOTS // 2) * CELL * extent / FILLED
    grid = np.stack(np.meshgrid(steps, steps), -1).reshape(-1, 2) + (low + high) / 2
    pixels = room.pixels(np.column_stack([grid, 1 - (grid**2).sum(1) / 4]) @ axes)
    knots = ((pixels + 0.5) / silhouette.step - 0.5 - silhouette.corner).astype(np.float32)
    full = cv2.resize(knots.reshape(KNOTS, KNOTS, 2), None, fx=CELL, fy=CELL)
    rim = (KNOTS * CELL - SIDE) // 2
    inner = full[rim:-rim, rim:-rim]
    result = cv2.remap(silhouette.mask, inner, np.empty(0), cv2.INTER_LINEAR) // 128

    fall = max(-axes[2, 2], 0.02)
    dip = round(SIDE * math.asin(min(fall, 1)) / (math.pi / 2))
    size = round(np.interp(math.log(extent * room.position[2] / fall), SIZES, (0, FILLED // 2)))
    result[:dip, :BAR] = result[:dip, -BAR:] = 1
    result[-BAR:, SIDE // 2 - size : SIDE // 2 + size + 1] = 1
    return result
