"""Camera geometry, as ROS's CameraInfo describes it."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import cv2
import numpy as np

from zoo_ar.values import Array

ASSUMED_FIELD_OF_VIEW = 60.0
"""Degrees across the longer side of an image that comes without calibration."""


@dataclass(frozen=True, eq=False)
class Camera:
    """One eye. `rectification` and `projection` are CameraInfo's R and P."""

    width: int
    height: int
    matrix: Array
    projection: Array
    distortion: Array = field(default_factory=lambda: np.zeros(5))
    model: str = "plumb_bob"
    rectification: Array = field(default_factory=lambda: np.eye(3))
    calibrated: bool = True

    @classmethod
    def pinhole(cls, width: int, height: int, focal: float, baseline: float = 0.0) -> "Camera":
        """An ideal camera, `baseline` metres to the right of the left eye."""
        matrix = np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]])
        return cls(width, height, matrix, np.column_stack([matrix, [-focal * baseline, 0, 0]]))

    @classmethod
    def assumed(cls, width: int, height: int) -> "Camera":
        """The stand-in for an uncalibrated camera."""
        focal = max(width, height) / 2 / np.tan(np.radians(ASSUMED_FIELD_OF_VIEW / 2))
        return replace(cls.pinhole(width, height, focal), calibrated=False)

    @property
    def baseline(self) -> float:
        """Metres to the right of the left eye."""
        return float(-self.projection[0, 3] / self.projection[0, 0])

    @cached_property
    def distorted(self) -> bool:
        return self.model == "equidistant" or bool(self.distortion.any())

    def rays(self, pixels: Array) -> Array:
        """The direction (x, y, 1) in the optical frame that each of N x 2 pixels looks along."""
        points = np.asarray(pixels, np.float64).reshape(-1, 1, 2)
        lens = cv2.fisheye if self.model == "equidistant" else cv2
        flat = lens.undistortPoints(points, self.matrix, self.distortion).reshape(-1, 2)
        return np.column_stack([flat, np.ones(len(flat))])

    def project(self, points: Array) -> Array:
        """The pixel at which each of N x 3 points in the optical frame appears."""
        points = np.asarray(points, np.float64).reshape(-1, 3)
        if not self.distorted:
            return (points / points[:, 2:]) @ self.matrix[:2].T
        lens = cv2.fisheye if self.model == "equidistant" else cv2
        still = np.zeros(3)
        pixels, _ = lens.projectPoints(points[:, None], still, still, self.matrix, self.distortion)
        return pixels.reshape(-1, 2)

    def undistort(self, pixels: Array) -> Array:
        """Where N x 2 pixels would lie behind a lens without distortion."""
        return self.rays(pixels) @ self.matrix[:2].T if self.distorted else pixels

    def distort(self, pixels: Array) -> Array:
        """The inverse of `undistort`."""
        if not self.distorted:
            return pixels
        homogeneous = np.column_stack([pixels, np.ones(len(pixels))])
        return self.project(homogeneous @ np.linalg.inv(self.matrix).T)

    def homography(self, rotation: Array) -> Array:
        """How undistorted pixels move when `rotation` is applied to every ray."""
        return self.matrix @ rotation @ np.linalg.inv(self.matrix)
