"""A virtual head: known rotations added to real video, inside a crop of it."""

import itertools
from dataclasses import replace

import cv2
import numpy as np

from zoo_ar import motion
from zoo_ar.camera import Camera
from zoo_ar.errors import ZooError
from zoo_ar.pose import BODY_FROM_OPTICAL, Pose, from_angles
from zoo_ar.values import Array, Frame

SWING_RATES = np.array([1.0, 0.71, 0.83])
"""Yaw, pitch and roll swing out of step, so that the path does not repeat."""
TREMOR_HERTZ = np.array([4.3, 5.9, 3.1])
SMALLEST_CROP = 0.2


class VirtualHead:
    def __init__(
        self, source: Camera, swing: tuple[float, float, float], rate: float, tremor: float
    ) -> None:
        """`swing` is yaw, pitch and roll in degrees; the widest reaches `rate` degrees a second."""
        if source.distorted:
            raise ZooError("a virtual head needs footage without lens distortion")
        self._source, self._swing, self._tremor = source, np.array(swing), tremor
        self._speed = rate / max(swing) * SWING_RATES
        signs = itertools.product((-1, 1), repeat=3)
        extremes = [Pose(from_angles((self._swing + tremor) * sign)) for sign in signs]
        for share in np.arange(1, SMALLEST_CROP, -0.01):
            width, height = (2 * int(side * share / 2) for side in source.size)
            self.camera = Camera.pinhole(width, height, source.matrix[0, 0])
            """The crop that the head sees: the largest that never leaves the picture."""
            corners = np.array([[0, 0], [width, 0], [0, height], [width, height]])
            reach = np.vstack([motion.transform(self._to_source(p), corners) for p in extremes])
            if ((reach >= 0) & (reach <= source.size)).all():
                return
        raise ZooError("the virtual head swings too far for this picture; choose smaller angles")

    def pose(self, time: float) -> Pose:
        tremor = self._tremor * np.sin(2 * np.pi * TREMOR_HERTZ * time)
        return Pose(from_angles(self._swing * np.sin(self._speed * time) + tremor))

    def view(self, frame: Frame, pose: Pose) -> Frame:
        """The frame as the head sees it in this pose."""
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP

        def warp(image: Array) -> Array:
            return cv2.warpPerspective(image, self._to_source(pose), self.camera.size, flags=flags)

        right = None if frame.right is None else warp(frame.right)
        return replace(frame, left=warp(frame.left), right=right)

    def _to_source(self, pose: Pose) -> Array:
        turn = BODY_FROM_OPTICAL.T @ pose.optical
        return self._source.matrix @ turn @ np.linalg.inv(self.camera.matrix)
