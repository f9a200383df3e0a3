"""Stands for any detector: proposes whatever moves, and leaves the rest to zoo_ar.

Start it beside the graph. All that matters is that each array carries its image's header.
"""

import contextlib

import cv2
import numpy as np
import rclpy
from rclpy.executors import ExternalShutdownException
from sensor_msgs.msg import Image
from vision_msgs.msg import Detection2D, Detection2DArray, ObjectHypothesisWithPose

from zoo_ar.encodings import to_numbers

SOURCE_WIDTH, MOVING, SCORE = 640, 15.0, 0.75


def propose(flow: Image) -> None:
    moving = np.linalg.norm(to_numbers(flow, "32FC2"), axis=2) > MOVING
    blobs = cv2.connectedComponentsWithStats(moving.astype(np.uint8))[2][1:]
    proposals = Detection2DArray(header=flow.header)
    for blob in blobs[blobs[:, 4] > moving.size / 100]:
        x, y, width, height = (blob[:4] * SOURCE_WIDTH / flow.width).tolist()
        found = Detection2D(header=flow.header, results=[ObjectHypothesisWithPose()])
        found.results[0].hypothesis.score = SCORE
        found.bbox.center.position.x, found.bbox.center.position.y = x + width / 2, y + height / 2
        found.bbox.size_x, found.bbox.size_y = width, height
        proposals.detections.append(found)
    publisher.publish(proposals)


rclpy.init()
node = rclpy.create_node("other_detector")
publisher = node.create_publisher(Detection2DArray, "animals/proposals", 10)
node.create_subscription(Image, "flow/image", propose, 1)
with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
    rclpy.spin(node)
