"""`zoo-ar posture fit`: its files, and its answers to bad input."""

import csv
import json
import shutil

import cv2
import numpy as np
import pytest

from zoo_ar.video import Footage, VideoWriter
from zoo_tools.cli import main
from zoo_tools.fitting.demo import fit_demo
from zoo_tools.fitting.run import FILES
from zoo_tools.fitting.settings import FitSettings
from zoo_tools.fitting.views import moments, read_views

BLACK = np.zeros((360, 640), np.uint8)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    out = tmp_path_factory.mktemp("fit é")
    return out, fit_demo(out, FitSettings(particles=48), False, frames=3)


@pytest.fixture
def folder(demo, tmp_path):
    return shutil.copytree(demo[0] / "demo", tmp_path / "input")


def fit(folder, *words):
    out = ["--out", str(folder / "out"), "--particles", "16"]
    return main(["posture", "fit", str(folder / "views.yaml"), *out, *words])


def rows(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def test_the_demo_writes_angles_joints_and_pictures(demo):
    out, summary = demo
    assert "3 of 3 frames" in summary and "warning" not in summary
    assert float(summary.split()[-2]) < 20
    angles, joints = rows(out / "angles.csv"), rows(out / "joints.csv")
    assert [row["time_s"] for row in angles] == ["0.0", "0.0333", "0.0667"]
    assert float(angles[-1]["height"]) == pytest.approx(1.72, abs=0.1)
    assert len(joints) == 3 * 15 and joints[0]["z"] == angles[0]["z"]
    assert json.loads((out / "fit.json").read_text())["parents"]["shin.l"] == "thigh.l"
    assert len(list(Footage(out / "fit.mp4"))) == 3
    blue, green, red = cv2.split(cv2.imread(str(out / "fit.png")))
    assert np.mean((green > 150) & (red < 100) & (blue < 100)) > 0.05


def test_earlier_results_are_kept(demo, capsys):
    before = [(demo[0] / name).read_bytes() for name in FILES]
    assert main(["posture", "fit", "--demo", "--out", str(demo[0])]) == 2
    assert "--overwrite" in capsys.readouterr().err
    assert [(demo[0] / name).read_bytes() for name in FILES] == before


def test_label_maps_colour_and_video_read_like_clean_masks(folder):
    clean = [seen for _, seen in moments(read_views(folder / "views.yaml", 30))]
    video = VideoWriter(folder / "third.mp4", (640, 360), 30)
    for frame, (first, second, third, _) in enumerate(clean):
        cv2.imwrite(str(folder / f"silhouettes1/{frame:03}.png"), first.astype(np.uint8))
        red = second[..., None] * np.uint8([0, 0, 128])
        cv2.imwrite(str(folder / f"silhouettes2/{frame:03}.png"), red)
        video.write(frame / 30, third[..., None] * np.uint8([255, 255, 255]))
    video.close()
    edit(folder / "views.yaml", "silhouettes3", "third.mp4")
    saved = [seen for _, seen in moments(read_views(folder / "views.yaml", 30))]
    assert np.sum(np.array(saved) ^ np.array(clean)) < 0.002 * np.sum(clean)


def test_empty_silhouettes_are_named_and_left_out(folder, capsys):
    for path in [*folder.glob("*/000.png"), folder / "silhouettes3/002.png"]:
        cv2.imwrite(str(path), BLACK)
    assert fit(folder, "--height", "1.7") == 0
    assert "silhouettes3: the silhouette is empty in 2 of its frames" in capsys.readouterr().out
    written = [(row["frame"], row["height"]) for row in rows(folder / "out/angles.csv")]
    assert written == [("1", "1.7"), ("2", "1.7")]


def test_one_view_keeps_the_body_on_the_floor(folder, capsys):
    (folder / "views.yaml").write_text(
        "format: 1\nviews: [{calibration: camera3, silhouettes: silhouettes3/000.png}]"
    )
    assert fit(folder) == 0
    assert "one view cannot show depth" in capsys.readouterr().out
    assert 0 < min(float(row["z"]) for row in rows(folder / "out/joints.csv")) < 0.25


def test_swapped_cameras_are_reported(folder, capsys):
    (folder / "views.yaml").write_text(
        "format: 1\nviews:\n"
        + "".join(
            f"- {{calibration: camera{a}, silhouettes: silhouettes{b}/000.png}}\n"
            for a, b in ("13", "21", "32")
        )
    )
    assert fit(folder) == 0
    assert "the fit is poor" in capsys.readouterr().out


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def views(old, new):
    return lambda folder: edit(folder / "views.yaml", old, new)


def painted(pattern, image):
    return lambda folder: [cv2.imwrite(str(path), image) for path in folder.glob(pattern)]


def removed(name):
    return lambda folder: (folder / name).unlink()


def one_place(folder):
    for number in "234":
        edit(folder / "views.yaml", f"camera{number}", "camera1")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (removed("views.yaml"), "views.yaml: No such file"),
        (views("format: 1", "format: 2"), "needs 'format: 1'"),
        (views("views:", "view:"), "did you mean 'views'?"),
        (views("  silhouettes: silhouettes2\n", ""), "view 2 needs the paths"),
        (views("silhouettes4", "absent"), "absent: no such file or folder"),
        (one_place, "all cameras are in the same place"),
        (removed("camera3/room.yaml"), "camera3: has no room.yaml"),
        (removed("silhouettes2/001.png"), "silhouettes2 has 2 frames, but"),
        (painted("silhouettes2/*", BLACK), "silhouettes2: the silhouette is empty in every frame"),
        (painted("silhouettes1/001.png", ~BLACK), "001.png: frame 1 is mostly bright"),
        (painted("*4/002.png", BLACK[:240, :320]), "is for 640×360, but the picture is 320×240"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(folder, capsys, spoil, message):
    spoil(folder)
    assert fit(folder) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert message in line
    assert not (folder / "out").exists()
