"""Bags with no ROS: reading other people's, writing ours, and analysing them."""

import os
import re
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest
import yaml
from bags import (
    PERIOD,
    START,
    camera_rows,
    detections,
    image,
    info,
    picture,
    pose,
    write_bag,
    zoo_rows,
)
from mcap.writer import Writer
from rosbags.highlevel import AnyReader

from cascade_node.cascade import Cascade
from cascade_node.settings import CascadeSettings
from hmd_driver.replay import Replay
from hmd_driver.settings import DriverSettings, InputSettings
from zoo_ar.bags.choice import Choice, choose
from zoo_ar.bags.files import is_bag
from zoo_ar.bags.messages import IMAGE, SECOND, Message, Topic, bag_message, encode, types
from zoo_ar.bags.reader import Bag
from zoo_ar.bags.writer import BagWriter
from zoo_ar.camera import Camera
from zoo_ar.errors import ZooError
from zoo_ar.ros.animals import read_animals
from zoo_ar.values import Animal
from zoo_tools.cli import main
from zoo_tools.evaluation.settings import BagResultsSettings
from zoo_tools.evaluation.tracks import read_tracks
from zoo_tools.graph import plan
from zoo_tools.inputs import open_input
from zoo_tools.pipeline import Pipeline
from zoo_tools.report.exports import ResultsBag

SNIFF = [("/nose", START + 5, b"\0\1\0\0????")]


class Witness:
    """Stands where the recogniser does, and notes what it is given."""

    def reset(self):
        self.poses, self.known = [], []

    def add_pose(self, time, pose):
        self.poses.append(time)

    def update(self, frame, left, right):
        self.known.append(max(self.poses, default=None))
        return []


def frames(path, witness=None, **settings):
    return [f for f, _ in open_input(path, InputSettings(**settings)).run(witness or Witness())]


def assert_pictures(path, count=6):
    read = frames(path)
    assert is_bag(path)
    assert [frame.time for frame in read] == [i * PERIOD / SECOND for i in range(count)]
    assert all(np.array_equal(frame.left, picture(i)) for i, frame in enumerate(read))


def read_by_rosbags(path):
    with AnyReader([path], default_typestore=types()) as reader:
        return [
            (c.topic, t, reader.deserialize(data, c.msgtype)) for c, t, data in reader.messages()
        ]


@pytest.mark.parametrize(
    "name", ["split_mcap", "split_sqlite", "talker_mcap", "talker_sqlite", "tiny_images"]
)
def test_bags_from_real_ros_are_read_whole(data, name):
    path = data / "bags" / name
    stated = yaml.safe_load((path / "metadata.yaml").read_text())["rosbag2_bagfile_information"]
    with closing(Bag(path)) as bag:
        read = [message.topic.name for message in bag.messages() if message.decode()]
    assert len(read) == stated["message_count"] > 0
    for topic in stated["topics_with_message_count"]:
        assert read.count(topic["topic_metadata"]["name"]) == topic["message_count"]


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize(
    ("name", "storage", "compression"),
    [
        *(("a", "MCAP", mode) for mode in ("NONE", "STORAGE", "FILE", "MESSAGE")),
        *(("a", "SQLITE3", mode) for mode in ("NONE", "FILE", "MESSAGE")),
        *(("a.bag", "", mode) for mode in ("NONE", "BZ2", "LZ4")),
    ],
)
def test_every_kind_of_bag_gives_its_pictures(tmp_path, name, storage, compression, compressed):
    rows = camera_rows(compressed=compressed) + SNIFF
    path = write_bag(tmp_path / name, rows, storage, compression)
    assert_pictures(path.rename(tmp_path / f"100% é?#{name}"))


