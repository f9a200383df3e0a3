"""Other people's nodes in place of ours, and the graph across two hosts."""

import os
import signal
import sys
from pathlib import Path

import numpy as np
import pytest
from graph import ZOO_AR, stamp

from zoo_ar.boxes import iou
from zoo_ar.encodings import to_bgr
from zoo_ar.files import read_yaml, shipped
from zoo_ar.video import Footage, VideoWriter, split_eyes

# isort: split
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import Image
from vision_msgs.msg import Detection2DArray

from zoo_ar.ros.animals import read_boxes

EXAMPLES = Path(__file__).parents[1] / "examples"
WALKING = "Elephant · walking left"


@pytest.fixture
def other_camera(zoo_video, tmp_path):
    video = VideoWriter(tmp_path / "mono.mp4", (640, 480), 15)
    for frame in Footage(zoo_video):
        video.write(frame.time, split_eyes(frame).left)
    video.close()
    return [sys.executable, EXAMPLES / "other_camera.py", tmp_path / "mono.mp4"]


def test_another_camera_driver_and_the_example_subscriber(graph, other_camera):
    detections = graph.listen(Detection2DArray, "animals/detections")
    graph.launch("source:=none", "left_image:=/webcam/image/compressed")
    graph.start(other_camera)
    graph.start([sys.executable, "-u", EXAMPLES / "print_animals.py"])
    graph.until(lambda: WALKING in graph.output and "#1 elephant " in graph.output and detections)
    assert detections[-1].header.frame_id == "webcam"


@pytest.mark.parametrize("network", ["false", "true"])
def test_another_drivers_images_need_no_shared_memory(hosts, graph, other_camera, network):
    """Each command gets a /dev/shm of its own, as in a container."""
    words = ["source:=none", "namespace:=webcam", "left_image:=image/compressed"]
    graph.start(
        [*hosts[0], *ZOO_AR, "launch", *words, "overlay_node:=false", f"network:={network}"]
    )
    graph.start([*hosts[0], *other_camera])
    graph.until(lambda: WALKING in graph.output)


def test_another_detector_gets_our_tracks_and_actions(graph, zoo_video):
    proposals = graph.listen(Detection2DArray, "animals/proposals")
    actions = graph.listen(Detection2DArray, "animals/actions")
    found = graph.listen(Detection2DArray, "animals/detections")
    graph.start([sys.executable, EXAMPLES / "other_detector.py"])
    graph.launch(f"source:={zoo_video}", "loop:=true")

    def fits():
        """The other detector may be discovered only after the first frames."""
        theirs = {stamp(m): read_boxes(m) for m in proposals if m.detections}
        return [
            iou(read_boxes(m), theirs[stamp(m)]).max()
            for m in actions
            for d in m.detections
            if d.results[0].hypothesis.class_id == "walking_left" and stamp(m) in theirs
        ]

    graph.until(lambda: len(fits()) > 10)
    assert np.median(fits()) > 0.7
    graph.until(lambda: any(d.results[0].hypothesis.score < 0.76 for d in found[-1].detections))


def test_another_nodes_pose_becomes_the_heads(graph):
    poses, given = graph.listen(PoseStamped, "hmd/pose"), PoseStamped()
    publisher = graph.node.create_publisher(PoseStamped, "/vio/pose", 2)
    given.header.frame_id, given.pose.position.x = "map", 1.5
    off = (f"{name}_node:=false" for name in ("flow", "cascade", "overlay"))
    graph.launch("source:=none", "tracker:=topic", "pose_topic:=/vio/pose", *off)
    graph.until(lambda: poses, lambda: publisher.publish(given))
    assert poses[0] == given


def test_rviz_names_live_topics_and_the_debug_images_show_the_walk(graph, zoo_video):
    displays = read_yaml(shipped("config/zoo_ar.rviz"))["Visualization Manager"]["Displays"]
    topics = [d["Topic"]["Value"] for d in displays if "Topic" in d]
    pictures = [graph.listen(Image, topic, 2) for topic in topics if "debug" in topic]
    graph.launch(f"source:={zoo_video}", "loop:=true")

    def cyan(message):
        blue, green, red = to_bgr(message).astype(int).transpose(2, 0, 1)
        return ((blue > red + 60) & (green > red + 60)).mean()

    graph.until(lambda: all(heard and cyan(heard[-1]) > 0.02 for heard in pictures))
    assert len(pictures) == 2
    assert all(graph.node.count_publishers(f"/{topic}") for topic in topics)


def test_two_hosts_work_together_only_once_the_network_is_opened(hosts, graph, zoo_video):
    del graph.environment["ROS_AUTOMATIC_DISCOVERY_RANGE"]
    headset = [*hosts[0], *ZOO_AR, "launch", f"source:={zoo_video}", "display:=none"]
    headset += ["flow_node:=false", "cascade_node:=false", "loop:=true"]
    graph.start(
        [
            *(*hosts[1], *ZOO_AR, "launch", "network:=true", "hmd_driver:=false"),
            *("overlay_node:=false", "left_image:=hmd/left/image_raw/compressed"),
        ]
    )
    assert graph.finish(graph.start([*headset, "duration:=6"])) == 0
    assert "Elephant" not in graph.output
    opened = graph.start([*headset, "network:=true"])
    listener = [sys.executable, "-u", EXAMPLES / "print_animals.py"]
    graph.start([*hosts[0], *listener])
    graph.until(lambda: WALKING in graph.output and "#1 elephant " in graph.output)
    os.killpg(opened.pid, signal.SIGINT)
    assert graph.finish(opened) == 0
