"""Says in the log why nothing appears: which topic is silent, and which cameras there are."""

import time

from rclpy.node import Node

from zoo_ar.ros.topics import CAMERA_MOTION, FLOW, FLOW_DEBUG, LEFT, MOTION_DEBUG, OVERLAY

OWN_PUBLISHERS = ("hmd_driver", "_NODE_NAME_UNKNOWN_")
"""The driver, and what ROS calls a node of which it has so far seen only the topics."""
IMAGE_TYPES = {"sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"}
SILENCE = 2.5
"""Seconds without a frame after which a node calls its input stale."""
READY_TIMEOUT = 30.0
"""Seconds for which the driver waits for the other nodes before its first frame."""
EXPLAIN_FOR = 15.0
"""Seconds of a silence in which a change of its reason is logged too."""


class Silence:
    def __init__(self, node: Node) -> None:
        self.heard: dict[str, float] = {}
        """When the last message of each topic came."""
        self._node = node
        self._expected: dict[str, str] = {}
        self._explained: dict[str, str] = {}
        self._since = time.monotonic()

    def expect(self, topic: str, consequence: str = "") -> None:
        """Watch a subscribed topic. With no `consequence`, the log lists the image topics."""
        self._expected[topic], self._since = consequence, time.monotonic()

    def explain(self, has_images: bool) -> None:
        """Without images, the other topics have nothing to say."""
        now = time.monotonic()
        for topic, consequence in self._expected.items():
            silence = now - self.heard.get(topic, self._since)
            if topic != LEFT and not has_images:
                self.heard[topic] = now
            elif silence < SILENCE:
                self._explained.pop(topic, None)
            elif topic not in self._explained or silence < EXPLAIN_FOR:
                text = f"{self._cause(topic)}; {consequence or self._image_topics()}"
                if text != self._explained.get(topic) and not self._awaits_driver(now):
                    self._explained[topic] = text
                    self._node.get_logger().warning(text)

    def _cause(self, topic: str) -> str:
        name = self._node.resolve_topic_name(topic)
        cause = "its publisher is silent" if self._node.count_publishers(name) else "no publisher"
        return f"nothing arrives on {name} ({cause})"

    def _awaits_driver(self, now: float) -> bool:
        """Our driver says by itself what keeps its first frame."""
        ends = self._node.get_publishers_info_by_topic(self._node.resolve_topic_name(LEFT))
        starting = LEFT not in self.heard and now - self._since < READY_TIMEOUT
        return starting and any(end.node_name in OWN_PUBLISHERS for end in ends)

    def _image_topics(self) -> str:
        results = (FLOW, CAMERA_MOTION, FLOW_DEBUG, MOTION_DEBUG, OVERLAY)
        found = [
            name
            for name, kinds in sorted(self._node.get_topic_names_and_types())
            if IMAGE_TYPES & set(kinds)
            and self._node.count_publishers(name)
            and not name.endswith(results)
        ]
        listed = f"choose with left_image:= among {', '.join(found)}"
        return listed if found else "no camera publishes images in this ROS domain"