@pytest.mark.parametrize(("storage", "suffix"), [("MCAP", ".mcap"), ("SQLITE3", ".db3")])
def test_split_files_need_no_metadata_and_one_stands_alone(tmp_path, storage, suffix):
    (tmp_path / "run").mkdir()
    for index, row in enumerate(camera_rows(count=12)):
        part = write_bag(tmp_path / f"run_{index}", [row], storage)
        shutil.move(part / f"run_{index}{suffix}", tmp_path / "run")
    for stray in (f"._run_0{suffix}", "notes.txt"):
        (tmp_path / "run" / stray).write_text("not a bag")
    assert_pictures(tmp_path / "run", 12)
    assert_pictures(tmp_path / "run" / f"run_0{suffix}", 1)


def test_an_mcap_from_outside_ros_may_hold_json_and_no_chunks(tmp_path):
    writer = Writer(str(tmp_path / "a.mcap"), use_chunking=False)
    writer.start()
    notes = writer.register_channel("notes", "json", writer.register_schema("n", "jsonschema", b""))
    camera = writer.register_channel("cam", "cdr", writer.register_schema(IMAGE, "unknown", b""))
    for _, time, message in camera_rows():
        writer.add_message(notes, time, b"{}", time)
        writer.add_message(camera, time, encode(message), time)
    writer.finish()
    assert_pictures(tmp_path / "a.mcap")


def test_an_mcap_that_is_cut_anywhere_gives_the_frames_before_the_cut(tmp_path):
    file = write_bag(tmp_path / "a", camera_rows(count=300)) / "a.mcap"
    counts = []
    for size in range(file.stat().st_size - 3, 1_200_000, -400_000):
        os.truncate(file, size)
        counts.append(open_input(file).count)
        assert_pictures(file.parent, counts[-1])
    assert counts[0] == 300 > counts[-1] > 100


def test_a_write_ahead_log_that_was_left_behind_is_read_and_not_touched(tmp_path):
    file = write_bag(tmp_path / "a", camera_rows(count=1), "SQLITE3") / "a.db3"
    with closing(sqlite3.connect(file)) as base:
        base.execute("PRAGMA journal_mode = WAL")
        rows = [(time, encode(message)) for _, time, message in camera_rows()[1:]]
        base.executemany("INSERT INTO messages VALUES (NULL, 1, ?, ?)", rows)
        base.commit()
        killed = shutil.copytree(file.parent, tmp_path / "killed")
    before = {path: path.read_bytes() for path in killed.iterdir()}
    assert_pictures(killed)
    assert {path: path.read_bytes() for path in killed.iterdir()} == before


@pytest.mark.parametrize("name", ["a.mcap", "a.db3", "a.bag"])
@pytest.mark.parametrize("start", [b"", b"\x89MCAP0\r\n", b"SQLite format 3\0", b"#ROSBAG V2.0\n"])
def test_a_broken_file_is_named(tmp_path, name, start):
    (tmp_path / name).write_bytes(start + picture(0).tobytes())
    with pytest.raises(ZooError, match=name):
        frames(tmp_path / name)


@pytest.mark.parametrize(
    ("names", "left", "right"),
    [
        (["/a", "/a/compressed", "/flow/image", "/zoo/overlay/image"], "/a", ""),
        (["/z/left/i/compressed", "/z/right/i"], "/z/left/i/compressed", "/z/right/i"),
        (["/colour", "/depth"], "/colour", ""),
    ],
)
def test_one_camera_is_chosen_by_itself(tmp_path, names, left, right):
    rows = [row for name in names for row in camera_rows(name, 1, name.endswith("compressed"))]
    for name, _, message in rows:
        message.encoding = "16UC1" if name == "/depth" else "rgb8"
    with closing(Bag(write_bag(tmp_path / "a", rows))) as bag:
        assert choose(bag) == Choice(left, right)


def test_several_cameras_are_listed_with_the_option_that_picks_one(tmp_path):
    path = write_bag(
        tmp_path / "a", camera_rows("/front") + camera_rows("/rear/compressed", 2, True)
    )
    with pytest.raises(ZooError, match=r"--image-topic.*/front, /rear/compressed"):
        frames(path)
    with pytest.raises(ZooError, match=r"no image topic top; it has /front"):
        frames(path, image_topic="top")
    assert len(frames(path, image_topic="rear")) == 2
    with pytest.raises(ZooError, match="no camera images; it holds /nose"):
        frames(write_bag(tmp_path / "b", SNIFF))


