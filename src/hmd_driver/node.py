"""hmd_driver: publishes a source's frames at their own pace, and the head's pose."""

import itertools
import threading
import time
from contextlib import closing
from typing import TYPE_CHECKING, Any

from geometry_msgs.msg import PoseStamped
from rclpy.exceptions import NameValidationException
from rclpy.qos import DurabilityPolicy, QoSProfile
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image

from hmd_driver.devices import is_camera
from hmd_driver.image_pose import ImagePose
from hmd_driver.outputs import HISTORY, EyesPublisher, HeadPublisher
from hmd_driver.settings import DriverSettings
from hmd_driver.sources import View, check_source, open_source
from hmd_driver.trackers import OpenTrack, Tracker, Wrap920
from zoo_ar.camera import Camera
from zoo_ar.ros import sensors, topics
from zoo_ar.ros.eyes import CameraWatch
from zoo_ar.ros.kinds import ros_type
from zoo_ar.ros.node import ZooNode
from zoo_ar.ros.silence import READY_TIMEOUT, SILENCE

if TYPE_CHECKING:
    from hmd_driver.replay import Replay
    from zoo_ar.bags.messages import Topic

SETTLE = 0.3
"""Seconds given to discovery before the first frame, and to the graph after the last."""
LATE, HOPELESS = 0.05, 0.3
"""Seconds behind time at which a recorded frame is dropped, and at which the clock gives way."""
FLOW_GAP = 0.5
"""Seconds between two camera motions that mean a loop, or that flow_node has started again."""
TICK = 0.02
"""Seconds between two messages on /clock."""


