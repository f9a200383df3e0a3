"""Places labels so that they stay in view in both eyes, clear of each other, and calm."""

from dataclasses import dataclass

import numpy as np

from zoo_ar import boxes
from zoo_ar.values import Array

SLOTS = (-1, 0, -2, 1, -3, 2, 3, 4)
"""Rows, counted from the top of the animal's box, in order of preference."""
GAP = 2
CLEARANCE = 14
"""The room that a better slot needs around it before a label leaves its own."""


@dataclass(frozen=True)
class Request:
    key: int
    box: Array
    """The animal in the left eye."""
    size: tuple[int, int]
    disparity: int
    """Pixels by which the right eye's copy lies further left."""


class Layout:
    def __init__(self) -> None:
        self._slots: dict[int, int] = {}

    def place(
        self, requests: list[Request], width: int, height: int, reserved: list[Array]
    ) -> dict[int, Array]:
        """Each label's rectangle in the left and the right eye. One without room is left out.

        `reserved` holds pairs of rectangles, for the left and the right eye, to stay clear of.
        """
        taken, placed, slots = list(reserved), {}, {}
        for request in sorted(requests, key=lambda r: (r.key not in self._slots, r.key)):
            own = self._slots.get(request.key)
            better = SLOTS[: SLOTS.index(own)] if own is not None else ()
            tries = [(slot, CLEARANCE) for slot in better] + [(own, 0)] * (own is not None)
            for slot, room in [*tries, *((slot, 0) for slot in SLOTS)]:
                corner = request.box[:2] + np.array([0, (slot or 0) * (request.size[1] + GAP)])
                pair = in_view(corner, request.size, request.disparity, width, height)
                if _clear(pair + np.array([-1, -1, 1, 1]) * room, taken):
                    taken.append(pair)
                    placed[request.key], slots[request.key] = pair, slot or 0
                    break
        self._slots = slots
        return placed


def in_view(corner: Array, size: tuple[int, int], disparity: int, width: int, height: int) -> Array:
    """The left and the right eye's rectangle, as near to `corner` as both views allow."""
    x = max(min(corner[0], width - size[0] + min(disparity, 0)), disparity, 0)
    y = max(min(corner[1], height - size[1]), 0)
    left = np.round([x, y, x + size[0], y + size[1]])
    return np.array([left, left - [disparity, 0, disparity, 0]])


def _clear(pair: Array, taken: list[Array]) -> bool:
    others = np.array(taken).reshape(-1, 2, 4)
    return not any(boxes.intersections(pair[[eye]], others[:, eye]).any() for eye in (0, 1))