@pytest.mark.parametrize("name", ["a", "a.bag"])
def test_a_frame_gets_the_parts_that_were_recorded_after_it(tmp_path, name):
    rows, late = camera_rows("/left/image"), 3 * PERIOD
    for index, (_, stamp, _) in enumerate(rows[:]):
        right = image(stamp + 1_000_000, picture(100 + index))
        rows += [("/right/image", stamp + late, right)] * (index != 2)
        rows += [("/head", stamp + late, pose(stamp, np.eye(3)))]
    for side, offset in (("left", 0), ("right", 0.1)):
        rows += [(f"/{side}/camera_info", START + 1, info(0, Camera.pinhole(64, 48, 50, offset)))]
    read = frames(write_bag(tmp_path / name, rows), witness := Witness())
    assert witness.known == [frame.time for frame in read]
    assert read.pop(2).right is None
    for index, frame in zip((0, 1, 3, 4, 5), read, strict=True):
        assert np.array_equal(frame.right, picture(100 + index))
        assert (frame.right_delay, frame.right_camera.baseline) == (0.001, 0.1)
        assert frame.camera is read[0].camera
        assert frame.camera.matrix[0, 0] == 50


@pytest.mark.parametrize("stray", [-50, 50])
def test_a_stray_stamp_and_a_damaged_image_move_no_other_frame(tmp_path, stray):
    stamps = [START + (index + stray * (index == 3)) * PERIOD for index in range(8)]
    images = [image(stamp, picture(index)) for index, stamp in enumerate(stamps)]
    images[5].data = images[5].data[:9]
    write_bag(tmp_path / "a", [("/a", START + n * PERIOD, one) for n, one in enumerate(images)])
    recording = open_input(tmp_path / "a")
    read = [(frame.number, frame.time) for frame, _ in recording.run(Witness())]
    assert read == [(n, pytest.approx(n * PERIOD / SECOND)) for n in (0, 1, 2, 3, 4, 6, 7)]
    assert recording.left_out == 1 and recording.first_fault.startswith("frame 5: ")


@pytest.mark.parametrize("damage", [lambda data: data[:99], lambda data: b"\0\1" + b"\x55" * 99])
def test_a_damaged_first_image_is_left_out_offline_and_in_a_replay(tmp_path, damage):
    with closing(BagWriter(tmp_path / "a")) as writer:
        for topic, time, message in camera_rows() + camera_rows("/depth"):
            message.encoding = "16UC1" if topic == "/depth" else "rgb8"
            data = damage(encode(message)) if time == START else encode(message)
            writer.write(Message(Topic(topic, IMAGE), time, data))
    times = [frame.time for frame in frames(tmp_path / "a")]
    assert times == pytest.approx(np.arange(1, 6) * PERIOD / SECOND, abs=1e-6)
    warnings = []
    replay = Replay(DriverSettings(source=str(tmp_path / "a")), warnings.append)
    stamps = [event.stamp for _, event in replay.events([])]
    assert (replay.epoch, stamps) == (START, [START + n * PERIOD for n in range(1, 6)])
    assert len(warnings) == 1 and "left out a frame of /cam/image" in warnings[0]


@pytest.mark.parametrize(
    ("stamps", "times"),
    [
        ([0] * 5, [0, 1, 2, 3, 4]),
        ([7] * 5, [0, 1, 2, 3, 4]),
        ([7, 8, 9, 7, 8], [0, 1, 2, 3, 4]),
        ([1, 2, 10**9, 10**9 + 1, 10**9 + 2], [0, 1, 2, 3, 4]),
        ([7, 7, 9, 9, 11, 11], [0, 1, 2, 3, 4, 5]),
    ],
)
def test_time_runs_on_through_stamps_that_are_missing_or_jump(tmp_path, stamps, times):
    rows = [("/a", (50 + i) * SECOND, image(s * SECOND, picture(i))) for i, s in enumerate(stamps)]
    assert [frame.time for frame in frames(write_bag(tmp_path / "a", rows))] == times


