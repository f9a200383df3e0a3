"""`zoo-ar thesis`: training, and the experiments, on small data folders."""

import json
from itertools import islice

import cv2
import numpy as np
import pytest
from scipy.io import savemat

from cascade_node.thesis.models import load_thesis
from zoo_ar.video import Footage
from zoo_tools.cli import main
from zoo_tools.thesis.kth import PERSON, fit_person
from zoo_tools.thesis.kth_data import ACTIONS
from zoo_tools.thesis.tables import confusion

HEADER = "clip,scene,species,start_s,end_s,action,direction\n"


def thesis(*words):
    return main(["thesis", *map(str, words)])


def write_avi(path, images):
    path.parent.mkdir(parents=True, exist_ok=True)
    size = images[0].shape[1::-1]
    video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 25, size)
    for image in images:
        video.write(image)
    video.release()


def tables(path):
    return {table["title"]: table["rows"] for table in json.loads(path.read_text())}


def test_shares_are_of_what_was_classified():
    pairs = [("a", "a"), ("a", "a"), ("a", "a"), ("a", "b"), ("a", ""), ("b", "")]
    rows = confusion("", pairs, ["a", "b"]).rows
    assert rows == [["a", 0.75, 0.25, 4, 5], ["b", None, None, 0, 1]]


def test_six_actions_on_a_copy_of_kth_with_avi_files_and_no_boxes(data, tmp_path):
    """Every person here is person 15, so the classes must be told apart; nothing is measured."""
    lines = ["person13_handclapping_d3\t*missing*"]
    for action in ACTIONS:
        video = Footage(data / f"kth/{action}/person15_{action}_d1_uncomp.mp4")
        start = 20 if action == "walking" else 4
        images = [frame.left for frame in islice(video, start, start + 26)]
        for person in (15, 19):
            write_avi(tmp_path / f"kth/person{person}_{action}_d1_uncomp.avi", images)
            lines.append(f"person{person}_{action}_d1\t\tframes\t1-26, 40-60")
    (tmp_path / "kth/00sequences.txt").write_text("\r\n".join(lines))
    options = ["--parts", "kth", "--recipes", "thesis", "--kth", tmp_path / "kth"]
    assert thesis("experiments", tmp_path, "--out", tmp_path / "out", *options) == 0
    rows = tables(tmp_path / "out/kth.json")["Chapter 9: KTH, per detected frame, N = 10"]
    assert [row[0] for row in rows] == list(ACTIONS)
    assert all(row[-1] >= 10 for row in rows)
    right = [row[index + 1] for index, row in enumerate(rows) if row[-2]]  # Some reach no margin.
    assert len(right) >= 4 and min(right) > 0.9


def test_the_shipped_person_detector_is_what_training_gives(data):
    trained, shipped = fit_person(data / "kth", 0), load_thesis(name=PERSON)
    assert np.corrcoef(trained.species.weights, shipped.species.weights)[0, 1] > 0.95
    assert trained.scale == pytest.approx(shipped.scale, rel=0.05)


def test_weizmann_leaves_each_person_out_and_keeps_its_results(tmp_path, capsys):
    rng, masks = np.random.default_rng(0), {}
    for person in ("ann", "bo", "cy"):
        ground, body = (cv2.resize(rng.random((30, 30)), (120, 120)) * 255 for _ in range(2))
        for action, (across, down) in {"walk": (2, 0), "pjump": (0, 2)}.items():
            images, silhouettes = [], np.zeros((120, 120, 16), np.uint8)
            for step in range(16):
                place = np.s_[20 + down * step :, 20 + across * step :]
                images.append(np.dstack([ground] * 3).astype(np.uint8))
                images[-1][place][:50, :30] = body[:50, :30, None]
                silhouettes[place][:50, :30, step] = 1
            write_avi(tmp_path / f"weizmann/{action}/{person}_{action}.avi", images)
            masks[f"{person}_{action}"] = silhouettes
    savemat(tmp_path / "weizmann/original_masks.mat", {"original_masks": masks})
    command = ("experiments", tmp_path, "--out", tmp_path / "out", "--parts", "weizmann")
    assert thesis(*command) == 0
    assert list(tables(tmp_path / "out/weizmann.json")) == [
        f"Weizmann, {method}: 36 of 36 windows, 100.0%"
        for method in ("thesis", "default, motion", "default, motion and appearance")
    ]
    (tmp_path / "out/weizmann.md").write_text("my notes")
    assert thesis(*command) == 0
    assert (tmp_path / "out/weizmann.md").read_text() == "my notes"
    assert "already" in capsys.readouterr().out


def test_training_with_motion_in_both_stages_gives_a_model_that_runs(data, tmp_path, capsys):
    (tmp_path / "clips").mkdir()
    (tmp_path / "clips/a.mp4").symlink_to(data / "clips/elephant_savanna-bull-then-calf.mp4")
    (tmp_path / "clips/labels.csv").write_text(
        f"{HEADER}a.mp4,savanna,elephant,0,1,walking,right\n"
        "absent.mp4,elephant_marsh,elephant,0,9,walking,left\n"
    )
    out = tmp_path / "models"
    command = ["train", tmp_path, "--out", out, "--window", 48, "--frames", 5]
    command += ["--stage1", "both", "--stage1-signed", "false", "--stage2", "both"]
    assert thesis(*command) == 0
    models = load_thesis(out)
    assert models.species.weights.shape == (1, 2700)
    assert models.actions["elephant"].classes == ("walking_left", "walking_right")

    frames = islice(Footage(tmp_path / "clips/a.mp4"), 12)
    write_avi(tmp_path / "a.avi", [frame.left for frame in frames])
    options = ["--out", str(tmp_path), "--recipe", "thesis", "--models", str(out)]
    assert main(["analyze", str(tmp_path / "a.avi"), *options]) == 0
    assert "walking,right" in (tmp_path / "a/detections.csv").read_text()

    assert thesis(*command) != 0
    assert "exists already" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["experiments", "--parts", "kht"], "did you mean 'kth'"),
        (["experiments", "--parts", "weizmann"], "no such folder"),
        (["experiments", "--parts", "kth", "--kth", "."], "lacks 00sequences.txt"),
        (["train", "--window", "50"], "multiple of 8"),
        (["train"], "no train photos"),
        (["train", "--stage1", "both", "--actions", "walkng_left"], "mean 'walking_left'"),
        (["train", "--stage1", "both", "--hold-out", "Pond"], "did you mean 'pond'"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(tmp_path, capsys, words, message):
    (tmp_path / "clips").mkdir()
    (tmp_path / "clips/labels.csv").write_text(HEADER + "a.mp4,pond,elephant,0,1,walking,left")
    assert thesis(*words, tmp_path, "--out", tmp_path / "out") != 0
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
