"""flow_node: images in, flow and camera motion out."""

from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import Image
from vision_msgs.msg import Detection2DArray

from flow_node.flow import NO_ANIMALS, FlowEstimator
from flow_node.settings import FlowSettings
from zoo_ar.flow_picture import flow_picture
from zoo_ar.ros import topics
from zoo_ar.ros.animals import read_boxes
from zoo_ar.ros.eyes import CameraWatch, NewestImage
from zoo_ar.ros.node import ZooNode
from zoo_ar.ros.sensors import image_message, read_pose, seconds

DEBUG_SPEED = 0.1
"""Image widths a second that the debug image draws at full colour."""
MASK_LIFE = 0.5
"""Seconds for which boxes still say where the animals are."""


class FlowNode(ZooNode[FlowSettings]):
    def __init__(self) -> None:
        super().__init__("flow_node", FlowSettings)
        self._estimator = FlowEstimator(self.settings)
        self._animals = (0.0, NO_ANIMALS)
        self._flow = self.create_publisher(Image, topics.FLOW, 2)
        self._motion = self.create_publisher(Image, topics.CAMERA_MOTION, 4)
        self._debug = self.create_publisher(Image, topics.FLOW_DEBUG, 2)
        self._lens = CameraWatch(self, topics.LEFT, topics.LEFT_INFO)
        self.subscribe(PoseStamped, topics.POSE, self._store_pose, depth=16)
        self.subscribe(Detection2DArray, topics.DETECTIONS, self._store_animals)
        self._left = NewestImage(self)

    def _store_pose(self, message: PoseStamped) -> None:
        self._estimator.prior.poses.add(seconds(message.header), read_pose(message))

    def _store_animals(self, message: Detection2DArray) -> None:
        self._animals = (self.time_of(message.header), read_boxes(message))

    def step(self) -> None:
        if not (newest := self._left.take()):
            return
        header, image = newest
        time, (seen_at, animals) = self.time_of(header), self._animals
        mask = animals if abs(time - seen_at) < MASK_LIFE else NO_ANIMALS
        flow = self._estimator.update(time, image, self._lens.camera(image), mask)
        self._motion.publish(image_message(flow.camera_motion, header))
        self._flow.publish(image_message(flow.field, header))
        self.count_frame(header)
        if self._debug.get_subscription_count():
            picture = flow_picture(flow.field, DEBUG_SPEED * image.shape[1])
            self._debug.publish(image_message(picture, header))
