"""Species on photos that are sorted into a folder for each."""

from pathlib import Path

import numpy as np

from cascade_node.appearance import BACKGROUND
from zoo_ar.images import read_image
from zoo_ar.values import UNKNOWN_SPECIES, Array
from zoo_tools.evaluation.bench import Bench
from zoo_tools.evaluation.report import Mismatch, Report
from zoo_tools.metrics import reliability
from zoo_tools.sheets import species_name
from zoo_tools.train.appearance import main_box
from zoo_tools.train.photos import photos_under


def score_species_photos(bench: Bench, report: Report) -> None:
    paths = bench.chosen(photos_under(bench.data, "species/val/*"), "species photos")
    counts, tables = [], []
    for path, (name, score, box) in zip(paths, bench.map(_name, paths, "Species"), strict=True):
        right = name == species_name(path.parent.name)
        counts.append((right, 1))
        tables.append(reliability([score], [right]))
        if not right:
            report.mismatches.append(
                Mismatch("species", path, 1, 1, path.parent.name, name, found=[box], score=score)
            )
    report.add_ratio("species.top1", "Species, top-1 on species/val", counts, target=(">=", 0.94))
    report.add_calibration("species.calibration", "species scores on photos", tables)


def _name(bench: Bench, path: Path) -> tuple[str, float, Array]:
    cascade, image = bench.pipeline.cascade, read_image(path)
    box, head = main_box(cascade.detector, image), cascade.models.species
    chances = head.probabilities(cascade.features(image, box))
    best = (chances * ~np.isin(head.classes, [UNKNOWN_SPECIES, BACKGROUND])).argmax()
    return head.classes[best], float(chances[best]), box
