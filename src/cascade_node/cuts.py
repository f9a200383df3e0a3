"""Notices a cut in edited footage, after which the animals are other ones."""

import cv2
import numpy as np

from zoo_ar.images import resize
from zoo_ar.values import Array

SIZE = (48, 36)
LEAST_CONTRAST, LEAST_CHANGE = 3.0, 12.0
"""Grey levels. A picture that goes dark or blank is no cut."""
MOST_LIKENESS, FULL_CHANGE = 0.3, 50.0
"""The more the grey levels change, the more likeness a cut may have by chance."""


class CutWatch:
    def __init__(self) -> None:
        self._last: Array | None = None

    def is_cut(self, image: Array, step: Array) -> bool:
        """Whether the picture has nothing in common with the last, moved by the camera's `step`."""
        sampled = resize(image, (SIZE[0] * 2, SIZE[1] * 2))
        now = cv2.cvtColor(cv2.resize(sampled, SIZE), cv2.COLOR_BGR2GRAY).astype(np.float32)
        last, self._last = self._last, now
        if last is None or (change := cv2.norm(now, last, cv2.NORM_L1) / now.size) < LEAST_CHANGE:
            return False
        scale = np.array([SIZE[0] / image.shape[1], SIZE[1] / image.shape[0], 1])
        shrunk = step * scale[:, None] / scale
        moved = cv2.warpPerspective(last, shrunk, SIZE, borderMode=cv2.BORDER_REPLICATE)
        likeness = max(_likeness(now, moved), _likeness(now, last))
        return likeness < MOST_LIKENESS * min(change / FULL_CHANGE, 1)


def _likeness(first: Array, second: Array) -> float:
    """The correlation of their details. Sky above ground alone makes no two pictures alike."""
    details = [(image - cv2.blur(image, (9, 9)))[4:-4, 4:-4] for image in (first, second)]
    if min(detail.std() for detail in details) < LEAST_CONTRAST:
        return 1.0
    return float(cv2.matchTemplate(details[0], details[1], cv2.TM_CCOEFF_NORMED).item())
