import csv
import json
import os
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
import pytest
from bags import camera_rows, write_bag, zoo_rows
from rosbags.highlevel import AnyReader

import zoo_tools
from zoo_ar.errors import ZooError
from zoo_ar.files import shipped
from zoo_ar.video import Footage, split_eyes
from zoo_tools.cli import main
from zoo_tools.evaluation.tracks import read_tracks

HEADER = "frame,time_s,image,track_id,x,y,width,height,score,species,species_score,action,direction,action_score"  # noqa: E501


def rows(folder):
    with (folder / "detections.csv").open() as file:
        return list(csv.DictReader(file))


def imports_and_words(*words):
    """Standard error of the command, on which each of its processes lists what it imports."""
    command = [sys.executable, "-m", "zoo_tools", *words]
    listing = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    return subprocess.run(command, env=listing, check=True, capture_output=True, text=True).stderr


def test_help_imports_nothing_slow():
    said = imports_and_words("analyze", "--help")
    assert "zoo_tools.batch.settings" in said
    assert not any(name in said for name in ("numpy", "cv2", "openvino", "distributed"))


def test_a_video_gives_a_table_and_an_annotated_video_with_no_ros(zoo_video, tmp_path):
    said = imports_and_words("analyze", zoo_video, "--out", tmp_path, "--video")
    assert " openvino\n" in said and "rclpy" not in said and "openvino_telemetry." not in said
    assert "0 of 1 input, 1 frame" in said
    folder = tmp_path / zoo_video.stem
    assert (folder / "detections.csv").read_text().splitlines()[0] == HEADER
    late = [row for row in rows(folder) if float(row["time_s"]) >= 1]
    labels = Counter((r["track_id"], r["species"], r["action"], r["direction"]) for r in late)
    assert labels == {("1", "elephant", "walking", "left"): 30}
    *_, last = drawn = list(Footage(folder / "annotated.mp4"))
    x, y, height = (round(float(late[-1][key])) for key in ("x", "y", "height"))
    assert len(drawn) == 45
    assert last.left[y + height // 2, x : x + 3, 2].max() > 200


def test_stills_are_unrelated_photos_in_natural_order(zoo_video, tmp_path):
    (tmp_path / "photos").mkdir()
    image = split_eyes(next(iter(Footage(zoo_video)))).left
    for name in ("=a10.JPG", "=a2.png"):
        cv2.imwrite(str(tmp_path / "photos" / name), image)
    cv2.imwrite(str(tmp_path / "photos/blank.png"), np.zeros((9, 9), np.uint8))
    (tmp_path / "photos/notes.txt").touch()
    assert (
        main(["analyze", str(tmp_path / "photos"), "--stills", "--out", str(tmp_path / "out")]) == 0
    )
    found = [
        (r["frame"], r["image"], r["species"], r["action"]) for r in rows(tmp_path / "out/photos")
    ]
    assert found == [("0", "'=a2.png", "elephant", ""), ("1", "'=a10.JPG", "elephant", "")]


def test_a_species_list_leaves_other_animals_unnamed(zoo_video, tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), split_eyes(next(iter(Footage(zoo_video)))).left)
    words = [
        "analyze",
        str(tmp_path / "a.png"),
        "--out",
        str(tmp_path),
        "--species",
        "Zebra, red panda",
    ]
    assert main(words) == 0
    assert [row["species"] for row in rows(tmp_path / "a")] == ["animal"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("model.json", b'{"format": 99}', "format 99"),
        ("species.npz", b"\x80\x04K\x01.", "species.npz: missing or damaged"),
        ("detector.onnx", b"nonsense", "not a readable ONNX"),
    ],
)
def test_a_damaged_model_folder_is_refused(zoo_video, tmp_path, capfd, name, content, cause):
    shutil.copytree(shipped("models"), tmp_path / "models")
    (tmp_path / "models" / name).write_bytes(content)
    words = [
        "analyze",
        str(zoo_video),
        "--out",
        str(tmp_path),
        "--models",
        str(tmp_path / "models"),
    ]
    assert main(words) == 2
    (line,) = capfd.readouterr().err.splitlines()
    assert cause in line


def test_a_missing_input_leaves_nothing_behind(tmp_path, capfd):
    assert main(["analyze", str(tmp_path / "absent.mp4"), "--out", str(tmp_path / "out")]) == 2
    assert "absent.mp4: no such file" in capfd.readouterr().err
    assert not (tmp_path / "out").exists()


