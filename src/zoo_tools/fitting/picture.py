"""Draws a fit: a close-up from each view, in the colours of the thesis's figure B.2."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from posture_node.room import Room
from zoo_ar.values import Array
from zoo_tools.fitting.lens import seen_at

TILE, FOOTER = 400, 32
COLOURS = np.array([(28, 28, 28), (235, 140, 40), (60, 60, 230), (80, 160, 60)], np.uint8)
"""Neither, silhouette only, body only, and both."""
LEGEND = {"both": 3, "body only": 2, "silhouette only": 1}
WHITE = (255, 255, 255)


def picture_size(views: int) -> tuple[int, int]:
    columns = math.ceil(math.sqrt(views))
    return TILE * columns, TILE * math.ceil(views / columns) + FOOTER


def draw_fit(
    views: Sequence[Room], observed: Sequence[Array], drawn: Sequence[Array], bones: Array
) -> Array:
    """`bones` holds the two ends of each line of the skeleton, in the room."""
    width, height = picture_size(len(views))
    image = np.zeros((height, width, 3), np.uint8)
    for number, view in enumerate(views):
        top, left = TILE * np.array(divmod(number, width // TILE))
        tile = _close_up(view, observed[number] + 2 * drawn[number].astype(np.uint8), bones)
        _write(tile, f"view {number + 1}", (8, 22), WHITE)
        image[top : top + TILE - 2, left : left + TILE - 2] = tile[:-2, :-2]
    left = 8
    for text, colour in LEGEND.items():
        _write(image, text, (left, height - 11), COLOURS[colour].tolist())
        left += 10 * len(text) + 24
    return image


def _close_up(view: Room, regions: Array, bones: Array) -> Array:
    x, y, width, height = cv2.boundingRect(regions)
    zoom = 0.86 * TILE / max(width, height, 1)
    shift = TILE / 2 - zoom * np.array([x + width / 2, y + height / 2])
    warp = np.column_stack([zoom * np.eye(2), shift])
    tile = cv2.warpAffine(COLOURS.take(regions, axis=0), warp, (TILE, TILE))
    ends = (zoom * seen_at(view, bones.reshape(-1, 3)) + shift).reshape(-1, 2, 2)
    for start, end in ends[(np.abs(ends) < 1e4).all(axis=(1, 2))].round().astype(int).tolist():
        cv2.line(tile, start, end, WHITE, 1, cv2.LINE_AA)
        cv2.circle(tile, end, 3, WHITE, -1, cv2.LINE_AA)
    return tile


def _write(image: Array, text: str, at: tuple[int, int], colour: Sequence[int]) -> None:
    cv2.putText(image, text, at, cv2.FONT_HERSHEY_SIMPLEX, 0.55, colour, 1, cv2.LINE_AA)
