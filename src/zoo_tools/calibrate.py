"""Camera calibration from images of a checkerboard."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from zoo_ar.calibration import LEFT, RIGHT, write_calibration
from zoo_ar.camera import Camera
from zoo_ar.errors import ZooError
from zoo_ar.settings import refuse_unknown
from zoo_ar.values import Array
from zoo_tools.boards import find_boards
from zoo_tools.lenses import errors, fit_lens, fit_pair, refine_pair, tilt

MODELS = ("pinhole", "fisheye")
FEWEST_VIEWS = 6
WORST_RMS = 1.0
"""Pixels, for images up to 1280 wide, and in proportion beyond."""
GROSS_ERROR = 10.0
"""Pixels. A view that is this far off would make the joint fit of both eyes diverge."""
LEAST_TILT = 10.0
"""Degrees between views of the board. Without tilt, focal length and distance are confounded."""


@dataclass(frozen=True)
class Calibration:
    left: Camera
    right: Camera | None
    rms: float
    """Reprojection error in pixels."""
    views_used: int
    views: int
    out: Path

    @property
    def focal(self) -> float:
        return float(self.left.matrix[0, 0])

    @property
    def baseline(self) -> float | None:
        return self.right.baseline if self.right else None

    def __str__(self) -> str:
        lines = [
            f"Views used:    {self.views_used} of {self.views}",
            f"RMS error:     {self.rms:.2f} px",
            f"Focal length:  {self.focal:.1f} px",
            f"Baseline:      {self.baseline:.4f} m" if self.right else "Baseline:      none (mono)",
            f"Written to:    {self.out}",
        ]
        return "\n".join(lines)


def calibrate(
    images: Sequence[Path],
    out: Path,
    board: tuple[int, int],
    square: float,
    model: str = "pinhole",
    layout: str = "auto",
) -> Calibration:
    """Calibrate from one folder of side-by-side or mono images, or a left and a right folder.

    `board` counts inner corners, `square` is in metres, and `layout` is as for `split_eyes`.
    """
    refuse_unknown([model], MODELS, "lens model")
    if len(images) not in (1, 2):
        raise ZooError("give one folder of images, or a left and a right folder")
    if not 3 <= min(board) <= max(board) <= 100:
        raise ZooError("the board must have from 3 to 100 inner corners each way")
    if not 0 < square <= 1:
        raise ZooError(f"a square's side is in metres, such as 0.025, not {square:g}")
    if (out / LEFT).exists() or (out / RIGHT).exists():
        raise ZooError(f"{out}: holds a calibration already; remove it or choose another folder")

    views, size, count = find_boards(images, board, layout)
    if len(views) < FEWEST_VIEWS:
        raise ZooError(
            f"a board of {board[0]}x{board[1]} inner corners is whole in {len(views)} of {count} "
            f"views, and {FEWEST_VIEWS} are needed; count the corners where four squares meet"
        )
    if views.shape[1] == 2 and np.allclose(views[:, 0], views[:, 1], atol=0.5):
        raise ZooError("both eyes show the same pictures")
    points = np.array([(x, y, 0.0) for y in range(board[1]) for x in range(board[0])]) * square
    try:
        cameras, views, rms = _fit(points, views, size, model)
    except cv2.error:
        raise ZooError(f"the {model} model cannot be fitted; vary the board's place") from None
    if not rms <= WORST_RMS * max(size[0] / 1280, 1):
        raise ZooError(
            f"a poor fit ({rms:.1f} px RMS); check the lens model, that the board is flat, "
            "and that it stood still in each pair"
        )
    if tilt(cameras[0], points, views[:, 0]) < LEAST_TILT:
        raise ZooError("the views are too alike; tilt the board in different directions")
    left, right = cameras[0], cameras[1] if len(cameras) > 1 else None
    if right and right.baseline < square / 20:
        raise ZooError("the second eye is not to the right of the first; are they swapped?")
    write_calibration(out, left, right)
    return Calibration(left, right, rms, len(views), count, out)


def _fit(
    points: Array, views: Array, size: tuple[int, int], model: str
) -> tuple[list[Camera], Array, float]:
    """The cameras, the views kept and their RMS. Up to a third of the views go, worst first."""
    fewest = max(FEWEST_VIEWS, 2 * len(views) / 3)
    while True:
        cameras = [fit_lens(points, eye, size, model) for eye in views.swapaxes(0, 1)]
        if len(cameras) == 2:
            cameras = fit_pair(cameras[0], cameras[1], points, views)
            if errors(cameras, points, views).max() < GROSS_ERROR:
                cameras = refine_pair(cameras[0], cameras[1], points, views)
        misfit = errors(cameras, points, views)
        if len(views) - 1 < fewest or misfit.max() <= max(3 * np.median(misfit), 0.3):
            return cameras, views, float(np.sqrt(np.mean(misfit**2)))
        views = np.delete(views, misfit.argmax(), axis=0)