def test_the_library_call_gives_bouts_budgets_and_exports_that_agree(zoo_video, tmp_path, capfd):
    exports = ["bag", "mot", "coco"]
    (result,) = zoo_tools.analyze(zoo_video, tmp_path, export=exports, progress=False)
    assert capfd.readouterr() == ("", "")
    assert (result.status, result.summary.frames) == ("analysed", 45)
    assert result.summary.duration == pytest.approx(3, abs=0.01)
    detections = rows(result.folder)
    frames = Counter((int(row["track_id"]), row["action"]) for row in detections)
    budget = {(row.animal, row.action): row.duration * 15 for row in result.time_budget()}
    assert budget == pytest.approx(frames, abs=0.05)
    longest = max(result.bouts(), key=lambda bout: bout.duration)
    assert longest[:3] == (1, "elephant", "walking")
    assert "elephant" in result.report.read_text()
    assert len((result.folder / "mot.txt").read_text().splitlines()) == len(detections)
    coco = json.loads((result.folder / "coco.json").read_text())
    assert (len(coco["images"]), len(coco["annotations"])) == (45, len(detections))
    with AnyReader([result.folder / "results"]) as bag:
        assert bag.topics["/animals/detections"].msgcount == 45


def test_the_library_call_names_what_is_wrong(tmp_path):
    with pytest.raises(ZooError, match="did you mean 'min_score'"):
        zoo_tools.analyze("a.mp4", tmp_path, minscore=0.3)
    with pytest.raises(ZooError, match="unknown export 'yolo'"):
        zoo_tools.analyze("a.mp4", tmp_path, export=["yolo"])
    (result,) = zoo_tools.analyze(tmp_path / "a.mp4", tmp_path)
    with pytest.raises(ZooError, match="no such file"):
        result.bouts()


def test_phones_videos_are_analysed_and_annotated_upright_and_at_their_length(tmp_path):
    sizes = {"turned_90.mov": (426, 640), "odd_size.webm": (640, 416)}
    names = [*sizes, "hevc_10_bits.mov", "variable_rate.mkv", "one_frame.mp4"]
    videos = [Path(__file__).parent / "media" / name for name in names]
    results = zoo_tools.analyze(videos, tmp_path, video=True, jobs=1)
    assert [(r.error, r.summary.warning, r.summary.frames) for r in results] == [
        ("", "", frames) for frames in (20, 20, 20, 13, 1)
    ]
    for name, result in zip(names, results, strict=True):
        *_, last = drawn = Footage(result.folder / "annotated.mp4")
        assert last.left.shape[1::-1] == sizes.get(name, (640, 426))
        assert drawn.count == pytest.approx(result.summary.duration * drawn.fps, abs=1)


def test_a_video_that_is_cut_short_gives_what_it_has_and_a_warning(tmp_path):
    path, noise = tmp_path / "cut.avi", np.random.default_rng(0)
    video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 10, (96, 64))
    for _ in range(12):
        video.write(noise.integers(0, 256, (64, 96, 3), np.uint8))
    video.release()
    os.truncate(path, path.stat().st_size // 2)
    (result,) = zoo_tools.analyze(path, tmp_path)
    warning = f"only {result.summary.frames} of 12 frames"
    assert warning in str(result) and warning in result.report.read_text()


def test_a_bags_damaged_images_are_named_and_the_rest_keep_their_numbers(zoo_video, tmp_path):
    bag = zoo_rows(zoo_video)[:60]
    images = [message for topic, _, message in bag if topic == "/rig/left/image_raw"]
    for number in (0, 7):
        images[number].data = images[number].data[:9]
    source = write_bag(tmp_path / "zoo", bag)
    (result,) = zoo_tools.analyze(source, tmp_path / "out", export=["mot", "bag"])
    warning = "left out 2 of 10 frames, the first being frame 0: "
    assert warning in str(result) and warning in result.report.read_text()
    assert [(row["frame"], row["time_s"]) for row in rows(result.folder)][-3:] == [
        *(("6", "0.4000"), ("8", "0.5333"), ("9", "0.6000"))
    ]
    assert (result.folder / "mot.txt").read_text().splitlines()[-1].startswith("10,1,")
    scored = read_tracks(result.folder / "results").frames
    assert [number for number in scored if scored[number]][-3:] == [6, 8, 9]


def test_a_bag_with_no_sound_image_fails_with_the_cause(tmp_path):
    bag = camera_rows()
    for _, _, message in bag:
        message.encoding = "16UC1"
    (result,) = zoo_tools.analyze(write_bag(tmp_path / "depth", bag), tmp_path / "out", video=True)
    assert result.error.endswith("depth: frame 0: the encoding '16UC1' is not a camera picture")
    assert not (tmp_path / "out").exists()


def test_frames_too_far_apart_for_flow_give_animals_with_no_action(zoo_video, tmp_path):
    (result,) = zoo_tools.analyze(_frames(zoo_video, tmp_path / "lapse"), tmp_path, fps=0.5)
    with result.detections.open() as file:
        assert {(r["species"], r["action"]) for r in csv.DictReader(file)} == {("elephant", "")}


def _frames(video, folder):
    folder.mkdir()
    for index, frame in zip(range(5), Footage(video), strict=False):
        cv2.imwrite(str(folder / f"{index}.png"), frame.left)
    return folder
