"""A bag's messages in order, with the parts of each camera frame put together."""

from collections import deque
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import astuple, dataclass
from typing import Any

from zoo_ar.bags.choice import Choice
from zoo_ar.bags.messages import SECOND, Message
from zoo_ar.bags.reader import Bag
from zoo_ar.camera import Camera
from zoo_ar.encodings import to_bgr
from zoo_ar.errors import ZooError
from zoo_ar.pose import Pose
from zoo_ar.ros.sensors import Lens, read_pose
from zoo_ar.values import EYE_GAP, Frame

READ_AHEAD, MOST_AHEAD = SECOND // 2, 32
"""How long after a left image its partners may have been recorded: in time, and in frames."""


@dataclass(frozen=True)
class Shot:
    """One camera frame, not yet decoded."""

    left: Message
    right: Message | None
    cameras: tuple[Camera | None, Camera | None]

    @property
    def time(self) -> int:
        return self.left.time

    def decode(self, time: float) -> tuple[Frame, tuple[str, str]]:
        """The frame, put at `time`, and each eye's frame_id."""
        left = self.left.decode()
        if self.right is None:
            return Frame(time, to_bgr(left)), (left.header.frame_id, "")
        right, delay = self.right.decode(), (self.right.stamp() - self.left.stamp()) / SECOND
        frame = Frame(time, to_bgr(left), to_bgr(right), delay)
        return frame, (left.header.frame_id, right.header.frame_id)


def pose_of(message: Message) -> tuple[Pose, str]:
    """The pose in a message of any of the pose types, and the frame that it is in."""
    decoded = message.decode()
    holder: Any = decoded.pose if hasattr(decoded.pose, "pose") else decoded
    return read_pose(holder), decoded.header.frame_id


def shots(
    bag: Bag, choice: Choice, start: int = 0, also: Collection[str] = ()
) -> Iterator[Shot | Message]:
    """The frames from `start` on, each after the poses that reach it, among the topics in `also`.

    What was latched before `start` comes first, and a calibration sent only once still holds.
    """
    pairing = _Pairing(choice)
    names = {*astuple(choice), *also} - {""}
    if start > bag.start:
        for info in filter(None, (choice.left_info, choice.right_info)):
            pairing.note(next(bag.messages([info])))
        latched = {topic.name for topic in bag.counts if topic.latched and topic.name in also}
        for message in bag.messages(latched):
            if message.time >= start:
                break
            yield message
    waiting: deque[Message] = deque()
    frames = 0

    def release() -> Iterator[Shot | Message]:
        nonlocal frames
        message = waiting.popleft()
        if message.topic.name in also or message.topic.name == choice.pose:
            yield message
        if message.topic.name == choice.left:
            frames -= 1
            for pose in pairing.late_poses(message, waiting):
                waiting.remove(pose)
                yield pose._replace(time=message.time)
            yield pairing.shot(message)
        elif message.topic.name == choice.pose:
            pairing.posed = message.stamp()

    for message in bag.messages(names, start):
        pairing.note(message)
        waiting.append(message)
        frames += message.topic.name == choice.left
        while message.time - waiting[0].time > READ_AHEAD or frames > MOST_AHEAD:
            yield from release()
    while waiting:
        yield from release()


class _Pairing:
    def __init__(self, choice: Choice) -> None:
        self._choice = choice
        self._recent: dict[str, deque[Message]] = {
            name: deque(maxlen=2 * MOST_AHEAD)
            for name in (choice.right, choice.left_info, choice.right_info)
        }
        self._lenses = Lens(choice.left), Lens(choice.right)
        self.posed = -1
        """The stamp of the last pose that was given out."""

    def note(self, message: Message) -> None:
        if message.topic.name in self._recent:
            self._recent[message.topic.name].append(message)

    def late_poses(self, left: Message, waiting: deque[Message]) -> list[Message]:
        """Poses recorded after an image, up to the first that is not older than it."""
        late = []
        for message in waiting:
            if message.topic.name == self._choice.pose and self.posed < left.stamp():
                late.append(message)
                self.posed = message.stamp()
        return late

    def shot(self, left: Message) -> Shot:
        choice, stamp = self._choice, left.stamp()
        right = self._nearest(choice.right, stamp)
        if right and abs(right.stamp() - stamp) > EYE_GAP * SECOND:
            right = None
        for lens, name in zip(self._lenses, (choice.left_info, choice.right_info), strict=True):
            if info := self._nearest(name, stamp):
                with suppress(ZooError):  # As on the live graph, a bad calibration is left out.
                    lens.store(info.decode())
        return Shot(left, right, (self._lenses[0].told, self._lenses[1].told))

    def _nearest(self, name: str, stamp: int) -> Message | None:
        return min(self._recent[name], key=lambda m: abs(m.stamp() - stamp), default=None)
