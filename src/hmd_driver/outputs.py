"""The headset's topics: both eyes, the head's pose and their frames."""

import numpy as np
from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from hmd_driver.sources import View
from zoo_ar.camera import Camera
from zoo_ar.pose import BODY_FROM_OPTICAL, Pose
from zoo_ar.ros import sensors, topics
from zoo_ar.ros.node import LATCHED
from zoo_ar.values import Array

HISTORY = 100
"""Messages of a topic that can be sent again to a reliable subscriber, such as a recorder."""


class HeadPublisher:
    def __init__(self, node: Node) -> None:
        self._pose = node.create_publisher(PoseStamped, topics.POSE, HISTORY)
        self._tf = node.create_publisher(TFMessage, "/tf", HISTORY)
        self._prefix = _frame_prefix(node)

    def publish(self, stamp: float, pose: Pose, world: str = "") -> None:
        header = sensors.make_header(stamp, world or self._prefix + topics.WORLD_FRAME)
        message = sensors.pose_message(pose, header)
        self._pose.publish(message)
        transform = sensors.transform_message(message, self._prefix + topics.HEAD_FRAME)
        self._tf.publish(TFMessage(transforms=[transform]))


class EyesPublisher:
    def __init__(self, node: Node) -> None:
        """The left eye goes last: whoever has discovered it has discovered the rest."""
        self._static = node.create_publisher(TFMessage, "/tf_static", LATCHED)
        self._right = _Eye(node, topics.RIGHT, topics.RIGHT_INFO)
        self._left = _Eye(node, topics.LEFT, topics.LEFT_INFO)
        self._prefix = _frame_prefix(node)
        self._lenses: tuple[Camera, Camera] | None = None
        self.names = [*self._left.names, *self._right.names]

    def publish(self, view: View, stamp: int, ids: tuple[str, str]) -> Header:
        """The left image follows the rest, and JPEG is encoded after both. Gives its header."""
        frame = view.frame
        left = sensors.exact_header(stamp, ids[0] or self._prefix + topics.LEFT_FRAME)
        if self._lenses != (view.left, view.right):
            self._lenses = (view.left, view.right)
            self._publish_frames(view, sensors.seconds(left))
        if frame.right is not None:
            right = sensors.exact_header(
                stamp + round(frame.right_delay * 1e9), ids[1] or self._prefix + topics.RIGHT_FRAME
            )
            self._right.publish(frame.right, view.right, right)
        self._left.publish(frame.left, view.left, left)
        if frame.right is not None:
            self._right.publish_jpeg(frame.right, right)
        self._left.publish_jpeg(frame.left, left)
        return left

    def _publish_frames(self, view: View, stamp: float) -> None:
        rectified = BODY_FROM_OPTICAL @ view.left.rectification.T
        offset = rectified @ np.array([view.right.baseline, 0, 0])
        eyes = {
            topics.LEFT_FRAME: Pose(BODY_FROM_OPTICAL),
            topics.RIGHT_FRAME: Pose(rectified @ view.right.rectification, offset),
        }
        header = sensors.make_header(stamp, self._prefix + topics.HEAD_FRAME)
        transforms = [
            sensors.transform_message(sensors.pose_message(pose, header), self._prefix + name)
            for name, pose in eyes.items()
        ]
        self._static.publish(TFMessage(transforms=transforms))


class _Eye:
    """One eye's picture and calibration, and the picture as JPEG while someone subscribes."""

    def __init__(self, node: Node, topic: str, info_topic: str) -> None:
        compressed = node.resolve_topic_name(topic) + topics.COMPRESSED
        self._jpeg = node.create_publisher(CompressedImage, compressed, HISTORY)
        self._raw = node.create_publisher(Image, topic, HISTORY)
        self._info = node.create_publisher(CameraInfo, info_topic, HISTORY)
        self.names = [publisher.topic_name for publisher in (self._jpeg, self._raw, self._info)]

    def publish(self, image: Array, camera: Camera, header: Header) -> None:
        self._info.publish(sensors.info_message(camera, header))
        self._raw.publish(sensors.image_message(image, header))

    def publish_jpeg(self, image: Array, header: Header) -> None:
        if self._jpeg.get_subscription_count():
            self._jpeg.publish(sensors.jpeg_message(image, header))


def _frame_prefix(node: Node) -> str:
    namespace = node.get_namespace().strip("/")
    return f"{namespace}/" if namespace else ""
