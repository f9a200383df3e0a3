"""The real graph, checked from outside."""

import os
import signal
import subprocess
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
import pytest
from graph import ZOO_AR, children, stamp

from zoo_ar.encodings import to_bgr, to_numbers
from zoo_ar.video import Footage

# isort: split
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import CameraInfo, Image
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection2DArray, Detection3DArray, LabelInfo
from visualization_msgs.msg import MarkerArray

from zoo_ar.ros.node import LATCHED

NODES = {"hmd_driver", "flow_node", "cascade_node", "overlay_node"}


def readings(detections, actions, after):
    """(id, species, action) of each frame's largest animal, from `after` seconds in."""
    doing = {
        (stamp(m), d.id): d.results[0].hypothesis.class_id for m in actions for d in m.detections
    }
    found = []
    for message in detections:
        if stamp(message) >= stamp(detections[0]) + after:
            best = max(
                message.detections, key=lambda d: d.bbox.size_x * d.bbox.size_y, default=None
            )
            species = best and best.results[0].hypothesis.class_id
            found.append(best and (best.id, species, doing.get((stamp(message), best.id))))
    return found


def test_a_real_elephant_walks_left_under_one_id(graph, data):
    detections = graph.listen(Detection2DArray, "animals/detections")
    actions = graph.listen(Detection2DArray, "animals/actions")
    assert graph.finish(graph.launch(f"source:={data}/clips/elephant_marsh.mp4")) == 0
    found = readings(detections, actions, after=1)
    (_, *label), count = Counter(found).most_common(1)[0]
    assert label == ["elephant", "walking_left"]
    assert count >= 0.95 * len(found) > 50


def test_every_result_carries_its_images_header(graph, zoo_video, tmp_path):
    topics = {
        "hmd/left/camera_info": CameraInfo,
        "hmd/right/image_raw": Image,
        "flow/image": Image,
        "flow/camera_motion": Image,
        "animals/detections": Detection2DArray,
        "animals/actions": Detection2DArray,
        "overlay/image": Image,
    }
    heard = {topic: graph.listen(kind, f"/zoo/{topic}") for topic, kind in topics.items()}
    labels = graph.listen(LabelInfo, "/zoo/animals/label_info", LATCHED)
    poses = graph.listen(PoseStamped, "/zoo/hmd/pose")
    diagnostics = graph.listen(DiagnosticArray, "/diagnostics")
    saved = tmp_path / "overlay.mp4"
    assert (
        graph.finish(graph.launch(f"source:={zoo_video}", "namespace:=zoo", f"video:={saved}")) == 0
    )

    sent = np.array([stamp(info) for info in heard["hmd/left/camera_info"]])
    steps = np.diff(sent) * 15
    assert np.allclose(steps, steps.round(), atol=0.01) and steps.min() > 0.9
    for topic in list(topics)[2:]:
        assert heard[topic], topic
        assert {m.header.frame_id for m in heard[topic]} == {"zoo/hmd_left_optical_frame"}
        assert {stamp(m) for m in heard[topic]} <= set(sent)
    assert to_bgr(heard["hmd/right/image_raw"][-1]).shape == (480, 640, 3)
    assert to_numbers(heard["flow/image"][-1], "32FC2").shape[1] < 640
    assert to_numbers(heard["flow/camera_motion"][-1], "64FC1").shape == (3, 3, 1)
    assert to_bgr(heard["overlay/image"][-1]).shape == (768, 1024, 3)
    found = readings(heard["animals/detections"], heard["animals/actions"], after=1)
    assert Counter(found).most_common(1)[0][0] == ("1", "elephant", "walking_left")
    assert graph.output.count("#1 Elephant · walking left") == 1
    assert len(labels[0].class_map) == 63
    assert poses and poses[-1].header.frame_id == "zoo/odom"
    assert {m.status[0].name for m in diagnostics} == {f"/zoo/{name}" for name in NODES}
    assert next(iter(Footage(saved))).left.shape == (768, 1024, 3)


def test_the_default_source_is_a_zoo_with_poses_and_ranges(graph):
    located = graph.listen(Detection3DArray, "animals/detections_3d")
    markers = graph.listen(MarkerArray, "animals/markers")
    moving, fixed = graph.listen(TFMessage, "/tf"), graph.listen(TFMessage, "/tf_static", LATCHED)
    graph.launch()

    def species():
        return {d.results[0].hypothesis.class_id for m in located for d in m.detections}

    graph.until(lambda: species() >= {"elephant", "zebra", "giraffe"} and markers and fixed)
    for detection in located[-1].detections:
        assert 5 < detection.bbox.center.position.z < 25
        assert detection.results[0].pose.covariance[14] > 0
    head = moving[-1].transforms[0]
    assert (head.header.frame_id, head.child_frame_id) == ("odom", "hmd_link")
    assert head.transform.translation.z == pytest.approx(1.6, abs=0.1)
    assert fixed[0].transforms[1].transform.translation.y == pytest.approx(-0.06)
    graph.until(lambda: any(m.text.startswith("Zebra") for a in markers for m in a.markers))


