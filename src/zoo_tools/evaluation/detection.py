"""The detector on photos and on boxed clips, beside a peer."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from zoo_ar import boxes
from zoo_ar.values import Animal, Array
from zoo_ar.video import Footage, split_eyes
from zoo_tools.clips import Pace
from zoo_tools.evaluation.bench import Bench
from zoo_tools.evaluation.report import Mismatch, Report
from zoo_tools.evaluation.tracks import read_tracks
from zoo_tools.metrics import Ranking, merge, rank, reliability, rows_of
from zoo_tools.train.layouts import SPLITS
from zoo_tools.train.photos import Photo, read_photos
from zoo_tools.train.teacher import Teacher

LOWEST_SCORE = 0.005
"""Both detectors are cut off here."""
OURS, PEER, PEER_PIXELS = "zoo_ar", "DETR", 640 * 480
ALLOWED_ALARMS = 0.05
CLEAR = 0.1
"""The overlap under which a box has nothing to do with the marked animal."""


def score_photos(bench: Bench, report: Report) -> None:
    sets = {}
    for split in SPLITS:
        photos = read_photos(bench.data / "photos", split)
        chosen = bench.chosen((photo.path for photo in photos), f"photos in {split}")
        sets[split] = [photo for photo in photos if photo.path in chosen]
    seen = {
        split: bench.map(_on_photo, [photo.image for photo in photos], split)
        for split, photos in sets.items()
    }
    found = {split: [rows for rows, _ in results] for split, results in seen.items()}
    shown = {split: [animals for _, animals in results] for split, results in seen.items()}
    _score_elephants(report, sets["val_wildlife"], found, shown)

    for split, overlap in [("val_wildlife", 0.5), ("val_coco", 0.5), ("val_coco", 0.6)]:
        detectors = {OURS: found[split]}
        if bench.settings.peer == "detr" and split == "val_coco":
            if PEER not in found:
                found[PEER] = bench.map(_peer, [photo.image for photo in sets[split]], PEER)
            detectors[PEER] = found[PEER]
        rankings = {name: _rank(rows, sets[split], overlap) for name, rows in detectors.items()}
        key = f"photos.{split.removeprefix('val_')}_ap{overlap * 100:.0f}"
        add_precision(report, key, f"AP at IoU {overlap} on {split}", rankings, overlap == 0.5)

    everything = [r for split in sets for r in _rank(found[split], sets[split], 0.5)]
    tables = [reliability(r.scores[r.scores >= 0.1], r.hits[r.scores >= 0.1]) for r in everything]
    report.add_calibration("photos.calibration", "detection scores", tables)
    for split, photos in sets.items():
        rows = [rows_of(animals) for animals in shown[split]]
        for photo, boxed, ranking in zip(photos, rows, _rank(rows, photos, 0.5), strict=True):
            missed, false = ranking.animals - int(ranking.hits.sum()), int((~ranking.hits).sum())
            if missed or false:
                words = (f"{ranking.animals} animals", f"{missed} missed, {false} false")
                counts = (missed + false, ranking.animals + false)
                report.mismatches.append(
                    Mismatch(split, photo.path, *counts, *words, None, boxed, photo.boxes)
                )


def _score_elephants(
    report: Report,
    photos: list[Photo],
    found: dict[str, list[Array]],
    shown: dict[str, list[list[Animal]]],
) -> None:
    truths = [p.boxes[[name == "elephant" for name in p.species]] for p in photos]
    have = [index for index, truth in enumerate(truths) if len(truth)]
    rankings = [rank([found["val_wildlife"][i]], [truths[i]], 0.6) for i in have]
    report.add(
        "photos.elephant_recall",
        f"Elephant recall at IoU 0.6, at {ALLOWED_ALARMS} false alarms per empty photo",
        recall_within_alarms,
        rankings,
        [rows[:, 4] for rows in found["val_empty"]],
        target=(">=", 0.9),
    )
    named = [[a for a in shown["val_wildlife"][i] if a.species == "elephant"] for i in have]
    counts = [
        (rank([rows_of(animals)], [truths[i]], 0.6).hits.sum(), len(truths[i]))
        for i, animals in zip(have, named, strict=True)
    ]
    report.add_ratio("photos.elephant_named", "Elephants reported and named, at IoU 0.6", counts)
    alarms = [(len(animals), 1) for animals in shown["val_empty"]]
    title = "False alarms reported per empty photo"
    report.add_ratio("photos.false_alarms", title, alarms, form="number")


def recall_within_alarms(rankings: Sequence[Ranking], alarms: Sequence[Array]) -> float:
    """The recall at the lowest threshold that keeps the empty photos' `alarms` few enough."""
    scores = -np.sort(-np.concatenate(alarms))
    first_refused = scores[int(ALLOWED_ALARMS * len(alarms)) :].max(initial=-np.inf)
    return merge(rankings).recall(np.nextafter(first_refused, np.inf)) if rankings else np.nan


