"""Scores species, actions and directions, frame by frame. A missed animal is a wrong answer."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

from zoo_ar.values import UNKNOWN_SPECIES, Animal, Array
from zoo_tools.clips import Viewing
from zoo_tools.evaluation.report import Confusion, Mismatch, Report, Target
from zoo_tools.metrics import accuracy, class_mean, confuse, reliability, rows_of

SIDES = ("left", "right")
MISSED, NO_ANSWER = "(missed)", "(none)"
Item = TypeVar("Item")


@dataclass(frozen=True)
class Stretch:
    """One animal while its labels stay the same, and what was reported for it in each frame."""

    scene: str
    source: Path
    species: str
    action: str
    direction: str
    times: Sequence[float]
    reported: Sequence[Animal | None]

    def answers(self, label: str) -> list[str]:
        return [(getattr(a, label) or NO_ANSWER) if a else MISSED for a in self.reported]


def stretches_of(viewing: Viewing, reported: Sequence[Animal | None] = ()) -> list[Stretch]:
    """The frames that count, with what was `reported` for each glimpse or else seen live."""
    reported, stretches = reported or [glimpse.labelled for glimpse in viewing.glimpses], []
    for s in viewing.segments:
        if scored := [i for i, glimpse in enumerate(viewing.glimpses) if s.scores(glimpse.time)]:
            seen = ([viewing.glimpses[i].time for i in scored], [reported[i] for i in scored])
            stretches.append(Stretch(s.scene, s.clip, s.species, s.action, s.direction, *seen))
    return stretches


def grouped(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    groups: dict[Hashable, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())


def score_species(
    report: Report,
    part: str,
    where: str,
    stretches: Sequence[Stretch],
    known: Collection[str],
    aim: bool = False,
) -> None:
    def tally(stretch: Stretch) -> Array:
        names = Counter(stretch.answers("species"))
        right, silent = names[stretch.species], names[MISSED] + names[UNKNOWN_SPECIES]
        return np.array([right, len(stretch.times) - right - silent, len(stretch.times)])

    stretches = [s for s in stretches if s.species not in ("", UNKNOWN_SPECIES)]
    if not stretches:
        return
    ours = [stretch for stretch in stretches if stretch.species in known]
    counts = _by_scene(ours, tally).reshape(-1, 3)
    right, wrong = ((">=", 0.9), ("<", 0.03)) if aim else (None, None)
    report.add_ratio(f"{part}.species", f"Species right {where}", counts[:, ::2], target=right)
    report.add_ratio(f"{part}.species_wrong", "  wrongly named", counts[:, 1:], target=wrong)
    if others := [stretch for stretch in stretches if stretch.species not in known]:
        names = ", ".join(sorted({stretch.species for stretch in others}))
        report.notes.append(f"Species {where} that the models do not know: {names}.")
        title = "  species that we do not know, given a name"
        report.add_ratio(f"{part}.unknown_named", title, _by_scene(others, tally)[:, 1:])
    _add_calibration(report, part, where, stretches, "species")
    for stretch in stretches:
        right_answers = [stretch.species] if stretch.species in known else [UNKNOWN_SPECIES, MISSED]
        _add_mismatch(report, f"{part}.species", stretch, "species", right_answers)


def action_counts(stretches: Sequence[Stretch], actions: Sequence[str]) -> Array:
    """For each scene, the confusion matrix of its frames."""
    answers, scored = [*actions, MISSED], [s for s in stretches if s.action in actions]
    return _by_scene(
        scored, lambda s: confuse(((s.action, a) for a in s.answers("action")), actions, answers)
    )


def score_actions(
    report: Report,
    part: str,
    where: str,
    stretches: Sequence[Stretch],
    actions: Sequence[str],
    target: Target | None = None,
    details: bool = True,
) -> None:
    """`details` are the calibration and the mismatches."""
    stretches = [stretch for stretch in stretches if stretch.action in actions]
    if not stretches:
        return
    answers = [*actions, MISSED]
    votes = _by_scene(
        stretches,
        lambda s: confuse([(s.action, _commonest(s.answers("action")))], actions, answers),
    )
    for unit, counts in [("frame", action_counts(stretches, actions)), ("segment", votes)]:
        key, title = f"{part}.action_{unit}", f"Actions {where}, class mean per {unit}"
        aim = target if unit == "frame" else None
        report.add(f"{key}_mean", title, lambda u: class_mean(u.sum(0)), counts, target=aim)
        report.add(f"{key}_overall", "  overall", lambda u: accuracy(u.sum(0)), counts)
        report.confusions[key] = Confusion(actions, [*answers, NO_ANSWER], counts.sum(0))
    if details:
        _add_calibration(report, part, where, stretches, "action")
        for stretch in stretches:
            _add_mismatch(report, f"{part}.action", stretch, "action", [stretch.action])


def score_directions(
    report: Report,
    part: str,
    where: str,
    stretches: Sequence[Stretch],
    aim: bool = False,
    details: bool = True,
) -> None:
    stretches = [stretch for stretch in stretches if stretch.direction in SIDES]
    if not stretches:
        return
    counts = _by_scene(
        stretches,
        lambda s: confuse(((s.direction, a) for a in s.answers("direction")), SIDES, SIDES),
    )
    right, called = np.trace(counts, axis1=1, axis2=2), counts[..., :2].sum((1, 2))
    enough, often = ((">=", 0.98), (">=", 0.85)) if aim else (None, None)
    key, title = f"{part}.direction", f"Left against right {where}"
    report.add_ratio(key, title, np.column_stack([right, called]), target=enough)
    shares = np.column_stack([called, counts.sum((1, 2))])
    report.add_ratio(f"{key}_called", "  frames called left or right", shares, target=often)
    report.confusions[key] = Confusion(SIDES, [*SIDES, "(other)"], counts.sum(0))
    for stretch in stretches if details else ():
        _add_mismatch(report, key, stretch, "direction", [stretch.direction])


def _by_scene(stretches: Sequence[Stretch], count: Callable[[Stretch], Array]) -> Array:
    scenes = grouped(stretches, lambda stretch: stretch.scene)
    return np.array([np.sum([count(stretch) for stretch in scene], 0) for scene in scenes])


def _commonest(answers: Sequence[str]) -> str:
    return Counter(answers).most_common(1)[0][0]


def _add_calibration(
    report: Report, part: str, where: str, stretches: Sequence[Stretch], label: str
) -> None:
    def table(stretch: Stretch) -> Array:
        named = [
            a for a in stretch.reported if a and getattr(a, label) not in ("", UNKNOWN_SPECIES)
        ]
        hits = [getattr(animal, label) == getattr(stretch, label) for animal in named]
        return reliability([getattr(animal, f"{label}_score") for animal in named], hits)

    tables = list(_by_scene(stretches, table))
    report.add_calibration(f"{part}.{label}_calibration", f"{label} scores {where}", tables)


def _add_mismatch(
    report: Report, measure: str, stretch: Stretch, label: str, right: Sequence[str]
) -> None:
    answers = stretch.answers(label)
    if wrong := [answer for answer in answers if answer not in right]:
        usual = _commonest(wrong)
        moments = [index for index, answer in enumerate(answers) if answer == usual]
        at = moments[len(moments) // 2]
        animal = stretch.reported[at]
        counts, words = (len(wrong), len(answers)), (getattr(stretch, label), usual)
        found = rows_of([animal] if animal else [])
        report.mismatches.append(
            Mismatch(measure, stretch.source, *counts, *words, stretch.times[at], found)
        )
