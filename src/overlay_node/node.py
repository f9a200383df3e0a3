"""overlay_node: draws every new frame and every new result, and waits for neither."""

import os
import time
from pathlib import Path

from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from vision_msgs.msg import Detection2DArray, Detection3DArray

from overlay_node.follower import LIFE
from overlay_node.overlay import Overlay
from overlay_node.settings import OverlaySettings
from overlay_node.window import Window
from zoo_ar.errors import ZooError
from zoo_ar.gl import GL, OffscreenContext
from zoo_ar.ros import topics
from zoo_ar.ros.animals import read_animals
from zoo_ar.ros.eyes import CameraWatch, NewestImage, subscribe_images
from zoo_ar.ros.node import IDLE_WAIT, ZooNode
from zoo_ar.ros.sensors import image_message, read_camera_motion, read_pose, seconds
from zoo_ar.values import EYE_GAP, Array, Frame
from zoo_ar.video import VideoWriter

VIDEO_FPS = 30.0
FASTEST_POSE_REDRAW = 1 / 90


class OverlayNode(ZooNode[OverlaySettings]):
    def __init__(self) -> None:
        super().__init__("overlay_node", OverlaySettings)
        settings = self.settings
        screen = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
        offscreen = settings.display == "none" or (settings.display == "auto" and not screen)
        self._window = None if offscreen else Window(settings)
        self._offscreen = OffscreenContext() if offscreen else None
        size = (
            self._window.size if self._window else (settings.display_width, settings.display_height)
        )
        self._overlay = Overlay(settings, size)
        self._video = None
        if settings.video:
            path = Path(settings.video).expanduser()
            if path.exists():
                raise ZooError(f"{path} exists already; choose another name for video")
            self._video = VideoWriter(path, size, VIDEO_FPS)

        self._right: tuple[float, Array] | None = None
        self._shown: tuple[Header, Frame] | None = None
        self._actions, self._located = Detection2DArray(), Detection3DArray()
        self._changed, self._drawn_at, self._frame_at = False, 0.0, 0.0
        self._output = self.create_publisher(Image, topics.OVERLAY, 2)
        self._left_lens = CameraWatch(self, topics.LEFT, topics.LEFT_INFO)
        self._right_lens = CameraWatch(self, topics.RIGHT, topics.RIGHT_INFO)
        self.subscribe(PoseStamped, topics.POSE, self._store_pose, depth=16)
        self.subscribe(Image, topics.CAMERA_MOTION, self._store_motion, depth=4)
        self.subscribe(Detection3DArray, topics.DETECTIONS_3D, self._store_located)
        self.subscribe(Detection2DArray, topics.ACTIONS, self._store_actions)
        self.subscribe(Detection2DArray, topics.DETECTIONS, self._store_detections)
        subscribe_images(self, topics.RIGHT, self._store_right, depth=1)
        self._left = NewestImage(self)
        self.silence.expect(topics.DETECTIONS, "the video is shown with no labels")

    def _store_pose(self, message: PoseStamped) -> None:
        self._overlay.follower.prior.poses.add(seconds(message.header), read_pose(message))
        rested = time.monotonic() - self._drawn_at > FASTEST_POSE_REDRAW
        self._changed |= self.settings.see_through and rested

    def _store_motion(self, message: Image) -> None:
        if self._shown:
            camera, total = self._left_lens.camera(self._shown[1].left), read_camera_motion(message)
            self._overlay.follower.add_motion(self.time_of(message.header), total, camera)

    def _store_located(self, message: Detection3DArray) -> None:
        self._located = message

    def _store_actions(self, message: Detection2DArray) -> None:
        self._actions = message

    def _store_detections(self, message: Detection2DArray) -> None:
        if self._shown:
            stamp = seconds(message.header)
            actions, located = (
                part if abs(seconds(part.header) - stamp) < LIFE else type(part)()
                for part in (self._actions, self._located)
            )
            camera = self._left_lens.camera(self._shown[1].left)
            self._overlay.follower.add_animals(
                self.time_of(message.header), read_animals(message, actions, located), camera
            )
            self._changed = True

    def _store_right(self, header: Header, image: Array) -> None:
        self._right = (self.time_of(header), image)

    def step(self) -> None:
        self.finished = bool(self._window and self._window.closed())
        fresh, now = self._take_frame(), time.monotonic()
        self.wait = 0.1 if self._window or now < self._frame_at + 2 * LIFE else IDLE_WAIT
        if fresh:
            self._frame_at = now
        # When the video stops, one last drawing takes the labels off the frozen picture.
        expired = self._frame_at + LIFE < now
        due = self._drawn_at <= self._frame_at + LIFE if expired else fresh or self._changed
        if self._shown is None or not due:
            return
        (header, frame), self._changed, self._drawn_at = self._shown, False, now
        moment, prior = frame.time, self._overlay.follower.prior
        if expired:
            moment += 3 * LIFE
        elif self.settings.see_through and prior.turn(moment, prior.poses.newest) is not None:
            moment = max(moment, prior.poses.newest)
        right = None if frame.right is None else self._right_lens.camera(frame.right)
        self._overlay.draw(frame, self._left_lens.camera(frame.left), right, moment)
        if self._window:
            self._window.show(self._overlay.canvas.framebuffer)
        else:
            GL.glFinish()
        if fresh:
            self.count_frame(header)
        if self._output.get_subscription_count():
            self._output.publish(image_message(self._overlay.canvas.read(), header))
        if self._video and self._video.wants(frame.time):
            self._video.write(frame.time, self._overlay.canvas.read())

    def _take_frame(self) -> bool:
        """Move the newest left image on show, with the right one if that is alive."""
        lead = self.timeline.time - self._right[0] if self._right else 0.0
        if self._left.waiting and EYE_GAP < lead < LIFE / 4:
            self.receive(timeout=EYE_GAP / 2)  # Its twin is on the way.
        if not (newest := self._left.take()):
            return False
        (header, left), stamp = newest, self.timeline.time
        right = self._right[1] if self._right and abs(stamp - self._right[0]) < LIFE / 4 else None
        self._shown = (header, Frame(stamp, left, right))
        return True

    def destroy_node(self) -> None:
        if self._video:
            self._video.close()
        super().destroy_node()
