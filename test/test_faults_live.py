"""Many faults through few running graphs, from a camera that is not ours."""

import itertools
import os
import signal
import sys
import time
from pathlib import Path

import cv2
import faults
import numpy as np
import pytest
from graph import children, running_graph, stamp

from zoo_ar.boxes import iou
from zoo_ar.camera import Camera
from zoo_ar.encodings import to_bgr
from zoo_ar.video import Footage

# isort: split
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_sensor_data
from rig import LEFT, RIGHT, SMALL, Rig
from sensor_msgs.msg import CompressedImage, Image
from vision_msgs.msg import Detection2DArray, LabelInfo

from zoo_ar.ros import sensors
from zoo_ar.ros.animals import read_boxes
from zoo_ar.ros.node import LATCHED


@pytest.fixture(scope="module")
def running(zoo_video):
    with running_graph() as graph:
        yield Rig(graph, faults.small_eyes(zoo_video))


@pytest.fixture
def rig(running):
    running.settle()
    yield running
    assert "Traceback" not in running.graph.output and running.launcher.poll() is None


def test_every_encoding_keeps_the_track_and_every_broken_image_is_named_once(rig):
    clean = rig.settle(index=20)
    for kind, encode in faults.RAW.items():
        rig.found.clear()
        rig.until(lambda: len(rig.found) > 1, encode, index=20)
        assert [found.id for found in rig.found[-1].detections] == [clean.id], kind
        assert rig.found[-1].detections[0].bbox.size_x == pytest.approx(clean.bbox.size_x, rel=0.1)
    began, before = time.monotonic(), len(rig.graph.output)

    def lines(cause):
        said = rig.graph.output[before:].splitlines()
        return sum("cascade_node] dropped a message on /rig/left" in s and cause in s for s in said)

    for cause, encode in faults.BROKEN_RAW.items():
        rig.flood(lambda cause=cause: lines(cause), encode)
        for _ in range(5):
            rig.send(encode)
    assert rig.settle(index=20).id == clean.id
    assert max(map(lines, faults.BROKEN_RAW)) <= 1 + (time.monotonic() - began) // 10


def test_the_size_may_change(rig):
    small = rig.settle(index=20)
    for size in ((5, 2), (1, 1), (8192, 2)):
        rig.found.clear()
        rig.until(
            lambda: rig.found, lambda i, size=size: faults.raw(cv2.resize(i, size), "bgr8", 1)
        )
    large = rig.settle(lambda image: faults.raw(cv2.resize(image, (400, 300)), "bgr8"), index=20)
    assert large.bbox.size_x == pytest.approx(1.25 * small.bbox.size_x, rel=0.1)


def test_tracks_survive_stray_stamps_and_bad_poses(rig):
    track = rig.settle().id
    for stray in (rig.time - 0.2, rig.time - 30, 0, rig.time + 1e6):
        rig.send(at=stray)
        assert rig.settle().id == track

    def send_pose(length):
        rig.send_pose(length)
        rig.show()

    rig.graph.until(rig.logs("the pose is not finite"), lambda: send_pose(float("nan")))
    for length in (0.0, 7.0, -0.01, 1e300):
        send_pose(length)
    assert rig.settle().id == track


def test_stamps_that_are_all_zero_give_actions_under_the_same_header(rig):
    rig.flood(rig.logs("cascade_node] the stamps on /rig/left/image stand still"), at=0)
    found = rig.settle(at=0)
    assert (stamp(found), found.header.frame_id) == (0, "")
    rig.until(lambda: rig.overlay and stamp(rig.overlay[-1]) == 0, at=0)
    rig.time += 1000


def test_a_loop_starts_afresh_and_repeats_itself(rig):
    def one_pass():
        return [rig.show(at=50 + index / 15, index=index) for index in range(12)]

    passes = [one_pass()]
    rig.graph.until(
        lambda: len(passes) > 2 and all(passes[-2] + passes[-1]), lambda: passes.append(one_pass())
    )
    for first, second in zip(*passes[-2:], strict=True):
        assert [d.id for d in first.detections] == [d.id for d in second.detections]
        assert (np.diag(iou(read_boxes(first), read_boxes(second))) > 0.95).all()
    assert not passes[-1][0].detections and passes[-1][-1].detections[0].id == "1"


def test_range_survives_a_late_eye_and_slips_in_the_calibration(rig):
    def distance(cameras):
        rig.settle(index=20, cameras=cameras)
        rig.located.clear()
        rig.until(lambda: rig.located and rig.located[-1].detections, index=20, cameras=cameras)
        return rig.located[-1].detections[0].bbox.center.position.z

    sound = distance((LEFT, RIGHT))
    assert sound == pytest.approx(9.5, abs=2.5)
    slipped = Camera.pinhole(640, 480, 550), Camera.pinhole(640, 480, 550, 60)
    assert distance(slipped) == pytest.approx(sound, rel=0.1)
    assert "taken as millimetres" in rig.graph.output and "scaled to them" in rig.graph.output
    rig.until(rig.logs("seem to be swapped"), cameras=(LEFT, RIGHT), swap=True)
    wide = Camera.pinhole(1280, 720, 900), Camera.pinhole(1280, 720, 900, 0.06)
    rig.until(rig.logs("cascade_node] the calibration is for 1280×720"), cameras=wide)
    rig.settle(cameras=wide)
    assert not rig.located[-1].detections


