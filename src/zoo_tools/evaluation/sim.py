"""The demo zoo, where every moment is exact: how soon labels come, and how right they are."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np

from hmd_driver.sources import SIM_BASELINE, SIM_FPS
from zoo_ar.values import ACTIONS, Animal, Frame
from zoo_bodies import DEMO_SECONDS, Zoo, ZooRenderer, head_pose
from zoo_tools.clips import SETTLING
from zoo_tools.evaluation import labels
from zoo_tools.evaluation.bench import Bench
from zoo_tools.evaluation.labels import Stretch
from zoo_tools.evaluation.report import Report
from zoo_tools.evaluation.tracking import add_tracking
from zoo_tools.metrics import follow, pair, rows_of
from zoo_tools.train.renders import CAMERA, FEWEST_PIXELS

APPEAR_WITHIN, FOLLOW_WITHIN = 0.3, 1.0
START_EVERY, START_SECONDS = 5.0, 1.0
"""The pipeline is started afresh this often, to time first labels, and watched for this long."""
SOURCE = Path("sim")
Moment = tuple[float, list[Animal], list[Animal]]
"""A time, the true animals and the reported ones."""


@dataclass(frozen=True)
class Sight:
    """One animal in one frame. Out of view it has no truth."""

    time: float
    truth: Animal | None
    reported: Animal | None


def score_sim(bench: Bench, report: Report, seconds: float = DEMO_SECONDS) -> None:
    starts = [(start, START_SECONDS) for start in np.arange(0, seconds, START_EVERY).tolist()]
    lap, *fresh = bench.map(_watch, [(0.0, seconds), *starts], "Simulator")
    arrivals = [life for run in fresh for life in lives(run) if all(s.truth for s in life)]

    def named(sight: Sight) -> bool:
        return bool(
            sight.truth and sight.reported and sight.reported.species == sight.truth.species
        )

    def acting(sight: Sight) -> bool:
        return bool(sight.reported and sight.reported.action)

    for key, what, shown in [("label", "the right name", named), ("action", "an action", acting)]:
        waits = [_wait(life, life[0].time, shown) for life in arrivals]
        _add_waits(report, f"sim.first_{key}", f"{what} appears", waits, APPEAR_WITHIN)
    waits = [wait for life in lives(lap) for wait in change_waits(life)]
    _add_waits(report, "sim.change", "a change of action is followed", waits, FOLLOW_WITHIN)

    where, stretches = "in the simulator", [s for life in lives(lap) for s in _stretches(life)]
    known = bench.pipeline.cascade.models.species.classes
    labels.score_species(report, "sim", where, stretches, known)
    labels.score_actions(report, "sim", where, stretches, ACTIONS)
    labels.score_directions(report, "sim", where, stretches)
    add_tracking(report, "sim", where, [follow((truth, found) for _, truth, found in lap)])


def lives(moments: Sequence[Moment]) -> list[list[Sight]]:
    """For each true animal, all frames, with the reported animal that matches it."""
    ids = sorted({animal.track_id for _, truth, _ in moments for animal in truth})
    sights: dict[int, list[Sight]] = {identity: [] for identity in ids}
    for time, truth, found in moments:
        partners = dict(pair(rows_of(truth), rows_of(found), 0.5))
        seen = {
            animal.track_id: Sight(time, animal, found[partners[i]] if i in partners else None)
            for i, animal in enumerate(truth)
        }
        for identity, life in sights.items():
            life.append(seen.get(identity, Sight(time, None, None)))
    return list(sights.values())


def change_waits(life: Sequence[Sight]) -> list[float]:
    """For each change in view, the seconds from the old action's last frame to the new label."""

    def followed(sight: Sight) -> bool:
        return bool(sight.truth and sight.reported and sight.reported.action == sight.truth.action)

    return [
        _wait(after, before[-1].time, followed)
        for before, after in pairwise(_spells(life))
        if before[0].truth and after[0].truth and after[-1].time - before[-1].time >= 0.9
    ]


def _spells(life: Sequence[Sight]) -> list[list[Sight]]:
    return [list(spell) for _, spell in groupby(life, lambda s: s.truth and s.truth.action)]


def _stretches(life: Sequence[Sight]) -> list[Stretch]:
    """Each spell of one action is a scene, and is scored from one second into it."""
    stretches = []
    for spell in _spells(life):
        settled = [sight for sight in spell if sight.time >= spell[0].time + SETTLING]
        for sights in labels.grouped(settled, lambda s: s.truth and s.truth.direction):
            if true := sights[0].truth:
                scene = f"{true.track_id} from {spell[0].time}"
                seen = ([sight.time for sight in sights], [sight.reported for sight in sights])
                doing = (true.action, true.direction)
                stretches.append(Stretch(scene, SOURCE, true.species, *doing, *seen))
    return stretches


def _wait(sights: Sequence[Sight], since: float, shown: Callable[[Sight], bool]) -> float:
    return next((sight.time - since for sight in sights if shown(sight)), math.inf)


def _add_waits(report: Report, key: str, event: str, waits: list[float], limit: float) -> None:
    def quantile(share: float, waits: list[float]) -> float:
        return sorted(waits)[math.ceil(share * len(waits)) - 1] if waits else math.nan

    waits, title = [round(wait, 6) for wait in waits], f"Time until {event}, nine times in ten"
    report.add(key, title, partial(quantile, 0.9), waits, form="seconds", target=("<=", limit))
    report.add(f"{key}_median", "  median", partial(quantile, 0.5), waits, form="seconds")
    in_time = [(wait <= limit, 1) for wait in waits]
    report.add_ratio(f"{key}_in_time", f"  within {limit:g} s", in_time)


@cache
def _renderer() -> ZooRenderer:
    return ZooRenderer(Zoo.default(), CAMERA, SIM_BASELINE)


def _watch(bench: Bench, span: tuple[float, float]) -> list[Moment]:
    pipeline, renderer, moments = bench.pipeline, _renderer(), []
    fps = min(bench.settings.max_fps or SIM_FPS, SIM_FPS)
    pipeline.reset()
    for time in (span[0] + np.arange(round(span[1] * fps)) / fps).tolist():
        pose = head_pose(time, renderer.zoo)
        pipeline.add_pose(time, pose)
        found = pipeline.update(Frame(time, renderer.render(time, pose)[0]), CAMERA)
        truth = [
            Animal(s.id, s.box, 1.0, s.species, 1.0, s.action, s.direction)
            for s in renderer.truth(time, pose).animals
            if s.mask.sum() >= FEWEST_PIXELS
        ]
        moments.append((time, truth, found))
    return moments