def score_boxed_clips(bench: Bench, report: Report, scenes: Sequence[Sequence[Path]]) -> None:
    clips = [clip for scene in scenes for clip in scene]
    frames = dict(zip(clips, bench.map(_on_clip, clips, "Boxed clips"), strict=True))
    names = [OURS, PEER] if bench.settings.peer == "detr" else [OURS]
    for lenient in (False, True):
        rankings: dict[str, list[Ranking]] = {name: [] for name in names}
        for scene in scenes:
            truths, *detections = zip(*(f for clip in scene for f in frames[clip]), strict=True)
            for name, found in zip(names, detections, strict=True):
                kept = list(map(_touching, found, truths)) if lenient else found
                rankings[name].append(rank(kept, truths, 0.6))
        title = "AP at IoU 0.6 on boxed clips" + ", other boxes ignored" * lenient
        add_precision(report, "davis.ap60" + "_marked" * lenient, title, rankings, not lenient)


def boxes_of(clip: Path) -> Path:
    return clip.parent / "boxes" / f"{clip.stem}.csv"


def add_precision(
    report: Report, key: str, title: str, rankings: dict[str, list[Ranking]], aim: bool = False
) -> None:
    """Each detector's AP and curve. With `aim`, the peer's AP is our target."""

    def precision(units: Sequence[Ranking]) -> float:
        merged = merge(units)
        return merged.average_precision if merged.animals else np.nan

    def lead(pairs: Sequence[tuple[Ranking, Ranking]]) -> float:
        return precision([ours for ours, _ in pairs]) - precision([peer for _, peer in pairs])

    ours, peer = rankings[OURS], rankings.get(PEER)
    target = (">=", precision(peer)) if peer and aim else None
    report.add(key, title, precision, ours, form="number", target=target)
    if peer:
        report.add(f"{key}.peer", f"  {PEER}", precision, peer, form="number")
        pairs = list(zip(ours, peer, strict=True))
        report.add(f"{key}.lead", f"  Our lead over {PEER}", lead, pairs, form="number")
    report.curves[key] = {name: _curve(merge(units)) for name, units in rankings.items()}


def _curve(ranking: Ranking) -> Array:
    recalls = ranking.hits.cumsum() / max(ranking.animals, 1)
    points = np.column_stack([recalls, ranking.precisions])[ranking.hits]
    return points[::-1][:: 1 + len(points) // 100][::-1]


def _rank(found: Sequence[Array], photos: Sequence[Photo], overlap: float) -> list[Ranking]:
    pairs = zip(found, photos, strict=True)
    return [rank([rows], [photo.boxes], overlap, [photo.ignored]) for rows, photo in pairs]


def _touching(found: Array, truth: Array) -> Array:
    return found[boxes.iou(found, truth).max(1, initial=0) >= CLEAR]


def _on_photo(bench: Bench, image: Array) -> tuple[Array, list[Animal]]:
    cascade = bench.pipeline.cascade
    return cascade.detector.detect(image, LOWEST_SCORE), cascade.recognise_still(image)


def _on_clip(bench: Bench, clip: Path) -> list[list[Array]]:
    """For each frame: the true boxes, our detections, and the peer's if there is one."""
    truth, pace, frames = read_tracks(boxes_of(clip)), Pace(bench.settings.max_fps), []
    for index, frame in enumerate(map(split_eyes, Footage(clip))):
        if pace.takes(frame.time):
            ours = bench.pipeline.cascade.detector.detect(frame.left, LOWEST_SCORE)
            peer = [_peer(bench, frame.left)] if bench.settings.peer == "detr" else []
            frames.append([rows_of(truth.frames.get(index, [])), ours, *peer])
    return frames


def _peer(_: Bench, image: Array) -> Array:
    return _teacher().detect(image, PEER_PIXELS, LOWEST_SCORE)


@cache
def _teacher() -> Teacher:
    return Teacher()
