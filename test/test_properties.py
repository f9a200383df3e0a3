"""What must hold for any input, tried on seeded random ones."""

import os
import struct
from contextlib import closing, suppress
from types import SimpleNamespace

import cv2
import faults
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from cascade_node.tracker import MOST_ANIMALS, Tracker
from hmd_driver.opentrack import parse_packet
from hmd_driver.wrap920 import REPORT, Wrap920
from zoo_ar import boxes, motion
from zoo_ar.camera import Camera
from zoo_ar.encodings import PICTURES, to_bgr
from zoo_ar.errors import ZooError
from zoo_ar.pose import Pose, PoseHistory, from_quaternion
from zoo_ar.timeline import MOST_STRAYS, Timeline

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def rng():
    return np.random.default_rng(8)


def is_rotation(matrix):
    return np.allclose(matrix @ matrix.T, np.eye(3), atol=1e-4) and np.linalg.det(matrix) > 0


def random_camera(rng):
    model, count = [("plumb_bob", 5), ("rational_polynomial", 8), ("equidistant", 4)][
        rng.integers(3)
    ]
    width, height = rng.integers(200, 2000, 2).tolist()
    ideal = Camera.pinhole(width, height, rng.uniform(1, 2) * max(width, height), 0.1)
    distortion = rng.uniform(-0.01, 0.01, count)
    return Camera.checked(
        width, height, model, ideal.matrix, distortion, np.eye(3), ideal.projection
    )


def test_any_raw_image_is_read_at_its_size_or_refused(rng):
    outcomes = []
    for _ in range(3000):
        width, height, step = rng.integers(0, (9, 9, 60)).tolist()
        image = SimpleNamespace(width=width, height=height, step=step)
        image.encoding, image.is_bigendian = rng.choice([*PICTURES, "", "16UC1"]), rng.integers(2)
        image.data = rng.bytes(max(step * height + rng.integers(-1, 4), 0))
        with suppress(ZooError):
            read = to_bgr(image)
            outcomes.append((read.shape, read.dtype) == ((height, width, 3), np.uint8))
    assert all(outcomes) and 500 < len(outcomes) < 2500


def test_padding_and_byte_order_never_change_a_picture(rng):
    for encoding, (kind, channels, _) in PICTURES.items():
        shape = (*rng.integers(2, 9, 2) * 2, channels)
        pixels = rng.integers(0, np.iinfo(kind).max, shape).astype(kind)
        other = faults.raw(pixels.astype(f">{kind}"), encoding, padding=int(rng.integers(1, 9)))
        assert np.array_equal(to_bgr(other), to_bgr(faults.raw(pixels, encoding))), encoding


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
def test_any_damage_to_a_compressed_image_is_read_past_or_refused(rng, suffix):
    sound, refused = cv2.imencode(suffix, rng.integers(0, 256, (16, 16, 3), np.uint8))[1], 0
    for _ in range(300):
        data = sound.copy()
        data[rng.integers(len(data), size=3)] = rng.integers(256, size=3)
        try:
            assert to_bgr(SimpleNamespace(format="", data=data)).shape[2] == 3
        except ZooError:
            refused += 1
    assert refused > 10


def test_pixels_come_back_through_any_lens_window_and_scale(rng):
    for _ in range(100):
        camera = random_camera(rng)
        pixels = rng.random((20, 2)) * camera.size
        points = camera.rays(pixels) * rng.uniform(0.5, 50, (20, 1))
        assert camera.project(points) == pytest.approx(pixels, abs=0.01)
        assert camera.distort(camera.undistort(pixels)) == pytest.approx(pixels, abs=0.01)
        other = camera.window((30, 10), (100, 80)).resized(50, 40)
        assert other.project(points) == pytest.approx((pixels - [29.5, 9.5]) / 2 - 0.5, abs=0.01)
        assert other.baseline == pytest.approx(0.1)


def test_any_calibration_is_usable_or_refused(rng):
    usable = 0
    for _ in range(500):
        sound = Camera.pinhole(64, 48, 50)
        parts = [sound.matrix.copy(), np.zeros(5), np.eye(3), sound.projection.copy()]
        for part in (parts[index] for index in rng.integers(4, size=2)):
            part.flat[rng.integers(part.size)] = rng.choice([0, 1, -1, 50, np.nan, np.inf])
        with suppress(ZooError):
            camera = Camera.checked(64, 48, "plumb_bob", *parts)
            assert np.isfinite(camera.homography(np.eye(3))).all()
            assert np.isfinite(camera.rectified().homography(camera.rectification)).all()
            usable += 1
    assert 50 < usable < 450


def test_rotations_survive_quaternions_of_any_length_and_homographies(rng):
    for _ in range(200):
        rotation = Rotation.from_quat(rng.normal(size=4)).as_matrix()
        scaled = Pose(rotation).quaternion * rng.choice([-1, 1]) * 10 ** rng.uniform(-3, 3)
        assert from_quaternion(scaled) == pytest.approx(rotation, abs=1e-6)
        camera, turn = random_camera(rng), cv2.Rodrigues(rng.normal(0, 0.1, 3))[0]
        assert motion.rotation_of(camera.homography(turn), camera) == pytest.approx(turn, abs=1e-6)


