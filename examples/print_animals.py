"""Prints the animals that zoo_ar sees. Start the graph, then run this beside it."""

import contextlib

import rclpy
from rclpy.executors import ExternalShutdownException
from vision_msgs.msg import Detection2DArray


def show(message: Detection2DArray) -> None:
    for detection in message.detections:
        best, centre = detection.results[0].hypothesis, detection.bbox.center.position
        print(f"#{detection.id} {best.class_id} {best.score:.2f} at {centre.x:.0f}, {centre.y:.0f}")


rclpy.init()
node = rclpy.create_node("print_animals")
node.create_subscription(Detection2DArray, "animals/detections", show, 10)
with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
    rclpy.spin(node)
