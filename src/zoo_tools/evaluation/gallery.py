"""The worst mismatches of a measure, as one picture to look at."""

from pathlib import Path

import cv2
import numpy as np

from zoo_ar.images import read_image, shrink
from zoo_ar.values import Array
from zoo_ar.video import Footage, split_eyes
from zoo_tools.evaluation.report import Mismatch

ACROSS, MOST = 5, 20
WIDTH, HEIGHT, CAPTION = 320, 220, 48
TRUE, FOUND = (80, 220, 80), (60, 60, 255)


def draw_gallery(worst: list[Mismatch], path: Path) -> None:
    """True boxes are green and reported ones red."""
    tiles = [_tile(entry) for entry in worst[:MOST]]
    tiles += [np.zeros_like(tiles[0])] * (-len(tiles) % ACROSS)
    rows = [np.hstack(tiles[start : start + ACROSS]) for start in range(0, len(tiles), ACROSS)]
    path.write_bytes(cv2.imencode(".png", np.vstack(rows))[1].tobytes())


def _tile(entry: Mismatch) -> Array:
    if entry.at is None:
        image = read_image(entry.source)
    else:
        image = split_eyes(next(f for f in Footage(entry.source) if f.time >= entry.at)).left
    scale = min((WIDTH - 2) / image.shape[1], HEIGHT / image.shape[0])
    width, height = (max(int(side * scale), 1) for side in image.shape[1::-1])
    tile = np.zeros((HEIGHT + CAPTION, WIDTH, 3), np.uint8)
    tile[:height, :width] = shrink(image, (width, height))
    for rows, colour in [(entry.true, TRUE), (entry.found, FOUND)]:
        for row in rows:
            x0, y0, x1, y1 = (int(value * scale) for value in row[:4])
            cv2.rectangle(tile, (x0, y0), (x1, y1), colour, 2)
    lines = [
        f"{entry.wrong} of {entry.of} wrong",
        entry.source.name[-36:] + ("" if entry.at is None else f" at {entry.at:.1f} s"),
        f"{entry.truth} -> {entry.answer}",
    ]
    for number, line in enumerate(lines):
        corner = (2, HEIGHT + 13 + 14 * number)
        cv2.putText(tile, line, corner, cv2.FONT_HERSHEY_SIMPLEX, 0.4, (255,) * 3, 1, cv2.LINE_AA)
    return tile
