"""Labelled clips: one pass of the pipeline, then actions cross-validated by scene."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from cascade_node.taught import action_names
from zoo_ar.errors import ZooError
from zoo_ar.files import shipped
from zoo_ar.values import ACTIONS, Array
from zoo_tools.clips import Segment, Viewing, read_segments, replay, require_clips, watch
from zoo_tools.evaluation import baseline, labels
from zoo_tools.evaluation.bench import Bench
from zoo_tools.evaluation.detection import boxes_of
from zoo_tools.evaluation.labels import Stretch, stretches_of
from zoo_tools.evaluation.report import Report
from zoo_tools.metrics import class_mean, ratio
from zoo_tools.sheets import read_sheet
from zoo_tools.train import actions as training
from zoo_tools.train.actions import Episode, episodes_of


@dataclass(frozen=True)
class Pass:
    """The expensive part, done once. It serves tracking, species, actions and training."""

    viewings: list[Viewing]
    rendered: list[Episode]
    """The simulator's episodes, which training adds to the real ones."""


def watch_clips(bench: Bench, only_boxed: bool = False) -> Pass:
    clips, most = read_segments(bench.data / "clips"), bench.settings.max_seconds or math.inf
    wanted = (clip for clip in clips if boxes_of(clip).exists() or not only_boxed)
    chosen = bench.chosen(wanted, "boxed clips" if only_boxed else "clips")
    require_clips(chosen)
    refits = not only_boxed and bench.settings.folds > 1 and bench.cascade.recipe != "thesis"
    tasks = [partial(_watch, bench, [s.first(most) for s in clips[clip]]) for clip in chosen]
    rendered, *viewings = bench.run([partial(_render, bench) if refits else list, *tasks], "Clips")
    return Pass(viewings, rendered)


def _render(bench: Bench) -> list[Episode]:
    return list(training.rendered_episodes(bench.pipeline))


def _watch(bench: Bench, segments: list[Segment]) -> Viewing:
    clip, settings = segments[0].clip, bench.settings
    boxed = boxes_of(clip).exists()
    lead, tail = 1.0 if settings.max_seconds and not boxed else math.inf, math.inf if boxed else 0
    return watch(clip, segments, bench.pipeline, settings.max_fps, lead, tail)


def deal_scenes(viewings: Sequence[Viewing], folds: int) -> list[set[str]]:
    """Groups of scenes, over which each action is spread as evenly as scenes allow."""
    segments = [s for viewing in viewings for s in viewing.segments if s.action in ACTIONS]
    commonness = Counter(action for _, action in {(s.scene, s.action) for s in segments})
    rarest_first = sorted(segments, key=lambda s: (commonness[s.action], s.action, s.scene))
    scenes = list(dict.fromkeys(segment.scene for segment in rarest_first))
    return [set(scenes[fold::folds]) for fold in range(min(folds, len(scenes)))]


def cross_validate(bench: Bench, seen: Pass, folds: Sequence[set[str]]) -> list[Stretch]:
    """Each scene's actions, as read by heads that were fitted without it."""
    episodes = [*(e for viewing in seen.viewings for e in episodes_of(viewing)), *seen.rendered]
    tasks = [
        (
            scenes,
            [episode for episode in episodes if episode.scene not in scenes],
            [v for v in seen.viewings if any(segment.scene in scenes for segment in v.segments)],
        )
        for scenes in folds
    ]
    return [stretch for fold in bench.map(_fold, tasks, "Folds") for stretch in fold]


def _fold(bench: Bench, fold: tuple[set[str], list[Episode], list[Viewing]]) -> list[Stretch]:
    scenes, episodes, viewings = fold
    models = training.fit_actions(bench.pipeline.cascade.models, episodes)
    stretches = (s for viewing in viewings for s in stretches_of(viewing, replay(viewing, models)))
    return [stretch for stretch in stretches if stretch.scene in scenes]


def score_clips(bench: Bench, report: Report, seen: Pass) -> None:
    stretches = [stretch for viewing in seen.viewings for stretch in stretches_of(viewing)]
    models, theirs = bench.pipeline.cascade.models, None
    known, actions = models.species.classes, tuple[str, ...](ACTIONS)
    labels.score_species(report, "clips", "on clips", stretches, known, aim=True)
    if bench.settings.folds > 1:
        folds = deal_scenes(seen.viewings, bench.settings.folds)
        report.notes.append(f"Actions on clips are cross-validated by scene in {len(folds)} folds.")
        try:
            if bench.cascade.recipe == "thesis":
                stretches = baseline.cross_validate(bench, seen.viewings, folds)
            else:
                stretches = cross_validate(bench, seen, folds)
                if bench.settings.baseline:
                    theirs = baseline.cross_validate(bench, seen.viewings, folds)
        except ZooError as error:
            raise ZooError(f"too few clips to cross-validate ({error}); try --folds 1") from None
    else:
        actions = action_names(getattr(models, "taught", None))  # The thesis's have no such head.
        report.notes.append(
            "Actions on clips are NOT cross-validated: they are too high for clips "
            "that the models learned from."
        )
    labels.score_actions(report, "clips", "on clips", stretches, actions, (">=", 0.8))
    labels.score_directions(report, "clips", "on clips", stretches, aim=True)
    _score_corrected(report, stretches)
    if theirs:
        _score_baseline(report, stretches, theirs)


def _score_corrected(report: Report, stretches: list[Stretch]) -> None:
    """Direction once more, if a clip is among those whose label the footage contradicts."""
    rows = read_sheet(shipped("config/label_corrections.csv"), ("clip", "direction"))
    right = {row["clip"]: row["direction"] for row in rows}
    if any(stretch.source.name in right for stretch in stretches):
        corrected = [replace(s, direction=right.get(s.source.name, s.direction)) for s in stretches]
        labels.score_directions(
            report, "corrected", "by corrected labels", corrected, details=False
        )


def _score_baseline(report: Report, ours: list[Stretch], theirs: list[Stretch]) -> None:
    def errors(pairs: Array) -> float:
        return ratio(*(1 - class_mean(counts) for counts in pairs.sum(0)))

    where = "by the thesis's stage 2"
    labels.score_actions(report, "baseline", where, theirs, ACTIONS, details=False)
    labels.score_directions(report, "baseline", where, theirs, details=False)
    pairs = np.stack([labels.action_counts(side, ACTIONS) for side in (ours, theirs)], 1)
    title = "Our action errors over those of the thesis's stage 2"
    report.add("clips.errors_against_thesis", title, errors, pairs, target=("<=", 0.5))
