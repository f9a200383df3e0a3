"""Odd images, stamps and calibrations, through the classes that the nodes run."""

from dataclasses import replace

import cv2
import faults
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from cascade_node.cascade import Cascade
from cascade_node.eye_order import EyeOrder
from cascade_node.inbox import Inbox
from cascade_node.settings import CascadeSettings
from hmd_driver.settings import InputSettings
from hmd_driver.sources import Viewer
from zoo_ar.boxes import iou
from zoo_ar.calibration import write_calibration
from zoo_ar.camera import Camera
from zoo_ar.encodings import to_bgr
from zoo_ar.errors import ZooError
from zoo_ar.pose import Pose
from zoo_ar.timeline import MOST_STRAYS, Timeline
from zoo_ar.values import Frame
from zoo_bodies import Resident, Step, Zoo, ZooRenderer, head_pose
from zoo_tools.pipeline import Pipeline

LEFT, RIGHT = Camera.pinhole(320, 240, 275), Camera.pinhole(320, 240, 275, 0.06)
SOUND, BROKEN = faults.RAW | faults.COMPRESSED, faults.BROKEN_RAW | faults.BROKEN_COMPRESSED


@pytest.fixture(scope="module")
def eyes(zoo_video):
    return faults.small_eyes(zoo_video)


@pytest.fixture(scope="module")
def cascade():
    return Cascade(CascadeSettings())


def play(pipeline, images, pose=None, start=0):
    results = []
    for index, image in enumerate(images, start):
        if pose:
            pipeline.add_pose(index / 15, pose(index / 15))
        results.append(pipeline.update(Frame(index / 15, image)))
    return results


def ids(results):
    return {animal.track_id for animals in results for animal in animals}


@pytest.mark.parametrize("kind", SOUND)
def test_every_encoding_gives_the_clean_frames_detections(cascade, eyes, kind):
    clean, read = eyes[20][0], to_bgr(SOUND[kind](eyes[20][0]))
    if kind.startswith("mono"):
        clean = cv2.cvtColor(faults.grey(clean), cv2.COLOR_GRAY2BGR)
    assert np.abs(read.astype(int) - clean).mean() < 3
    [wanted], [found] = cascade.recognise_still(clean), cascade.recognise_still(read)
    assert found.species == wanted.species
    assert iou(np.array([found.box]), np.array([wanted.box])) > 0.9


def test_rows_of_5_pixels_padded_to_16_bytes(eyes):
    clean = eyes[20][0][100:103, 150:155]
    padded = faults.raw(clean, "bgr8", padding=1)
    assert padded.step == 16 and np.array_equal(to_bgr(padded), clean)


@pytest.mark.parametrize("cause", BROKEN)
def test_a_broken_image_is_named_and_nothing_else_is_printed(eyes, cause, capfd, recwarn):
    with pytest.raises(ZooError) as refusal:
        to_bgr(BROKEN[cause](eyes[0][0]))
    assert cause in str(refusal.value)
    assert not capfd.readouterr().err and not recwarn


def test_the_size_may_change_to_any_other(cascade, eyes):
    pipeline, images = Pipeline(cascade), [left for left, _ in eyes[:8]]
    sizes = [(1, 1), (5, 2), (8192, 1), (2, 900), (321, 241)]
    before = play(pipeline, images)
    play(pipeline, [cv2.resize(image, size) for size in sizes for image in images[:2]], start=8)
    taller = play(pipeline, [cv2.resize(image, (321, 300)) for image in images], start=18)
    wanted = np.multiply([before[-1][0].box], [1, 1.25, 1, 1.25])
    assert iou(np.array([taller[-1][0].box]), wanted) > 0.8
    assert not ids(before) & ids(taller)


def admitted(stamps, gap=0.1):
    """The time that each stamp is given, or None if it is dropped."""
    timeline = Timeline()
    return [
        round(timeline.time_of(stamp), 3) if timeline.admit(stamp, index * gap) else None
        for index, stamp in enumerate(stamps)
    ]


@pytest.mark.parametrize("stray", [50.15, 50.2, 45, 0, 9000])
def test_one_stamp_out_of_line_is_dropped_alone(stray):
    assert admitted([50, 50.1, 50.2, stray, 50.4, 50.5]) == [50, 50.1, 50.2, None, 50.4, 50.5]


