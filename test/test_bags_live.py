"""Recording and playing bags on the real graph."""

import itertools
import os
import signal
import time
from contextlib import closing

import numpy as np
import pytest
from bags import PERIOD, START, camera_rows, detections, info, picture, write_bag, zoo_rows
from graph import ZOO_AR, children, stamp

from cascade_node.cascade import Cascade
from cascade_node.settings import CascadeSettings
from zoo_ar import boxes
from zoo_ar.bags.messages import SECOND, bag_message, encode
from zoo_ar.bags.reader import Bag
from zoo_ar.camera import Camera
from zoo_ar.encodings import to_bgr
from zoo_ar.ros import sensors
from zoo_ar.ros.animals import read_animals
from zoo_ar.ros.kinds import ros_type
from zoo_ar.video import Footage, split_eyes
from zoo_tools.inputs import open_input
from zoo_tools.pipeline import Pipeline

# isort: split
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.qos import qos_profile_sensor_data
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import String
from vision_msgs.msg import Detection2DArray

from zoo_ar.ros.node import LATCHED

DRIVER_ALONE = ("flow_node:=false", "cascade_node:=false", "overlay_node:=false")


def recorded(path, topic):
    """A topic's messages by their stamps."""
    with closing(Bag(path)) as bag:
        return {message.stamp(): message.decode() for message in bag.messages([topic])}


def test_analyze_agrees_with_the_live_graph_on_a_lossless_recording(graph, zoo_video, tmp_path):
    """The live graph may skip frames and masks its flow with older boxes, so they are not equal."""
    source, bag = write_bag(tmp_path / "source", zoo_rows(zoo_video)), tmp_path / "recording"
    arguments = ("rate:=0.25", "record_images:=lossless", "overlay_node:=false")
    assert graph.finish(graph.launch(f"source:={source}", f"record:={bag}", *arguments)) == 0
    parts = [recorded(bag, f"/animals/{n}") for n in ("detections", "actions", "detections_3d")]
    live = {time: read_animals(*(part[time] for part in parts)) for time in parts[0]}
    with closing(Bag(bag)) as counted:
        assert counted.count("/animals/detections") == len(live)
        assert counted.count("/hmd/pose") == counted.count("/tf") == 45
    assert "unicorn" not in {animal.species for animals in live.values() for animal in animals}

    offline, sent = {}, map(split_eyes, Footage(zoo_video))
    results = open_input(bag).run(Pipeline(Cascade(CascadeSettings())))
    for (frame, animals), original in zip(results, sent, strict=True):
        assert np.array_equal([frame.left, frame.right], [original.left, original.right])
        offline[frame.stamp] = animals
    assert list(offline) == [START + index * PERIOD for index in range(45)]

    settled = [time for time in live if time >= START + SECOND]
    pairs = [pair for time in settled for pair in zip(live[time], offline[time], strict=True)]
    overlaps = [boxes.iou(np.array([a.box]), np.array([b.box])).item() for a, b in pairs]
    ranges = [a.range.position[2] / b.range.position[2] for a, b in pairs]
    same = np.mean([a.label == b.label for a, b in pairs])
    print(f"{len(live)} frames, IoU {min(overlaps):.4f}, labels {same}, range {np.ptp(ranges):.4f}")
    assert len(pairs) >= 10
    assert min(overlaps) >= 0.9
    assert same >= 0.9
    assert ranges == pytest.approx([1] * len(ranges), abs=0.05)


def test_a_recording_has_every_frame_though_the_recorder_stalls(graph, zoo_video, tmp_path):
    sent = graph.listen(CameraInfo, "/zoo/hmd/left/camera_info")
    bag, waits = tmp_path / "new" / "bag é", ["wait_for:=bag_recorder,listener"]
    launcher = graph.launch(
        f"source:={zoo_video}", f"record:={bag}", "namespace:=zoo", *waits, *DRIVER_ALONE
    )
    graph.until(lambda: sent)
    recorder = children(launcher)["bag_recorder"]
    os.kill(recorder, signal.SIGSTOP)
    time.sleep(1.5)
    os.kill(recorder, signal.SIGCONT)
    assert graph.finish(launcher) == 0
    for side in ("left", "right"):
        images = list(recorded(bag, f"/zoo/hmd/{side}/image_raw/compressed").values())
        assert list(map(stamp, images)) == list(map(stamp, sent))
    first = split_eyes(next(iter(Footage(zoo_video)))).right
    assert np.abs(to_bgr(images[0]).astype(int) - first).mean() < 3
    assert (bag / "bag é_0.mcap").stat().st_size < len(sent) * 2 * first.nbytes / 8
    with closing(Bag(bag)) as read:
        assert {topic.name for topic in read.counts if topic.latched} == {"/tf_static"}


def test_a_source_that_fails_leaves_no_bag_in_the_way(graph, tmp_path):
    launcher = graph.launch("source:=absent.mcap", f"record:={tmp_path}/a", *DRIVER_ALONE)
    assert graph.finish(launcher) == 2
    assert "absent.mcap: no such file" in graph.output
    assert not (tmp_path / "a").exists()


