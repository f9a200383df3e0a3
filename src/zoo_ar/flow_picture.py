"""A flow field as a picture."""

import cv2
import numpy as np

from zoo_ar.values import Array


def flow_picture(field: Array, full: float) -> Array:
    """Hue is direction (red right, cyan left). Brightness is speed, up to `full`."""
    speed, degrees = cv2.cartToPolar(field[..., 0], field[..., 1], angleInDegrees=True)
    hsv = np.dstack([degrees / 2, np.full_like(speed, 255), 255 * np.minimum(speed / full, 1)])
    return cv2.cvtColor(hsv.astype(np.uint8), cv2.COLOR_HSV2BGR)
