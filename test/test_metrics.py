import math

import motmetrics
import numpy as np
import pytest
from pycocotools import mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from zoo_ar.values import Animal
from zoo_tools import metrics


def random_boxes(rng, count):
    corners = rng.uniform(0, 200, (count, 2))
    return np.hstack([corners, corners + rng.uniform(30, 90, (count, 2))])


def sized(box):
    return [box[0], box[1], box[2] - box[0], box[3] - box[1]]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("overlap", [0.5, 0.6])
def test_average_precision_agrees_with_pycocotools(overlap):
    rng = np.random.default_rng(1)
    truths = [random_boxes(rng, rng.integers(5)) for _ in range(40)]
    crowds = [random_boxes(rng, rng.integers(2)) * 1.5 for _ in truths]
    found = []
    for truth in truths:
        near = np.vstack([truth, truth]) + rng.normal(0, 8, (2 * len(truth), 4))
        rows = np.vstack([near, random_boxes(rng, rng.integers(4))])
        found.append(np.column_stack([rows, rng.random(len(rows))]))
    marks = [
        {"image_id": image, "category_id": 1, "bbox": sized(box), "iscrowd": crowd, "area": 1}
        for crowd, group in enumerate([truths, crowds])
        for image, rows in enumerate(group)
        for box in rows
    ]
    coco = COCO()
    coco.dataset = {
        "info": {},
        "images": [{"id": image} for image in range(len(truths))],
        "categories": [{"id": 1}],
        "annotations": [{**mark, "id": number} for number, mark in enumerate(marks, 1)],
    }
    coco.createIndex()
    results = [
        {"image_id": image, "category_id": 1, "bbox": sized(row), "score": row[4]}
        for image, rows in enumerate(found)
        for row in rows
    ]
    theirs = COCOeval(coco, coco.loadRes(results), "bbox")
    total = sum(map(len, truths))
    theirs.params.iouThrs = np.array([overlap])
    theirs.params.recThrs = (np.arange(total) + 0.5) / total  # Every point, in place of 101.
    theirs.evaluate()
    theirs.accumulate()

    ours = metrics.rank(found, truths, overlap, crowds)
    assert 0.1 < ours.average_precision < 0.9
    assert len(ours.hits) < len(results)
    assert ours.average_precision == pytest.approx(theirs.eval["precision"][0, :, 0, 0, -1].mean())
    assert ours.recall(0) == pytest.approx(theirs.eval["recall"][0, 0, 0, -1])


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("seed", range(4))
def test_tracking_agrees_with_motmetrics(seed):
    rng, frames = np.random.default_rng(seed), []
    where, ids = random_boxes(rng, 6) * [0.3, 0.3, 0.3, 0.3] + [0, 0, 40, 40], np.arange(6)
    theirs = motmetrics.MOTAccumulator(auto_id=True)
    for frame in range(60):
        where = where + np.tile(rng.normal(0, 3, (6, 2)), 2)
        ids = rng.permutation(ids) if frame % 25 == 24 else ids + 6 * (rng.random(6) < 0.03)
        truth = [Animal(n, tuple(box), 1) for n, box in enumerate(where) if rng.random() < 0.9]
        seen = dict(zip(ids.tolist(), where + rng.normal(0, 5, (6, 4)), strict=True))
        found = [Animal(n, tuple(box), 1) for n, box in seen.items() if rng.random() < 0.85]
        frames.append((truth, found))
        gaps = 1 - mask.iou(
            *([sized(a.box) for a in side] for side in frames[-1]), [0] * len(found)
        )
        names = ([animal.track_id for animal in side] for side in frames[-1])
        theirs.update(*names, np.where(gaps <= 0.5, gaps, np.nan))
    expected = motmetrics.metrics.create().compute(theirs, metrics=["num_switches", "idf1", "mota"])

    ours = metrics.follow(frames)
    assert len(ours.switches) == expected["num_switches"].item() > 5
    assert ours.idf1 == pytest.approx(expected["idf1"].item())
    assert ours.mota == pytest.approx(expected["mota"].item())


def test_nothing_found_scores_zero():
    box = np.array([[0, 0, 10, 10]])
    assert metrics.rank([np.zeros((0, 5))], [box], 0.5).average_precision == 0
    assert metrics.follow([([Animal(1, (0, 0, 10, 10), 1)], [])]).idf1 == 0


def test_class_mean_weighs_classes_alike_and_counts_silence_as_wrong():
    pairs = [("a", "a")] * 8 + [("b", "b"), ("b", "")]
    counts = metrics.confuse(pairs, ("a", "b", "c"), ("a", "b", "c"))
    assert metrics.accuracy(counts) == 0.9
    assert metrics.class_mean(counts) == 0.75


def test_calibration_error_tells_honest_scores_from_bold_ones():
    rng = np.random.default_rng(0)
    scores = rng.random(20000)
    hits = rng.random(20000) < scores
    assert metrics.calibration_error(metrics.reliability(scores, hits)) < 0.02
    bold = metrics.reliability(np.ones(20000), hits)
    assert metrics.calibration_error(bold) == pytest.approx(0.5, abs=0.02)


def test_the_interval_of_a_mean_is_the_textbook_one():
    values = np.random.default_rng(0).normal(5, 2, 400)
    mean, low, high = metrics.bootstrap(np.mean, values)
    assert (mean - low, high - mean) == pytest.approx([1.96 * 2 / 20] * 2, rel=0.15)
    assert math.isnan(metrics.bootstrap(np.mean, values[:1])[1])