def test_record_compresses_another_camera_and_survives_a_kill(graph, tmp_path):
    camera = graph.node.create_publisher(Image, "/cam/image", qos_profile_sensor_data)
    note = graph.node.create_publisher(String, "/note", LATCHED)
    note.publish(String(data="before the recording"))
    options = ("--left-image", "/cam/image", "--topics", "/note", "--storage", "sqlite3")
    launcher = graph.start([*ZOO_AR, "record", tmp_path / "a", *options])
    times = itertools.count(1)

    def record_into(metadata):
        graph.until(
            lambda: metadata.exists() and all(t in metadata.read_text() for t in ("/cam", "/note")),
            lambda: camera.publish(
                sensors.image_message(picture(0), sensors.make_header(next(times), "eye"))
            ),
        )

    record_into(tmp_path / "a/metadata.yaml")
    os.kill(children(launcher)["bag_recorder"], signal.SIGKILL)
    record_into(tmp_path / "a-2/metadata.yaml")
    launcher.terminate()
    assert graph.finish(launcher) == 0
    for bag in (tmp_path / "a", tmp_path / "a-2"):
        assert recorded(bag, "/cam/image/compressed")
        assert [m.data for m in recorded(bag, "/note").values()] == ["before the recording"]


def test_play_loops_from_an_offset_with_its_clock_and_what_was_latched(graph, tmp_path):
    def text(data):
        return bag_message("std_msgs/msg/String", data=data)

    rows = camera_rows(count=30, compressed=True)
    rows += [("/animals/detections", time, detections(time)) for _, time, _ in rows]
    rows += [("/cam/camera_info", START, info(START, Camera.pinhole(64, 48, 50)))]
    rows += [("/map", START, text("latched")), ("/nose", START + 25 * PERIOD, b"\0\1\0\0")]
    rows += [("/talk", START + index * PERIOD, text(str(index))) for index in (20, 25)]
    path = write_bag(tmp_path / "a", rows, latched=["/map"])
    images, infos = (
        graph.listen(Image, "hmd/left/image_raw"),
        graph.listen(CameraInfo, "hmd/left/camera_info"),
    )
    clock, talk = graph.listen(Clock, "/clock"), graph.listen(String, "/talk")
    results = graph.listen(Detection2DArray, "animals/detections")
    options = ("--start-offset", "1.5", "--rate", "2", "--loop", "--wait-for", "listener")
    graph.start([*ZOO_AR, "play", path, *options])
    graph.until(lambda: len(images) >= 14 and len(talk) >= 2 and infos)
    latched = graph.listen(String, "/map", LATCHED)
    graph.until(lambda: latched)
    for message, index in zip(images, 2 * list(range(23, 30)), strict=False):
        assert message.header == sensors.exact_header(START + index * PERIOD, "their_camera")
        assert np.array_equal(to_bgr(message), picture(index))
    ticks = [tick.clock.sec * SECOND + tick.clock.nanosec - START for tick in clock]
    assert (min(ticks), max(ticks)) == (pytest.approx(1.5 * SECOND, abs=PERIOD), 29 * PERIOD)
    assert (infos[0].k[0], latched[0].data, {m.data for m in talk}) == (50, "latched", {"25"})
    assert not results
    assert "acme_msgs/msg/Sniff is not installed" in graph.output


def test_a_bag_with_no_camera_is_played_too(graph, data):
    talk = graph.listen(String, "/topic")
    player = graph.start([*ZOO_AR, "play", data / "bags/talker_sqlite", "--rate", "2", "--loop"])
    graph.until(lambda: len({message.data for message in talk}) == 10)
    assert player.poll() is None


def test_the_graph_follows_someone_elses_player_and_its_clock(graph, zoo_video):
    rows = [row for row in zoo_rows(zoo_video) if row[0].startswith(("/rig/left", "/mocap"))]
    names = {topic: "hmd/pose" if topic == "/mocap" else topic for topic, _, _ in rows}
    kinds = {topic: ros_type(message.__msgtype__) for topic, _, message in rows}
    player = {t: graph.node.create_publisher(kinds[t], names[t], 10) for t in names}
    clock, playlist = graph.node.create_publisher(Clock, "/clock", 1), itertools.cycle(rows)

    def play():
        for topic, recorded_at, message in itertools.islice(playlist, 3):
            clock.publish(Clock(clock=sensors.exact_header(recorded_at, "").stamp))
            player[topic].publish(encode(message))
        for _ in range(8):
            graph.executor.spin_once(timeout_sec=0.01)

    found = graph.listen(Detection2DArray, "animals/detections")
    poses = graph.listen(kinds["/mocap"], "hmd/pose")
    reports = graph.listen(DiagnosticArray, "/diagnostics")
    arguments = ("use_sim_time:=true", "left_image:=/rig/left/image_raw", "overlay_node:=false")
    graph.launch("source:=none", *arguments)

    def seen_again_after_the_loop():
        stamps = [stamp(message) for message in found if message.detections]
        return any(later < earlier for earlier, later in itertools.pairwise(stamps))

    graph.until(seen_again_after_the_loop, play)
    assert stamp(reports[-1]) == pytest.approx(START / SECOND + 1.5, abs=1.6)
    assert {message.header.frame_id for message in poses} == {"map"}