def test_a_pause_or_a_dead_camera_takes_the_labels_off_and_the_log_says_why(rig):
    def labelled():
        return np.ptp(to_bgr(rig.overlay[-1]), axis=2).max() > 30

    grey = faults.RAW["mono8"]
    rig.settle(grey)
    rig.until(labelled, grey)
    explained = rig.logs("overlay_node] nothing arrives on /zoo/animals/detections")
    assert rig.enable(False).success
    paused_at = rig.time
    rig.flood(lambda: not labelled() and explained(), grey)
    assert stamp(rig.found[-1]) <= paused_at + 0.01
    assert rig.enable(True).message == "recognition runs"
    rig.settle(grey)
    rig.until(labelled, grey)
    explained = rig.logs(
        "nothing arrives on /rig/left/image (its publisher is silent); "
        "choose with left_image:= among /rig/left/image, /rig/right/image\n"
    )
    rig.graph.until(lambda: not labelled() and explained())


def test_parameters_are_checked_when_they_are_set(rig):
    def change(name, value):
        request = SetParameters.Request(
            parameters=[Parameter(name, value=value).to_parameter_msg()]
        )
        return rig.graph.call(SetParameters, "/zoo/cascade_node/set_parameters", request).results[0]

    labels = rig.graph.listen(LabelInfo, "/zoo/animals/label_info", LATCHED)
    assert "from 0.05 to 1" in change("min_score", 30).reason
    assert "did you mean 'zebra'" in change("species", ["zebar"]).reason
    assert not change("recipe", "thesis").successful
    assert change("search_gap", 0).successful
    assert change("species", ["zebra", "lion"]).successful
    rig.graph.until(lambda: labels and len(labels[-1].class_map) == 3)
    assert rig.settle().results[0].hypothesis.class_id != "elephant"
    assert change("species", "").successful


def shared_memory(pids):
    """What these processes hold the locks of."""
    links = (str(link.resolve()) for pid in pids for link in Path(f"/proc/{pid}/fd").iterdir())
    return {
        Path(link[:-3]) for link in links if link.startswith("/dev/shm/") and link[-3:] == "_el"
    }


def test_two_graphs_keep_apart_and_killed_nodes_return_and_leave_nothing(rig, zoo_video, tmp_path):
    graph, video = rig.graph, tmp_path / "overlay.mp4"
    found = graph.listen(Detection2DArray, "/park/animals/detections")
    flow = graph.listen(Image, "/park/flow/camera_motion")
    overlay = graph.listen(Image, "/park/overlay/image", 2)
    source = (f"source:={zoo_video}", "loop:=true", f"video:={video}")
    launcher = graph.launch(*source, "namespace:=park", *SMALL)
    graph.until(lambda: found and flow and overlay)
    rig.settle()
    assert {message.header.frame_id for message in found} == {"park/hmd_left_optical_frame"}
    assert {message.header.frame_id for message in rig.found} == {""}

    memory = set()
    for names in (("cascade_node", "overlay_node"), ("hmd_driver", "flow_node")):
        nodes = children(launcher)
        memory |= shared_memory(nodes.values())
        for name in names:
            os.kill(nodes[name], signal.SIGTERM if name == "overlay_node" else signal.SIGKILL)
        graph.until(lambda old=nodes, names=names: not any(
            children(launcher).get(name) in (None, old[name]) for name in names
        ))  # fmt: skip
        back = time.time()
        graph.until(lambda back=back: all(stamp(h[-1]) > back for h in (found, flow, overlay)))
    nodes = children(launcher).values()
    memory |= shared_memory(nodes)
    launcher.terminate()
    assert graph.finish(launcher) == 0
    assert not any(Path(f"/proc/{pid}").exists() for pid in nodes)
    segments = [path for path in memory if "port" not in path.name]
    assert len(segments) >= 8 and not any(path.exists() for path in segments)
    assert Footage(video).count and Footage(tmp_path / "overlay-2.mp4").count


def test_a_node_started_alone_says_what_it_lacks_and_reads_any_jpeg_or_png(graph, running):
    camera = graph.node.create_publisher(
        CompressedImage, "/cam/compressed", qos_profile_sensor_data
    )
    found = graph.listen(Detection2DArray, "animals/detections")
    node = [sys.executable, "-m", "cascade_node", "--ros-args"]
    node += ["-p", "search_gap:=0", "-p", "species:=[elephant, zebra]"]
    graph.start([*node, "-r", "hmd/left/image_raw:=/cma/compressed"])
    reason = "/cma/compressed (no publisher); choose with left_image:= among /cam/compressed\n"
    graph.until(lambda: reason in graph.output)

    camera = graph.node.create_publisher(
        CompressedImage, "/cma/compressed", qos_profile_sensor_data
    )
    times = (sensors.make_header(index / 15, "") for index in itertools.count(1))

    def send(encode):
        camera.publish(faults.to_ros(encode(running.eyes[20][0]), next(times)))
        time.sleep(0.05)

    for cause, encode in faults.BROKEN_COMPRESSED.items():
        graph.until(lambda cause=cause: cause in graph.output, lambda e=encode: send(e))
    for encode in faults.COMPRESSED.values():
        after = sensors.seconds(next(times))
        graph.until(
            lambda after=after: found and stamp(found[-1]) > after and found[-1].detections,
            lambda encode=encode: send(encode),
        )
        assert found[-1].detections[0].results[0].hypothesis.class_id == "elephant"
    graph.until(lambda: "nothing arrives on /flow/image" in graph.output, lambda: send(encode))
