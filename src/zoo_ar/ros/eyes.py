"""Subscriptions to a camera: its pictures and its calibration."""

import time
from collections.abc import Callable
from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header

from zoo_ar.calibration import Fitting
from zoo_ar.camera import Camera
from zoo_ar.encodings import to_bgr
from zoo_ar.errors import ZooError
from zoo_ar.ros.dds import udp_topics
from zoo_ar.ros.node import IDLE_WAIT, ZooNode
from zoo_ar.ros.sensors import Lens, seconds
from zoo_ar.ros.silence import OWN_PUBLISHERS
from zoo_ar.ros.topics import COMPRESSED, LEFT
from zoo_ar.values import Array

FIRST_LOOKS, QUICK_LOOK = 40, 0.05
"""How often, and how many seconds apart, a new subscription looks for its publishers."""
PAUSE = 2
"""Looks from one subscription to the next, so that it hears no part of the last one's frames."""


def subscribe_images(
    node: ZooNode[Any], topic: str, store: Callable[[Header, Array], None], depth: int
) -> None:
    """Subscribe to a camera's pictures, raw or compressed as the topic's name says.

    Only our own shared memory is sure to hold a raw frame. Through anything else many are lost
    best effort, so a reliable publisher's are taken reliably.
    The left eye's stamps drive the node's `timeline`.
    """
    name = node.resolve_topic_name(topic)
    kind = CompressedImage if name.endswith(COMPRESSED) else Image
    raw_over_udp = kind is Image and name in udp_topics()

    def take(message: Image | CompressedImage) -> None:
        if node.paused:
            return
        image = to_bgr(message)
        if topic == LEFT:
            stuck = node.timeline.stuck
            if not node.timeline.admit(seconds(message.header), time.monotonic()):
                raise ZooError("its stamp is out of order")
            if stuck is None and node.timeline.stuck is not None:
                node.warn(f"the stamps on {name} stand still; going by arrival, with no range")
        store(message.header, image)

    subscription: Subscription | None = node.subscribe(kind, topic, take, depth)
    reliability, looks = ReliabilityPolicy.BEST_EFFORT, 0
    if topic == LEFT:
        node.silence.expect(LEFT)

    def adapt() -> None:
        nonlocal subscription, reliability, looks
        looks += 1
        ends = node.get_publishers_info_by_topic(name)
        reliable = all(e.qos_profile.reliability == ReliabilityPolicy.RELIABLE for e in ends)
        lossy = raw_over_udp or all(end.node_name not in OWN_PUBLISHERS for end in ends)
        wanted = ReliabilityPolicy["RELIABLE" if reliable and lossy else "BEST_EFFORT"]
        if subscription and ends and wanted != reliability:
            node.destroy_subscription(subscription)
            subscription, reliability, looks = None, wanted, 0
        elif not subscription and looks == PAUSE:
            quality = QoSProfile(depth=depth, reliability=reliability)
            subscription = node.subscribe_with(kind, topic, take, quality)
        timer.timer_period_ns = round(1e9 * (QUICK_LOOK if looks < FIRST_LOOKS else IDLE_WAIT))
        timer.reset()

    timer = node.create_timer(QUICK_LOOK, adapt, clock=node.steady)


class NewestImage:
    """The left eye's newest picture, until it is taken."""

    def __init__(self, node: ZooNode[Any]) -> None:
        self.waiting: tuple[Header, Array] | None = None
        self._diagnostics = node.diagnostics
        subscribe_images(node, LEFT, self._store, depth=2)

    def _store(self, header: Header, image: Array) -> None:
        self._diagnostics.dropped += self.waiting is not None
        self.waiting = (header, image)

    def take(self) -> tuple[Header, Array] | None:
        newest, self.waiting = self.waiting, None
        return newest


class CameraWatch(Lens):
    """The calibration that goes with an image topic."""

    def __init__(self, node: ZooNode[Any], image_topic: str, info_topic: str) -> None:
        super().__init__(node.resolve_topic_name(image_topic))
        self._fitting = Fitting(node.warn)
        node.subscribe(CameraInfo, info_topic, self.store)

    def camera(self, image: Array) -> Camera:
        """The calibration if it can be fitted to this image, else an assumed one."""
        return self._fitting.camera(self.told, image)
