from dataclasses import replace

import cv2
import numpy as np
import pytest
import yaml

from zoo_ar.calibration import read_calibration, write_calibration
from zoo_ar.camera import Camera
from zoo_ar.errors import ZooError
from zoo_tools.calibrate import calibrate

STANDARD_FILE = """\
image_width: 640
image_height: 480
camera_name: narrow_stereo/right
camera_matrix:
  rows: 3
  cols: 3
  data: [ 500.,    0.,  320.,
            0.,  501.,  240.,
            0.,    0.,    1.]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [-0.2, 0.05, 1e-04, 0.000000, 0.000000]
rectification_matrix:
  rows: 3
  cols: 3
  data: [1, 0, 0, 0, 1, 0, 0, 0, 1]
projection_matrix:
  rows: 3
  cols: 4
  data: [480, 0, 320, -28.8, 0, 480, 240, 0, 0, 0, 1, 0]
"""
BOARD, SQUARE, BASELINE = (8, 6), 0.03, 0.06
LENS = replace(Camera.pinhole(480, 360, 420), distortion=np.array([-0.15, 0.04, 0, 0, 0]))
TOE_IN = cv2.Rodrigues(np.radians([0.5, 1.5, -1.0]))[0]
RAYS = LENS.rays(np.mgrid[:360, :480][::-1].reshape(2, -1).T)


def photograph(turn, centre, board=BOARD):
    """The left and right view of a board."""
    squares = np.indices((board[1] + 1, board[0] + 1)).sum(0) % 2
    paper = np.kron(np.pad(squares, 1, constant_values=1), np.ones((24, 24))) * 200 + 25
    paper = cv2.GaussianBlur(paper.astype(np.uint8), (0, 0), 1)
    eyes = []
    for rays, x in ((RAYS, 0), (RAYS @ TOE_IN, BASELINE)):
        origin, rays = ([x, 0, 0] - centre) @ turn, rays @ turn
        hits = origin[:2] - origin[2] * rays[:, :2] / rays[:, 2:]
        where = (hits / SQUARE * 24 + np.array(paper.shape[::-1]) / 2).astype(np.float32)
        eye = cv2.remap(paper, where.reshape(360, 480, 2), None, cv2.INTER_LINEAR, borderValue=120)
        eyes.append(cv2.GaussianBlur(eye, (0, 0), 0.7))
    return eyes


def tour(board=BOARD, tilt=0.45):
    """Views around the image, some with the board on its side or upside down."""
    views = []
    for step in range(10):
        x, y = np.cos(2.4 * step), np.sin(2.4 * step)
        spin = cv2.Rodrigues(np.array([0, 0, step * np.pi / 4]))[0]
        turn = cv2.Rodrigues(np.array([y, -x, 0]) * tilt)[0] @ spin
        views.append(photograph(turn, np.array([0.03 + 0.09 * x, 0.04 * y, 0.55]), board))
    return views


@pytest.fixture(scope="module")
def views():
    return tour()


def save(folder, images):
    folder.mkdir()
    for index, image in enumerate(images):
        cv2.imwrite(str(folder / f"{index}.png"), image)
    return folder


def run(tmp_path, views, board=BOARD):
    folder = save(tmp_path / "pairs", map(np.hstack, views))
    return calibrate([folder], tmp_path / "out", board, SQUARE, "pinhole")


def test_reads_a_file_as_camera_calibration_writes_it(tmp_path):
    (tmp_path / "left.yaml").write_text(STANDARD_FILE)
    assert read_calibration(tmp_path)[1] is None
    (tmp_path / "right.yaml").write_text(STANDARD_FILE)
    _, right = read_calibration(tmp_path)
    assert (right.width, right.height, right.matrix[1, 1]) == (640, 480, 501)
    assert right.baseline == pytest.approx(0.06)
    assert right.distortion[2] == 1e-4


def test_files_round_trip(tmp_path):
    right = Camera.pinhole(480, 360, 420, 0.06)
    right = replace(right, model="equidistant", distortion=np.arange(4) / 7, rectification=TOE_IN)
    write_calibration(tmp_path / "new", LENS, right)
    for written, read in zip((LENS, right), read_calibration(tmp_path / "new"), strict=True):
        for name in ("model", "matrix", "distortion", "rectification", "projection"):
            assert np.array_equal(getattr(written, name), getattr(read, name))
    entries = yaml.safe_load((tmp_path / "new" / "right.yaml").read_text())
    assert list(entries) == list(yaml.safe_load(STANDARD_FILE))
    write_calibration(tmp_path / "new", LENS, None)
    assert read_calibration(tmp_path / "new")[1] is None


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("image_width: 640", "", "'image_width' is missing"),
        ("640", "wide", "whole numbers"),
        ("500.,", "", "camera_matrix needs 'data', a list of 9"),
        ("500.", ".nan", "finite"),
        ("plumb_bob", "omni", "'omni'"),
        ("rows: 1", "rows: [", "not valid YAML"),
    ],
)
def test_a_bad_file_is_named(tmp_path, old, new, cause):
    (tmp_path / "left.yaml").write_text(STANDARD_FILE.replace(old, new))
    with pytest.raises(ZooError, match=f"left.yaml: .*{cause}"):
        read_calibration(tmp_path)