def test_stamps_that_stand_still_give_way_to_arrival_and_back():
    assert admitted([0, 0, 0, 70, 70.1, 70.2]) == [0, 0.1, 0.2, None, 70.1, 70.2]
    assert admitted([7, 7, 7, 7]) == [7, None, 7.2, 7.3]


def test_a_loop_costs_one_image_and_only_if_its_start_was_missed():
    bag = [10 + n / 2 for n in range(5)]
    assert admitted(bag * 2) == bag * 2
    assert admitted(bag[2:] + bag * 2) == [*bag[2:], None, *bag[1:], *bag]
    short = [10, 10.1, 10.2]
    assert admitted([10.05, 10.25] + short * MOST_STRAYS)[-6:] == short * 2


def test_a_pause_and_a_time_lapse_are_no_strays():
    assert admitted([0.5, 60.5], gap=60) == [0.5, 60.5]
    assert admitted([10, 20, 30, 40, 50]) == [10, None, 30, 40, 50]


def test_the_second_pass_of_a_loop_equals_the_first(cascade, eyes):
    pipeline, images = Pipeline(cascade), [left for left, _ in eyes[:20]]
    first = play(pipeline, images, head_pose)
    assert first[-1][0].action
    assert play(pipeline, images, head_pose) == first


@pytest.mark.parametrize(
    "pose",
    [
        lambda time: head_pose(time + 0.3),
        lambda time: Pose(Rotation.random(random_state=int(time * 99)).as_matrix()),
    ],
    ids=["300 ms off", "random"],
)
def test_a_wrong_pose_is_as_good_as_none(cascade, eyes, pose):
    images = [left for left, _ in eyes[:16]]
    [without], [given] = (play(Pipeline(cascade), images, p)[-1] for p in (None, pose))
    assert (given.track_id, given.label) == (without.track_id, without.label)
    assert given.box == pytest.approx(without.box, abs=1)


def test_a_cut_gives_new_ids_and_a_dark_frame_does_not(cascade, eyes):
    images = [left for left, _ in eyes[:14]]
    dark = play(Pipeline(cascade), [*images[:7], images[7] * 0, *images[8:]])
    assert ids(dark) == {1}
    x0, y0, x1, y1 = np.round(dark[-1][0].box).astype(int)
    patches = np.random.default_rng(0).integers(0, 256, (12, 16, 3), np.uint8)
    elsewhere = cv2.resize(patches, (320, 240))
    elsewhere[y0:y1, x0:x1] = images[-1][y0:y1, x0:x1][:, ::-1]  # Another, in the same place.
    cut = play(Pipeline(cascade), images + [elsewhere] * 6)
    assert (ids(cut[:14]), ids(cut[14:])) == ({1}, {2})


@pytest.mark.parametrize("period", [1 / 15, 1 / 30, 1 / 60])
def test_a_late_right_eye_is_waited_for_and_a_dead_one_is_not(period):
    inbox, frames = Inbox(), []
    for index in range(12):
        inbox.add_left(stamp := 5 + index * period, "", np.zeros(1))
        inbox.fields[stamp] = inbox.motions[stamp] = np.zeros(1)
        frames.append(inbox.take())
        if index < 8:
            inbox.add_right(stamp + 0.006, np.zeros(1))
            frames.append(inbox.take())
    delays = {ready[1].time: ready[1].right_delay for ready in frames if ready}
    assert list(delays.values())[2:8] == pytest.approx([0.006] * 6)
    assert max(delays) == stamp


def test_parts_with_stray_stamps_are_not_hoarded_and_those_of_a_new_start_are_kept():
    inbox, part = Inbox(), np.zeros(1)
    for stamp in (0, 1e6, 50, 100, 3):
        inbox.fields[stamp] = inbox.motions[stamp] = part
    inbox.add_left(100, "", part)
    assert inbox.take() and not inbox.take()
    assert list(inbox.fields) == [3]


@pytest.mark.parametrize("tracked", [True, False], ids=["pose", "no pose"])
def test_a_right_eye_8_ms_late_gives_the_true_range_of_a_walking_animal(cascade, tracked):
    zoo = Zoo([Resident("elephant", (7, -1), 90, [Step("walking", 20)], seed=5)])
    renderer, pipeline, errors = ZooRenderer(zoo, LEFT, 0.06), Pipeline(cascade), []
    for time in np.arange(12) / 15:
        moments = (time, time + 0.008)
        left, right = (renderer.render(t, head_pose(t))[eye] for eye, t in enumerate(moments))
        for moment in moments if tracked else ():
            pipeline.add_pose(moment, head_pose(moment))
        [true] = renderer.truth(time, head_pose(time)).animals
        for animal in pipeline.update(Frame(time, left, right, 0.008), LEFT, RIGHT):
            errors.append(np.linalg.norm(animal.range.position) / true.range - 1)
    assert len(errors) > 8 and abs(np.median(errors)) < 0.06


