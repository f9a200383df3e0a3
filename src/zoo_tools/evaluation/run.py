"""Measures the parts of a data folder that are asked for."""

from pathlib import Path

from zoo_ar.errors import ZooError
from zoo_ar.settings import refuse_unknown
from zoo_tools.evaluation.actions import Pass, score_clips, watch_clips
from zoo_tools.evaluation.bench import Bench
from zoo_tools.evaluation.detection import boxes_of, score_boxed_clips, score_photos
from zoo_tools.evaluation.labels import grouped
from zoo_tools.evaluation.report import Report
from zoo_tools.evaluation.settings import PARTS
from zoo_tools.evaluation.sim import score_sim
from zoo_tools.evaluation.species import score_species_photos
from zoo_tools.evaluation.tracking import score_empty, score_ids
from zoo_tools.train.extra import require_pytorch
from zoo_tools.train.layouts import SPLITS, find_photos

NEEDS = {
    "photos": f"photos with the splits {', '.join(SPLITS)}",
    "davis": "clips/boxes",
    "empty": "no_animals",
    "species": "species/val",
    "clips": "clips/labels.csv",
}


def evaluate(bench: Bench) -> Report:
    settings, report = bench.settings, Report()
    parts = parts_of(bench.data, settings.only)
    if settings.peer == "detr":
        require_pytorch("DETR")
    recipe = bench.pipeline.cascade.settings.recipe  # Bad models fail here, and not in a worker.
    report.notes.append(
        f"Parts: {', '.join(parts)}. Recipe: {recipe}. Models: {bench.cascade.models or 'shipped'}."
    )
    if settings.shortcuts:
        report.notes.append(f"NOT the full measurement: {'; '.join(settings.shortcuts)}.")

    if "photos" in parts:
        score_photos(bench, report)
    seen = Pass([], [])
    if "davis" in parts or "clips" in parts:
        seen = watch_clips(bench, only_boxed="clips" not in parts)
    boxed = [viewing for viewing in seen.viewings if boxes_of(viewing.clip).exists()]
    if "davis" in parts and boxed:
        scenes = grouped(boxed, lambda viewing: viewing.segments[0].scene)
        score_boxed_clips(bench, report, [[viewing.clip for viewing in s] for s in scenes])
        score_ids(report, scenes)
    if "empty" in parts:
        score_empty(bench, report)
    if "species" in parts and recipe == "thesis":
        report.notes.append("The thesis has no species classifier, so species/val is left out.")
    elif "species" in parts:
        score_species_photos(bench, report)
    if "clips" in parts:
        score_clips(bench, report, seen)
    if "sim" in parts:
        score_sim(bench, report)
    return report


def parts_of(data: Path, only: tuple[str, ...]) -> list[str]:
    """The parts in `only`, or else all that the folder has files for."""
    refuse_unknown(only, PARTS, "part")
    lacking = [part for part in only or PARTS if not _has(data, part)]
    if only and lacking:
        raise ZooError(f"{data} has no {NEEDS[lacking[0]]}, which the {lacking[0]} part measures")
    if len(lacking) == len(NEEDS):
        raise ZooError(f"{data}: not a data folder, as it has none of {'; '.join(NEEDS.values())}")
    return [part for part in PARTS if part in (only or PARTS) and part not in lacking]


def _has(data: Path, part: str) -> bool:
    if part == "photos":  # A folder made for training has photos/, but other splits.
        return any(find_photos(data / "photos", split) for split in SPLITS)
    return part not in NEEDS or (data / NEEDS[part]).exists()
