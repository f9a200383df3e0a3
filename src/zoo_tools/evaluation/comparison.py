"""Scores a file of results against a file of ground truth."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from zoo_ar.errors import ZooError
from zoo_ar.values import Animal
from zoo_tools.evaluation import labels
from zoo_tools.evaluation.detection import OURS, add_precision
from zoo_tools.evaluation.labels import Stretch
from zoo_tools.evaluation.report import Report
from zoo_tools.evaluation.tracking import add_tracking
from zoo_tools.evaluation.tracks import Tracks
from zoo_tools.metrics import follow, pair, rank, reliability, rows_of

BLOCKS = 20
"""Neighbouring frames are not independent, so intervals resample this many runs of them."""
OVERLAP = 0.5


def compare(results: Tracks, truth: Tracks, source: Path) -> Report:
    """A true box with a score of 0 is left out, and so is the result that matches it."""
    if results.images and truth.images:
        results = _renumbered(results, truth)
    if not any(animal.score for animals in truth.frames.values() for animal in animals):
        raise ZooError("the ground truth holds no boxes")
    numbers = sorted({*results.frames, *truth.frames})
    frames = {n: _scored(truth.frames.get(n, []), results.frames.get(n, [])) for n in numbers}
    blocks = [b.tolist() for b in np.array_split(numbers, min(BLOCKS, len(numbers)))]
    report = Report([f"{len(numbers)} frames hold a true or a reported box."])

    rows = [[[rows_of(frames[n][side]) for n in block] for side in (1, 0)] for block in blocks]
    for overlap in (0.6, OVERLAP):
        rankings = [rank(found, true, overlap) for found, true in rows]
        key = f"results.ap{overlap * 100:.0f}"
        add_precision(report, key, f"AP at IoU {overlap}", {OURS: rankings})
    report.add_ratio("results.recall", "Recall", [(r.hits.sum(), r.animals) for r in rankings])
    counts = [(r.hits.sum(), len(r.hits)) for r in rankings]
    report.add_ratio("results.precision", "Precision", counts)
    if all(((r.scores >= 0) & (r.scores <= 1)).all() for r in rankings):
        tables = [reliability(r.scores, r.hits) for r in rankings]
        report.add_calibration("results.calibration", "detection scores", tables)
    if results.has_ids and truth.has_ids:
        tracking = [follow(frames.values(), OVERLAP)]
        add_tracking(report, "results", f"at IoU {OVERLAP}", tracking)
        report.add("results.mota", "MOTA", lambda units: units[0].mota, tracking)

    stretches = [
        stretch for block in blocks for stretch in _stretches({n: frames[n] for n in block}, source)
    ]
    where = "on true boxes"
    labels.score_species(report, "results", where, stretches, {s.species for s in stretches})
    actions = sorted({stretch.action for stretch in stretches} - {"", "other"})
    labels.score_actions(report, "results", where, stretches, actions)
    labels.score_directions(report, "results", where, stretches)
    return report


def _renumbered(results: Tracks, truth: Tracks) -> Tracks:
    """The results under the frame numbers that the truth gives to the same images."""
    numbers = {name: number for number, name in truth.images.items()}
    if numbers.keys().isdisjoint(results.images.values()):
        raise ZooError("the results and the ground truth have no image name in common")
    beyond = max(truth.frames) + 1
    frames = {
        numbers.get(results.images.get(number, ""), beyond + number): animals
        for number, animals in results.frames.items()
    }
    return replace(results, frames=frames)


def _scored(truth: list[Animal], found: list[Animal]) -> tuple[list[Animal], list[Animal]]:
    pairs = pair(rows_of(truth), rows_of(found), OVERLAP)
    dropped = {column for row, column in pairs if not truth[row].score}
    return [a for a in truth if a.score], [a for i, a in enumerate(found) if i not in dropped]


def _stretches(frames: dict[int, tuple[list[Animal], list[Animal]]], source: Path) -> list[Stretch]:
    """For each true animal and set of labels, what was reported at its box in these frames."""
    sights = defaultdict[tuple[int, str, str, str], list[tuple[int, Animal | None]]](list)
    for number, (truth, found) in frames.items():
        partners = dict(pair(rows_of(truth), rows_of(found), OVERLAP))
        for row, true in enumerate(truth):
            name = (true.track_id, true.species, true.action, true.direction)
            sights[name].append((number, found[partners[row]] if row in partners else None))
    return [
        Stretch(str(min(frames)), source, *name[1:], [n for n, _ in seen], [a for _, a in seen])
        for name, seen in sights.items()
    ]
