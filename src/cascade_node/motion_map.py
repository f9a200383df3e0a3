"""The multi-motion map: what moved where on one animal in the last moments."""

import cv2
import numpy as np

from zoo_ar import boxes
from zoo_ar.images import crop
from zoo_ar.values import Array

SIZE = 32
MARGIN = 1.25
"""The map shows some ground around the animal too."""
HALF_LIFE = 0.35


class MotionMap:
    """A running mean that forgets with time, not frames, in body sizes a second.

    Right, down, left and up have a channel each, so that a swinging leg does not cancel out.
    """

    def __init__(self) -> None:
        self._sum = np.zeros((SIZE, SIZE, 4), np.float32)
        self._weight = 0.0

    def update(self, flow: Array, box: Array, source_width: int, elapsed: float) -> None:
        """Add the `flow` around `box`, which stands for the last `elapsed` seconds."""
        size = boxes.sizes(box)
        region = boxes.from_centre(boxes.centres(box), size * MARGIN) * flow.shape[1] / source_width
        patch = cv2.resize(crop(flow, region), (SIZE, SIZE), interpolation=cv2.INTER_AREA)
        pace = patch / float(np.sqrt(size.prod()))
        keep = 0.5 ** (elapsed / HALF_LIFE)
        self._sum *= keep
        self._sum += (1 - keep) * np.clip(np.dstack([pace, -pace]), 0, 12)
        self._weight = keep * self._weight + 1 - keep

    @property
    def channels(self) -> Array:
        """SIZE x SIZE x (right, down, left, up)."""
        return self._sum / max(self._weight, 1e-6)

    @property
    def net(self) -> Array:
        """SIZE x SIZE x (x, y): what is left when opposite directions cancel."""
        return self.channels[..., :2] - self.channels[..., 2:]
