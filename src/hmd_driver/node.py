"""hmd_driver: publishes a source's frames at their own pace, and the head's pose."""

import itertools
import threading
import time
from contextlib import closing

import numpy as np
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from hmd_driver.devices import is_camera
from hmd_driver.image_pose import ImagePose
from hmd_driver.settings import DriverSettings
from hmd_driver.sources import View, open_source
from hmd_driver.trackers import OpenTrack, Tracker, Wrap920
from zoo_ar.camera import Camera
from zoo_ar.pose import BODY_FROM_OPTICAL, Pose
from zoo_ar.ros import sensors, topics
from zoo_ar.ros.node import LATCHED, CameraWatch, ZooNode
from zoo_ar.values import Array

READY_TIMEOUT = 30.0
SETTLE = 0.3
"""Seconds given to discovery before the first frame, and to the graph after the last."""
LATE, HOPELESS = 0.05, 0.3
"""Seconds behind time at which a recorded frame is dropped, and at which the clock gives way."""


class EyePublisher:
    """One eye's picture and calibration, and the picture as JPEG while someone subscribes."""

    def __init__(self, node: "HmdDriver", topic: str, info_topic: str) -> None:
        self._raw = node.create_publisher(Image, topic, 3)
        self._info = node.create_publisher(CameraInfo, info_topic, 3)
        compressed = node.resolve_topic_name(topic) + topics.COMPRESSED
        self._jpeg = node.create_publisher(CompressedImage, compressed, 3)

    def publish(self, image: Array, camera: Camera, header: Header) -> None:
        self._info.publish(sensors.info_message(camera, header))
        self._raw.publish(sensors.image_message(image, header))
        if self._jpeg.get_subscription_count():
            self._jpeg.publish(sensors.jpeg_message(image, header))


