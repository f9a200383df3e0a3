"""Says why a stereo pair gives no range, where the calibration or the pictures show it."""

import math

import cv2
import numpy as np

from zoo_ar.camera import Camera
from zoo_ar.images import shrink
from zoo_ar.values import Array, Frame

WIDTH, CORNERS, FEWEST = 320, 60, 15
NOISE = 0.4
"""Pixels, at that width, by which a match may be off."""
EVERY, AGREEING, MOST_TRIES = 0.5, 3, 60
"""Seconds between two looks, the looks in a row that settle it, and when to give up."""
ADVICE = "add swap_eyes:=true, or exchange left_image and right_image"


class EyeOrder:
    """Looks at a few frames after each change of calibration, and then no more."""

    def __init__(self) -> None:
        self._cameras: tuple[Camera, Camera] | None = None

    def fault(self, frame: Frame, left: Camera, right: Camera) -> str:
        """The fault, once, or else nothing."""
        if frame.right is None or not (left.calibrated and right.calibrated):
            return ""
        if self._cameras != (left, right):
            self._cameras, self._looked = (left, right), -math.inf
            self._votes: list[int] = []
            if right.baseline == left.baseline:
                return "there is no range: the calibration has no baseline in the right eye's P"
            if right.baseline < left.baseline:
                return (
                    "there is no range: the calibration puts the right eye to the left of the "
                    "left one; exchange left_image and right_image, or calibrate again"
                )
        settled = abs(sum(self._votes[-AGREEING:])) == AGREEING or len(self._votes) >= MOST_TRIES
        if settled or right.baseline <= left.baseline or abs(frame.time - self._looked) < EVERY:
            return ""
        first, second = _matches(frame.left, frame.right)
        self._looked = frame.time
        self._votes.append(_fits(first, second, left, right) - _fits(second, first, left, right))
        swapped = sum(self._votes[-AGREEING:]) == -AGREEING
        return f"there is no range: the eyes seem to be swapped; {ADVICE}" if swapped else ""


def _matches(left: Array, right: Array) -> tuple[Array, Array]:
    """The same points in both pictures, as shares of their sides."""
    size = (WIDTH, WIDTH * 3 // 4)
    first, second = (cv2.cvtColor(shrink(eye, size), cv2.COLOR_BGR2GRAY) for eye in (left, right))
    corners = cv2.goodFeaturesToTrack(first, CORNERS, 0.01, 12)
    if corners is None:
        return np.zeros((0, 2)), np.zeros((0, 2))
    moved, found, _ = cv2.calcOpticalFlowPyrLK(first, second, corners, None, winSize=(11, 11))  # type: ignore[call-overload]
    return (corners[found > 0] + 0.5) / size, (moved[found > 0] + 0.5) / size


def _fits(first: Array, second: Array, left: Camera, right: Camera) -> int:
    """1 if, taken as left and right, nearly all points share their row and lie ahead."""
    if len(first) < FEWEST:
        return 0
    across, down = (_rectified(first, left) - _rectified(second, right)).T
    noise = NOISE * left.width / WIDTH / left.matrix[0, 0]
    return int(np.mean((across > -noise) & (np.abs(down) < 3 * noise)) > 0.8)


def _rectified(shares: Array, camera: Camera) -> Array:
    rays = camera.rays(shares * camera.size - 0.5) @ camera.rectification.T
    return rays[:, :2] / rays[:, 2:]
