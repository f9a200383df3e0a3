import csv
import shutil
import subprocess
import sys
from collections import Counter

import cv2
import numpy as np
import pytest

from zoo_ar.files import shipped
from zoo_ar.video import Footage, split_eyes
from zoo_tools.cli import main

HEADER = "frame,time_s,image,track_id,x,y,width,height,score,species,species_score,action,direction,action_score"  # noqa: E501


def rows(folder):
    with (folder / "detections.csv").open() as file:
        return list(csv.DictReader(file))


def test_a_video_gives_a_table_and_an_annotated_video_with_no_ros(zoo_video, tmp_path):
    script = (
        "import sys; from zoo_tools.cli import main; status = main(sys.argv[1:]);"
        "assert 'rclpy' not in sys.modules and not sys.modules['openvino_telemetry']; exit(status)"
    )
    command = [sys.executable, "-c", script, "analyze", zoo_video, "--out", tmp_path, "--video"]
    subprocess.run(command, check=True)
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