class HmdDriver(ZooNode[DriverSettings]):
    def __init__(self) -> None:
        super().__init__("hmd_driver", DriverSettings)
        self._pose = self.create_publisher(PoseStamped, topics.POSE, 16)
        self._tf = self.create_publisher(TFMessage, "/tf", 16)
        namespace = self.get_namespace().strip("/")
        self._prefix = f"{namespace}/" if namespace else ""
        self._start = time.monotonic()
        self._shown: View | None = None
        self._image_pose = ImagePose()

    def run(self) -> None:
        tracker = self._open_tracker()
        listener = threading.Thread(target=self._relay, args=(tracker,))
        if tracker:
            listener.start()
        try:
            if self.settings.source == "none":
                self._lens = CameraWatch(self, topics.LEFT, topics.LEFT_INFO)
                self._follow_image(source_has_pose=False)
                self._pause_until(self._start + (self.settings.duration or float("inf")))
            else:
                self._play()
        finally:
            self.finished = True
            if tracker:
                listener.join()

    def _play(self) -> None:
        settings, live = self.settings, is_camera(self.settings.source)
        views = open_source(settings, lambda: time.monotonic() - self._start, self.warn)
        first = next(views)  # A source that cannot be read ends the graph before anyone waits.
        self._follow_image(source_has_pose=bool(first and first.pose))
        self._static = self.create_publisher(TFMessage, "/tf_static", LATCHED)
        self._eyes = [
            EyePublisher(self, topics.LEFT, topics.LEFT_INFO),
            EyePublisher(self, topics.RIGHT, topics.RIGHT_INFO),
        ]
        if not live:
            self._wait_for_graph()
        self._start = began = time.monotonic()
        epoch = self.now() - began
        for view in itertools.chain([first], views):
            if not self.running or 0 < settings.duration <= time.monotonic() - began:
                break
            self.receive(timeout=0.0)
            if view and live:
                self._publish(view, view.frame.time)
            elif view and self._pace(view.frame.time):
                self._publish(view, epoch + self._start + view.frame.time)
        self._pause_until(time.monotonic() + SETTLE)

    def _pace(self, offset: float) -> bool:
        """Wait until a recorded frame is due. False if it is too late to be worth sending."""
        behind = time.monotonic() - self._start - offset
        if LATE < behind < HOPELESS and self._shown and offset - self._shown.frame.time < HOPELESS:
            self.dropped += 1
            return False
        self._start += behind if behind > LATE else 0.0
        self._pause_until(self._start + offset)
        return True

    def _pause_until(self, moment: float) -> None:
        while self.running and (left := moment - time.monotonic()) > 0:
            self.receive(timeout=min(left, 0.1))

    def _wait_for_graph(self) -> None:
        topic, deadline = self.resolve_topic_name(topics.LEFT), time.monotonic() + READY_TIMEOUT
        while self.running:
            listening = {
                end.node_name
                for name in (topic, topic + topics.COMPRESSED)
                for end in self.get_subscriptions_info_by_topic(name)
            }
            missing = sorted(set(self.settings.wait_for) - listening)
            if missing and time.monotonic() > deadline:
                self.warn(f"starting without {', '.join(missing)}, which did not come up")
            if not missing or time.monotonic() > deadline:
                break
            self.receive(timeout=0.05)
        self._pause_until(time.monotonic() + SETTLE)

    def _publish(self, view: View, stamp: float) -> None:
        """The left image goes last: whoever acts on it already holds the rest."""
        frame, last, self._shown = view.frame, self._shown, view
        left = sensors.make_header(stamp, self._prefix + topics.LEFT_FRAME)
        if last is None or (last.left, last.right) != (view.left, view.right):
            self._publish_eyes(view, stamp)
        if view.pose and self.settings.tracker == "auto":
            self._publish_pose(sensors.seconds(left), view.pose)
        if frame.right is not None:
            right = sensors.make_header(
                stamp + frame.right_delay, self._prefix + topics.RIGHT_FRAME
            )
            self._eyes[1].publish(frame.right, view.right, right)
        self._eyes[0].publish(frame.left, view.left, left)
        self.count_frame(left)

    def _publish_eyes(self, view: View, stamp: float) -> None:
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

    def _publish_pose(self, stamp: float, pose: Pose, world: str = "") -> None:
        header = sensors.make_header(stamp, world or self._prefix + topics.WORLD_FRAME)
        message = sensors.pose_message(pose, header)
        self._pose.publish(message)
        transform = sensors.transform_message(message, self._prefix + topics.HEAD_FRAME)
        self._tf.publish(TFMessage(transforms=[transform]))

    def _open_tracker(self) -> Tracker | None:
        settings = self.settings
        if settings.tracker in ("opentrack", "xrlinuxdriver"):
            return OpenTrack(settings.tracker_host, settings.tracker_port, settings.tracker)
        if settings.tracker == "wrap920":
            return Wrap920(settings.tracker_device, settings.tracker_calibration)
        topic = settings.pose_topic or "pose"
        own = self.resolve_topic_name(topic) == self.resolve_topic_name(topics.POSE)
        if settings.tracker == "topic" and not own:
            self.subscribe(PoseStamped, topic, self._take_pose, depth=16)
        return None

    def _relay(self, tracker: Tracker) -> None:
        with closing(tracker):
            while self.running:
                if reading := tracker.read(timeout=0.1):
                    self._publish_pose(*reading)

    def _take_pose(self, message: PoseStamped) -> None:
        header = message.header
        self._publish_pose(sensors.seconds(header), sensors.read_pose(message), header.frame_id)

    def _follow_image(self, source_has_pose: bool) -> None:
        if self.settings.tracker == "image" or (
            self.settings.tracker == "auto" and not source_has_pose
        ):
            self.subscribe(Image, topics.CAMERA_MOTION, self._take_motion, depth=2)

    def _take_motion(self, message: Image) -> None:
        camera: Camera | None = self._shown.left if self._shown else None
        if self.settings.source == "none":
            camera = self._lens.told
        if camera:
            pose = self._image_pose.update(sensors.read_camera_motion(message), camera)
            self._publish_pose(sensors.seconds(message.header), pose)
