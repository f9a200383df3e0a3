"""One input through the nodes' own objects, with no ROS, and into its files."""

from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict
from pathlib import Path
from typing import Protocol

from cascade_node.appearance import BACKGROUND
from cascade_node.cascade import Cascade
from zoo_ar.errors import ZooError
from zoo_ar.images import IMAGE_SUFFIXES, list_images, read_image
from zoo_ar.values import UNKNOWN_SPECIES, Animal, Frame
from zoo_tools.batch.job import EXTRAS, REPORT, Job, Summary, name_of
from zoo_tools.inputs import Recording, open_input
from zoo_tools.lookahead import ahead
from zoo_tools.pipeline import Pipeline
from zoo_tools.report import tables
from zoo_tools.report.behaviour import Behaviour
from zoo_tools.report.exports import coco_export, mot_export
from zoo_tools.report.page import write_page

LEAST_SHARE = 0.9
"""Of the frames that an input claims to have. With fewer, it is taken to be damaged."""


class Writer(Protocol):
    def add(self, frame: Frame, animals: Sequence[Animal]) -> None: ...


def analyse(job: Job, cascade: Cascade, folder: Path, tell: Callable[[int, int], None]) -> Summary:
    """Write the job's files into an empty folder, and `tell` the frames done and expected."""
    source, recording = job.source, None
    if source.is_file() and source.suffix.lower() in IMAGE_SUFFIXES:
        results, count = _photos([source], cascade), 1
    elif job.method.stills:
        if source.is_file():
            raise ZooError(f"{source}: --stills takes photos, or a folder of them")
        paths = list_images(source)
        results, count = _photos(paths, cascade), len(paths)
    else:
        recording = open_input(source, job.method.reading)
        results, count = recording.run(Pipeline(cascade)), recording.count
    with ExitStack() as stack:
        behaviour = stack.enter_context(closing(Behaviour(recording.fps if recording else 1)))
        writers = [behaviour, *_writers(job, cascade, recording, folder, stack)]
        for frame, animals in stack.enter_context(closing(results)):
            for writer in writers:
                writer.add(frame, animals)
            tell(behaviour.frames, count)
        if not behaviour.frames:
            raise ZooError(f"{source}: there is no frame that can be read")
        behaviour.finish()
        played = (behaviour.end - behaviour.start) * recording.fps if recording else 0
        short = max(behaviour.frames, played) < LEAST_SHARE * count  # The rate may vary.
        warning = f"only {behaviour.frames:,} of {count:,} frames could be read" if short else ""
        if recording and recording.damaged:
            warning = f"{recording.damaged:,} damaged frames were replaced by the one before"
        timed = recording is not None
        tables.write_rows(folder / tables.BOUTS, tables.Bout, behaviour.bouts())
        tables.write_rows(
            folder / tables.BUDGET, tables.Budget, behaviour.budgets() if timed else ()
        )
        write_page(folder / REPORT, behaviour, name_of(source), _facts(job), not timed, warning)
        duration = round(behaviour.end - behaviour.start, 4) if timed else 0.0
        return Summary(behaviour.frames, sum(behaviour.census().values()), duration, warning)


def _photos(
    paths: list[Path], cascade: Cascade
) -> Generator[tuple[Frame, list[Animal]], None, None]:
    cascade.reset()
    for frame in ahead(Frame(0.0, read_image(path), name=path.name) for path in paths):
        yield frame, cascade.recognise_still(frame.left)


def _writers(
    job: Job, cascade: Cascade, recording: Recording | None, folder: Path, stack: ExitStack
) -> list[Writer]:
    paths, enter = {extra: folder / EXTRAS[extra] for extra in job.extras}, stack.enter_context
    writers: list[Writer] = [enter(tables.detection_table(folder / tables.DETECTIONS))]
    if "mot" in paths:
        writers.append(enter(mot_export(paths["mot"])))
    if "coco" in paths:
        species = sorted(set(cascade.models.species.classes) - {BACKGROUND})
        writers.append(enter(coco_export(paths["coco"], [UNKNOWN_SPECIES, *species])))
    if "bag" in paths and recording:
        writers.append(enter(recording.results_bag(paths["bag"])))
    if "video" in paths and recording:
        from zoo_tools.annotate import Annotator  # Only this needs OpenGL.

        writers.append(enter(closing(Annotator(paths["video"], recording.fps))))
    return writers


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
