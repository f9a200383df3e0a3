"""The thesis's tracker (section 5.2.6): each detection leaves a search area for the next frame."""

import itertools
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from cascade_node.thesis.hog import window_around
from cascade_node.tracker import Track
from zoo_ar import boxes
from zoo_ar.values import Array

GROWTH = 1.1
LEAST_OVERLAP = 0.3
PATIENCE = 10
"""Frames without a detection after which an area is discarded."""


@dataclass(eq=False)
class SearchArea(Track):
    kind: int = 0
    """The index of the species whose detector fired."""
    missed: int = 0


class SearchAreas:
    def __init__(self) -> None:
        self._ids = itertools.count(1)
        self.reset()

    def reset(self) -> None:
        self.tracks: list[SearchArea] = []

    def update(self, time: float, found: Array, *_motion: object) -> list[SearchArea]:
        """The areas detected in this frame, given rows of box, score and species.

        Nothing is predicted, so the camera's and the animals' motion are not read. Rows that
        name no species, as another detector's do not, are of the first.
        """
        found = np.pad(found, ((0, 0), (0, 6 - found.shape[1])))
        fit = boxes.iou(_windows([area.box for area in self.tracks], GROWTH), _windows(found, 1))
        fit *= np.equal.outer([area.kind for area in self.tracks], found[:, 5])
        pairs = zip(*linear_sum_assignment(fit, maximize=True), strict=True)
        owners = {new: self.tracks[old] for old, new in pairs if fit[old, new] >= LEAST_OVERLAP}
        for area in self.tracks:
            area.missed += 1
        for index, row in enumerate(found):
            if index in owners:
                area = owners[index]
                area.box, area.score, area.seen, area.missed = row[:4], row[4], time, 0
            else:
                self.tracks.append(
                    SearchArea(row[:4], row[4], time, time, next(self._ids), kind=int(row[5]))
                )
        self.tracks = [area for area in self.tracks if area.missed <= PATIENCE]
        return [area for area in self.tracks if not area.missed]


def _windows(found: Array | list[Array], growth: float) -> Array:
    windows = np.array([window_around(box) for box in found]).reshape(-1, 4)
    return boxes.from_centre(boxes.centres(windows), boxes.sizes(windows) * growth)
