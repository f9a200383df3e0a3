"""Finding a checkerboard's corners in calibration images."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from zoo_ar.errors import ZooError
from zoo_ar.images import list_images, read_image
from zoo_ar.values import Array, Frame
from zoo_ar.video import split_eyes

SEARCH_WIDTH = 1280
"""Wider images are searched at this width, and their corners refined at full size."""


def find_boards(
    folders: Sequence[Path], board: tuple[int, int], layout: str
) -> tuple[Array, tuple[int, int], int]:
    """Corners as views x eyes x corners x 2, one eye's size, and the number of views looked at."""
    found: list[Array] = []
    shapes: list[tuple[int, ...]] = []
    count, other = 0, None
    for path, eyes in _views(folders, layout):
        count += 1
        shapes = shapes or [eyes[0].shape] * len(eyes)
        if [eye.shape for eye in eyes] != shapes:
            raise ZooError(f"{path}: all images must have one size, that of the first")
        corners: list[Array] = []
        for eye in eyes:
            grid = _find(eye, board)
            if grid is None:
                break
            if grid.shape[:2] != board[::-1]:
                other = grid.shape[1::-1]
                break
            corners.append(_aligned(grid, corners[0]) if corners else grid)
        else:
            found.append(np.array(corners).reshape(len(eyes), -1, 2))
    if other and len(found) < count / 4:
        raise ZooError(
            f"the board has {max(other)}x{min(other)} inner corners, not {board[0]}x{board[1]}"
        )
    return np.array(found, np.float64), (shapes[0][1], shapes[0][0]), count


def _views(folders: Sequence[Path], layout: str) -> Iterator[tuple[Path, list[Array]]]:
    lists = [list_images(folder) for folder in folders]
    if len(lists[0]) != len(lists[-1]):
        raise ZooError(f"{len(lists[0])} left images, but {len(lists[-1])} right ones")
    for paths in zip(*lists, strict=True):
        eyes = [cv2.cvtColor(read_image(path), cv2.COLOR_BGR2GRAY) for path in paths]
        if len(eyes) == 1:
            frame = split_eyes(Frame(0, eyes[0]), layout)
            eyes = [eye for eye in (frame.left, frame.right) if eye is not None]
        yield paths[0], eyes


def _find(image: Array, board: tuple[int, int]) -> Array | None:
    """Rows x columns x 2. A board larger than was asked for is given whole."""
    scale = min(SEARCH_WIDTH / image.shape[1], 1.0)
    small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    found, corners, meta = cv2.findChessboardCornersSBWithMeta(small, board, cv2.CALIB_CB_LARGER)
    if not found:
        return None
    grid = (corners.reshape(*meta.shape, 2) + 0.5) / scale - 0.5
    if grid.shape[:2] == board:
        grid = grid.transpose(1, 0, 2)
    pitch = min(np.linalg.norm(np.diff(grid, axis=axis), axis=2).min() for axis in (0, 1))
    reach = (int(np.clip(pitch / 3, 2, 11)),) * 2
    points = np.ascontiguousarray(grid, np.float32).reshape(-1, 1, 2)
    stop = (cv2.TERM_CRITERIA_COUNT + cv2.TERM_CRITERIA_EPS, 30, 0.001)
    return cv2.cornerSubPix(image, points, reach, (-1, -1), stop).reshape(grid.shape)


def _aligned(grid: Array, like: Array) -> Array:
    """The grid in the order of the other eye's, as the detector may start at any corner."""
    turns = [grid, grid.transpose(1, 0, 2)] if grid.shape[0] == grid.shape[1] else [grid]
    orders = [turn[::down, ::across] for turn in turns for down in (1, -1) for across in (1, -1)]
    return min(orders, key=lambda order: np.var(order - like, axis=(0, 1)).sum())
