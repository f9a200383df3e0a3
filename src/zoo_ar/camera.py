"""Camera geometry, as ROS's CameraInfo describes it."""

from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike

from zoo_ar.errors import ZooError
from zoo_ar.values import Array

ASSUMED_FIELD_OF_VIEW = 60.0
"""Degrees across the longer side of an image that comes without calibration."""
COEFFICIENTS = {"plumb_bob": (5, 4), "rational_polynomial": (8, 12, 14), "equidistant": (4,)}
"""The lens models, and how many distortion coefficients each may have."""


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
    @lru_cache(maxsize=8)
    def assumed(cls, width: int, height: int) -> "Camera":
        """The stand-in for an uncalibrated camera: the same object for the same size."""
        focal = max(width, height) / 2 / np.tan(np.radians(ASSUMED_FIELD_OF_VIEW / 2))
        return replace(cls.pinhole(width, height, focal), calibrated=False)

    @classmethod
    def checked(
        cls,
        width: int,
        height: int,
        model: str,
        k: ArrayLike,
        d: ArrayLike,
        r: ArrayLike,
        p: ArrayLike,
    ) -> "Camera":
        """A camera from CameraInfo's fields. D, R and P may be left empty or zero."""
        matrix, distortion = np.array(k, float).reshape(3, 3), np.array(d, float).ravel()
        turn, projection = np.array(r, float).reshape(3, 3), np.array(p, float).reshape(3, 4)
        if not distortion.any() and model != "equidistant":
            model, distortion = "plumb_bob", np.zeros(5)
        if len(distortion) not in COEFFICIENTS.get(model, ()):
            raise ZooError(f"the lens model '{model}' with {len(distortion)} values is not known")
        turn = turn if turn.any() else np.eye(3)
        projection = projection if projection.any() else np.column_stack([matrix, np.zeros(3)])
        finite = all(np.isfinite(part).all() for part in (matrix, distortion, turn, projection))
        if not finite or min(*np.diag(matrix), *np.diag(projection)) <= 0:
            raise ZooError("the calibration must be finite, with positive focal lengths")
        lenses = np.array([matrix, projection[:, :3]])
        if np.tril(lenses, -1).any() or not np.allclose(turn @ turn.T, np.eye(3), atol=0.01):
            raise ZooError("the calibration's matrices must be given row by row, with R a rotation")
        return cls(width, height, matrix, projection, distortion, model, turn)

    def rectified(self) -> "Camera":
        """The ideal camera that sees this one's rectified images."""
        matrix = self.projection[:, :3]
        return Camera(self.width, self.height, matrix, self.projection, calibrated=self.calibrated)

    def window(self, corner: tuple[int, int], size: tuple[int, int]) -> "Camera":
        """The camera of a part of the picture."""
        return self._through(np.array([[1, 0, -corner[0]], [0, 1, -corner[1]], [0, 0, 1]]), size)

    def resized(self, width: int, height: int) -> "Camera":
        """The camera of the whole picture at another resolution."""
        x, y = width / self.width, height / self.height
        scale = np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])
        return self._through(scale, (width, height))

    def _through(self, pixels: Array, size: tuple[int, int]) -> "Camera":
        matrix, projection = pixels @ self.matrix, pixels @ self.projection
        return replace(self, width=size[0], height=size[1], matrix=matrix, projection=projection)

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    @property
    def baseline(self) -> float:
        """Metres to the right of the left eye."""
        return float(-self.projection[0, 3] / self.projection[0, 0])

    @property
    def lens(self) -> Any:
        """The OpenCV module that knows this lens model."""
        return cv2.fisheye if self.model == "equidistant" else cv2

    @cached_property
    def distorted(self) -> bool:
        return self.model == "equidistant" or bool(self.distortion.any())

    def rays(self, pixels: Array) -> Array:
        """The direction (x, y, 1) in the optical frame that each of N x 2 pixels looks along."""
        points = np.asarray(pixels, np.float64).reshape(-1, 1, 2)
        flat = self.lens.undistortPoints(points, self.matrix, self.distortion).reshape(-1, 2)
        return np.column_stack([flat, np.ones(len(flat))])

    def project(self, points: Array) -> Array:
        """The pixel at which each of N x 3 points in the optical frame appears."""
        points = np.asarray(points, np.float64).reshape(-1, 3)
        if not self.distorted:
            return (points / points[:, 2:]) @ self.matrix[:2].T
        zero = np.zeros(3)
        pixels = self.lens.projectPoints(points[:, None], zero, zero, self.matrix, self.distortion)
        return pixels[0].reshape(-1, 2)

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
