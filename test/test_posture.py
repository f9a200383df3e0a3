"""From a fixed camera's frames to postures and alarms, offline and on the live graph."""

import csv
import subprocess
import sys
from contextlib import closing
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pytest

from posture_node.classifier import Classifier
from posture_node.room import Room, fisheye, write_room
from posture_node.settings import PostureSettings
from posture_node.silhouette import facing
from posture_node.subjects import Subject
from posture_node.watch import Watch
from zoo_ar.boxes import iou
from zoo_ar.camera import Camera
from zoo_ar.video import VideoWriter
from zoo_tools.cli import main
from zoo_tools.graph import plan
from zoo_tools.posture import real
from zoo_tools.posture.analyze import _annotated
from zoo_tools.posture.figures import animal, fallen, standing_person
from zoo_tools.posture.render import clean

CEILING = Room.ceiling(fisheye(320, 320, 125.0), 3.0)
WALL = Room(Camera.pinhole(320, 240, 260.0), facing(np.array([0, 1, 0])).T, np.array([0, -5, 1.2]))
FPS = 5


@cache
def keeper(room, x, lying=False, y=1.0):
    figure = standing_person(42, "at ease" if lying else "striding")
    return clean((fallen(figure, "back") if lying else figure).moved((x, y, 0)), room)


@cache
def floor(room):
    blotches = np.random.default_rng(0).integers(125, 175, (16, 16, 3), np.uint8)
    return cv2.resize(blotches, (room.camera.width, room.camera.height))


def frame(room, *silhouettes, light=1.0, colour=(70, 40, 30)):
    image = floor(room).copy()
    for silhouette in silhouettes:
        image[silhouette.window][silhouette.mask > 0] = colour
    grain = cv2.randn(np.zeros(image.shape, np.int16), (0, 0, 0), (2, 2, 2))
    return cv2.convertScaleAbs(image * np.float32(light) + grain)


def accident(room):
    """In view from the first frame, a keeper walks for 2 s, lies for 4 s and gets up."""
    walk = [keeper(room, x) for x in np.linspace(-1.8, 0.5, 2 * FPS)]
    return [*walk, *[keeper(room, 0.5, True)] * 4 * FPS, *walk[::-1]]


def film(path, room):
    with closing(VideoWriter(path, (room.camera.width, room.camera.height), FPS)) as video:
        for index, silhouette in enumerate(accident(room)):
            video.write(index / FPS, frame(room, silhouette))
    return path


def watched(images, step=1 / FPS, **settings):
    watch = Watch(PostureSettings(**settings))
    return [watch.update(index * step, image) for index, image in enumerate(images)]


def overlap(subject, silhouette):
    return iou(np.array([subject.box]), silhouette.box[None]).item()


def rows(path):
    with path.open() as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("room", [WALL, CEILING], ids=["uncalibrated", "fisheye"])
def test_analyze_reports_a_fall_once(tmp_path, room, capsys):
    words = ["posture", "analyze", str(film(tmp_path / "stall é.mp4", room)), "--down-after", "2"]
    words += ["--out", str(tmp_path / "out")]
    if room is CEILING:
        write_room(tmp_path / "camera", room)
        words += ["--calibration", str(tmp_path / "camera"), "--posture-size", "256"]
    assert main([*words, "--video"]) == 0
    folder = tmp_path / "out" / "stall é"
    table = rows(folder / "postures.csv")
    assert [(row["frame"], row["track_id"]) for row in table] == [(str(n), "1") for n in range(40)]
    assert {row["posture"] for row in table[:10] + table[32:]} == {"standing"}
    assert {row["posture"] for row in table[12:30]} == {"lying"}
    box = [float(table[20][name]) for name in ("x", "y", "width", "height")]
    assert [*box[:2], *np.add(box[:2], box[2:])] == pytest.approx(accident(room)[20].box, abs=4)
    [event] = rows(folder / "events.csv")
    times = [float(event[name]) for name in ("lay_down_s", "down_s", "end_s")]
    assert times == pytest.approx([2, 4.2, 5.8], abs=0.45)
    assert [table[n]["down"] for n in (19, 25, 39)] == ["0", "1", "0"]
    assert (folder / "postures.mp4").stat().st_size > 1000
    assert main(words) == 2
    assert "exists already" in capsys.readouterr().err