def test_with_no_calibration_there_is_all_but_a_range(cascade, eyes):
    viewer, pipeline = Viewer(InputSettings(), pytest.fail), Pipeline(cascade)
    for index, pair in enumerate(eyes[:10]):
        view = viewer.view(Frame(index / 15, *pair))
        animals = pipeline.update(view.frame, view.left, view.right)
    assert [(a.label, a.range) for a in animals] == [("Elephant · walking left", None)]


def seen_through(folder, left, right, size=(320, 240)):
    write_calibration(folder, left, right)
    said, image = [], np.zeros((*size[::-1], 3), np.uint8)
    viewer = Viewer(InputSettings(calibration=str(folder)), said.append)
    first, second = (viewer.view(Frame(time, image, image)) for time in (0, 1))
    assert (first.left, first.right) == (second.left, second.right)
    return first, said


@pytest.mark.parametrize(
    ("left", "right", "words"),
    [
        (RIGHT, LEFT, "two files are exchanged"),
        (LEFT, Camera.pinhole(320, 240, 275, 60), "taken as millimetres"),
        (Camera.pinhole(640, 480, 550), Camera.pinhole(640, 480, 550, 0.06), "scaled"),
    ],
)
def test_a_slip_in_the_calibration_is_corrected_and_said(tmp_path, left, right, words):
    view, said = seen_through(tmp_path, left, right)
    assert view.left.projection == pytest.approx(LEFT.projection)
    assert view.right.projection == pytest.approx(RIGHT.projection)
    assert view.right.matrix == pytest.approx(RIGHT.matrix)
    assert len(set(said)) == 1 and words in said[0]


def test_what_is_not_certain_is_named_and_left_out(tmp_path):
    view, said = seen_through(tmp_path, LEFT, Camera.pinhole(320, 240, 275, 6))
    assert view.right.baseline == 0 and "baseline of 6 cannot be metres" in said[0]
    view, said = seen_through(tmp_path, LEFT, RIGHT, (320, 180))
    assert not view.left.calibrated and "is for 320×240 but the images are 320×180" in said[0]


@pytest.mark.parametrize(
    ("calibrated", "eye"), [((640, 480), (320, 240)), ((1280, 480), (640, 240))]
)
def test_a_calibrations_shape_says_whether_a_wide_picture_holds_two_eyes(calibrated, eye):
    told = Camera.pinhole(*calibrated, 550)
    view = Viewer(InputSettings()).view(Frame(0, np.zeros((240, 640, 3), np.uint8)), (told, told))
    assert view.left.size == eye and view.left.matrix[0, 0] == 275


def eye_faults(pairs, left=LEFT, right=RIGHT):
    order = EyeOrder()
    found = (order.fault(Frame(n / 15, *pair), left, right) for n, pair in enumerate(pairs))
    return list(filter(None, found))


def test_swapped_eyes_give_2d_results_and_no_range(cascade, eyes):
    def last(pairs):
        pipeline = Pipeline(cascade)
        return [pipeline.update(Frame(n / 15, *p), LEFT, RIGHT) for n, p in enumerate(pairs)][-1]

    [sound], [swapped] = last(eyes[:10]), last(pair[::-1] for pair in eyes[:10])
    assert sound.range and (swapped.label, swapped.range) == (sound.label, None)


def test_swapped_eyes_are_named_once(eyes):
    [fault] = eye_faults(pair[::-1] for pair in eyes)
    assert "swap_eyes:=true" in fault
    [fault] = eye_faults(eyes, RIGHT, LEFT)
    assert "right eye to the left" in fault
    [fault] = eye_faults(eyes, LEFT, replace(LEFT))
    assert "no baseline" in fault


def test_sound_far_blank_or_unrelated_eyes_are_not_called_swapped(eyes):
    assert not eye_faults(eyes)
    assert not eye_faults((left, left) for left, _ in eyes)
    assert not eye_faults((left * 0, right * 0) for left, right in eyes)
    assert not eye_faults((left, right[::-1]) for left, right in eyes)
