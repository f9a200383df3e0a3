"""The camera's motion as homographies between undistorted images."""

import numpy as np

from zoo_ar.camera import Camera
from zoo_ar.pose import PoseHistory
from zoo_ar.values import Array

WORST_CONDITION = 1e5
PROBES = np.array([[1, 1], [3, 1], [2, 2], [1, 3], [3, 3]]) / 4
"""Points across the image, as shares of its sides."""


def transform(homography: Array, points: Array) -> Array:
    """Move N x 2 points. Those that end up behind the camera become NaN. Both may be stacked."""
    moved = points @ homography[..., :2].swapaxes(-1, -2) + homography[..., None, :, 2]
    return moved[..., :2] / np.where(moved[..., 2:] > 1e-6, moved[..., 2:], np.nan)


def accumulate(total: Array, step: Array, camera: Camera) -> Array:
    """Add one frame's motion to the running total, which has a determinant of 1 or -1.

    A turn of any size keeps the total well conditioned, but a long walk zooms without end. The
    total then starts again at this step, and flips its sign to say so.
    """
    step = step / np.cbrt(np.linalg.det(step))
    if np.linalg.cond(np.linalg.solve(camera.matrix, total @ camera.matrix)) > WORST_CONDITION:
        return -np.sign(np.linalg.det(total)) * step
    return step @ total


def between(earlier: Array, later: Array) -> Array:
    """The background's motion from one accumulated total to a later one."""
    sign = np.sign(np.linalg.det(later))
    return later @ np.linalg.inv(earlier) if sign * np.linalg.det(earlier) > 0 else sign * later


def rotation_of(homography: Array, camera: Camera) -> Array:
    """The rotation of rays that best explains a homography across the image."""
    before = PROBES * camera.size
    after = transform(homography, before)
    if not np.isfinite(after).all():
        return np.eye(3)
    inverse = np.linalg.inv(camera.matrix)
    rays = [points @ inverse[:, :2].T + inverse[:, 2] for points in (before, after)]
    first, second = (ray / np.linalg.norm(ray, axis=1, keepdims=True) for ray in rays)
    left, _, right = np.linalg.svd(second.T @ first)
    return left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right


def angle_of(rotation: Array) -> float:
    """In degrees."""
    return float(np.degrees(np.arccos(np.clip((np.trace(rotation) - 1) / 2, -1, 1))))


class PosePrior:
    """The head's rotation, offered only while it agrees with what the images show.

    Distrust comes at once and fades slowly, so a wrong or late tracker is as good as none.
    """

    TOLERANCE = 0.25
    """The error that is allowed, as a share of the motion."""
    NOISE = 1.5
    """Degrees a second by which the two may always differ."""
    HALF_LIFE = 1.0

    def __init__(self, proven: bool = True) -> None:
        """A tracker that is not taken as `proven` must first pass one check."""
        self.poses = PoseHistory()
        self._doubt = 0.0 if proven else 1.0

    def turn(self, start: float, end: float) -> Array | None:
        """As PoseHistory.turn."""
        return self.poses.turn(start, end) if self._doubt < 1 else None

    def check(self, start: float, end: float, seen: Array, camera: Camera) -> None:
        """Compare the poses with the homography that was `seen` from `start` to `end`."""
        told = self.poses.turn(start, end)
        if told is not None and end > start:
            measured = rotation_of(seen, camera)
            allowed = self.TOLERANCE * angle_of(measured) + self.NOISE * (end - start)
            faded = self._doubt * 0.5 ** ((end - start) / self.HALF_LIFE)
            self._doubt = min(max(faded, angle_of(told.T @ measured) / allowed), 8.0)
