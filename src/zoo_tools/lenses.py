"""Fitting lens models and a stereo pair's geometry to checkerboard corners."""

from dataclasses import replace

import cv2
import numpy as np

from zoo_ar.camera import Camera
from zoo_ar.values import Array

STOP = (cv2.TERM_CRITERIA_COUNT + cv2.TERM_CRITERIA_EPS, 100, 1e-7)
PINHOLE = cv2.CALIB_FIX_K3
FISHEYE = cv2.fisheye.CALIB_RECOMPUTE_EXTRINSIC | cv2.fisheye.CALIB_FIX_SKEW


def fit_lens(board: Array, views: Array, size: tuple[int, int], model: str) -> Camera:
    """One eye from views x corners x 2 pixels of the corners x 3 points of `board`."""
    points = [board[None].astype(np.float32)] * len(views)
    pixels = [view[None].astype(np.float32) for view in views]
    if model == "pinhole":
        _, matrix, distortion, *_ = cv2.calibrateCamera(
            points, pixels, size, np.eye(3), np.zeros(5), flags=PINHOLE
        )
        return _camera(size, "plumb_bob", matrix, distortion)
    # The fisheye fit diverges from a poor start, so begin at the focal length that fits best.
    starts = [
        _camera(size, "equidistant", Camera.pinhole(*size, focal).matrix, np.zeros(4))
        for focal in max(size) * np.geomspace(0.2, 1.2, 16)
    ]
    start = min(starts, key=lambda camera: np.median(errors([camera], board, views[:, None])))
    flags = FISHEYE | cv2.fisheye.CALIB_USE_INTRINSIC_GUESS
    _, matrix, distortion, *_ = cv2.fisheye.calibrate(
        points, pixels, size, start.matrix, start.distortion, flags=flags, criteria=STOP
    )
    return _camera(size, "equidistant", matrix, distortion)


def fit_pair(left: Camera, right: Camera, board: Array, views: Array) -> list[Camera]:
    """Both eyes, placed by the median over views x eyes x corners x 2, which outliers spare."""
    placements = []
    for view in views:
        (first, near), (second, far) = _place(left, board, view[0]), _place(right, board, view[1])
        turn = second @ first.T
        placements.append([cv2.Rodrigues(turn)[0].ravel(), far - turn @ near])
    axis, shift = np.median(placements, axis=0)
    return _rectify(left, right, cv2.Rodrigues(axis)[0], shift)


def refine_pair(left: Camera, right: Camera, board: Array, views: Array) -> list[Camera]:
    """Fit both lenses again together, knowing that the eyes do not move between views."""
    points, size = [board[None].astype(np.float32)] * len(views), left.size
    first, second = (list(eye[:, None].astype(np.float32)) for eye in views.swapaxes(0, 1))
    start = [part.copy() for eye in (left, right) for part in (eye.matrix, eye.distortion)]
    lens = left.lens
    flags = lens.CALIB_USE_INTRINSIC_GUESS | (PINHOLE if lens is cv2 else FISHEYE)
    fitted = lens.stereoCalibrate(points, first, second, *start, size, flags=flags, criteria=STOP)
    left, right = (_camera(size, left.model, *fitted[at : at + 2]) for at in (1, 3))
    return _rectify(left, right, fitted[5], fitted[6].ravel())


def errors(cameras: list[Camera], board: Array, views: Array) -> Array:
    """Each view's RMS reprojection error in pixels, with the board placed by the first eye."""
    left, result = cameras[0], []
    for view in views:
        turn, shift = _place(left, board, view[0])
        upright = (board @ turn.T + shift) @ left.rectification.T
        seen = [
            eye.project((upright - [eye.baseline, 0, 0]) @ eye.rectification) for eye in cameras
        ]
        result.append(np.sqrt(2 * np.mean((np.array(seen) - view) ** 2)))
    return np.nan_to_num(result, nan=np.inf)


def tilt(camera: Camera, board: Array, views: Array) -> float:
    """The largest angle between the board's planes in any two views, in degrees."""
    normals = np.array([_place(camera, board, view)[0][:, 2] for view in views])
    return float(np.degrees(np.arccos(min(np.abs(normals @ normals.T).min(), 1))))


def _rectify(left: Camera, right: Camera, turn: Array, shift: Array) -> list[Camera]:
    """The eyes with the R and P that make their rows agree, at the lenses' own focal length."""
    ideal, size = (np.eye(3), np.zeros(5)), left.size
    first, second, *_ = cv2.stereoRectify(*ideal, *ideal, size, turn, shift.reshape(3, 1))
    focal = min(left.matrix[1, 1], right.matrix[1, 1])
    return [
        replace(eye, rectification=r, projection=Camera.pinhole(*size, focal, x).projection)
        for eye, r, x in ((left, first, 0.0), (right, second, -(second @ shift)[0]))
    ]


def _place(camera: Camera, board: Array, pixels: Array) -> tuple[Array, Array]:
    _, turn, shift = cv2.solvePnP(board, camera.rays(pixels)[:, :2].copy(), np.eye(3), np.zeros(5))
    return cv2.Rodrigues(turn)[0], shift.ravel()


def _camera(size: tuple[int, int], model: str, matrix: Array, distortion: Array) -> Camera:
    return Camera(*size, matrix, np.column_stack([matrix, np.zeros(3)]), distortion.ravel(), model)