class HmdDriver(ZooNode[DriverSettings]):
    def __init__(self) -> None:
        super().__init__("hmd_driver", DriverSettings)
        self._head = HeadPublisher(self)
        self._start = time.monotonic()
        self._shown: View | None = None
        self._image_pose, self._moved_at = ImagePose(), 0.0

    def run(self) -> None:
        check_source(self.settings)
        tracker = self._open_tracker()
        listener = threading.Thread(target=self._relay, args=(tracker,))
        if tracker:
            listener.start()
        try:
            if self.settings.source == "none":
                if self.settings.calibration:
                    self.warn("another driver's images go by its own camera_info, not calibration")
                self._lens = CameraWatch(self, topics.LEFT, topics.LEFT_INFO)
                self._follow_image(source_has_pose=False)
                self._pause_until(self._start + (self.settings.duration or float("inf")))
            elif self.settings.plays_bag:
                self._play_bag()
            else:
                self._play()
        finally:
            self.finished = True
            if tracker:
                listener.join()

    def _play(self) -> None:
        settings, live = self.settings, is_camera(self.settings.source)
        views = open_source(settings, lambda: time.monotonic() - self._start, self.warn)
        self._eyes = EyesPublisher(self)
        first = next(views)  # A source that cannot be read ends the graph before anyone waits.
        self._follow_image(source_has_pose=bool(first and first.pose))
        if not live:
            self._wait_for_graph()
        self._start = began = time.monotonic()
        epoch = self.now() - began
        for view in itertools.chain([first], views):
            if not self.running or 0 < settings.duration <= time.monotonic() - began:
                break
            self.receive(timeout=0.0)
            if view and live:
                self._publish(view, sensors.nanoseconds(view.frame.time))
            elif view and self._pace(view.frame.time):
                self._publish(view, sensors.nanoseconds(epoch + self._start + view.frame.time))
        self._pause_until(time.monotonic() + SETTLE)

    def _play_bag(self) -> None:
        """Every frame is sent, under its own stamp. If that takes too long, the clock waits."""
        from hmd_driver.replay import RecordedPose, RecordedView, Replay  # Slow to import.

        settings = self.settings
        replay = Replay(settings, self.warn)
        self._clock_out = self.create_publisher(Clock, "/clock", 1) if settings.clock else None
        own = ["/clock"] * settings.clock
        if replay.choice.left:
            self._follow_image(source_has_pose=bool(replay.choice.pose) or any(settings.swing))
            self._eyes = EyesPublisher(self)
            own += [*self._eyes.names, self.resolve_topic_name(topics.POSE)]
        others = self._open_others(replay.other_topics(own))
        self._wait_for_graph()
        end = time.monotonic() + (settings.duration or float("inf"))
        while True:
            self._start, self._ticked = time.monotonic(), -float("inf")
            for due, event in replay.events(others):
                self._run_clock(replay, due, end, exact=isinstance(event, RecordedView))
                if not self.running or time.monotonic() >= end:
                    break
                if isinstance(event, RecordedView):
                    self._publish(event.view, event.stamp, event.frame_ids)
                elif isinstance(event, RecordedPose):
                    self._head.publish(event.stamp, event.pose, event.world)
                elif event[0].latched or others[event[0]].get_subscription_count():
                    others[event[0]].publish(event[1])
            if not (settings.loop and self.running and time.monotonic() < end):
                break
            self._pause_until(time.monotonic() + LATE)
        self._pause_until(time.monotonic() + SETTLE)

    def _open_others(self, recorded: list["Topic"]) -> dict["Topic", Any]:
        latched = QoSProfile(depth=HISTORY, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        publishers = {}
        for topic in recorded:
            try:
                name, quality = f"/{topic.name.lstrip('/')}", latched if topic.latched else HISTORY
                publishers[topic] = self.create_publisher(ros_type(topic.kind), name, quality)
            except ImportError:
                self.get_logger().info(f"{topic.name} is left out: {topic.kind} is not installed")
            except (NameValidationException, RuntimeError):
                self.get_logger().info(f"{topic.name} is left out: ROS 2 refuses it")
        return publishers

    def _run_clock(self, replay: "Replay", due: float, end: float, exact: bool) -> None:
        """Tick until `due` seconds of the bag have passed, and then once more to be `exact`."""
        rate = self.settings.rate
        behind = time.monotonic() - self._start - due / rate
        self._start += behind if behind > LATE else 0.0
        moment = min(self._start + due / rate, end)
        while self.running:
            self.receive(timeout=0.0)
            now = time.monotonic()
            played = min((now - self._start) * rate, due)
            step = 0.0 if exact and now >= moment else TICK * rate / 2
            if self._clock_out and played > self._ticked + step:
                stamp = sensors.exact_header(replay.epoch + round(played * 1e9), "").stamp
                self._clock_out.publish(Clock(clock=stamp))
                self._ticked = played
            if now >= moment:
                return
            self._pause_until(min(moment, now + TICK))

    def _pace(self, offset: float) -> bool:
        """Wait until a recorded frame is due. False if it is too late to be worth sending."""
        behind = time.monotonic() - self._start - offset
        if LATE < behind < HOPELESS and self._shown and offset - self._shown.frame.time < HOPELESS:
            self.diagnostics.dropped += 1
            return False
        self._start += behind if behind > LATE else 0.0
        self._pause_until(self._start + offset)
        return True

    def _pause_until(self, moment: float) -> None:
        while self.running and (left := moment - time.monotonic()) > 0:
            self.receive(timeout=min(left, self.wait))

    def _wait_for_graph(self) -> None:
        image, info = map(self.resolve_topic_name, (topics.LEFT, topics.LEFT_INFO))
        deadline, patient = time.monotonic() + READY_TIMEOUT, time.monotonic() + SILENCE
        while self.running:
            listening = {
                end.node_name
                for name in (image, image + topics.COMPRESSED, info)
                for end in self.get_subscriptions_info_by_topic(name)
            }
            missing = sorted(set(self.settings.wait_for) - listening)
            if missing and time.monotonic() > deadline:
                self.warn(f"starting without {', '.join(missing)}, which did not come up")
            if not missing or time.monotonic() > deadline:
                break
            if time.monotonic() > patient:
                self.get_logger().info(f"waiting for {', '.join(missing)}", once=True)
            self.receive(timeout=0.05)
        once = self.settings.source != "sim" and not self.settings.loop
        self._pause_until(
            max(time.monotonic() + SETTLE, self._start + self.settings.lead_in * once)
        )

    def _publish(self, view: View, stamp: int, ids: tuple[str, str] = ("", "")) -> None:
        self._shown = view
        if view.pose and self.settings.tracker == "auto":
            self._head.publish(sensors.seconds(sensors.exact_header(stamp, "")), view.pose)
        self.count_frame(self._eyes.publish(view, stamp, ids))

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
                    self._head.publish(*reading)

    def _take_pose(self, message: PoseStamped) -> None:
        header = message.header
        self._head.publish(sensors.seconds(header), sensors.read_pose(message), header.frame_id)

    def _follow_image(self, source_has_pose: bool) -> None:
        if self.settings.tracker == "image" or (
            self.settings.tracker == "auto" and not source_has_pose
        ):
            self.subscribe(Image, topics.CAMERA_MOTION, self._take_motion, depth=2)

    def _take_motion(self, message: Image) -> None:
        camera: Camera | None = self._shown.left if self._shown else None
        if self.settings.source == "none":
            played = self.settings.tracker == "auto" and self.count_publishers(topics.POSE) > 1
            camera = None if played else self._lens.told
        stamp, last = sensors.seconds(message.header), self._moved_at
        self._moved_at = stamp
        if abs(stamp - last) > FLOW_GAP:
            self._image_pose.rejoin()
        if camera:
            pose = self._image_pose.update(sensors.read_camera_motion(message), camera)
            self._head.publish(stamp, pose)
