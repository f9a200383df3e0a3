"""The floor's grid over a camera's picture, by which to judge a calibration."""

import cv2
import numpy as np

from posture_node.room import Room
from zoo_ar.values import Array

STEP = 0.5
LINE, AXES, CLICKED = (90, 230, 90), ((60, 60, 255), (255, 160, 40)), (0, 230, 255)


def draw_grid(image: Array, room: Room, marks: Array) -> Array:
    """The x axis is red and the y axis blue. Clicks are circles, and the fit's points stars."""
    image, size = image.copy(), max(image.shape[1] // 160, 4)
    reach = np.ceil(2 * room.position[2] / STEP) * STEP
    under = np.round(room.position[:2] / STEP) * STEP
    for axis in (0, 1):
        for offset in under[1 - axis] + np.arange(-reach, reach + STEP / 2, STEP):
            points = np.zeros((200, 3))
            points[:, axis] = under[axis] + np.linspace(-1, 1, 200) * reach
            points[:, 1 - axis] = offset
            _draw_line(image, room, points, LINE if offset else AXES[axis])
    fits = room.project(marks[:, :3])
    for number, (pixel, fit) in enumerate(zip(marks[:, 3:], fits, strict=True), 1):
        at = np.rint(pixel).astype(int)
        cv2.circle(image, at, size, CLICKED, 1, cv2.LINE_AA)
        cv2.drawMarker(image, np.rint(fit).astype(int), CLICKED, cv2.MARKER_STAR, size)
        beside, font = np.add(at, (size, -size)), cv2.FONT_HERSHEY_SIMPLEX
        cv2.putText(image, str(number), beside, font, size / 12, CLICKED, 1, cv2.LINE_AA)
    return image


def _draw_line(image: Array, room: Room, points: Array, colour: tuple[int, int, int]) -> None:
    """Only what the lens really sees: beyond its field, its model folds back into the picture."""
    pixels, towards = room.project(points), points - room.position
    agreement = np.sum(room.sights(pixels) * towards, 1) / np.linalg.norm(towards, axis=1)
    seen = (agreement > 0.9999) & (np.abs(pixels) < 4 * max(image.shape)).all(1)
    pieces = np.stack([pixels[:-1], pixels[1:]], 1)[seen[:-1] & seen[1:]]
    cv2.polylines(image, list((pieces * 16).astype(np.int32)), False, colour, 1, cv2.LINE_AA, 4)
