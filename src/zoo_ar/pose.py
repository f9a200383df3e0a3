"""Head poses, in REP-103 frames, and their recent history."""

import bisect
from collections import deque
from dataclasses import dataclass, field

import cv2
import numpy as np

from zoo_ar.values import Array

BODY_FROM_OPTICAL = np.array([[0.0, 0.0, 1.0], [-1.0, 0.0, 0.0], [0.0, -1.0, 0.0]])
"""Turns x right, y down, z forward into x forward, y left, z up."""


@dataclass(frozen=True)
class Pose:
    """The head in the world (z up): x forward, y left, z up, with the left eye at its origin."""

    rotation: Array = field(default_factory=lambda: np.eye(3))
    position: Array = field(default_factory=lambda: np.zeros(3))

    @property
    def optical(self) -> Array:
        """The rotation from the camera's optical frame to the world."""
        return self.rotation @ BODY_FROM_OPTICAL

    @property
    def quaternion(self) -> Array:
        """x, y, z, w. SciPy could do this too, for 30 MB in every node."""
        vector = cv2.Rodrigues(self.rotation)[0].ravel()
        half = np.linalg.norm(vector) / 2
        return np.append(vector * np.sinc(half / np.pi) / 2, np.cos(half))


def from_quaternion(values: Array) -> Array:
    """The rotation of x, y, z, w, whatever their length."""
    sine = np.linalg.norm(values[:3])
    return cv2.Rodrigues(values[:3] * (2 * np.arctan2(sine, values[3]) / (sine or 1)))[0]


def from_angles(degrees: Array) -> Array:
    """The rotation of REP-103's yaw, pitch and roll."""
    yaw, pitch, roll = (cv2.Rodrigues(turn)[0] for turn in np.fliplr(np.diag(np.radians(degrees))))
    return yaw @ pitch @ roll


def part_of(rotation: Array, share: float) -> Array:
    """The rotation about the same axis by `share` of the angle."""
    return cv2.Rodrigues(cv2.Rodrigues(rotation)[0] * share)[0]


class PoseHistory:
    """The last few seconds of poses, interpolated."""

    LOOK_AHEAD = 0.02
    """Seconds by which the newest pose may be extrapolated."""
    LONGEST_GAP = 0.25

    def __init__(self) -> None:
        self._poses: deque[tuple[float, Pose]] = deque(maxlen=2000)

    @property
    def newest(self) -> float:
        return self._poses[-1][0] if self._poses else float("-inf")

    def add(self, time: float, pose: Pose) -> None:
        if self._poses and time < self._poses[-1][0] - 1:
            self._poses.clear()
        if not self._poses or time > self._poses[-1][0]:
            self._poses.append((time, pose))

    def at(self, time: float) -> Pose | None:
        """The pose at `time`, or None where the history does not reach."""
        poses = self._poses
        if len(poses) < 2 or not poses[0][0] <= time <= poses[-1][0] + self.LOOK_AHEAD:
            return None
        index = bisect.bisect_left(poses, time, 1, len(poses) - 1, key=lambda entry: entry[0])
        (start, first), (end, second) = poses[index - 1], poses[index]
        if end - start > self.LONGEST_GAP:
            return None
        share = min((time - start) / (end - start), 2.0)
        turn = part_of(first.rotation.T @ second.rotation, share)
        return Pose(
            first.rotation @ turn, first.position + share * (second.position - first.position)
        )

    def turn(self, start: float, end: float) -> Array | None:
        """The rotation that takes a still ray in the optical frame at `start` to that at `end`."""
        before, after = self.at(start), self.at(end)
        return after.optical.T @ before.optical if before and after else None
