"""The base of every node: checked parameters, a loop that never queues, and diagnostics."""

import math
import re
import time
from collections import deque
from collections.abc import Callable, Collection
from dataclasses import asdict, fields
from typing import Any, Generic

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header

from zoo_ar.calibration import Fitting
from zoo_ar.camera import Camera
from zoo_ar.encodings import to_bgr
from zoo_ar.errors import ZooError
from zoo_ar.ros.process import stopping
from zoo_ar.ros.sensors import Lens, seconds
from zoo_ar.ros.topics import (
    CAMERA_MOTION,
    COMPRESSED,
    FLOW,
    FLOW_DEBUG,
    LEFT,
    MOTION_DEBUG,
    OVERLAY,
)
from zoo_ar.settings import Settings, allowed, parse
from zoo_ar.timeline import Timeline
from zoo_ar.values import Array

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
OWN_PUBLISHERS = ("hmd_driver", "_NODE_NAME_UNKNOWN_")
"""The driver, and what ROS calls a node of which it has so far seen only the topics."""
IMAGE_TYPES = {"sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"}
SILENCE = 2.5
"""Seconds without a frame after which a node calls its input stale."""
READY_TIMEOUT = 30.0
"""Seconds for which the driver waits for the other nodes before its first frame."""
WARN_EVERY, EXPLAIN_FOR = 10.0, 15.0
FIRST_LOOKS, QUICK_LOOK = 20, 0.1
"""How often, and how many seconds apart, a new node looks for its publishers."""
LATENCY_FRAMES = 300
IDLE_WAIT = 1.0


