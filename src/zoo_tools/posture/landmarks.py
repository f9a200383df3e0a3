"""Landmarks: points of the room, and the pixels at which they were clicked."""

from pathlib import Path

import numpy as np

from zoo_ar.errors import ZooError
from zoo_ar.files import whole
from zoo_ar.values import Array
from zoo_tools.sheets import read_sheet

COLUMNS = ("x", "y", "z", "u", "v")


def read_landmarks(path: Path) -> Array:
    """Rows of COLUMNS. The pixel u, v is NaN where the file leaves it open."""
    landmarks = []
    for row in read_sheet(path, COLUMNS[:3], COLUMNS[3:]):
        given = COLUMNS if row.get("u") or row.get("v") else COLUMNS[:3]
        landmarks.append([*map(row.number, given), np.nan, np.nan][:5])
    return np.array(landmarks).reshape(-1, 5)


def write_landmarks(path: Path, landmarks: Array) -> None:
    with whole(path) as draft:
        np.savetxt(draft, landmarks, "%.8g", ",", header=",".join(COLUMNS), comments="")


def clicked(landmarks: Array, image: Array) -> Array:
    """The landmarks, with the open pixels filled in by clicks in a window."""
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(figsize=(12, 9), layout="constrained")
    if not figure.canvas.required_interactive_framework:
        raise ZooError("some landmarks have no u and v, and there is no window to click them in")
    axes.imshow(image[..., ::-1])
    landmarks = landmarks.copy()
    for row in np.flatnonzero(np.isnan(landmarks[:, 3])):
        x, y, z = landmarks[row, :3]
        axes.set_title(f"Click landmark {row + 1}, at x = {x:g}, y = {y:g}, z = {z:g}")
        figure.canvas.draw()
        clicks: list[tuple[int, int]] = []
        while not clicks and plt.fignum_exists(figure.number):
            clicks = figure.ginput(1, timeout=1)
        if not clicks:
            raise ZooError(f"the window was closed before landmark {row + 1} was clicked")
        landmarks[row, 3:] = clicks[0]
        axes.plot(*clicks[0], "r+", scalex=False, scaley=False)
    plt.close(figure)
    return landmarks
