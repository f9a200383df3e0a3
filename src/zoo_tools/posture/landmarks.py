"""Landmarks: points of the room, and the pixels at which they were clicked."""

import csv
from pathlib import Path

import numpy as np

from zoo_ar.errors import ZooError
from zoo_ar.files import whole
from zoo_ar.values import Array

COLUMNS = ("x", "y", "z", "u", "v")


def read_landmarks(path: Path) -> Array:
    """Rows of COLUMNS. The pixel u, v is NaN where the file leaves it open.

    Spreadsheets with a decimal comma put semicolons between the cells.
    """
    text = path.read_text("utf-8-sig", "replace")
    if ";" in text.partition("\n")[0]:
        text = text.replace(",", ".").replace(";", ",")
    rows = csv.DictReader(text.lower().splitlines(), restval="")
    rows.fieldnames = [name.strip() for name in rows.fieldnames or ()]
    if not {"x", "y", "z"} <= set(rows.fieldnames):
        raise ZooError(f"{path}: needs the columns x, y, z in metres and, if known, u, v in pixels")
    landmarks = []
    for row in rows:
        cells = [row.get(name, "").strip() for name in COLUMNS]
        try:
            if any(cells):
                given = np.asarray_chkfinite(cells if any(cells[3:]) else cells[:3], float)
                landmarks.append([*given, np.nan, np.nan][:5])
        except ValueError:
            raise ZooError(f"{path}, line {rows.line_num}: x, y, z, u, v must be numbers") from None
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
