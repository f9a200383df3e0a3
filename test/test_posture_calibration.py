"""A camera's place in its room, from landmarks."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest

from posture_node.room import DOWNWARD, Room, Site, fisheye
from zoo_ar.calibration import write_calibration
from zoo_ar.camera import Camera
from zoo_bodies.body import rotations
from zoo_tools.cli import main
from zoo_tools.posture.landmarks import read_landmarks

LENS = replace(
    fisheye(800, 600, 190.0),
    matrix=np.array([[190, 0, 408], [0, 190, 293], [0, 0, 1.0]]),
    distortion=np.array([-0.02, 0.002, 0, 0]),
)
TRUE = Room(LENS, rotations(np.array([0.08, -0.12, 2.0])) @ DOWNWARD, np.array([3.1, 1.8, 2.9]))
FLOOR = [(0, 0, 0), (6, 0, 0), (6, 4, 0), (0, 4, 0), (3, 1, 0), (1.5, 2.5, 0), (4.5, 3, 0)]
POINTS = np.array([*FLOOR, (0, 1, 2), (5, 4, 2.8)])
IMAGE = np.full((600, 800, 3), 60, np.uint8)


def clicks(points=POINTS, room=TRUE):
    slips = np.random.default_rng(0).normal(0, 0.7, (len(points), 2))
    return np.hstack([points, room.project(points) + slips])


@pytest.fixture
def calibrate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cv2.imwrite("room.png", IMAGE)

    def run(marks, *more):
        if marks is not None:
            np.savetxt("marks.csv", marks, "%.2f", ",", header="x,y,z,u,v", comments="")
        given = [] if marks is None else ["marks.csv"]
        return main(["posture", "calibrate", "room.png", *given, "--out", "camera", *more])

    return run


def floor_error(true=TRUE):
    points = np.random.default_rng(1).uniform((0, 0, 0), (6, 4, 0), (100, 3))
    fitted = Site("camera", 3.0).room(IMAGE)
    return np.linalg.norm(fitted.project(points) - true.project(points), axis=1).mean()


def test_the_lens_agrees_with_opencv_and_goes_on_past_90_degrees():
    inside = (POINTS[:7] - TRUE.position) @ TRUE.rotation
    assert TRUE.project(POINTS[:7]) == pytest.approx(LENS.project(inside))
    behind = TRUE.rotation @ (np.sin(1.7), 0, np.cos(1.7))
    assert TRUE.sights(TRUE.pixels(behind[None]))[0] == pytest.approx(behind, abs=1e-4)


@pytest.mark.parametrize("count", [9, 7], ids=["floor and walls", "floor alone"])
def test_landmarks_give_the_lens_and_its_place(calibrate, count):
    assert calibrate(clicks(POINTS[:count])) == 0
    assert floor_error() < 1.5
    assert Site("camera", 3.0).room(IMAGE).position == pytest.approx(TRUE.position, abs=0.2)
    grid = cv2.imread("camera/grid.png").astype(int)
    for point, channel in (((2.25, 0, 0), 2), ((0, 2.25, 0), 0), ((2.25, 2, 0), 1)):
        u, v = TRUE.project(np.array([point]))[0].astype(int)
        assert grid[v - 2 : v + 3, u - 2 : u + 3].sum((0, 1)).argmax() == channel
    assert calibrate(clicks()) == 2
    assert calibrate(clicks(), "--overwrite") == 0


@pytest.mark.parametrize(
    "lens", [LENS, Camera.pinhole(800, 600, 200.0)], ids=["fisheye", "pinhole"]
)
def test_four_landmarks_place_a_checkerboard_s_lens(calibrate, tmp_path, lens):
    write_calibration(tmp_path / "lens", lens, None)
    true = replace(TRUE, camera=lens)
    assert calibrate(clicks(POINTS[:4], true), "--lens", "lens") == 0
    assert floor_error(true) < 1.5


def test_a_lens_alone_looks_straight_down(calibrate, tmp_path):
    write_calibration(tmp_path / "lens", LENS, None)
    assert calibrate(None, "--lens", "lens", "--height", "2.5") == 0
    assert floor_error(Room.ceiling(LENS, 2.5)) < 1e-6
    assert Site("lens", 4.0).room(IMAGE).position[2] == 4


@pytest.mark.parametrize(
    ("marks", "cause"),
    [
        (clicks()[:5], "too few landmarks: 5"),
        (clicks()[[0, 1, 2, 0, 1, 2]], "too few landmarks: 3"),
        (clicks(np.linspace((0, 0, 0), (6, 3, 0), 7)), "on one line"),
        (clicks()[:7, [1, 0, 2, 3, 4]], "mirrored"),
        (clicks()[:, [1, 0, 2, 3, 4]], "mirrored"),
        (clicks() * (100, 100, 100, 1, 1), "give metres"),
        (clicks() * (1, 1, 1, 2, 2), "outside the picture"),
        (clicks() + np.outer(np.arange(9) == 4, (0, 0, 0, 60, 0)), "check landmark 5"),
        (clicks() * (1, 1, np.nan, 1, 1), "line 2: z must be a plain number"),
    ],
)
def test_bad_landmarks_are_named(calibrate, capsys, marks, cause):
    assert calibrate(marks) == 2
    assert cause in capsys.readouterr().err
    assert not os.path.exists("camera")  # noqa: PTH110


def test_a_lens_for_another_size_is_refused(calibrate, tmp_path, capsys):
    write_calibration(tmp_path / "lens", fisheye(640, 480, 150.0), None)
    assert calibrate(clicks(), "--lens", "lens") == 2
    assert "is for 640×480, but the picture is 800×600" in capsys.readouterr().err


def test_a_spreadsheet_s_file_reads_like_a_clean_one(tmp_path):
    text = "Name; U ;V;X;Y;Z\r\ndoor;10,5;20;1,5;2;0\r\n;;;;;\r\ndrain;;;3;1;0\r\n"
    (tmp_path / "a.csv").write_text(text, "utf-8-sig")
    expected = [[1.5, 2, 0, 10.5, 20], [3, 1, 0, np.nan, np.nan]]
    np.testing.assert_array_equal(read_landmarks(tmp_path / "a.csv"), expected)


CLICKER = """
import sys, tkinter, numpy as np, matplotlib.pyplot as plt
from zoo_tools.cli import main
pixels = iter(np.load("pixels.npy"))
def click():
    figure = plt.gcf()
    x, y = figure.axes[0].transData.transform(next(pixels, (0, 0)))
    widget = figure.canvas.get_tk_widget()
    widget.event_generate("<Button-1>", x=round(x), y=round(figure.bbox.height - y))
def ginput(figure, *words, ginput=plt.Figure.ginput, **named):
    plt.pause(0.05)
    figure.canvas.get_tk_widget().after(20, click)
    return ginput(figure, 1, timeout=30)
plt.Figure.ginput = ginput
sys.exit(main("posture calibrate room.png marks.csv --lens lens --out camera".split()))
"""


@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="needs xvfb-run")
def test_landmarks_without_pixels_are_clicked_in_a_window(calibrate, tmp_path):
    pytest.importorskip("tkinter", reason="needs Tk")
    write_calibration(tmp_path / "lens", LENS, None)
    np.savetxt("marks.csv", POINTS[:4], "%g", ",", header="x,y,z", comments="")
    np.save("pixels.npy", TRUE.project(POINTS[:4]))
    screen = ["xvfb-run", "-a", "-s", "-screen 0 1280x1024x24 -noreset"]  # A reset refuses clients.
    subprocess.run([*screen, sys.executable, "-c", CLICKER], check=True, timeout=120)
    assert floor_error() < 2
    assert np.isfinite(read_landmarks(tmp_path / "camera" / "landmarks.csv")).all()
