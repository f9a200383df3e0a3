"""The head's rotation from the image alone, for a headset with no tracker."""

import numpy as np

from zoo_ar import motion
from zoo_ar.camera import Camera
from zoo_ar.pose import BODY_FROM_OPTICAL, Pose
from zoo_ar.values import Array


class ImagePose:
    """Starts level, looking along x, and drifts slowly."""

    def __init__(self) -> None:
        self._total: Array | None = None
        self._optical = BODY_FROM_OPTICAL

    def rejoin(self) -> None:
        """The next total has nothing to do with the last, so the pose goes on from where it is."""
        self._total = None

    def update(self, total: Array, camera: Camera) -> Pose:
        """The pose at the frame whose accumulated camera motion is `total`."""
        step = np.eye(3) if self._total is None else motion.between(self._total, total)
        self._total, self._optical = total, self._optical @ motion.rotation_of(step, camera).T
        return Pose(self._optical @ BODY_FROM_OPTICAL.T)
