"""Measures the parts of a data folder that are asked for."""

import importlib.util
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

NEEDS = {
    "photos": "photos",
    "davis": "clips/boxes",
    "empty": "no_animals",
    "species": "species/val",
    "clips": "clips/labels.csv",
}


def evaluate(bench: Bench) -> Report:
    settings, report = bench.settings, Report()
    parts = _parts(bench.data, settings.only)
    if settings.peer == "detr" and not all(
        map(importlib.util.find_spec, ("torch", "transformers"))
    ):
        raise ZooError("DETR needs PyTorch: run pip install '.[train]' in zoo_ar's folder")
    recipe = bench.pipeline.cascade.settings.recipe  # Bad models fail here, and not in a worker.
    report.notes.append(
        f"Parts: {', '.join(parts)}. Recipe: {recipe}. Models: {bench.cascade.models or 'shipped'}."
    )
    if settings.shortcuts:
        report.notes.append(f"NOT the full measurement: {'; '.join(settings.shortcuts)}.")

    if "photos" in parts:
        score_photos(bench, report)
    seen = (
        watch_clips(bench, "clips" not in parts) if {"davis", "clips"} & {*parts} else Pass([], [])
    )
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


def _parts(data: Path, only: tuple[str, ...]) -> list[str]:
    refuse_unknown(only, PARTS, "part")
    lacking = [part for part, name in NEEDS.items() if not (data / name).exists()]
    for part in only:
        if part in lacking:
            raise ZooError(f"{data} has no {NEEDS[part]}, which the {part} part measures")
    if not only and len(lacking) == len(NEEDS):
        raise ZooError(f"{data}: not a data folder, as it has none of {', '.join(NEEDS.values())}")
    return [part for part in PARTS if part in (only or PARTS) and part not in lacking]