class ZooNode(Node, Generic[Settings]):
    """Callbacks only store what arrives. `step` then works on the newest of it."""

    def __init__(self, name: str, settings: type[Settings], live: Collection[str] = ()) -> None:
        """The `live` parameters may be set while the node runs. They go to `reconfigure`."""
        super().__init__(name)
        given = {}
        for entry in fields(settings):  # type: ignore[arg-type]
            descriptor = ParameterDescriptor(
                description=entry.metadata["about"],
                additional_constraints=allowed(entry),
                read_only=entry.name not in live,
                dynamic_typing=True,
            )
            default = ",".join(entry.default) if isinstance(entry.default, tuple) else entry.default
            given[entry.name] = self.declare_parameter(entry.name, default, descriptor).value
        self.settings = parse(settings, given)
        self.add_on_set_parameters_callback(self._set)
        self.finished = self.paused = False
        self.timeline = Timeline()
        self.wait = IDLE_WAIT
        """The longest time between two steps."""
        self.dropped = 0
        """Frames that were skipped because a newer one had arrived."""
        self.figures: dict[str, str] = {}
        """What else the node reports on /diagnostics."""
        self._received = 0
        self._warned: dict[str, float] = {}
        self._heard: dict[str, float] = {}
        self._expected: dict[str, str] = {}
        self._explained: dict[str, str] = {}
        self._latencies: deque[float] = deque(maxlen=LATENCY_FRAMES)
        self._frames = self._frames_reported = 0
        self._last_frame = self._last_report = self._listening = time.monotonic()
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 4)
        self._steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(1.0, self._report, clock=self._steady)
        self._spinner = SingleThreadedExecutor()
        self._spinner.add_node(self)

    def reconfigure(self, settings: Settings) -> None:
        """Take up new settings, or raise a ZooError and keep the old."""
        raise NotImplementedError

    def _set(self, parameters: list[Parameter]) -> SetParametersResult:
        values = asdict(self.settings)  # type: ignore[call-overload]
        values |= {given.name: given.value for given in parameters if given.name in values}
        try:
            if (settings := parse(type(self.settings), values)) != self.settings:
                self.reconfigure(settings)
                self.settings = settings
        except ZooError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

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
            self._heard[topic] = time.monotonic()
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
        The left eye's stamps drive the `timeline`.
        """
        name = self.resolve_topic_name(topic)
        kind = CompressedImage if name.endswith(COMPRESSED) else Image

        def take(message: Image | CompressedImage) -> None:
            if self.paused:
                return
            image = to_bgr(message)
            if topic == LEFT:
                stuck = self.timeline.stuck
                if not self.timeline.admit(seconds(message.header), time.monotonic()):
                    raise ZooError("its stamp is out of order")
                if stuck is None and self.timeline.stuck is not None:
                    self.warn(f"the stamps on {name} stand still; going by arrival, with no range")
            store(message.header, image)

        subscription, looks = self.subscribe(kind, topic, take, depth), 0
        if topic == LEFT:
            self._expected[LEFT], self._listening = "", time.monotonic()

        def adapt() -> None:
            nonlocal subscription, looks
            if (looks := looks + 1) == FIRST_LOOKS:
                timer.timer_period_ns = round(IDLE_WAIT * 1e9)
            ends = self.get_publishers_info_by_topic(name)
            reliable = all(e.qos_profile.reliability == ReliabilityPolicy.RELIABLE for e in ends)
            foreign = all(end.node_name not in OWN_PUBLISHERS for end in ends)
            wanted = ReliabilityPolicy["RELIABLE" if reliable and foreign else "BEST_EFFORT"]
            if ends and wanted != subscription.qos_profile.reliability:
                self.destroy_subscription(subscription)
                quality = QoSProfile(depth=depth, reliability=wanted)
                subscription = self.subscribe_with(kind, topic, take, quality)

        timer = self.create_timer(QUICK_LOOK, adapt, clock=self._steady)

    def expect(self, topic: str, consequence: str) -> None:
        """Say so in the log when images arrive and nothing does on this subscribed topic."""
        self._expected[topic] = consequence

    def time_of(self, header: Header) -> float:
        """The time of the newest left image, or of a result, even if the stamps stand still."""
        return self.timeline.time_of(seconds(header))

    def warn(self, text: str) -> None:
        """Throttled for each kind of fault, so that a frequent one hides no other."""
        kind, now = re.sub(r"\d+", "", text), time.monotonic()
        if now - self._warned.get(kind, -math.inf) > WARN_EVERY:
            recent = {old: at for old, at in self._warned.copy().items() if now - at < WARN_EVERY}
            self._warned = recent | {kind: now}
            self.get_logger().warning(text)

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
        if self.timeline.stuck is None:
            self._latencies.append(self.now() - seconds(header))
        self._frames += 1
        self._last_frame = time.monotonic()

    def _report(self) -> None:
        now, fresh = time.monotonic(), self._frames - self._frames_reported
        stale = now - self._last_frame > SILENCE and not self.paused
        timed = fresh and self.timeline.stuck is None
        values = {
            "rate_hz": f"{fresh / (now - self._last_report):.1f}",
            "latency_p95_ms": f"{1000 * np.percentile(self._latencies, 95):.1f}" if timed else "",
            "frames": str(self._frames),
            "dropped_frames": str(self.dropped),
            **self.figures,
        }
        status = DiagnosticStatus(
            level=DiagnosticStatus.STALE if stale else DiagnosticStatus.OK,
            name=self.get_fully_qualified_name(),
            message="no frames arrive" if stale else "paused" if self.paused else "running",
            hardware_id="zoo_ar",
            values=[KeyValue(key=key, value=value) for key, value in values.items()],
        )
        header = Header(stamp=self.get_clock().now().to_msg())
        self._diagnostics.publish(DiagnosticArray(header=header, status=[status]))
        if now - self._last_report < 2 * IDLE_WAIT:  # Or else it was this node that did not listen.
            self._explain_silence(now)
        self._frames_reported, self._last_report = self._frames, now

    def _explain_silence(self, now: float) -> None:
        """When an expected topic falls silent, and again if the reason soon changes."""
        for topic, consequence in self._expected.items():
            silence = now - self._heard.get(topic, self._listening)
            if topic != LEFT and now - self._last_frame > IDLE_WAIT:
                self._heard[topic] = now  # Without images it has nothing to say.
            elif silence < SILENCE:
                self._explained.pop(topic, None)
            elif topic not in self._explained or silence < EXPLAIN_FOR:
                name = self.resolve_topic_name(topic)
                cause = "its publisher is silent" if self.count_publishers(name) else "no publisher"
                text = f"nothing arrives on {name} ({cause}); {consequence or self._image_topics()}"
                if text != self._explained.get(topic) and not self._awaits_driver(now):
                    self._explained[topic] = text
                    self.get_logger().warning(text)

    def _awaits_driver(self, now: float) -> bool:
        """Our driver says by itself what keeps its first frame."""
        ends = self.get_publishers_info_by_topic(self.resolve_topic_name(LEFT))
        starting = LEFT not in self._heard and now - self._listening < READY_TIMEOUT
        return starting and any(end.node_name in OWN_PUBLISHERS for end in ends)

    def _image_topics(self) -> str:
        results = (FLOW, CAMERA_MOTION, FLOW_DEBUG, MOTION_DEBUG, OVERLAY)
        found = [
            name
            for name, kinds in sorted(self.get_topic_names_and_types())
            if IMAGE_TYPES & set(kinds)
            and self.count_publishers(name)
            and not name.endswith(results)
        ]
        listed = f"choose with left_image:= among {', '.join(found)}"
        return listed if found else "no camera publishes images in this ROS domain"


class CameraWatch(Lens):
    """The calibration that goes with an image topic."""

    def __init__(self, node: ZooNode[Any], image_topic: str, info_topic: str) -> None:
        super().__init__(node.resolve_topic_name(image_topic))
        self._fitting = Fitting(node.warn)
        node.subscribe(CameraInfo, info_topic, self.store)

    def camera(self, image: Array) -> Camera:
        """The calibration if it can be fitted to this image, else an assumed one."""
        return self._fitting.camera(self.told, image)
