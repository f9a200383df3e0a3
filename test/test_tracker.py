import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from cascade_node.inbox import FLOW_PATIENCE, Inbox
from cascade_node.motion_map import MotionMap, pace_of
from cascade_node.tracker import Tracker
from zoo_ar import boxes, motion
from zoo_ar.camera import Camera

CAMERA, STILL = Camera.assumed(640, 480), np.eye(3)
NOTHING = np.zeros((0, 5))


def found(*xs, score=0.9):
    return np.array([[x, 200, x + 80, 280, score] for x in xs], float)


def ids(tracks):
    return [track.id for track in tracks]


def test_a_single_detection_is_not_reported():
    tracker = Tracker(0.5)
    frames = [found(100), *[NOTHING] * 9]
    assert not any(tracker.update(n / 30, rows, CAMERA, STILL) for n, rows in enumerate(frames))


def test_weak_detections_keep_a_track_but_start_none():
    tracker = Tracker(0.5)
    for n in range(40):
        rows = np.vstack([found(100, score=0.9 if n < 8 else 0.3), found(400, score=0.3)])
        tracks = tracker.update(n / 30, rows, CAMERA, STILL)
    assert ids(tracks) == [1]


def test_flow_keeps_two_animals_apart_as_they_swap_places():
    tracker, flow = Tracker(0.5), np.zeros((48, 64, 2), np.float32)
    for n in range(9):
        rows = found(100 + 50 * n, 500 - 50 * n)
        rows[1, [1, 3]] += 45
        flow[:26], flow[26:] = (250, 0), (-250, 0)
        tracks = tracker.update(n / 5, rows, CAMERA, STILL, flow)
    assert {track.id: round(track.box[0], -1) for track in tracks} == {1: 500, 2: 100}


def test_between_searches_an_animal_is_followed_by_its_flow():
    tracker, flow = Tracker(0.5), np.full((48, 64, 2), (90, 0), np.float32)
    for n in range(30):
        tracks = tracker.update(n / 30, None if n % 6 else found(100 + 3 * n), CAMERA, STILL, flow)
        assert n < 6 or np.allclose([t.box for t in tracks], found(100 + 3 * n)[:, :4], atol=0.01)


@pytest.mark.parametrize("degrees", [60, 170])
def test_an_animal_that_leaves_the_view_and_returns_keeps_its_id(degrees):
    tracker, sides = Tracker(0.5), boxes.side_middles(found(280)[0])
    angles = np.concatenate(
        [np.zeros(6), degrees * np.sin(np.linspace(0, np.pi, 120)), np.zeros(6)]
    )
    views = [
        CAMERA.homography(Rotation.from_euler("y", a, degrees=True).as_matrix()) for a in angles
    ]
    reported = []
    for n, view in enumerate(views):
        box = boxes.from_side_middles(motion.transform(view, sides))
        rows = np.array([[*box, 0.9]]) if 0 < box[0] < 540 else NOTHING
        reported.append(
            ids(tracker.update(n / 30, rows, CAMERA, view @ np.linalg.inv(views[n - 1])))
        )
    assert reported[60] == []
    assert reported[5] == reported[-1] == [1]


@pytest.mark.parametrize(("turning", "kept"), [(True, [1]), (False, [])])
def test_a_fast_turn_holds_a_track_that_is_missed(turning, kept):
    tracker = Tracker(0.5)
    for n in range(30):
        rows = found(100) if n < 8 else NOTHING
        tracks = tracker.update(n / 30, rows, CAMERA, STILL, turning=turning)
    assert ids(tracks) == kept


def test_the_motion_map_is_the_same_at_any_frame_rate_and_keeps_opposite_motions():
    maps = []
    for fps in (6, 60):
        history = MotionMap()
        for n in range(2 * fps):
            flow = np.full((48, 64, 2), (80 if n < 1.5 * fps else -80, 0), np.float32)
            history.update(pace_of(flow, found(100)[0, :4], 640), 1 / fps)
        maps.append(history.channels)
    assert np.allclose(*maps, atol=1e-4)
    assert maps[0][5, 5, [0, 2]].min() > 0.2
    assert maps[0][5, 5].sum() == pytest.approx(1.0)


def test_the_motion_map_forgets_a_walk_at_a_halt_but_not_at_a_repeated_frame():
    history, speeds = MotionMap(), []
    for speed in [40, 40, 0] * 10 + [40] * 5 + [0] * 6:
        history.update(np.full((32, 32, 2), (speed / 80, 0), np.float32), 1 / 30)
        speeds.append(history.net[5, 5, 0])
    assert min(speeds[:35]) > 0.25
    assert speeds[-1] == 0


def fill(inbox, images=(), flows=()):
    for stamp in images:
        inbox.left[stamp] = (f"tag {stamp}", np.zeros(1))
    for stamp in flows:
        inbox.fields[stamp] = inbox.motions[stamp] = np.array([stamp])
    return inbox.take()


def test_the_inbox_hands_out_the_newest_image_that_has_its_own_flow():
    inbox = Inbox()
    tag, frame, flow, _ = fill(inbox, [0.1, 0.2, 0.3], [0.1, 0.2])
    assert (tag, frame.time, flow.field[0], inbox.dropped) == ("tag 0.2", 0.2, 0.2, 1)
    assert inbox.take() is None
    assert fill(inbox, flows=[0.3])[1].time == 0.3
    assert fill(inbox, [0.25], [0.25]) is None


def test_the_inbox_goes_on_without_flow_and_takes_it_up_again():
    inbox = Inbox()
    taken = [fill(inbox, [float(n)]) for n in range(10)]
    assert [bool(ready) for ready in taken] == [n >= FLOW_PATIENCE for n in range(10)]
    assert fill(inbox, [10.0], [9.0]) is None
    assert fill(inbox, flows=[10.0])[2] is not None