def test_poses_in_any_order_interpolate_to_rotations(rng):
    history, known = PoseHistory(), 0
    for time in np.cumsum(
        rng.choice([0.01, 0, -0.02, -3, 1], 1000, p=[0.8, 0.1, 0.08, 0.01, 0.01])
    ):
        history.add(time, Pose(cv2.Rodrigues(rng.normal(0, 2, 3))[0]))
        if pose := history.at(time + rng.uniform(-0.05, 0.02)):
            assert is_rotation(pose.rotation)
            known += 1
    assert known > 500


def test_overlap_is_symmetric_and_suppression_keeps_the_best(rng):
    for _ in range(50):
        found = boxes.from_centre(rng.uniform(0, 99, (30, 2)), rng.uniform(1, 60, (30, 2)))
        overlaps, scores = boxes.iou(found, found), rng.uniform(0.1, 1, 30)
        assert overlaps == pytest.approx(overlaps.T) and np.diag(overlaps) == pytest.approx(1)
        assert ((overlaps >= 0) & (overlaps <= 1)).all()
        kept = boxes.suppress(np.column_stack([found, scores]), 0.5)
        assert kept[0, 4] == scores.max() and (np.diff(kept[:, 4]) <= 0).all()


def test_whatever_the_stamps_did_sound_ones_are_soon_believed_again(rng):
    for _ in range(200):
        timeline, start = Timeline(), rng.choice([0, 99.5, 100, 1.8e9])
        wild = rng.choice([0, 100, 100.1, 100.9, 5, 1.8e9], rng.integers(1, 12)).tolist()
        sound = (start + np.arange(MOST_STRAYS + 5) / 60).tolist()
        taken = [timeline.admit(stamp, n / 60) for n, stamp in enumerate(wild + sound)]
        assert all(taken[-3:]) and timeline.time == sound[-1]


@pytest.mark.parametrize("most", [30, 300])
def test_tracks_stay_in_the_picture_bounded_and_never_share_or_reuse_an_id(rng, most):
    tracker, camera, ended, alive = Tracker(0.5), random_camera(rng), set(), set()
    for time in np.cumsum(rng.uniform(0.01, 0.2, 150)):
        count = rng.integers(most)
        centres, sizes = rng.random((2, count, 2)) * camera.size
        found = boxes.clip(boxes.from_centre(centres, sizes / 3 + 4), *camera.size)
        step = camera.homography(cv2.Rodrigues(rng.normal(0, rng.choice([0.01, 0.01, 1]), 3))[0])
        scored, flow = np.column_stack([found, rng.random(count)]), rng.normal(0, 99, (9, 9, 2))
        tracks = tracker.update(time, scored if rng.random() < 0.8 else None, camera, step, flow)
        for track in tracks:
            assert track.box == pytest.approx(boxes.clip(track.box, *camera.size))
            assert boxes.sizes(track.box).min() > 0 and 0 <= track.score <= 1
        now = [track.id for track in tracker.tracks if track.id]
        assert len(set(now)) == len(now) and not ended & set(now)
        assert len(tracker.tracks) <= MOST_ANIMALS
        ended, alive = ended | (alive - set(now)), set(now)
    assert ended


def test_any_opentrack_packet_is_a_pose_or_nothing(rng):
    numbers = [0, 1e-300, -90, 90, 99999, 1e300, np.nan, -np.inf]
    packets = [rng.bytes(rng.choice([0, 47, 48, 52, 60])) for _ in range(1000)]
    packets += [struct.pack("<6d", *rng.choice(numbers, 6)) for _ in range(1000)]
    poses = list(filter(None, (parse_packet(packet, "opentrack") for packet in packets)))
    assert 20 < len(poses) < 500
    assert all(is_rotation(pose.rotation) and np.abs(pose.position).max() < 1e3 for pose in poses)


def test_any_wrap920_report_leaves_a_rotation(rng, tmp_path):
    os.mkfifo(tmp_path / "hidraw")
    with (
        (tmp_path / "hidraw").open("r+b", buffering=0) as device,
        closing(Wrap920(str(tmp_path / "hidraw"))) as tracker,
    ):
        while not tracker.read(0.01):  # It gives no pose until it has lain still.
            device.write(REPORT.pack(0, 0, 0, 0, 0, 1000, *[0] * 6))
        for _ in range(300):
            extreme = REPORT.pack(*rng.choice([0, -32768, 32767], 12))
            device.write(rng.bytes(REPORT.size) + extreme)
            assert is_rotation(tracker.read(5)[1].rotation)
            device.write(rng.bytes(rng.integers(1, REPORT.size)))
            assert tracker.read(0) is None