def test_a_video_that_is_cut_off_gets_a_warning_and_a_varying_rate_none(tmp_path, capsys):
    media = Path(__file__).parent / "media"
    whole = (media / "index_first.mp4").read_bytes()
    (tmp_path / "cut.mp4").write_bytes(whole[: len(whole) * 9 // 10])
    for video, warned in ((media / "variable_rate.mkv", False), (tmp_path / "cut.mp4", True)):
        assert main(["posture", "analyze", str(video), "--out", str(tmp_path)]) == 0
        assert ("frames read" in capsys.readouterr().err) == warned


def test_a_label_in_the_picture_s_corner_is_drawn_whole():
    def label_area(x):
        subject = Subject(1, (x, 0, x + 4, 60), "lying", 1, 0, 20, True)
        image = _annotated(np.zeros((240, 320, 3), np.uint8), [subject])
        return np.count_nonzero(image.any(axis=2))

    assert label_area(315) == pytest.approx(label_area(100), rel=0.05)


def test_one_who_lies_still_outlasts_an_hour_of_changing_light():
    lying = keeper(WALL, 0.5, True)
    lights = [*np.linspace(1, 0.6, 30), *[1.3] * 10]
    images = [frame(WALL), *(frame(WALL, lying, light=light) for light in lights)]
    [subject] = watched(images, step=90)[-1]
    assert (subject.track_id, subject.down) == (1, True)
    assert subject.lying_for > 3500
    assert overlap(subject, lying) > 0.8


def test_a_lamp_that_lights_one_corner_neither_hides_nor_adds_anybody():
    lying, (v, u) = keeper(WALL, 0.5, True), np.mgrid[:240, :320, :1][:2]
    lamp = 1 + 0.45 * np.exp(-((u - 190) ** 2 + (v - 160) ** 2) / 60**2)
    images = [frame(WALL), *[frame(WALL, lying)] * 2, *[frame(WALL, lying, light=lamp)] * 25]
    *during, after = watched([*images, frame(WALL, light=lamp)], step=1)[3:]
    assert all(len(subjects) == 1 and overlap(subjects[0], lying) > 0.5 for subjects in during)
    assert during[-1][0].down
    assert not after


def test_one_who_falls_on_the_spot_leaves_no_ghost():
    standing, lying = keeper(WALL, 0.0), keeper(WALL, 0.5, True)
    [subject] = watched([frame(WALL, standing)] * 3 + [frame(WALL, lying)] * 22)[-1]
    assert subject.posture == "lying"
    assert overlap(subject, lying) > 0.7


@pytest.mark.parametrize(
    ("tile", "shade"), [(12, 128), (20, 128), (40, 128), (80, 128), (40, 140), (12, 20), (40, 20)]
)
def test_a_patterned_floor_keeps_no_ghost_and_swallows_nobody(tile, shade):
    v, u = np.mgrid[:240, :320] // tile
    tiles, images = np.dstack([80 + 100 * ((u + v) % 2)] * 3).astype(np.uint8), []
    for silhouette in accident(WALL)[: 6 * FPS]:
        images.append(tiles.copy())
        images[-1][silhouette.window][silhouette.mask > 0] = shade
    [subject] = watched(images, down_after=2)[-1]
    assert subject.down
    assert overlap(subject, silhouette) > 0.7


def test_one_who_only_moves_an_arm_is_seen_whole():
    poses = [standing_person(42, pose).turned(0, 0, np.pi / 2) for pose in ("waving", "at ease")]
    waving, still = (clean(figure, WALL) for figure in poses)
    [subject] = watched([frame(WALL, waving), frame(WALL, still), frame(WALL, still)])[-1]
    assert overlap(subject, still) > 0.7


def test_the_empty_room_shows_one_who_never_moves(tmp_path):
    cv2.imwrite(str(tmp_path / "empty.png"), frame(WALL))
    images = [frame(WALL, keeper(WALL, 0.5, True), light=0.8)] * 4
    assert watched(images)[-1] == []
    assert watched(images, empty_room=str(tmp_path / "empty.png"), down_after=0.5)[-1][0].down


def test_a_subject_in_grey_is_not_taken_for_a_shadow():
    image, lying = frame(WALL), keeper(WALL, 0.5, True)
    image[lying.window][lying.mask > 0] = image[lying.window][lying.mask > 0] * 0.75
    [subject] = watched([frame(WALL), *[image] * 5], step=60)[-1]
    assert subject.down


def test_a_helper_who_walks_past_does_not_end_the_alarm():
    lying = keeper(WALL, 0.5, True)
    passing = [keeper(WALL, x) for x in np.linspace(-2.4, 2.4, 25)]
    images = [frame(WALL), *[frame(WALL, lying)] * 12, *(frame(WALL, lying, p) for p in passing)]
    for first, second in watched(images, down_after=2)[16:]:
        assert (first.track_id, first.down, second.track_id, second.down) == (1, True, 2, False)


def test_a_moment_up_or_hidden_does_not_restart_the_clock_but_getting_up_does():
    up, down = frame(WALL, keeper(WALL, 0.5)), frame(WALL, keeper(WALL, 0.5, True))
    for pause, alarmed in (([up] * 3, True), ([frame(WALL)] * 3, True), ([up] * 12, False)):
        [subject] = watched([frame(WALL), *[down] * 8, *pause, *[down] * 8], down_after=3)[-1]
        assert subject.down == alarmed


@pytest.mark.parametrize("room", [WALL, CEILING], ids=["uncalibrated", "fisheye"])
def test_a_standing_zebra_is_not_down_though_it_is_wide(room):
    classifier = Classifier()
    for action, lies in (("standing", False), ("walking", False), ("resting", True)):
        silhouette = clean(animal("zebra", 77, action, 0.5).moved((0, 2.5, 0)), room)
        assert (classifier.lying(silhouette, room if room is CEILING else None) > 0.5) == lies


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (
            "analyze a.mp4 --out out --calibration camera",
            "is for 320×320, but the picture is 320×240",
        ),
        ("analyze a.mp4 --out out --empty-room black.png", "the empty room is 8×8"),
        ("analyze a.mp4 --out out --calibration old", "has format 0"),
        ("analyze a.mp4 --out out --posture-models camera", "no model.json of posture models"),
        ("analyze a.mp4 other/a.avi --out out", "2 videos would write to"),
        ("analyze none.mp4 --out out", "no such file"),
        ("classify black.png", "black.png: the silhouette is empty"),
        ("classify negative.png", "negative.png: the border is bright"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(tmp_path, monkeypatch, capsys, words, cause):
    monkeypatch.chdir(tmp_path)
    with closing(VideoWriter(tmp_path / "a.mp4", (320, 240), FPS)) as video:
        video.write(0, frame(WALL))
    for name in ("camera", "old"):
        write_room(tmp_path / name, CEILING)
    (tmp_path / "old" / "room.yaml").write_text("format: 0")
    cv2.imwrite("black.png", np.zeros((8, 8), np.uint8))
    cv2.imwrite("negative.png", ~np.pad(keeper(WALL, 0.5).mask, 5))
    assert main(["posture", *words.split()]) == 2
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.glob("out/*/*"))


def test_classify_reads_a_mask_of_ones(tmp_path, capsys):
    cv2.imwrite(str(tmp_path / "a.png"), keeper(WALL, 0.5, True).mask >> 7)
    assert main(["posture", "classify", str(tmp_path / "a.png")]) == 0
    assert "a.png: lying" in capsys.readouterr().out


def test_a_server_without_opengl_calibrates_analyses_and_classifies(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), np.pad(np.full((80, 20), 255, np.uint8), [[120], [150]]))
    write_room(tmp_path / "lens", CEILING)
    script = """
import sys
sys.modules["OpenGL"] = None
from zoo_tools.cli import main
sys.exit(any(main(["posture", *task.split()]) for task in sys.argv[1:]))
"""
    calibrate = "calibrate a.png --lens lens --height 3 --out camera"
    tasks = [calibrate, "analyze a.png --out out", "classify a.png"]
    subprocess.run([sys.executable, "-c", script, *tasks], cwd=tmp_path, check=True, timeout=120)


def test_real_silhouettes(data):
    classifier = Classifier()
    for samples, least in ((real.photographed(data), 0.92), (real.weizmann(data)[::5], 0.99)):
        assert np.mean([(classifier.lying(s.silhouette) > 0.5) == s.label for s in samples]) > least


def test_the_node_is_off_until_asked_for():
    assert "posture_node" not in plan({}).nodes
    assert "posture_node" in plan({"posture_node": "true"}).nodes


def test_the_node_publishes_who_is_down(graph, tmp_path):
    from graph import stamp
    from vision_msgs.msg import Detection2DArray

    write_room(tmp_path / "camera", CEILING)
    everyone = graph.listen(Detection2DArray, "posture/detections")
    down = graph.listen(Detection2DArray, "posture/down")
    graph.launch(
        *(f"source:={film(tmp_path / 'a.mp4', CEILING)}", f"calibration:={tmp_path / 'camera'}"),
        *("posture_node:=true", "down_after:=1", "loop:=true"),
        *("flow_node:=false", "cascade_node:=false", "overlay_node:=false"),
    )

    def postures(messages):
        return {d.results[0].hypothesis.class_id for m in messages for d in m.detections}

    graph.until(lambda: "lying" in postures(down) and "is down" in graph.output)
    alarm = next(message for message in down if message.detections)
    graph.until(lambda: "standing" in postures(everyone) and stamp(everyone[-1]) >= stamp(alarm))
    [same] = [message for message in everyone if message.header == alarm.header]
    assert alarm.detections == same.detections
    assert not all(message.detections for message in down)
