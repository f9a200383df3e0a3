"""Videos, image folders and bags as one kind of input for offline work."""

import itertools
import statistics
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from hmd_driver.settings import InputSettings
from hmd_driver.sources import View, Viewer, open_footage
from zoo_ar.bags.choice import NONE, choose
from zoo_ar.bags.files import is_bag, refuse_existing
from zoo_ar.bags.messages import SECOND, Message, Topic, bag_message, encode
from zoo_ar.bags.reader import Bag
from zoo_ar.bags.shots import Shot, pose_of, shots
from zoo_ar.bags.writer import BagWriter
from zoo_ar.camera import Camera
from zoo_ar.errors import ZooError
from zoo_ar.pose import Pose
from zoo_ar.ros import animals as messages
from zoo_ar.ros import topics
from zoo_ar.ros.sensors import exact_header
from zoo_ar.values import Animal, Frame
from zoo_tools.lookahead import ahead
from zoo_tools.pipeline import Pipeline

__all__ = ["InputSettings", "Recording", "ResultsBag", "SourceFrame", "is_bag", "open_input"]

LONGEST_PAUSE = 3600 * SECOND
"""A longer step between two stamps is a clock being set."""


@dataclass(frozen=True, kw_only=True)
class SourceFrame(Frame):
    """A frame with its cameras and its header. A video's stamps are its times."""

    camera: Camera
    right_camera: Camera
    stamp: int
    frame_id: str
    poses: Sequence[tuple[float, Pose]] = ()
    """Those that have come since the last frame, with their times."""


class ResultsBag:
    def __init__(self, writer: BagWriter) -> None:
        self._writer = writer

    def add(self, frame: Frame, animals: Sequence[Animal]) -> None:
        """Write what cascade_node would publish for a frame that `Recording.run` gave."""
        if not isinstance(frame, SourceFrame):
            frame = _source_frame(Viewer(InputSettings()).view(frame))
        header = exact_header(frame.stamp, frame.frame_id, bag_message)
        located = messages.detections_3d_message(animals, header, frame.camera, bag_message)
        for name, message in (
            (topics.DETECTIONS_3D, located),
            (topics.ACTIONS, messages.actions_message(animals, header, bag_message)),
            (topics.DETECTIONS, messages.detections_message(animals, header, bag_message)),
        ):
            topic = Topic(f"/{name}", message.__msgtype__)
            self._writer.write(Message(topic, max(frame.stamp, 0), encode(message)))


class Recording:
    """A video or an image folder, and the base of a bag's recording."""

    count: int
    """The number of frames. A video's header may be wrong about it."""
    fps: float
    damaged = 0
    """Frames that could not be decoded, for which the one before stood in."""

    def __init__(self, path: Path, settings: InputSettings) -> None:
        self.path, self._settings, self._viewer = path, settings, Viewer(settings)
        self._open()

    def _open(self) -> None:
        self._footage = open_footage(self.path, self._settings)
        self.count, self.fps = self._footage.count, self._footage.fps

    def _frames(self) -> Generator[SourceFrame, None, None]:
        return (_source_frame(self._viewer.view(frame)) for frame in self._footage)

    def run(self, pipeline: Pipeline) -> Generator[tuple[SourceFrame, list[Animal]], None, None]:
        """Every frame with its animals. Times count from the first frame and only go forward."""
        pipeline.reset()
        for frame in ahead(self._frames()):
            for time, pose in frame.poses:
                pipeline.add_pose(time, pose)
            right = None if frame.right is None else frame.right_camera
            yield frame, pipeline.update(frame, frame.camera, right)

    @contextmanager
    def results_bag(self, path: Path) -> Iterator[ResultsBag]:
        """A new bag, which appears at `path` only if the block succeeds."""
        refuse_existing(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".", dir=path.parent) as drafts:
            with closing(BagWriter(Path(drafts, path.name))) as writer:
                yield ResultsBag(writer)
            writer.folder.rename(path)


class _BagRecording(Recording):
    def _open(self) -> None:
        settings = self._settings
        if settings.image_topic == NONE:
            raise ZooError("there is nothing to analyse without an image topic")
        with closing(Bag(self.path)) as bag:
            self._choice = choose(
                bag, settings.image_topic, settings.right_topic, settings.pose_topic
            )
            self.count = bag.count(self._choice.left)
            stamps = [m.stamp() for m in itertools.islice(bag.messages([self._choice.left]), 60)]
        gaps = [b - a for a, b in itertools.pairwise(stamps) if b - a > SECOND // 1000]
        self.fps = round(SECOND / statistics.median(gaps), 3) if gaps else settings.fps or 30.0

    def _frames(self) -> Generator[SourceFrame, None, None]:
        origin, last, view, self.damaged = 0, None, None, 0
        with closing(Bag(self.path)) as bag:
            posed = itertools.chain(_with_poses(shots(bag, self._choice)), [None])
            for this, following in itertools.pairwise(posed):
                assert this
                shot, poses = this
                stamp, after = shot.left.stamp(), following[0].left.stamp() if following else 0
                if last is None:
                    origin = stamp
                elif last < after < last + SECOND and not last < stamp < after:
                    stamp = (last + after) // 2  # One stamp out of line.
                elif not 0 < stamp - last < LONGEST_PAUSE:
                    origin += stamp - last - round(SECOND / self.fps)
                time, timed, last = (stamp - origin) / SECOND, [], stamp
                for message in poses:
                    if abs(message.stamp() - stamp) < SECOND:
                        with suppress(ZooError):  # As on the live graph, a bad pose is left out.
                            timed.append(((message.stamp() - origin) / SECOND, pose_of(message)[0]))
                try:
                    frame, (frame_id, _) = shot.decode(time)
                except ZooError as error:
                    if view is None:
                        raise ZooError(f"{self.path}: frame 0: {error}") from None
                    view = replace(view, frame=replace(view.frame, time=time))
                    self.damaged += 1
                else:
                    view = self._viewer.view(frame, shot.cameras)
                yield replace(_source_frame(view, shot.left.stamp(), frame_id), poses=timed)


def _with_poses(events: Iterable[Shot | Message]) -> Iterator[tuple[Shot, list[Message]]]:
    poses: list[Message] = []
    for event in events:
        if isinstance(event, Shot):
            yield event, poses
            poses = []
        else:
            poses = [*poses[-255:], event]


def open_input(path: Path, settings: InputSettings | None = None) -> Recording:
    return (_BagRecording if is_bag(path) else Recording)(path, settings or InputSettings())


def _source_frame(
    view: View, stamp: int | None = None, frame_id: str = topics.LEFT_FRAME
) -> SourceFrame:
    stamp = round(view.frame.time * SECOND) if stamp is None else stamp
    return SourceFrame(
        **vars(view.frame),
        camera=view.left,
        right_camera=view.right,
        stamp=stamp,
        frame_id=frame_id,
    )
