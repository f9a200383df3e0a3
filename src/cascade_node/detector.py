"""Stage 1: boxes around animals of any species."""

from pathlib import Path

import numpy as np

from zoo_ar import boxes
from zoo_ar.images import shrink
from zoo_ar.inference import Network
from zoo_ar.runtime import RuntimeSettings
from zoo_ar.values import Array

STRIDE = 32
LOWEST_SCORE = 0.1
MOST_CANDIDATES = 400
OVERLAP = 0.55


class Detector:
    def __init__(self, path: Path, size: int, runtime: RuntimeSettings | None = None) -> None:
        self._network = Network(path, runtime)
        self._pixels = size * size * 3 / 4

    def detect(self, image: Array, lowest: float = LOWEST_SCORE) -> Array:
        """Rows of x0, y0, x1, y1, score, best first."""
        source = np.array(image.shape[1::-1])
        steps = np.round(source * np.sqrt(self._pixels / source.prod()) / STRIDE)
        width, height = (np.clip(steps, 2, 64).astype(int) * STRIDE).tolist()
        found = self._network(shrink(image, (width, height)))
        found = found[found[:, 4] >= lowest].astype(np.float64)
        found = found[np.argsort(-found[:, 4])[:MOST_CANDIDATES]]
        found[:, :4] = boxes.clip(found[:, :4] * np.tile(source / [width, height], 2), *source)
        return boxes.suppress(found, OVERLAP)
