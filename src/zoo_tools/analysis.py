"""One input through the nodes' own objects, with no ROS, and into its files."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict
from pathlib import Path
from typing import Protocol

from cascade_node.appearance import BACKGROUND
from cascade_node.cascade import Cascade
from zoo_ar.errors import ZooError
from zoo_ar.values import UNKNOWN_SPECIES, Animal
from zoo_tools.batch.job import EXTRAS, REPORT, Job, Summary, name_of
from zoo_tools.inputs import Recording, SourceFrame, open_input
from zoo_tools.lookahead import ahead
from zoo_tools.pipeline import Pipeline
from zoo_tools.report import tables
from zoo_tools.report.behaviour import Behaviour
from zoo_tools.report.exports import ResultsBag, coco_export, mot_export
from zoo_tools.report.page import write_page

LEAST_SHARE = 0.9
"""Of the frames that an input claims to have. With fewer, it is taken to be damaged."""


class Writer(Protocol):
    def add(self, frame: SourceFrame, animals: Sequence[Animal]) -> None: ...


def analyse(job: Job, cascade: Cascade, folder: Path, tell: Callable[[int, int], None]) -> Summary:
    """Write the job's files into an empty folder, and `tell` the frames done and expected."""
    recording = open_input(job.source, job.method.reading, job.method.stills)
    results, timed = recording.run(Pipeline(cascade)), bool(recording.fps)
    if "video" in job.extras:  # Encoding takes about as long as recognition, so they overlap.
        results = ahead(results)
    with ExitStack() as stack:
        behaviour = stack.enter_context(closing(Behaviour(recording.fps or 1)))
        writers = [behaviour, *_writers(job, cascade, recording.fps, folder, stack)]
        for frame, animals in stack.enter_context(closing(results)):
            for writer in writers:
                writer.add(frame, animals)
            tell(frame.number + 1, recording.count)
        if not behaviour.frames:
            raise ZooError(f"{job.source}: {recording.first_fault or 'no frame can be read'}")
        behaviour.finish()
        duration = round(behaviour.end - behaviour.start, 4) if timed else 0.0
        warning = _warning(recording, behaviour.frames, duration)
        tables.write_rows(folder / tables.BOUTS, tables.Bout, behaviour.bouts())
        budgets = behaviour.budgets() if timed else ()
        tables.write_rows(folder / tables.BUDGET, tables.Budget, budgets)
        write_page(folder / REPORT, behaviour, name_of(job.source), _facts(job), not timed, warning)
        return Summary(behaviour.frames, sum(behaviour.census().values()), duration, warning)


def _writers(
    job: Job, cascade: Cascade, fps: float, folder: Path, stack: ExitStack
) -> list[Writer]:
    paths, enter = {extra: folder / EXTRAS[extra] for extra in job.extras}, stack.enter_context
    writers: list[Writer] = [enter(tables.detection_table(folder / tables.DETECTIONS))]
    if "mot" in paths:
        writers.append(enter(mot_export(paths["mot"])))
    if "coco" in paths:
        species = sorted(set(cascade.models.species.classes) - {BACKGROUND})
        writers.append(enter(coco_export(paths["coco"], [UNKNOWN_SPECIES, *species])))
    if "bag" in paths and fps:
        writers.append(enter(closing(ResultsBag(paths["bag"]))))
    if "video" in paths and fps:
        from zoo_tools.annotate import Annotator  # The overlay is slow to import.

        writers.append(enter(closing(Annotator(paths["video"], fps))))
    return writers


def _warning(recording: Recording, frames: int, duration: float) -> str:
    if recording.left_out:
        share = f"{recording.left_out:,} of {recording.count:,}"
        return f"left out {share} frames, the first being {recording.first_fault}"
    if max(frames, duration * recording.fps) < LEAST_SHARE * recording.count:  # The rate may vary.
        return f"only {frames:,} of {recording.count:,} frames could be read"
    return ""


def _facts(job: Job) -> dict[str, str]:
    """How the results were made, with no paths, as a report gets passed on."""
    method = job.method
    settings = asdict(method.cascade) | asdict(method.reading)
    for name in ("models", "calibration"):
        settings[name] = Path(settings[name]).name
    settings["species"] = " ".join(settings["species"])
    return {
        "Input": job.source.name,
        "Program": f"zoo_ar {method.version}",
        "Models' digest": method.models,
        "Settings": ", ".join(f"{name} {value}" for name, value in settings.items() if value),
    }
