"""The base of every node: checked parameters, a loop that never queues, and diagnostics."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import fields
from typing import Any, Generic

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header

from zoo_ar.camera import Camera
from zoo_ar.encodings import to_bgr
from zoo_ar.errors import ZooError
from zoo_ar.ros.process import stopping
from zoo_ar.ros.sensors import Lens, seconds
from zoo_ar.ros.topics import COMPRESSED
from zoo_ar.settings import Settings, allowed, parse
from zoo_ar.values import Array

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
OWN_PUBLISHERS = ("hmd_driver", "_NODE_NAME_UNKNOWN_")
"""The driver, and what ROS calls a node of which it has so far seen only the topics."""
SILENCE = 3.0
"""Seconds without a frame after which a node calls its input stale."""
LATENCY_FRAMES = 300
IDLE_WAIT = 1.0


class ZooNode(Node, Generic[Settings]):
    """Callbacks only store what arrives. `step` then works on the newest of it."""

    def __init__(self, name: str, settings: type[Settings]) -> None:
        super().__init__(name)
        given = {}
        for entry in fields(settings):  # type: ignore[arg-type]
            descriptor = ParameterDescriptor(
                description=entry.metadata["about"],
                additional_constraints=allowed(entry),
                read_only=True,
                dynamic_typing=True,
            )
            default = ",".join(entry.default) if isinstance(entry.default, tuple) else entry.default
            given[entry.name] = self.declare_parameter(entry.name, default, descriptor).value
        self.settings = parse(settings, given)
        self.finished = False
        self.wait = IDLE_WAIT
        """The longest time between two steps."""
        self.dropped = 0
        """Frames that were skipped because a newer one had arrived."""
        self._received = 0
        self._latencies: deque[float] = deque(maxlen=LATENCY_FRAMES)
        self._frames = self._frames_reported = 0
        self._last_frame = self._last_report = time.monotonic()
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 4)
        self._steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(1.0, self._report, clock=self._steady)
        self._spinner = SingleThreadedExecutor()
        self._spinner.add_node(self)

    def subscribe(
        self, kind: type, topic: str, store: Callable[[Any], None], depth: int = 1
    ) -> Subscription:
        """Subscribe best effort, which matches every publisher. A bad message is dropped."""
        quality = QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)
        return self.subscribe_with(kind, topic, store, quality)

    def subscribe_with(
        self,
        kind: type,
        topic: str,
        store: Callable[[Any], None],
        quality: QoSProfile,
        raw: bool = False,
    ) -> Subscription:
        def receive(message: Any) -> None:
            self._received += 1
            try:
                store(message)
            except ZooError as error:
                self.warn(f"dropped a message on {self.resolve_topic_name(topic)}: {error}")

        return self.create_subscription(kind, topic, receive, quality, raw=raw)

    def subscribe_images(
        self, topic: str, store: Callable[[Header, Array], None], depth: int
    ) -> None:
        """Subscribe to a camera's pictures, raw or compressed as the topic's name says.

        Fast DDS's default buffers hold less than one raw frame, so from a publisher without our
        profile next to none arrive best effort. From a reliable one they are taken reliably.
        """
        name = self.resolve_topic_name(topic)
        kind = CompressedImage if name.endswith(COMPRESSED) else Image

        def take(message: Image | CompressedImage) -> None:
            store(message.header, to_bgr(message))

        subscription = self.subscribe(kind, topic, take, depth)

        def adapt() -> None:
            nonlocal subscription
            ends = self.get_publishers_info_by_topic(name)
            reliable = all(e.qos_profile.reliability == ReliabilityPolicy.RELIABLE for e in ends)
            foreign = all(end.node_name not in OWN_PUBLISHERS for end in ends)
            wanted = ReliabilityPolicy["RELIABLE" if reliable and foreign else "BEST_EFFORT"]
            if ends and wanted != subscription.qos_profile.reliability:
                self.destroy_subscription(subscription)
                quality = QoSProfile(depth=depth, reliability=wanted)
                subscription = self.subscribe_with(kind, topic, take, quality)

        self.create_timer(IDLE_WAIT, adapt, clock=self._steady)

    def warn(self, text: str) -> None:
        self.get_logger().warning(text, throttle_duration_sec=10.0)

    def now(self) -> float:
        return float(self.get_clock().now().nanoseconds * 1e-9)

    def receive(self, timeout: float) -> None:
        """Wait for a message, then take all that are ready."""
        for _ in range(100):
            if not self.receive_one(timeout):
                return
            timeout = 0.0

    def receive_one(self, timeout: float) -> bool:
        """Whether a message came. Topics take turns only while the timeout stays the same."""
        before = self._received
        self._spinner.spin_once(timeout_sec=timeout)
        return self._received > before

    @property
    def running(self) -> bool:
        return not (self.finished or stopping.is_set())

    def run(self) -> None:
        while self.running:
            self.receive(timeout=self.wait)
            self.step()

    def step(self) -> None:
        raise NotImplementedError

    def destroy_node(self) -> None:
        self._spinner.shutdown()
        super().destroy_node()

    def count_frame(self, header: Header) -> None:
        """Note that the frame with this header is done."""
        self._latencies.append(self.now() - seconds(header))
        self._frames += 1
        self._last_frame = time.monotonic()

    def _report(self) -> None:
        now, fresh = time.monotonic(), self._frames - self._frames_reported
        stale = now - self._last_frame > SILENCE
        values = {
            "rate_hz": f"{fresh / (now - self._last_report):.1f}",
            "latency_p95_ms": f"{1000 * np.percentile(self._latencies, 95):.1f}" if fresh else "",
            "frames": str(self._frames),
            "dropped_frames": str(self.dropped),
        }
        status = DiagnosticStatus(
            level=DiagnosticStatus.STALE if stale else DiagnosticStatus.OK,
            name=self.get_fully_qualified_name(),
            message="no frames arrive" if stale else "running",
            hardware_id="zoo_ar",
            values=[KeyValue(key=key, value=value) for key, value in values.items()],
        )
        header = Header(stamp=self.get_clock().now().to_msg())
        self._diagnostics.publish(DiagnosticArray(header=header, status=[status]))
        self._frames_reported, self._last_report = self._frames, now


class CameraWatch(Lens):
    """The calibration that goes with an image topic."""

    def __init__(self, node: ZooNode[Any], image_topic: str, info_topic: str) -> None:
        super().__init__(node.resolve_topic_name(image_topic))
        self._node = node
        node.subscribe(CameraInfo, info_topic, self.store)

    def camera(self, image: Array) -> Camera:
        """The calibration if it is for this image's size, else an assumed one."""
        height, width = image.shape[:2]
        if told := self.told:
            if (told.width, told.height) == (width, height):
                return told
            self._node.warn(
                f"the calibration is for {told.width}×{told.height} but the images are "
                f"{width}×{height}; going on without it"
            )
        return Camera.assumed(width, height)
