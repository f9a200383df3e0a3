"""What a node says of itself on /diagnostics."""

import time
from collections import deque

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node
from std_msgs.msg import Header

from zoo_ar.ros.silence import SILENCE

LATENCY_FRAMES = 300


class Diagnostics:
    def __init__(self, node: Node) -> None:
        self.dropped = 0
        """Frames that were skipped because a newer one had arrived."""
        self.figures: dict[str, str] = {}
        """What else the node reports."""
        self.last_frame = self.last_report = time.monotonic()
        self._node = node
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 4)
        self._latencies: deque[float] = deque(maxlen=LATENCY_FRAMES)
        self._frames = self._frames_reported = 0
        self._timed = False

    def count(self, latency: float | None) -> None:
        """A frame is done. It has no latency if the stamps stand still."""
        self._frames, self.last_frame = self._frames + 1, time.monotonic()
        if latency is not None:
            self._latencies.append(latency)
            self._timed = True

    def report(self, paused: bool) -> None:
        now, fresh = time.monotonic(), self._frames - self._frames_reported
        stale = now - self.last_frame > SILENCE and not paused
        latency = f"{1000 * np.percentile(self._latencies, 95):.1f}" if self._timed else ""
        values = {
            "rate_hz": f"{fresh / (now - self.last_report):.1f}",
            "latency_p95_ms": latency,
            "frames": str(self._frames),
            "dropped_frames": str(self.dropped),
            **self.figures,
        }
        status = DiagnosticStatus(
            level=DiagnosticStatus.STALE if stale else DiagnosticStatus.OK,
            name=self._node.get_fully_qualified_name(),
            message="no frames arrive" if stale else "paused" if paused else "running",
            hardware_id="zoo_ar",
            values=[KeyValue(key=key, value=value) for key, value in values.items()],
        )
        header = Header(stamp=self._node.get_clock().now().to_msg())
        self._publisher.publish(DiagnosticArray(header=header, status=[status]))
        self._frames_reported, self.last_report, self._timed = self._frames, now, False