def test_video_flows_while_recognition_is_stuck_and_no_queue_builds(graph, zoo_video):
    detections = graph.listen(Detection2DArray, "animals/detections")
    overlay = graph.listen(Image, "overlay/image", 2)
    launcher = graph.launch(
        f"source:={zoo_video}", "loop:=true", "display_width:=512", "display_height:=192"
    )
    graph.until(lambda: detections)
    cascade = children(launcher)["cascade_node"]
    os.kill(cascade, signal.SIGSTOP)
    try:
        graph.until(lambda: overlay and stamp(overlay[-1]) > stamp(detections[-1]) + 2)
    finally:
        before, resumed = len(detections), stamp(overlay[-1])
        os.kill(cascade, signal.SIGCONT)
    graph.until(lambda: stamp(detections[-1]) > resumed)
    assert len(detections) - before <= 4


def test_without_flow_animals_are_reported_with_no_action(graph, zoo_video):
    actions = graph.listen(Detection2DArray, "animals/actions")
    launcher = graph.launch(f"source:={zoo_video}", "flow_node:=false", "overlay_node:=false")
    assert graph.finish(launcher) == 0
    assert {d.results[0].hypothesis.class_id for m in actions for d in m.detections} == {""}


@pytest.mark.parametrize("moment", ["starting", "running"])
def test_ctrl_c_ends_every_process_quietly(graph, zoo_video, moment):
    detections = graph.listen(Detection2DArray, "animals/detections")
    memory = set(Path("/dev/shm").glob("fast*"))
    launcher = graph.launch(f"source:={zoo_video}", "loop:=true")
    graph.until(lambda: set(children(launcher)) == NODES and (moment == "starting" or detections))
    nodes = children(launcher).values()
    mapped = "".join(Path(f"/proc/{pid}/maps").read_text() for pid in nodes)
    os.killpg(launcher.pid, signal.SIGINT)
    assert graph.finish(launcher) == 0
    assert "Traceback" not in graph.output
    assert not any(Path(f"/proc/{pid}").exists() for pid in nodes)
    left = set(Path("/dev/shm").glob("fast*")) - memory
    assert not [path for path in left if str(path) in mapped and path.stat().st_size > 2**22]


def test_by_default_the_graph_listens_on_loopback_alone(graph, zoo_video):
    del graph.environment["ROS_AUTOMATIC_DISCOVERY_RANGE"]
    detections = graph.listen(Detection2DArray, "animals/detections")
    launcher = graph.launch(
        f"source:={zoo_video}", "loop:=true", "tracker:=opentrack", "tracker_port:=42424"
    )
    graph.until(lambda: detections)
    sockets = {
        str(link.readlink())
        for pid in children(launcher).values()
        for link in Path(f"/proc/{pid}/fd").iterdir()
        if link.is_socket()
    }
    tables = [path for path in Path("/proc/net").glob("[ut][dc]p*") if len(path.name) <= 4]
    rows = [line.split() for table in tables for line in table.read_text().splitlines()[1:]]
    assert {row[1].split(":")[0] for row in rows if f"socket:[{row[9]}]" in sockets} == {"0100007F"}


@pytest.mark.parametrize(
    ("argument", "cause"),
    [
        ("source:={}/absent.mp4", "absent.mp4: no such file"),
        ("source:={}/broken.mp4", "broken.mp4: not a readable video"),
        ("source:=/dev/null", "/dev/null"),
        ("models:={}", "not a model folder"),
        ("sorce:=sim", "did you mean 'source'"),
    ],
)
def test_bad_input_ends_with_one_line(graph, tmp_path, argument, cause):
    (tmp_path / "broken.mp4").write_bytes(bytes(range(256)) * 9)
    command = [*ZOO_AR, "launch", "display:=none", "log_level:=warn", argument.format(tmp_path)]
    result = subprocess.run(
        command, env=graph.environment, capture_output=True, text=True, timeout=90
    )
    assert result.returncode == 2
    assert cause in result.stderr
    lines = (result.stdout + result.stderr).splitlines()
    if cv2.__version__.startswith("4.5."):  # Its FFmpeg cannot be silenced.
        lines = [line for line in lines if not line.startswith("[mov,")]
    assert len(lines) == 1
