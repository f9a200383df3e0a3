"""cascade_node: images and flow in, animals out."""

from dataclasses import fields

import numpy as np
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from std_srvs.srv import SetBool
from vision_msgs.msg import Detection2DArray, Detection3DArray, LabelInfo, VisionClass
from visualization_msgs.msg import MarkerArray

from cascade_node.appearance import BACKGROUND
from cascade_node.cascade import Cascade
from cascade_node.debug import motion_picture
from cascade_node.eye_order import EyeOrder
from cascade_node.inbox import Inbox
from cascade_node.settings import CascadeSettings
from zoo_ar.encodings import to_numbers
from zoo_ar.ros import animals as messages
from zoo_ar.ros import topics
from zoo_ar.ros.eyes import CameraWatch, subscribe_images
from zoo_ar.ros.node import LATCHED, ZooNode
from zoo_ar.ros.sensors import image_message, read_camera_motion, read_pose, seconds
from zoo_ar.values import UNKNOWN_SPECIES, Animal, Array


class CascadeNode(ZooNode[CascadeSettings]):
    def __init__(self) -> None:
        live = {entry.name for entry in fields(CascadeSettings)} - {"recipe"}
        super().__init__("cascade_node", CascadeSettings, live)
        self._labels = self.create_publisher(LabelInfo, topics.LABEL_INFO, LATCHED)
        self.reconfigure(self.settings)
        self._eye_order = EyeOrder()
        self._inbox: Inbox[Header] = Inbox()
        self._detections = self.create_publisher(Detection2DArray, topics.DETECTIONS, 10)
        self._actions = self.create_publisher(Detection2DArray, topics.ACTIONS, 10)
        self._located = self.create_publisher(Detection3DArray, topics.DETECTIONS_3D, 10)
        self._markers = self.create_publisher(MarkerArray, topics.MARKERS, 2)
        self._debug = self.create_publisher(Image, topics.MOTION_DEBUG, 2)
        self.create_service(SetBool, topics.ENABLE, self._enable)
        self._left_lens = CameraWatch(self, topics.LEFT, topics.LEFT_INFO)
        self._right_lens = CameraWatch(self, topics.RIGHT, topics.RIGHT_INFO)
        self.subscribe(PoseStamped, topics.POSE, self._store_pose, depth=16)
        self.subscribe(Image, topics.CAMERA_MOTION, self._store_motion, depth=3)
        self.subscribe(Image, topics.FLOW, self._store_flow, depth=2)
        self.subscribe(Detection2DArray, topics.PROPOSALS, self._store_proposals, depth=3)
        subscribe_images(self, topics.RIGHT, self._store_right, depth=3)
        subscribe_images(self, topics.LEFT, self._store_left, depth=3)
        self.silence.expect(topics.FLOW, "animals are reported with no action")

    def reconfigure(self, settings: CascadeSettings) -> None:
        self._cascade = Cascade(settings)
        blank = np.zeros((480, 640, 3), np.uint8)  # A network's first run is slow.
        self._cascade.recognise_still(blank)
        self._cascade.features(blank, np.array([0, 0, 64, 64]))
        self._logged: dict[int, str] = {}
        names = sorted({*self._cascade.models.species.classes, UNKNOWN_SPECIES} - {BACKGROUND})
        classes = [VisionClass(class_id=index, class_name=name) for index, name in enumerate(names)]
        self._labels.publish(LabelInfo(class_map=classes, threshold=settings.min_score))

    def _enable(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        response.success = True
        response.message = "recognition runs" if request.data else "recognition is paused"
        if self.paused == request.data:
            self.paused = not request.data
            self._inbox.left.clear()
            self._cascade.forget()
            self.get_logger().info(response.message)
        return response

    def _store_pose(self, message: PoseStamped) -> None:
        self._cascade.prior.poses.add(seconds(message.header), read_pose(message))

    def _store_motion(self, message: Image) -> None:
        self._inbox.motions[seconds(message.header)] = read_camera_motion(message)

    def _store_flow(self, message: Image) -> None:
        self._inbox.fields[seconds(message.header)] = to_numbers(message, "32FC2")

    def _store_proposals(self, message: Detection2DArray) -> None:
        self._inbox.propose(seconds(message.header), messages.read_proposals(message))

    def _store_right(self, header: Header, image: Array) -> None:
        self._inbox.add_right(seconds(header), image)

    def _store_left(self, header: Header, image: Array) -> None:
        self._inbox.add_left(self.time_of(header), header, image)

    def step(self) -> None:
        if self.timeline.stuck is not None:
            self._inbox.adopt(self.timeline.stuck)
        ready, self.diagnostics.dropped = self._inbox.take(), self._inbox.dropped
        if ready is None:
            return
        header, frame, flow, proposals = ready
        camera = self._left_lens.camera(frame.left)
        right = None if frame.right is None else self._right_lens.camera(frame.right)
        animals = self._cascade.update(frame, camera, flow, right, proposals)
        located = messages.detections_3d_message(animals, header, camera)
        # Detections go last, so that whoever acts on them already holds the rest.
        self._located.publish(located)
        self._actions.publish(messages.actions_message(animals, header))
        self._detections.publish(messages.detections_message(animals, header))
        self.count_frame(header)
        if self._markers.get_subscription_count():
            self._markers.publish(messages.markers_message(animals, located))
        if self._debug.get_subscription_count():
            picture = motion_picture(frame.left, animals, self._cascade.subjects)
            self._debug.publish(image_message(picture, header))
        self._log(animals)
        self.diagnostics.figures["tracks"] = str(len(self._cascade.subjects))
        self._cascade.reflect()
        if right and (fault := self._eye_order.fault(frame, camera, right)):
            self.warn(fault)

    def _log(self, animals: list[Animal]) -> None:
        for animal in animals:
            if self._logged.get(animal.track_id) != animal.label:
                self._logged[animal.track_id] = animal.label
                self.get_logger().info(f"#{animal.track_id} {animal.label}")
        self._logged = {
            id_: text for id_, text in self._logged.items() if id_ in self._cascade.subjects
        }