def test_a_clock_that_is_set_back_a_little_costs_no_frame(tmp_path):
    stamps = [START + (n - 4 * (n > 5)) * PERIOD for n in range(14)]
    rows = [("/a", START + n * PERIOD, image(s, picture(0))) for n, s in enumerate(stamps)]
    times = [frame.time for frame in frames(write_bag(tmp_path / "a", rows))]
    assert times == pytest.approx(np.arange(14) * PERIOD / SECOND)


def test_analysis_repeats_exactly_and_its_bag_has_the_original_headers(tmp_path, zoo_video):
    recording = open_input(write_bag(tmp_path / "zoo", zoo_rows(zoo_video)[:90]))
    pipeline = Pipeline(Cascade(CascadeSettings()))
    with closing(ResultsBag(tmp_path / "results")) as results:
        first = [results.add(frame, found) or found for frame, found in recording.run(pipeline)]
    assert first == [animals for _, animals in recording.run(pipeline)]
    assert (recording.count, recording.fps) == (15, 15)
    written = [message for _, _, message in read_by_rosbags(tmp_path / "results")]
    stamps = [m.header.stamp.sec * SECOND + m.header.stamp.nanosec for m in written[::3]]
    assert stamps == [START + index * PERIOD for index in range(15)]
    assert {message.header.frame_id for message in written} == {"their_camera"}
    (read,), (found,) = read_animals(*written[:-4:-1]), first[-1]
    assert (read.label, read.box) == (found.label, pytest.approx(found.box))
    assert read.range.position[2] == pytest.approx(10, rel=0.25)
    (scored,) = read_tracks(tmp_path / "results").frames[14]
    assert (scored.label, scored.box) == (read.label, read.box)
    with pytest.raises(ZooError, match="exists already"):
        ResultsBag(tmp_path / "zoo")


def test_bags_need_no_ros(tmp_path):
    ros = ("rclpy", "std_msgs", "vision_msgs", "sensor_msgs", "geometry_msgs", "builtin_interfaces")
    code = f"""
import pathlib, sys
sys.modules.update(dict.fromkeys({ros}))
from zoo_ar.values import Animal
from zoo_tools.inputs import open_input
from zoo_tools.report.exports import ResultsBag
bag = ResultsBag(pathlib.Path("b"))
bag.add(next(open_input(pathlib.Path("a"))._frames()), [Animal(1, (0, 0, 5, 5), 1)])
bag.close()
"""
    write_bag(tmp_path / "a", camera_rows())
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    assert len(read_by_rosbags(tmp_path / "b")) == 3


def record_until_cut(path, storage, cut):
    """In a child process, whose exit status is 0 if a full disk was reported."""
    if pid := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    try:
        if cut == "full disk":
            resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))
        with closing(BagWriter(path, storage)) as writer:
            for index, (topic, time, message) in enumerate(camera_rows(count=40)):
                writer.write(Message(Topic(topic, IMAGE), time, encode(message)))
                if index % 5 == 4:
                    writer.flush()
                if index == 22 and cut == "kill":
                    os.kill(os.getpid(), signal.SIGKILL)
    except ZooError as error:
        os._exit("cannot write the bag" not in str(error))
    finally:
        os._exit(1)


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
@pytest.mark.parametrize(("cut", "status"), [("kill", -signal.SIGKILL), ("full disk", 0)])
def test_a_recording_that_is_cut_is_a_whole_bag_for_any_reader(tmp_path, storage, cut, status):
    assert record_until_cut(tmp_path / "a", storage, cut) == status
    kept = len(read_by_rosbags(tmp_path / "a"))
    assert kept == 20 if cut == "kill" else kept >= 15
    assert_pictures(tmp_path / "a", kept)


