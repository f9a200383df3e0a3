"""Stands for any camera driver: publishes a video as JPEG under its own names.

python examples/other_camera.py video.mp4
zoo-ar launch source:=none left_image:=/webcam/image/compressed
"""

import contextlib
import sys

import cv2
import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CompressedImage

rclpy.init()
node, video = rclpy.create_node("webcam"), cv2.VideoCapture(sys.argv[1])
publisher = node.create_publisher(
    CompressedImage, "/webcam/image/compressed", qos_profile_sensor_data
)


def publish() -> None:
    ok, image = video.read()
    if not ok:
        video.set(cv2.CAP_PROP_POS_FRAMES, 0)
        return
    message = CompressedImage(format="jpeg")
    message.header.stamp, message.header.frame_id = node.get_clock().now().to_msg(), "webcam"
    message.data.frombytes(cv2.imencode(".jpg", image)[1].tobytes())
    publisher.publish(message)


node.create_timer(1 / video.get(cv2.CAP_PROP_FPS), publish)
with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
    rclpy.spin(node)
