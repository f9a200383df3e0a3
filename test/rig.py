"""A stereo camera that is not ours, in front of a running graph."""

import itertools
import time

import faults
from geometry_msgs.msg import PoseStamped
from graph import stamp
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, Image
from std_srvs.srv import SetBool
from vision_msgs.msg import Detection2DArray, Detection3DArray

from zoo_ar.camera import Camera
from zoo_ar.pose import Pose
from zoo_ar.ros import sensors

LEFT, RIGHT = Camera.pinhole(320, 240, 275), Camera.pinhole(320, 240, 275, 0.06)
SMALL = ("display_width:=320", "display_height:=120")
LOST = 2.0
"""Seconds after which a frame is taken to have been dropped, as any may be."""


class Rig:
    """Starts a graph in /zoo, and plays it `eyes` forward and back."""

    def __init__(self, graph, eyes):
        self.graph, self.eyes, self.time = graph, eyes, 1000.0
        self.swing = itertools.cycle([*range(len(eyes)), *range(len(eyes) - 2, 0, -1)])
        publish = graph.node.create_publisher
        self.images = [publish(Image, f"/rig/{eye}/image", 10) for eye in ("left", "right")]
        self.infos = [
            publish(CameraInfo, f"/rig/{eye}/camera_info", 1) for eye in ("left", "right")
        ]
        self.poses = publish(PoseStamped, "/zoo/hmd/pose", qos_profile_sensor_data)
        self.found = graph.listen(Detection2DArray, "/zoo/animals/detections")
        self.actions = graph.listen(
            Detection2DArray, "/zoo/animals/actions", qos_profile_sensor_data
        )
        self.located = graph.listen(Detection3DArray, "/zoo/animals/detections_3d")
        self.overlay = graph.listen(Image, "/zoo/overlay/image", 2)
        topics = ("left_image:=/rig/left/image", "right_image:=/rig/right/image")
        self.launcher = graph.launch(
            "source:=none", "namespace:=zoo", *topics, *SMALL, "tracker:=image"
        )

    def send(self, encode=faults.RAW["bgr8"], at=None, index=None, cameras=(), swap=False):
        """The right eye, which comes with `cameras`, is 8 ms late. No header has a frame_id."""
        self.time += 1 / 15
        at = self.time if at is None else at
        pair = self.eyes[next(self.swing) if index is None else index][:: -1 if swap else 1]
        for eye in range(2 if cameras else 1):
            header = sensors.make_header(at + 0.008 * eye, "")
            if cameras:
                self.infos[eye].publish(sensors.info_message(cameras[eye], header))
            self.images[eye].publish(faults.to_ros(encode(pair[eye]), header))
            time.sleep(0.008)
        return at

    def send_pose(self, length):
        """A pose that is 300 ms off, with a quaternion of this length."""
        pose = sensors.pose_message(Pose(), sensors.make_header(self.time + 0.3, ""))
        pose.pose.orientation.w = length
        self.poses.publish(pose)

    def enable(self, on):
        return self.graph.call(SetBool, "/zoo/animals/enable", SetBool.Request(data=on))

    def show(self, *arguments, **options):
        """Send a frame, and give its detections."""
        count, deadline = len(self.found), time.monotonic() + LOST
        at = self.send(*arguments, **options)

        def answer():
            return next((m for m in self.found[count:] if abs(stamp(m) - at) < 1e-3), None)

        self.graph.until(lambda: answer() or time.monotonic() > deadline)
        return answer()

    def until(self, condition, *arguments, **options):
        self.graph.until(condition, lambda: self.show(*arguments, **options))

    def flood(self, condition, *arguments, **options):
        """Send frames that need not be answered."""
        self.graph.until(condition, lambda: (self.send(*arguments, **options), self.rest(0.07)))

    def rest(self, seconds):
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            self.graph.executor.spin_once(timeout_sec=left)

    def settle(self, *arguments, **options):
        """Play until the elephant is seen to act in a fresh frame, and give its detection."""
        self.found.clear()
        self.actions.clear()

        def acting():
            doing = self.actions[-1].detections if self.actions else []
            seen = len(self.found) > 5 and self.found[-1].detections
            return seen and any(each.results[0].hypothesis.class_id for each in doing)

        self.flood(lambda: self.found, *arguments, **options)
        self.until(acting, *arguments, **options)
        return self.found[-1].detections[0]

    def logs(self, words):
        """A condition that holds once the log has these words again."""
        count = self.graph.output.count(words)
        return lambda: self.graph.output.count(words) > count
