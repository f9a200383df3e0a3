"""The detections in other tools' formats, written frame by frame."""

import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from zoo_ar.bags.messages import Message, Topic, bag_message, encode
from zoo_ar.bags.writer import BagWriter
from zoo_ar.ros import animals as messages
from zoo_ar.ros import topics
from zoo_ar.ros.sensors import exact_header
from zoo_ar.values import Animal
from zoo_tools.inputs import SourceFrame


class ResultsBag:
    """A new bag of what cascade_node would publish."""

    def __init__(self, path: Path) -> None:
        self._writer = BagWriter(path)

    def add(self, frame: SourceFrame, animals: Sequence[Animal]) -> None:
        """A damaged frame gets empty results, as readers count the messages."""
        for stamp in frame.left_out:
            self._write(stamp, frame, ())
        self._write(frame.stamp, frame, animals)

    def _write(self, stamp: int, frame: SourceFrame, animals: Sequence[Animal]) -> None:
        header = exact_header(stamp, frame.frame_id, bag_message)
        located = messages.detections_3d_message(animals, header, frame.camera, bag_message)
        for name, message in (
            (topics.DETECTIONS_3D, located),
            (topics.ACTIONS, messages.actions_message(animals, header, bag_message)),
            (topics.DETECTIONS, messages.detections_message(animals, header, bag_message)),
        ):
            topic = Topic(f"/{name}", message.__msgtype__)
            self._writer.write(Message(topic, max(stamp, 0), encode(message)))

    def close(self) -> None:
        self._writer.close()


class Mot:
    """MOTChallenge results, in which frames and pixels count from 1."""

    def __init__(self, file: IO[str]) -> None:
        self._file = file

    def add(self, frame: SourceFrame, animals: Sequence[Animal]) -> None:
        number = frame.number + 1
        for animal in animals:
            x0, y0, x1, y1 = animal.box
            box = ",".join(f"{value:.1f}" for value in (x0 + 1, y0 + 1, x1 - x0, y1 - y0))
            self._file.write(f"{number},{animal.track_id},{box},{animal.score:.3f},-1,-1,-1\n")


class Coco:
    """The members of a COCO data set's `images` and `annotations`, each list in its own file."""

    def __init__(self, images: IO[str], annotations: IO[str], species: Iterable[str]) -> None:
        self._images, self._annotations = images, annotations
        self._frames = self._boxes = 0
        self.categories = {name: number for number, name in enumerate(dict.fromkeys(species), 1)}

    def add(self, frame: SourceFrame, animals: Sequence[Animal]) -> None:
        name = frame.name or f"frame_{frame.number:06d}.jpg"
        self._frames += 1
        height, width = frame.left.shape[:2]
        image = {"file_name": name, "width": width, "height": height}
        _member(self._images, self._frames, image | {"time_s": round(frame.time, 4)})
        for animal in animals:
            self._boxes += 1
            x0, y0, x1, y1 = animal.box
            box = [round(value, 1) for value in (x0, y0, x1 - x0, y1 - y0)]
            annotation = {
                "image_id": self._frames,
                "category_id": self.categories.setdefault(animal.species, len(self.categories) + 1),
                "bbox": box,
                "area": round(box[2] * box[3], 2),
                "iscrowd": 0,
                "segmentation": [],
                "score": round(animal.score, 3),
                "attributes": {
                    "track_id": animal.track_id,
                    "action": animal.action,
                    "direction": animal.direction,
                },
            }
            _member(self._annotations, self._boxes, annotation)


@contextmanager
def mot_export(path: Path) -> Iterator[Mot]:
    with path.open("w") as file:
        yield Mot(file)


@contextmanager
def coco_export(path: Path, species: Iterable[str]) -> Iterator[Coco]:
    """`species` fixes the categories' ids, so that they agree between inputs."""
    with path.open("w") as file, tempfile.TemporaryFile("w+", dir=path.parent) as annotations:
        file.write('{"info": {"description": "Model-labelled by zoo_ar"}, "licenses": [],')
        file.write('\n"images": [')
        yield (coco := Coco(file, annotations, species))
        file.write('\n],\n"annotations": [')
        annotations.seek(0)
        shutil.copyfileobj(annotations, file)
        file.write('\n],\n"categories": [')
        for name, number in coco.categories.items():
            _member(file, number, {"name": name, "supercategory": "animal"})
        file.write("\n]}\n")


def _member(file: IO[str], number: int, content: dict[str, object]) -> None:
    file.write(("\n" if number == 1 else ",\n") + json.dumps({"id": number, **content}))
