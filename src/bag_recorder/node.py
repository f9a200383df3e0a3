"""bag_recorder: writes the headset's topics and the results into a bag."""

import time
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import serialize_message

from bag_recorder.settings import RecorderSettings
from bag_recorder.spool import Spool
from zoo_ar.bags.messages import COMPRESSED_IMAGE, IMAGE, Message, Topic
from zoo_ar.bags.writer import BagWriter
from zoo_ar.encodings import to_bgr
from zoo_ar.errors import ZooError
from zoo_ar.ros import topics
from zoo_ar.ros.kinds import ros_type
from zoo_ar.ros.node import ZooNode
from zoo_ar.ros.sensors import exact_header, jpeg_message

SIGNS_OF_LIFE = ("/diagnostics", topics.LABEL_INFO)
"""What a graph publishes even if its source fails. A bag of these alone is not kept."""
RECORDED = (
    *(*SIGNS_OF_LIFE, "/tf", "/tf_static", topics.POSE, topics.RIGHT_INFO),
    *(topics.DETECTIONS, topics.ACTIONS, topics.DETECTIONS_3D, topics.PROPOSALS),
    *(topics.POSTURES, topics.DOWN),
)
BACKLOG = 200
"""Messages of each topic that wait while the processor is busy."""
LOOK_EVERY, FLUSH_EVERY = 0.1, 0.5
LINGER, LONGEST_DRAIN = 0.3, 10.0
"""Seconds for which the last messages are awaited, and for which a backlog is worked off."""
IDLE = 10
"""Turns without a message that show the backlog to be empty. A timer takes a turn too."""


class BagRecorder(ZooNode[RecorderSettings]):
    def __init__(self) -> None:
        super().__init__("bag_recorder", RecorderSettings)
        settings = self.settings
        if not settings.record:
            raise ZooError("record must name the folder for the bag")
        images = () if settings.record_images == "none" else (topics.RIGHT, topics.LEFT)
        self._images = [self.resolve_topic_name(name) for name in images]
        # hmd_driver starts a file once its left eye is subscribed to, so that comes last.
        wanted = (*RECORDED, *settings.record_topics, *images, topics.LEFT_INFO)
        self._missing = list(dict.fromkeys(map(self.resolve_topic_name, wanted)))
        self._trivial = set(map(self.resolve_topic_name, SIGNS_OF_LIFE))
        self._left = self.resolve_topic_name(topics.LEFT).removesuffix(topics.COMPRESSED)
        self._epoch = time.time_ns() - time.monotonic_ns()
        self._began: float | None = None
        self._looked = self._flushed = 0.0
        self._bag = BagWriter(Path(settings.record).expanduser(), settings.record_storage)
        self._spool = Spool(self._bag, self.warn)
        self.get_logger().info(f"recording into {self._bag.folder}")

    def run(self) -> None:
        with closing(self._spool):
            while self.running:
                self.step()
            end = time.monotonic() + (0.0 if self.finished else LINGER)
            while time.monotonic() < end:
                self.step()
            idle = 0
            while idle < IDLE and time.monotonic() < end + LONGEST_DRAIN:
                idle = 0 if self.receive_one(timeout=0.0) else idle + 1
        self._conclude()

    def step(self) -> None:
        self.receive_one(timeout=LOOK_EVERY)
        now = time.monotonic()
        if now - self._looked > LOOK_EVERY:
            self._looked = now
            self._missing = [name for name in self._missing if not self._follow(name)]
        if now - self._flushed > FLUSH_EVERY:
            self._flushed = now
            self._spool.flush()
        self.finished = 0 < self.settings.record_duration <= now - (self._began or now)

    def _conclude(self) -> None:
        bag = self._bag
        if self._began is None:
            bag.discard()
            self.get_logger().warning(f"nothing was published, so {bag.folder} was not kept")
            return
        frames = sum(count for topic, count in bag.counts.items() if self._is_left(topic))
        size = bag.file.stat().st_size / 1e6
        self.get_logger().info(
            f"recorded {frames} frames and {bag.counts.total()} messages in all, "
            f"{size:.1f} MB, into {bag.folder}"
        )

    def _follow(self, name: str) -> bool:
        """Subscribe as the topic's publishers allow. False while it has none."""
        compress = name in self._images and self.settings.record_images == "compressed"
        offered = [name + topics.COMPRESSED, name] if compress else [name]
        for source in offered:
            if ends := self.get_publishers_info_by_topic(source):
                break
        else:
            return False
        kind, profiles = ends[0].topic_type, [end.qos_profile for end in ends]
        reliable = all(p.reliability == ReliabilityPolicy.RELIABLE for p in profiles)
        latched = all(p.durability == DurabilityPolicy.TRANSIENT_LOCAL for p in profiles)
        quality = QoSProfile(
            depth=BACKLOG,
            reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        )
        if compress and kind == IMAGE:
            store = partial(self._store_jpeg, Topic(offered[0], COMPRESSED_IMAGE, latched))
            self.subscribe_with(ros_type(kind), source, store, quality)
            return True
        try:
            store = partial(self._store, Topic(source, kind, latched))
            self.subscribe_with(ros_type(kind), source, store, quality, raw=True)
        except ImportError:
            self.get_logger().warning(f"{source} is not recorded: {kind} is not installed")
        return True

    def _store_jpeg(self, topic: Topic, image: Any) -> None:
        self._store(topic, serialize_message(jpeg_message(to_bgr(image), image.header)))

    def _store(self, topic: Topic, data: bytes) -> None:
        message = Message(topic, self._epoch + time.monotonic_ns(), data)
        self._spool.add(message)
        if self._began is None and topic.name not in self._trivial:
            self._began = time.monotonic()
        if self._is_left(topic):
            self.count_frame(exact_header(message.stamp(), ""))

    def _is_left(self, topic: Topic) -> bool:
        return topic.name.removesuffix(topics.COMPRESSED) == self._left
