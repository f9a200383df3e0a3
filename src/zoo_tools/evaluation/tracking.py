"""Tracks: ids on boxed clips, and alarms on videos without animals."""

from collections.abc import Sequence
from pathlib import Path

from zoo_ar.values import Animal
from zoo_tools.clips import Viewing, list_videos, watch
from zoo_tools.evaluation.bench import Bench
from zoo_tools.evaluation.detection import boxes_of
from zoo_tools.evaluation.report import Mismatch, Report, Target
from zoo_tools.evaluation.tracks import read_tracks
from zoo_tools.metrics import Tracking, follow, pair, rows_of

Frames = Sequence[tuple[Sequence[Animal], Sequence[Animal]]]


def add_tracking(
    report: Report, part: str, where: str, units: list[Tracking], most: Target | None = None
) -> None:
    def switches(units: list[Tracking]) -> float:
        return sum(len(unit.switches) for unit in units)

    title = f"Id switches {where}"
    report.add(f"{part}.id_switches", title, switches, units, form="count", target=most)
    report.add(f"{part}.idf1", f"IDF1 {where}", _idf1, units)


def score_ids(report: Report, scenes: Sequence[Sequence[Viewing]]) -> None:
    strict, lenient = [], []
    for scene in scenes:
        everything, marked = Tracking(), Tracking()
        for viewing in scene:
            truth = read_tracks(boxes_of(viewing.clip)).frames
            frames = [(truth.get(g.index, []), g.animals) for g in viewing.glimpses]
            result = follow(frames)
            everything, marked = everything + result, marked + follow(_marked_only(frames))
            if result.switches:
                at, count = result.switches[0], len(result.switches)
                time, (true, found) = viewing.glimpses[at].time, map(rows_of, frames[at])
                words = ("one id", f"{count} switches")
                report.mismatches.append(
                    Mismatch("ids", viewing.clip, count, len(frames), *words, time, found, true)
                )
        strict.append(everything)
        lenient.append(marked)
    add_tracking(report, "davis", "on boxed clips", strict, ("<=", 2))
    report.add("davis.idf1_marked", "IDF1 on boxed clips, other tracks ignored", _idf1, lenient)
    counts = [(unit.matched, unit.true) for unit in strict]
    report.add_ratio("davis.tracked", "Marked animals with a track, at IoU 0.5", counts)


def score_empty(bench: Bench, report: Report) -> None:
    videos, counts = list_videos(bench.data / "no_animals"), []
    for viewing in bench.map(_watch, bench.chosen(videos, "no_animals videos"), "No animals"):
        alarms = [glimpse for glimpse in viewing.glimpses if glimpse.animals]
        counts.append((len(alarms), len(viewing.glimpses)))
        if alarms:
            at = alarms[len(alarms) // 2]
            words = ("no animal", at.animals[0].species)
            report.mismatches.append(
                Mismatch("empty", viewing.clip, *counts[-1], *words, at.time, rows_of(at.animals))
            )
    title = "Frames of no_animals with a reported track"
    report.add_ratio("empty.frames_with_track", title, counts, target=("<", 0.01))


def _watch(bench: Bench, video: Path) -> Viewing:
    return watch(video, (), bench.pipeline, bench.settings.max_fps)


def _idf1(units: list[Tracking]) -> float:
    return sum(units, Tracking()).idf1


def _marked_only(frames: Frames) -> Frames:
    """Without the tracks that never match a marked animal."""
    kept = {
        found[column].track_id
        for truth, found in frames
        for _, column in pair(rows_of(truth), rows_of(found), 0.5)
    }
    return [(truth, [a for a in found if a.track_id in kept]) for truth, found in frames]