def test_the_humble_form_has_the_layout_of_a_bag_that_humble_wrote(tmp_path, data):
    def layout(value):
        if isinstance(value, dict):
            return {key: layout(inner) for key, inner in value.items()}
        return [layout(value[0])] if isinstance(value, list) else type(value)

    def describe(folder):
        metadata = yaml.safe_load((folder / "metadata.yaml").read_text())
        file = shutil.copyfile(next(folder.glob("*.db3")), tmp_path / "copy")
        with closing(sqlite3.connect(file)) as base:
            tables = [list(base.execute(f"PRAGMA table_info({t})")) for t in ("topics", "messages")]
        return layout(metadata), metadata["rosbag2_bagfile_information"]["version"], tables

    with closing(BagWriter(tmp_path / "a", "sqlite3")) as writer:
        text = bag_message("std_msgs/msg/String", data="hello")
        writer.write(Message(Topic("/a", text.__msgtype__, latched=True), 1, encode(text)))
    assert describe(tmp_path / "a") == describe(data / "bags/tiny_images")


def test_nothing_is_recorded_over(tmp_path):
    path = write_bag(tmp_path / "a", camera_rows())
    for taken in (path, path / "a.mcap"):
        with pytest.raises(ZooError, match="exists already"):
            plan({"record": str(taken)})
        with pytest.raises(ZooError, match="exists already"):
            BagWriter(taken)
    assert_pictures(path)


def test_a_file_waits_for_the_recorder(tmp_path):
    nodes = plan({"record": str(tmp_path), "flow_node": "false", "overlay_node": "false"}).nodes
    assert 'wait_for:="cascade_node,bag_recorder"' in nodes["hmd_driver"]


def test_a_bag_as_source_sets_the_clock_and_keeps_old_results_from_fresh_ones(tmp_path):
    source = {"source": str(tmp_path / "a.mcap")}
    assert "use_sim_time:=True" in plan(source).nodes["cascade_node"]
    assert "use_sim_time:=False" in plan(source | {"clock": "false"}).nodes["cascade_node"]
    with pytest.raises(ZooError, match="would mix with fresh"):
        plan(source | {"recorded_results": "true"})


def other_detector(topic, indices):
    """A box that moves a pixel a frame, with no ids, recorded well after its image."""
    rows = []
    for index in indices:
        stamp = START + index * PERIOD
        message = detections(stamp, Animal(0, (index, 0, index + 20, 20), 0.9, "Zebra", 1))
        message.detections[0].id = ""
        rows.append((topic, stamp + 2 * PERIOD, message))
    return rows


def test_evaluate_scores_another_nodes_detections_by_the_images_they_are_of(tmp_path, capsys):
    rows = other_detector("/yolo", (1, 2, 5)) + other_detector("/detr", range(6))
    path = write_bag(tmp_path / "a", camera_rows() + rows)
    truth = tmp_path / "gt.txt"
    truth.write_text("".join(f"{n},1,{n},1,20,20,1\n" for n in range(1, 7)))
    command = ["evaluate", "--results", str(path), "--truth", str(truth)]
    assert main(command) == 2
    assert "--results-topic from /detr, /yolo" in capsys.readouterr().err
    assert main([*command, "--results-topic", "yolo"]) == 0
    out, err = capsys.readouterr()
    assert "3 of 6 frames have no result" in err
    assert re.search(r"Recall\W+50.0%", out)
    assert re.search(r"Precision\W+100.0%", out)


def test_results_without_images_are_numbered_by_another_bag_by_time_or_in_order(tmp_path):
    path = write_bag(tmp_path / "a", other_detector("/yolo", (1, 2, 5)))
    images = str(write_bag(tmp_path / "b", camera_rows()))
    for settings, numbers in (
        ({"frames_from": images}, [1, 2, 5]),
        ({"results_fps": 15}, [0, 1, 4]),
        ({}, [0, 1, 2]),
    ):
        tracks = read_tracks(path, BagResultsSettings(**settings))
        assert (list(tracks.frames), tracks.has_ids) == (numbers, False)
