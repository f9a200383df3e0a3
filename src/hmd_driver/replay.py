"""A bag as a source: its camera, its pose, and the other topics that are played beside them."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from hmd_driver.settings import DriverSettings
from hmd_driver.sources import View, Viewer
from zoo_ar.bags.choice import NONE, RESULT, choose
from zoo_ar.bags.messages import SECOND, Message, Topic
from zoo_ar.bags.reader import Bag
from zoo_ar.bags.shots import READ_AHEAD, Shot, pose_of, shots
from zoo_ar.errors import ZooError
from zoo_ar.pose import Pose
from zoo_ar.ros import topics

HEADSET_FRAMES = (topics.HEAD_FRAME, topics.LEFT_FRAME, topics.RIGHT_FRAME)


@dataclass(frozen=True)
class RecordedView:
    view: View
    stamp: int
    frame_ids: tuple[str, str]
    """Each eye's frame_id. It is empty where the driver's own is meant."""


@dataclass(frozen=True)
class RecordedPose:
    stamp: float
    pose: Pose
    world: str


Event = RecordedView | RecordedPose | tuple[Topic, bytes]


class Replay:
    def __init__(self, settings: DriverSettings, warn: Callable[[str], None]) -> None:
        self._settings, self._warn, self._viewer = settings, warn, Viewer(settings, warn)
        self._bag = bag = Bag(Path(settings.source).expanduser())
        posed = settings.tracker == "auto" and not any(settings.swing)
        pose = settings.pose_topic if posed else NONE
        self.choice = choose(bag, settings.image_topic, settings.right_topic, pose)
        timed = [self.choice.left] if self.choice.left else None
        if (first := next(bag.messages(timed), None)) is None:
            raise ZooError(f"{bag.path}: the bag is empty")
        self._start = first.time + round(settings.start_offset * SECOND)
        if next(bag.messages(timed, self._start), None) is None:
            raise ZooError(f"{bag.path}: the bag ends before {settings.start_offset:g} s")
        image = bag.first_sound(self.choice.left)
        self.epoch = self._start + (image.stamp() - image.time if image else 0)
        """The time at which play starts, in nanoseconds on the clock that stamped the images."""

    def other_topics(self, own: Collection[str]) -> list[Topic]:
        """What is played as it was recorded: all but the results and the driver's `own` topics."""
        return [
            topic
            for topic, count in self._bag.counts.items()
            if count
            and topic.encoding in ("cdr", "ros1")
            and f"/{topic.name.lstrip('/')}" not in own
            and (self._settings.recorded_results or not RESULT.fullmatch(topic.name))
        ]

    def events(self, others: Collection[Topic]) -> Iterator[tuple[float, Event]]:
        """One pass, with the seconds since `epoch` at which each event is due."""
        skips = self._settings.start_offset > 0
        start = self._start - READ_AHEAD if skips else 0
        for item in shots(self._bag, self.choice, max(start, 0), {t.name for t in others}):
            due, early = max(item.time - self._start, 0) / SECOND, skips and item.time < self._start
            if isinstance(item, Shot):
                if not early and (view := self._view(item, due)):
                    yield due, view
                continue
            try:
                if item.topic.name == self.choice.pose and not early:
                    yield due, RecordedPose(item.stamp() / SECOND, *pose_of(item))
                if item.topic in others and (item.topic.latched or not early) and self._plays(item):
                    yield due, (item.topic, item.cdr())
            except ZooError as error:
                self._warn(f"left out a message on {item.topic.name}: {error}")

    def _view(self, shot: Shot, time: float) -> RecordedView | None:
        try:
            frame, ids = shot.decode(time)
        except ZooError as error:
            self._warn(f"left out a frame of {self.choice.left}: {error}")
            return None
        left, right = ("" if name.endswith(HEADSET_FRAMES) else name for name in ids)
        return RecordedView(
            self._viewer.view(frame, shot.cameras), shot.left.stamp(), (left, right)
        )

    def _plays(self, message: Message) -> bool:
        """The headset's own transforms are the driver's to publish."""
        if message.topic.kind != "tf2_msgs/msg/TFMessage" or not self.choice.left:
            return True
        return not all(
            t.child_frame_id.endswith(HEADSET_FRAMES) for t in message.decode().transforms
        )