def test_a_missing_calibration_is_named(tmp_path):
    for folder in (tmp_path, tmp_path / "absent"):
        with pytest.raises(ZooError, match=r"left\.yaml"):
            read_calibration(folder)


def test_stereo_pinhole_with_an_outlier(tmp_path, views):
    result = run(tmp_path, [*views, (views[0][0], views[4][1])])
    assert (result.views_used, result.views) == (10, 11)
    assert result.focal == pytest.approx(420, rel=0.01)
    assert result.rms < 0.2
    assert "10 of 11" in str(result)
    left, right = read_calibration(tmp_path / "out")
    assert right.projection[0, 3] == pytest.approx(-right.projection[0, 0] * BASELINE, rel=0.01)
    point = np.array([[0.3, -0.2, 2.0]])
    seen = LENS.project(point), LENS.project((point - [BASELINE, 0, 0]) @ TOE_IN.T)
    first, second = (
        eye.rectified().project(eye.rays(pixel) @ eye.rectification.T)[0]
        for eye, pixel in zip((left, right), seen, strict=True)
    )
    assert first - second == pytest.approx([420 * BASELINE / 2, 0], abs=0.5)


def test_two_folders_and_a_square_board(tmp_path):
    eyes = zip(*tour((6, 6)), strict=True)
    folders = [save(tmp_path / name, eye) for name, eye in zip("lr", eyes, strict=True)]
    result = calibrate(folders, tmp_path / "out", (6, 6), SQUARE, "pinhole")
    assert result.views_used >= 9
    assert result.baseline == pytest.approx(BASELINE, rel=0.01)
    (folders[1] / "0.png").unlink()
    with pytest.raises(ZooError, match="10 left images, but 9"):
        calibrate(folders, tmp_path / "other", (6, 6), SQUARE, "pinhole")


def test_mono_with_the_board_given_on_its_side_and_no_overwriting(tmp_path, views):
    folder = save(tmp_path / "mono", [left for left, _ in views])
    result = calibrate([folder], tmp_path / "out", BOARD[::-1], SQUARE, "pinhole")
    assert result.focal == pytest.approx(420, rel=0.01)
    assert read_calibration(tmp_path / "out")[1] is None
    with pytest.raises(ZooError, match="already"):
        calibrate([folder], tmp_path / "out", BOARD, SQUARE, "pinhole")


@pytest.mark.parametrize(
    ("change", "board", "cause"),
    [
        (lambda views: views[:3], BOARD, "3 of 3 views"),
        (lambda views: views[:2], (7, 5), "has 8x6 inner corners"),
        (lambda views: views[:2], (9, 7), "0 of 2 views"),
        (lambda views: [views[0], [eye[:300] for eye in views[1]]], BOARD, "one size"),
        (lambda views: [view[::-1] for view in views[:7]], BOARD, "swapped"),
        (lambda views: [(views[i][0], views[i + 1][1]) for i in range(7)], BOARD, "poor fit"),
        (lambda views: [(left, left) for left, _ in views[:6]], BOARD, "same pictures"),
        (lambda views: views[:1] * 6, BOARD, "too alike"),
    ],
)
def test_faults_are_named_and_nothing_is_written(tmp_path, views, change, board, cause):
    with pytest.raises(ZooError, match=cause):
        run(tmp_path, change(views), board)
    assert not (tmp_path / "out").exists()


def test_real_fisheye_matches_the_published_result(tmp_path, data):
    folder = data / "fisheye_board"
    published = cv2.FileStorage(str(folder / "published.yaml"), cv2.FILE_STORAGE_READ)
    matrix, shift = (published.getNode("camera_params").getNode(key).mat() for key in ("K1", "T"))
    result = calibrate([folder], tmp_path / "out", (10, 7), 0.025, "fisheye")
    assert result.focal == pytest.approx(matrix[0, 0], rel=0.02)
    assert result.baseline == pytest.approx(np.linalg.norm(shift), rel=0.02)
    assert read_calibration(tmp_path / "out")[0].model == "equidistant"
