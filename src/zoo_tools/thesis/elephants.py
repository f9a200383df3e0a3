"""Chapters 7 and 8: detecting elephants, and telling left from right."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby
from pathlib import Path

import numpy as np
from tqdm import tqdm

from cascade_node.settings import CascadeSettings
from cascade_node.thesis.detector import SlidingDetector, score_of
from cascade_node.thesis.hog import Hog, detector_hog
from cascade_node.thesis.models import ThesisModels, load_thesis
from cascade_node.thesis.search_areas import SearchAreas
from cascade_node.thesis.settings import ThesisSettings
from cascade_node.thesis.stage2 import crops
from zoo_ar import boxes
from zoo_ar.errors import ZooError
from zoo_ar.values import Array
from zoo_tools.metrics import rank
from zoo_tools.thesis import footage
from zoo_tools.thesis.settings import FRAME_COUNTS, LEFT_AND_RIGHT
from zoo_tools.thesis.stage1 import View, fit_detectors
from zoo_tools.thesis.tables import Cell, Table, confusion, share
from zoo_tools.thesis.takes import Take, classify, fit_actions
from zoo_tools.thesis.train import MAPS_PER_TAKE, VIEW_STEP, view_of
from zoo_tools.train.actions import training_segments
from zoo_tools.train.photos import read_photos

ELEPHANT, OVERLAP, SIZE = "elephant", 0.6, CascadeSettings.detector_size
THRESHOLDS = np.arange(-4, 12) / 10
FOLDS = 3
COMPARED = (ThesisSettings(), ThesisSettings(stage1="both", stage1_signed=False))
"""The two detectors of chapter 7."""


class Elephants:
    """Both chapters share one pass over the clips, which are split into folds by scene."""

    def __init__(self, data: Path) -> None:
        self._data, self._models = data, load_thesis()
        self._detector = SlidingDetector(self._models, SIZE)

    def detection(self) -> Iterator[Table]:
        wild, empty = (
            [view_of(photo) for photo in read_photos(self._data / "photos", split)]
            for split in ("val_wildlife", "val_empty")
        )
        windows = np.mean([self._detector.windows(view.image) for view in empty])
        alarms = np.vstack(_detect(self._detector, empty))[:, 4]
        curve = _curve(_detect(self._detector, wild), wild)
        for row, threshold in zip(curve.rows, THRESHOLDS, strict=True):
            rate = float((alarms >= score_of(threshold)).sum() / len(empty))
            row += [rate, float(rate / windows)]
        columns = [*curve.columns, "false alarms per val_empty photo", "per window"]
        yield Table(f"Chapter 7, shipped model on val_wildlife: {curve.title}", columns, curve.rows)

        for settings in COMPARED:
            found, tested = [], []
            for scenes in self._folds:
                train = [view for scene, view in self._seen[0] if scene not in scenes]
                test = [view for scene, view in self._seen[0] if scene in scenes]
                svms = fit_detectors(train, [ELEPHANT], detector_hog(settings), SIZE, 0)
                models = ThesisModels(settings, self._models.scale, *svms, {})
                found += _detect(SlidingDetector(models, SIZE), test)
                tested += test
            curve = _curve(found, tested)
            title = f"Chapter 7, {settings.stage1} on clips: {curve.title}"
            yield Table(title, curve.columns, curve.rows)

    def directions(self) -> Iterator[Table]:
        _, followed, detected = self._seen
        tests = {"the default recipe's boxes": followed, "the thesis's detections": detected}
        rows: dict[str, list[list[Cell]]] = {name: [] for name in tests}
        for hog in (Hog(mix="motion"), Hog(mix="both"), Hog(mix="appearance")):
            for frames in tqdm(FRAME_COUNTS, hog.mix, disable=None):
                pairs: dict[str, list[tuple[str, str]]] = {name: [] for name in tests}
                for scenes in self._folds:
                    train = (take for take in followed if take.group not in scenes)
                    svms = fit_actions(train, frames, hog, MAPS_PER_TAKE, 0)
                    for name, takes in tests.items():
                        for take in (take for take in takes if take.group in scenes):
                            maps = [hog.describe(*mean) for mean in take.means(frames, False)]
                            pairs[name] += [(take.label, given) for given in classify(svms, maps)]
                for name in tests:
                    rows[name].append([hog.mix, frames, *_left_and_right(pairs[name])])
        columns = ["descriptor", "N", "left as left", "left as right", "right as left"]
        columns += ["right as right", "left classified", "right classified", "frames"]
        for name in tests:
            yield Table(f"Chapter 8: walking left or right, on {name}", columns, rows[name])

    @cached_property
    def _seen(self) -> tuple[list[tuple[str, View]], list[Take], list[Take]]:
        """Views by scene, the default recipe's takes, and those of the thesis's search areas."""
        labelled = training_segments(self._data / "clips", hold_out=())
        segments = footage.choose_segments(labelled, [ELEPHANT], LEFT_AND_RIGHT)
        views, followed, detected = [], [], []
        for _, run in groupby(footage.sightings(segments, self._models.scale), lambda s: s.segment):
            seen = list(run)
            views += [(sighting.segment.scene, sighting.view) for sighting in seen[::VIEW_STEP]]
            followed += [take for _, take in footage.takes_of(seen, Hog.window)]
            detected += self._search(seen)
        return views, followed, detected

    @cached_property
    def _folds(self) -> list[list[str]]:
        scenes = sorted({take.group for take in self._seen[1]})
        if len(scenes) < FOLDS:
            raise ZooError(f"the clips need {FOLDS} scenes of elephants that walk left or right")
        return [scenes[first::FOLDS] for first in range(FOLDS)]

    def _search(self, seen: list[footage.Sighting]) -> list[Take]:
        """The frames in which stage 1 finds the labelled animal, by search area."""
        areas, takes = SearchAreas(), dict[int, Take]()
        for sighting in seen:
            view, segment = sighting.view, sighting.segment
            found = self._detector.search(view.image, view.motion, CascadeSettings.min_score)
            for area in areas.update(0.0, found):
                if boxes.iou(area.box[None], sighting.box[None]) >= OVERLAP:
                    take = takes.setdefault(area.id, Take(footage.label_of(segment), segment.scene))
                    take.crops.append(crops(view.image, view.motion, area.box, Hog.window))
        return list(takes.values())


def _detect(detector: SlidingDetector, views: Sequence[View]) -> list[Array]:
    lowest, progress = float(score_of(THRESHOLDS[0])), tqdm(views, "Detecting", disable=None)
    return [detector.search(view.image, view.motion, lowest)[:, :5] for view in progress]


def _curve(found: Sequence[Array], views: Sequence[View]) -> Table:
    ranking = rank(found, [view.of(ELEPHANT) for view in views], OVERLAP)
    false = ranking.scores[~ranking.hits]
    rows: list[list[Cell]] = [
        [float(margin), ranking.recall(score), share((false >= score).sum(), len(views))]
        for margin, score in zip(THRESHOLDS, score_of(THRESHOLDS), strict=True)
    ]
    title = f"{ranking.animals} elephants in {len(views)} images, overlap {OVERLAP}"
    return Table(title, ["threshold", "recall", "false detections per image"], rows)


def _left_and_right(pairs: list[tuple[str, str]]) -> list[Cell]:
    """A confusion matrix in one row."""
    left, right = confusion("", pairs, LEFT_AND_RIGHT).rows
    return [*left[1:3], *right[1:3], left[3], right[3], len(pairs)]
