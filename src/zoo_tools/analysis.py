"""Offline analysis: every frame of an input through the nodes' own objects, with no ROS."""

import csv
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from tqdm import tqdm

from cascade_node.cascade import Cascade
from cascade_node.settings import CascadeSettings
from zoo_ar.errors import ZooError
from zoo_ar.files import whole
from zoo_ar.images import IMAGE_SUFFIXES, list_images, read_image
from zoo_ar.values import Animal, Frame
from zoo_ar.video import Footage, split_eyes
from zoo_tools.pipeline import Pipeline

COLUMNS = (
    *("frame", "time_s", "image", "track_id", "x", "y", "width", "height", "score"),
    *("species", "species_score", "action", "direction", "action_score"),
)


def output_folders(inputs: Sequence[Path], out: Path) -> list[Path]:
    """A folder for each input, named after it. Inputs of the same name are numbered."""
    folders: list[Path] = []
    for path in inputs:
        stem = path.resolve().name if path.is_dir() else path.stem
        names = (stem if n == 1 else f"{stem}-{n}" for n in range(1, len(inputs) + 1))
        folders.append(next(out / name for name in names if out / name not in folders))
    return folders


class Analyser:
    def __init__(
        self, settings: CascadeSettings, stills: bool = False, video: bool = False
    ) -> None:
        if stills and video:
            raise ZooError("--video needs a sequence, and --stills says that there is none")
        self._pipeline, self._stills, self._video = Pipeline(Cascade(settings)), stills, video

    def run(self, path: Path, folder: Path) -> int:
        """Write the results for one input into `folder`. Returns the number of animals."""
        self._pipeline.reset()
        with ExitStack() as stack:
            if self._stills or (path.is_file() and path.suffix.lower() in IMAGE_SUFFIXES):
                photos = [path] if path.is_file() else list_images(path)
                results, count, annotator = self._photos(photos), len(photos), None
            else:
                footage, annotator = Footage(path), None
                results, count = self._sequence(footage), footage.count
                if self._video:
                    from zoo_tools.annotate import Annotator  # Only this needs OpenGL.

                    draft = stack.enter_context(whole(folder / "annotated.mp4"))
                    annotator = stack.enter_context(closing(Annotator(draft, footage.fps)))
            table = stack.enter_context(whole(folder / "detections.csv"))
            writer = csv.writer(stack.enter_context(table.open("w", newline="", encoding="utf-8")))
            writer.writerow(COLUMNS)
            ids: set[int] = set()
            progress = tqdm(results, path.name, count or None, unit="frame", disable=None)
            for index, (frame, animals) in enumerate(progress):
                writer.writerows(_row(index, frame, animal) for animal in animals)
                ids.update(animal.track_id for animal in animals)
                if annotator:
                    annotator.add(frame, animals)
        return len(ids)

    def _photos(self, paths: list[Path]) -> Iterator[tuple[Frame, list[Animal]]]:
        for path in paths:
            frame = Frame(0.0, read_image(path), name=path.name)
            yield frame, self._pipeline.cascade.recognise_still(frame.left)

    def _sequence(self, footage: Footage) -> Iterator[tuple[Frame, list[Animal]]]:
        for frame in map(split_eyes, footage):
            yield frame, self._pipeline.update(frame)


def _row(index: int, frame: Frame, animal: Animal) -> list[object]:
    x0, y0, x1, y1 = animal.box
    return [
        *(index, f"{frame.time:.4f}", as_text(frame.name), animal.track_id),
        *(f"{value:.1f}" for value in (x0, y0, x1 - x0, y1 - y0)),
        *(f"{animal.score:.3f}", as_text(animal.species), f"{animal.species_score:.3f}"),
        *(animal.action, animal.direction, f"{animal.action_score:.3f}"),
    ]


def as_text(cell: str) -> str:
    """Keep a spreadsheet from taking a user's name for a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
