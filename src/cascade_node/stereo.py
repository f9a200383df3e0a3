"""The range to each animal, from the two eyes."""

import math
from statistics import median

import cv2
import numpy as np

from cascade_node.disparity import BLOCK, REACH, SEARCH, Matcher
from zoo_ar.boxes import centres, clip
from zoo_ar.camera import Camera
from zoo_ar.values import Array, Range

COLUMNS, ROWS = 112, 28
"""The most samples across and down a box. Rows can be sparse, as disparity lies along them."""
MARGIN = 0.15
"""The share of a box's size that is sampled around it."""
SMALLEST_BOX = 8
SMALLEST_ANIMAL = 0.25
"""Metres. With a box's size, it bounds the disparity that the search must reach."""
WIDEST_RAY = math.cos(math.radians(75))
CALIBRATION_ERROR = 0.1
"""Pixels of disparity that no amount of texture averages away."""
TURN_ERROR = 0.02
"""The share of a turn between the two exposures that the pose is taken to miss."""
SURFACE_ERROR = 0.02
"""The share of the range by which the textured part of a body may differ from the whole."""
WORST_ERROR = 0.15
"""The largest sigma that is reported, as a share of the range."""
MEMORY = 0.15
"""Seconds of measurements whose median is reported."""
MOST_BOXES = 4
"""Boxes that are matched in one frame. In a herd, the animals take turns."""


class StereoRanger:
    """Rectifies and matches a small patch around each box."""

    def __init__(self) -> None:
        self._matcher = Matcher()
        self.reset()

    def reset(self) -> None:
        self._recent: list[tuple[float, int, float]] = []
        self._latest: dict[int, tuple[float, float] | None] = {}
        """Each track's distance and error, if it has one. The longest waiting comes first."""

    def update(
        self,
        left: Array,
        right: Array,
        left_camera: Camera,
        right_camera: Camera,
        boxes: dict[int, Array],
        time: float,
        turn: Array | None = None,
    ) -> dict[int, Range]:
        """Ranges by track id, for those boxes whose disparity supports one.

        Images and boxes are raw. `turn` takes a still ray in the left optical frame from the left
        image's time to the right image's.
        """
        self._recent = [entry for entry in self._recent if 0 < time - entry[0] <= MEMORY]
        for image, camera in ((left, left_camera), (right, right_camera)):
            if not camera.calibrated or image.shape[:2] != (camera.height, camera.width):
                return {}
        if right_camera.baseline <= left_camera.baseline:
            return {}
        latest = {track: found for track, found in self._latest.items() if track in boxes}
        self._latest = latest = {track: None for track in boxes if track not in latest} | latest
        for track in list(latest)[:MOST_BOXES]:
            found = self._measure(left, right, left_camera, right_camera, boxes[track], turn)
            if found:
                self._recent.append((time, track, found[0]))
                found = median(past for _, other, past in self._recent if other == track), found[1]
            del latest[track]
            latest[track] = found
        return {t: _place(boxes[t], left_camera, *found) for t, found in latest.items() if found}

    def _measure(
        self,
        left: Array,
        right: Array,
        left_camera: Camera,
        right_camera: Camera,
        box: Array,
        turn: Array | None,
    ) -> tuple[float, float] | None:
        """The distance, and its sigma as a share of it."""
        x0, y0, x1, y1 = np.clip(box, 0, [left_camera.width, left_camera.height] * 2).tolist()
        if not (x1 - x0 >= SMALLEST_BOX and y1 - y0 >= SMALLEST_BOX):
            return None
        x, y = (x0 + x1) / 2, (y0 + y1) / 2
        rays = left_camera.rays(np.array([[x, y], [x0, y], [x1, y], [x, y0], [x, y1]]) - 0.5)
        rays /= np.linalg.norm(rays, axis=1, keepdims=True)
        upright = rays @ left_camera.rectification.T
        if not upright[:, 2].min() > WIDEST_RAY:
            return None
        plane = upright[:, :2] / upright[:, 2:]
        corner, size = plane.min(0), np.ptp(plane, axis=0)
        if size.min() < 1e-6:
            return None

        baseline = right_camera.baseline - left_camera.baseline
        native = (x1 - x0) / size[0]
        nearest = baseline * size.max() / max(SMALLEST_ANIMAL, 3 * baseline)
        focal = min(native, COLUMNS / size[0], REACH / nearest)
        columns, rows = max(round(focal * size[0]), BLOCK), min(round(y1 - y0), ROWS)
        side, top = round(MARGIN * columns) + BLOCK, round(MARGIN * rows) + BLOCK // 2
        tall = rows / size[1]
        view = np.array(
            [
                [focal, 0, SEARCH + side - 0.5 - focal * corner[0]],
                [0, tall, top - 0.5 - tall * corner[1]],
                [0, 0, 1],
            ]
        )
        shape = (SEARCH + columns + 2 * side, top + rows + BLOCK // 2)
        back = np.eye(3)
        if turn is not None:
            back = left_camera.rectification @ turn.T @ left_camera.rectification.T
        disparity = self._matcher.measure(
            _rectify(left, left_camera, left_camera.rectification, view, shape),
            _rectify(right, right_camera, back @ right_camera.rectification, view, shape),
            (slice(top, top + rows), slice(SEARCH + side, SEARCH + side + columns)),
        )
        if disparity is None or disparity.value <= 0:
            return None

        systematic = math.hypot(CALIBRATION_ERROR / native, TURN_ERROR * back[0, 2]) * focal
        error = math.hypot(math.hypot(disparity.sigma, systematic) / disparity.value, SURFACE_ERROR)
        if error > WORST_ERROR:
            return None
        return float(focal * baseline / disparity.value / upright[0, 2]), error


def _place(box: Array, camera: Camera, distance: float, error: float) -> Range:
    [ray] = camera.rays(centres(clip(box, camera.width, camera.height)) - 0.5)
    x, y, z = (ray * distance / np.linalg.norm(ray)).tolist()
    return Range((x, y, z), error * distance)


def _rectify(
    image: Array, camera: Camera, rotation: Array, view: Array, size: tuple[int, int]
) -> Array:
    """What an ideal camera with the matrix `view` sees, in grey."""
    lens = cv2.fisheye if camera.model == "equidistant" else cv2
    maps = lens.initUndistortRectifyMap(
        camera.matrix, camera.distortion, rotation, view, size, cv2.CV_16SC2
    )
    patch = cv2.remap(image, maps[0], maps[1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return cv2.cvtColor(patch, cv2.COLOR_BGR2GRAY)
