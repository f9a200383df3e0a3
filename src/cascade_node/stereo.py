"""The range to each animal, from the two eyes."""

import math
from statistics import median
from typing import NamedTuple

import cv2
import numpy as np

from cascade_node.disparity import BLOCK, REACH, SEARCH, Matcher
from cascade_node.tracker import core_flow
from zoo_ar.boxes import areas, centres, clip, intersections, sizes
from zoo_ar.camera import Camera
from zoo_ar.values import Array, Frame, Range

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
FLOW_ERROR = 0.25
"""The same for an animal's own motion, and the flow."""
UNSEEN_MOTION = math.radians(20)
"""Radians a second at which an animal is taken to cross the view when there is no flow."""
SURFACE_ERROR = 0.02
"""The share of the range by which the textured part of a body may differ from the whole."""
WORST_ERROR = 0.15
"""The largest sigma that is reported, as a share of the range."""
MEMORY = 0.15
"""Seconds of measurements whose median is reported."""
MOST_BOXES = 4
"""Boxes that are matched in one frame. In a herd, the animals take turns."""
COVERED, FEET_ABOVE = 0.3, 0.15
"""One animal stands behind another whose box covers this share of its own, and reaches lower by
this share of that box's height."""
BODY_DEPTH = 2.0
"""Metres by which a part of an animal may be nearer or further than the whole."""


class Distance(NamedTuple):
    metres: float
    error: float
    """Sigma, as a share of the metres."""


class StereoRanger:
    """Rectifies and matches a small patch around each box."""

    def __init__(self) -> None:
        self._matcher = Matcher()
        self.reset()

    def reset(self) -> None:
        self._recent: list[tuple[float, int, float]] = []
        self._latest: dict[int, Distance | None] = {}
        """Each track's distance, if it has one. The longest waiting comes first."""

    def update(
        self,
        frame: Frame,
        left: Camera,
        right: Camera,
        boxes: dict[int, Array],
        turn: Array | None = None,
        flow: Array | None = None,
    ) -> dict[int, Range]:
        """Ranges by track id, for those boxes whose disparity supports one.

        Images and boxes are raw. `turn` takes a still ray in the left optical frame from the left
        image's time to the right image's. `flow` tells how far each animal gets in that time.
        """
        self._recent = [entry for entry in self._recent if 0 < frame.time - entry[0] <= MEMORY]
        if frame.right is None or right.baseline <= left.baseline:
            return {}
        for image, camera in ((frame.left, left), (frame.right, right)):
            if not camera.calibrated or image.shape[1::-1] != camera.size:
                return {}
        latest = {track: found for track, found in self._latest.items() if track in boxes}
        self._latest = latest = {track: None for track in boxes if track not in latest} | latest
        for track in list(latest)[:MOST_BOXES]:
            found = self._measure(frame, left, right, boxes[track], turn, flow)
            del latest[track]
            latest[track] = found and self._smooth(track, frame.time, found)
        known = _unhidden({track: found for track, found in latest.items() if found}, boxes)
        return {track: _place(boxes[track], left, *found) for track, found in known.items()}

    def _smooth(self, track: int, time: float, found: Distance) -> Distance:
        self._recent.append((time, track, found.metres))
        return Distance(median(past for _, own, past in self._recent if own == track), found.error)

    def _measure(
        self,
        frame: Frame,
        left: Camera,
        right: Camera,
        box: Array,
        turn: Array | None,
        flow: Array | None,
    ) -> Distance | None:
        box = clip(box, *left.size)
        x0, y0, x1, y1 = box.tolist()
        if frame.right is None or not (x1 - x0 >= SMALLEST_BOX and y1 - y0 >= SMALLEST_BOX):
            return None
        x, y = middle = centres(box)
        if flow is not None and frame.right_delay:
            middle = middle + core_flow(flow, box[None], left)[0] * frame.right_delay
        rays = left.rays(np.array([[x, y], middle, [x0, y], [x1, y], [x, y0], [x, y1]]) - 0.5)
        rays /= np.linalg.norm(rays, axis=1, keepdims=True)
        upright = rays @ left.rectification.T
        if not upright[:, 2].min() > WIDEST_RAY:
            return None
        plane = upright[:, :2] / upright[:, 2:]
        stride = plane[1, 0] - plane[0, 0]  # A step to the right takes as much off the disparity.
        corner, size = plane[2:].min(0), np.ptp(plane[2:], axis=0)
        if size.min() < 1e-6:
            return None

        baseline = right.baseline - left.baseline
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
        back = np.eye(3) if turn is None else left.rectification @ turn.T @ left.rectification.T
        found = self._matcher.measure(
            _rectify(frame.left, left, left.rectification, view, shape),
            _rectify(frame.right, right, back @ right.rectification, view, shape),
            (slice(top, top + rows), slice(SEARCH + side, SEARCH + side + columns)),
        )
        if found is None or (parallax := found.value / focal + stride) <= 0:
            return None

        sigma = math.hypot(
            found.sigma / focal,
            CALIBRATION_ERROR / native,
            TURN_ERROR * back[0, 2],
            UNSEEN_MOTION * frame.right_delay if flow is None else FLOW_ERROR * stride,
        )
        error = math.hypot(sigma / parallax, SURFACE_ERROR)
        metres = float(baseline / parallax / upright[0, 2])
        return Distance(metres, error) if error <= WORST_ERROR else None


def _unhidden(known: dict[int, Distance], boxes: dict[int, Array]) -> dict[int, Distance]:
    """Leave out an animal that stands behind another and was given that one's distance."""
    if len(known) < 2:
        return known
    found = np.array([boxes[track] for track in known])
    metres = np.array([distance.metres for distance in known.values()])
    covered = intersections(found, found) > COVERED * areas(found)[:, None]
    behind = found[:, 3:] < found[:, 3] - FEET_ABOVE * sizes(found)[:, 1]
    hidden = (covered & behind & (np.abs(metres[:, None] - metres) < BODY_DEPTH)).any(1)
    return {track: known[track] for track, lost in zip(known, hidden, strict=True) if not lost}


def _place(box: Array, camera: Camera, distance: float, error: float) -> Range:
    [ray] = camera.rays(centres(clip(box, camera.width, camera.height)) - 0.5)
    x, y, z = (ray * distance / np.linalg.norm(ray)).tolist()
    return Range((x, y, z), error * distance)


def _rectify(
    image: Array, camera: Camera, rotation: Array, view: Array, size: tuple[int, int]
) -> Array:
    """What an ideal camera with the matrix `view` sees, in grey."""
    maps = camera.lens.initUndistortRectifyMap(
        camera.matrix, camera.distortion, rotation, view, size, cv2.CV_16SC2
    )
    patch = cv2.remap(image, maps[0], maps[1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return cv2.cvtColor(patch, cv2.COLOR_BGR2GRAY)
