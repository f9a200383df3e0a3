"""Orientation from a gyroscope and an accelerometer."""

from collections import deque

import imufusion
import numpy as np

from zoo_ar.values import Array


class OrientationFilter:
    """x-io's Fusion filter, with the gyroscope's bias learnt whenever the sensor is at rest.

    Fusion's own bias estimate takes only rates near zero for rest, which raw counts are not.
    """

    REST = 1.0
    """Seconds of steady readings that count as rest."""
    STEADY_RATE = 1.5
    """The standard deviation at rest, in degrees a second."""
    STEADY_FORCE = 0.03
    """The same in g."""
    BIAS_DRIFT = 2.0
    """Degrees a second. A steady rate further than this from the bias is a slow turn."""

    def __init__(self) -> None:
        self._fusion = imufusion.Ahrs()
        self._fusion.set_settings(imufusion.AhrsSettings(acceleration_rejection=10, gain=0.5))
        self._bias: Array | None = None
        self._recent: deque[Array] = deque()
        self._watched = 0.0

    def update(self, rate: Array, force: Array, period: float) -> Array | None:
        """The body's rotation in the world, or None before the first rest.

        `rate` is in degrees a second and `force` in g, both with x forward, y left and z up.
        """
        self._learn(rate, force, period)
        self._fusion.set_sample_period(period)
        turning = np.zeros(3) if self._bias is None else rate - self._bias
        self._fusion.update_no_magnetometer(turning, force)
        if self._bias is None:
            return None
        return imufusion.quaternion_to_matrix(self._fusion.get_quaternion()).astype(float)

    def _learn(self, rate: Array, force: Array, period: float) -> None:
        self._recent.append(np.concatenate([rate, force]))
        self._watched += period
        if self._watched < self.REST:
            return
        mean, spread = np.mean(self._recent, axis=0), np.std(self._recent, axis=0)
        self._recent.clear()
        self._watched = 0.0
        if spread[:3].max() > self.STEADY_RATE or spread[3:].max() > self.STEADY_FORCE:
            return
        if self._bias is None:
            self._bias = mean[:3]
            self._fusion.skip_startup()
        elif np.abs(mean[:3] - self._bias).max() < self.BIAS_DRIFT:
            self._bias += 0.2 * (mean[:3] - self._bias)
