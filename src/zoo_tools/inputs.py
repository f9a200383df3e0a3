"""Videos, image folders, bags and photos as one kind of input for offline work."""

import itertools
import statistics
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from hmd_driver.settings import InputSettings
from hmd_driver.sources import View, Viewer, open_footage
from zoo_ar.bags.choice import NONE, choose
from zoo_ar.bags.files import is_bag
from zoo_ar.bags.messages import SECOND, Message
from zoo_ar.bags.reader import Bag
from zoo_ar.bags.shots import Shot, pose_of, shots
from zoo_ar.camera import Camera
from zoo_ar.errors import ZooError
from zoo_ar.images import is_image, list_images, read_image
from zoo_ar.pose import Pose
from zoo_ar.ros import topics
from zoo_ar.timeline import Timeline
from zoo_ar.values import Animal, Frame
from zoo_tools.lookahead import ahead
from zoo_tools.pipeline import Pipeline

LONGEST_PAUSE = 3600.0
"""Seconds. A longer step between two stamps is a clock being set."""
MOST_POSES = 256
"""The poses that are kept from one frame to the next."""


@dataclass(frozen=True, kw_only=True)
class SourceFrame(Frame):
    """A frame with its cameras and its header. A video's stamps are its times."""

    number: int
    """Its place in the input, from 0. Frames that were left out count too."""
    camera: Camera
    right_camera: Camera
    stamp: int
    frame_id: str = topics.LEFT_FRAME
    poses: Sequence[tuple[float, Pose]] = ()
    """Those that have come since the last frame, with their times."""
    left_out: Sequence[int] = ()
    """The stamps of the damaged frames since the last one."""

    @classmethod
    def of(cls, number: int, view: View) -> "SourceFrame":
        stamp, frame = round(view.frame.time * SECOND), vars(view.frame)
        return cls(**frame, number=number, camera=view.left, right_camera=view.right, stamp=stamp)


class Recording(ABC):
    count: int
    """The number of frames. A video's header may be wrong about it."""
    fps: float
    """0 for photos, which have no time."""
    left_out = 0
    """How many frames the last run could not use."""
    first_fault = ""
    """Which was the first of them, and why."""

    @abstractmethod
    def _frames(self) -> Generator[SourceFrame, None, None]: ...

    def run(self, pipeline: Pipeline) -> Generator[tuple[SourceFrame, list[Animal]], None, None]:
        """Every frame with its animals. Times count from the first frame and only go forward."""
        pipeline.reset()
        for frame in ahead(self._frames()):
            for time, pose in frame.poses:
                pipeline.add_pose(time, pose)
            if self.fps:
                right = None if frame.right is None else frame.right_camera
                yield frame, pipeline.update(frame, frame.camera, right)
            else:
                yield frame, pipeline.cascade.recognise_still(frame.left)


def open_input(
    path: Path, settings: InputSettings | None = None, stills: bool = False
) -> Recording:
    """With `stills`, a folder's images are unrelated photos."""
    if stills or is_image(path):
        return _Photos(path)
    return (_BagRecording if is_bag(path) else _Film)(path, settings or InputSettings())


class _Photos(Recording):
    def __init__(self, path: Path) -> None:
        if path.is_file() and not is_image(path):
            raise ZooError(f"{path}: --stills takes photos, or a folder of them")
        self._paths = [path] if path.is_file() else list_images(path)
        self.count, self.fps = len(self._paths), 0.0

    def _frames(self) -> Generator[SourceFrame, None, None]:
        for number, path in enumerate(self._paths):
            frame = Frame(0.0, read_image(path), name=path.name)
            camera = Camera.assumed(*frame.left.shape[1::-1])
            yield SourceFrame.of(number, View(frame, camera, camera))


class _Film(Recording):
    """A video, or a folder of its frames."""

    def __init__(self, path: Path, settings: InputSettings) -> None:
        self._viewer = Viewer(settings)
        try:
            self._footage = open_footage(path, settings)
        except ZooError as error:
            if path.is_dir():
                raise ZooError(f"{error}; for videos or bags in it, give {path / '*'}") from None
            raise
        self.count, self.fps = self._footage.count, self._footage.fps

    def _frames(self) -> Generator[SourceFrame, None, None]:
        for number, frame in enumerate(self._footage):
            yield SourceFrame.of(number, self._viewer.view(frame))


class _BagRecording(Recording):
    """As on the live graph, a damaged image is left out."""

    def __init__(self, path: Path, settings: InputSettings) -> None:
        if settings.image_topic == NONE:
            raise ZooError("there is nothing to analyse without an image topic")
        self._path, self._viewer = path, Viewer(settings)
        with closing(Bag(path)) as bag:
            self._choice = choose(
                bag, settings.image_topic, settings.right_topic, settings.pose_topic
            )
            self.count = bag.count(self._choice.left)
            stamps = [m.stamp() for m in itertools.islice(bag.messages([self._choice.left]), 60)]
        self._origin = stamps[0]
        gaps = [b - a for a, b in itertools.pairwise(stamps) if b - a > SECOND // 1000]
        self.fps = round(SECOND / statistics.median(gaps), 3) if gaps else settings.fps or 30.0

    def _frames(self) -> Generator[SourceFrame, None, None]:
        self.left_out, self.first_fault = 0, ""
        clock, numbers = _Clock(self._origin, self.fps), itertools.count()
        poses: deque[Message] = deque(maxlen=MOST_POSES)
        damaged: list[int] = []
        with closing(Bag(self._path)) as bag:
            for event in shots(bag, self._choice):
                if not isinstance(event, Shot):
                    poses.append(event)
                    continue
                number, stamp = next(numbers), event.left.stamp()
                try:
                    frame, (frame_id, _) = event.decode(0.0)
                except ZooError as error:
                    damaged.append(stamp)
                    self.left_out += 1
                    self.first_fault = self.first_fault or f"frame {number}: {error}"
                    continue
                time = clock.time_of(number, event.left)
                view = self._viewer.view(replace(frame, time=time), event.cameras)
                timed = [(time + offset, pose) for offset, pose in _poses_near(stamp, poses)]
                whole = SourceFrame.of(number, view)
                yield replace(whole, stamp=stamp, frame_id=frame_id, poses=timed, left_out=damaged)
                damaged = []
                poses.clear()


class _Clock:
    """The nodes' Timeline, in seconds from `origin`. Where that starts anew, this runs on.

    A stamp that the nodes would drop is replaced, so that its frame is kept.
    """

    def __init__(self, origin: int, fps: float) -> None:
        self._timeline, self._origin, self._fps = Timeline(), origin, fps
        self._number, self._time, self._arrival, self._shift = 0, 0.0, 0.0, 0.0

    def time_of(self, number: int, image: Message) -> float:
        stamp, arrival = ((time - self._origin) / SECOND for time in (image.stamp(), image.time))
        step, waited = (number - self._number) / self._fps, arrival - self._arrival
        if self._timeline.admit(stamp, arrival):
            if not 0 < self._timeline.time + self._shift - self._time < LONGEST_PAUSE:
                self._shift = self._time + step - self._timeline.time
            self._time = self._timeline.time + self._shift
        else:
            self._time += waited if step / 3 < waited < step else step
        self._number, self._arrival = number, arrival
        return self._time


def _poses_near(stamp: int, messages: Iterable[Message]) -> Iterator[tuple[float, Pose]]:
    """The sound poses within a second of a stamp, with their seconds from it."""
    for message in messages:
        if abs(offset := (message.stamp() - stamp) / SECOND) < 1:
            with suppress(ZooError):
                yield offset, pose_of(message)[0]
