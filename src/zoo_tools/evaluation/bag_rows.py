"""A bag's detections, ours or another node's, as the rows of a detections.csv."""

import bisect
import itertools
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from zoo_ar.bags.choice import RESULT, choose, find
from zoo_ar.bags.messages import COMPRESSED_IMAGE, IMAGE, SECOND, Message, bag_message
from zoo_ar.bags.reader import Bag
from zoo_ar.errors import ZooError
from zoo_ar.ros import topics
from zoo_ar.ros.animals import DETECTIONS_2D, read_animals
from zoo_tools.evaluation.settings import BagResultsSettings

ROUNDING = SECOND // 1000
"""How much earlier than its image a result may be stamped."""


def bag_rows(path: Path, settings: BagResultsSettings) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row with the number of its message."""
    with closing(Bag(path)) as bag:
        topic = _results_topic(bag, settings.results_topic)
        results = list(bag.messages([topic]))
        beside = topic.removesuffix(topics.DETECTIONS) + topics.ACTIONS
        actions = {message.stamp(): message for message in bag.messages([beside])}
        images = _image_stamps(bag, settings)
    numbers = _numbers(path, [message.stamp() for message in results], images, settings.results_fps)
    if (silent := len(images) - len(set(numbers) - {-1})) > 0:
        print(f"{path}: {silent} of {len(images)} frames have no result", file=sys.stderr)
    last = dict(zip(numbers, enumerate(results, 1), strict=True))
    for frame, (count, message) in last.items():
        for row in _rows(message, actions.get(message.stamp())) if frame >= 0 else ():
            yield count, {"frame": str(frame), **row}


def _results_topic(bag: Bag, asked: str) -> str:
    names = bag.names(DETECTIONS_2D)
    if asked:
        return find(bag, asked, names, "Detection2DArray")
    names = [n for n in names if n.endswith(topics.DETECTIONS) or not RESULT.fullmatch(n)] or names
    if not names:
        raise ZooError(f"{bag.path}: the bag holds no {DETECTIONS_2D}")
    if len(names) > 1:
        raise ZooError(f"{bag.path}: pick the results with --results-topic from {', '.join(names)}")
    return names[0]


def _image_stamps(bag: Bag, settings: BagResultsSettings) -> list[int]:
    """A recording made without images still has a camera_info for each of them."""
    if settings.frames_from:
        with closing(Bag(Path(settings.frames_from).expanduser())) as other:
            return [m.stamp() for m in other.messages([choose(other, settings.image_topic).left])]
    names = [n for n in bag.names("sensor_msgs/msg/CameraInfo") if n.endswith(topics.LEFT_INFO)]
    if any(not RESULT.fullmatch(name) for name in bag.names(IMAGE, COMPRESSED_IMAGE)):
        names = [choose(bag, settings.image_topic).left]
    return [message.stamp() for message in bag.messages(names[:1])]


def _numbers(path: Path, stamps: list[int], images: list[int], fps: float) -> list[int]:
    """Each result's frame. One from before the first image has a negative number."""
    if any(later < earlier for earlier, later in itertools.pairwise(images)):
        raise ZooError(
            f"{path}: the images' stamps jump back, so their frames cannot be told apart"
        )
    if images and (max(stamps) < images[0] - ROUNDING or min(stamps) > images[-1] + SECOND):
        raise ZooError(f"{path}: the results are not stamped with the times of the images")
    if fps:
        return [round((stamp - (images or stamps)[0]) * fps / SECOND) for stamp in stamps]
    if images:
        return [bisect.bisect_right(images, stamp + ROUNDING) - 1 for stamp in stamps]
    return list(range(len(stamps)))


def _rows(detections: Message, actions: Message | None) -> Iterator[dict[str, str]]:
    empty = bag_message(DETECTIONS_2D)
    animals = read_animals(detections.decode(), actions.decode() if actions else empty, empty)
    tracked = len({animal.track_id for animal in animals}) == len(animals)
    for animal in animals:
        values = vars(animal) | dict(zip(("x0", "y0", "x1", "y1"), animal.box, strict=True))
        values["track_id"] = max(animal.track_id, -1) if tracked else -1
        yield {name: str(value) for name, value in values.items()}
