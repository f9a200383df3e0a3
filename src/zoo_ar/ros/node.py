"""The base of every node: checked parameters, and a loop that never queues."""

import math
import re
import signal
import time
from collections.abc import Callable, Collection
from dataclasses import asdict, fields
from typing import Any, Generic

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription
from std_msgs.msg import Header

from zoo_ar.errors import ZooError
from zoo_ar.ros.diagnostics import Diagnostics
from zoo_ar.ros.process import stopping
from zoo_ar.ros.sensors import seconds
from zoo_ar.ros.silence import Silence
from zoo_ar.settings import Settings, allowed, parse
from zoo_ar.timeline import Timeline

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
IDLE_WAIT, WARN_EVERY = 1.0, 10.0
STUCK = 5.0
"""Seconds of processor time for taking one message, after which the kernel ends the node.

Fast DDS can spin for ever on a half-received frame, and no Python runs meanwhile.
"""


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
        self.diagnostics, self.silence = Diagnostics(self), Silence(self)
        self.steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(1.0, self._report, clock=self.steady)
        self._received = 0
        self._warned: dict[str, float] = {}
        self._spinner = SingleThreadedExecutor()
        self._spinner.add_node(self)

    def reconfigure(self, settings: Settings) -> None:
        """Take up new settings, or raise a ZooError and keep the old."""
        raise NotImplementedError

    def _set(self, parameters: list[Parameter]) -> SetParametersResult:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)  # Loading models may take long.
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
            self.silence.heard[topic] = time.monotonic()
            try:
                store(message)
            except ZooError as error:
                self.warn(f"dropped a message on {self.resolve_topic_name(topic)}: {error}")

        return self.create_subscription(kind, topic, receive, quality, raw=raw)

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
        signal.setitimer(signal.ITIMER_VIRTUAL, STUCK)
        try:
            self._spinner.spin_once(timeout_sec=timeout)
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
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
        self.diagnostics.count(
            self.now() - seconds(header) if self.timeline.stuck is None else None
        )

    def _report(self) -> None:
        now = time.monotonic()
        # After a longer gap, it was this node that did not listen.
        if now - self.diagnostics.last_report < 2 * IDLE_WAIT:
            self.silence.explain(has_images=now - self.diagnostics.last_frame <= IDLE_WAIT)
        self.diagnostics.report(self.paused)
