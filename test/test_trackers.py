import os
import socket
import struct
import time
from contextlib import closing

import cv2
import numpy as np
import pytest

from hmd_driver.orientation import OrientationFilter
from hmd_driver.trackers import OpenTrack, Wrap920
from zoo_ar.errors import ZooError

FORWARD, LEFT, UP = np.eye(3)
SINE, COSINE = 0.5, 0.75**0.5


def packet(x=0, y=0, z=0, yaw=0, pitch=0, roll=0):
    return struct.pack("<6d", x, y, z, yaw, pitch, roll)


def send(tracker, *packets):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
        for content in packets:
            sender.sendto(content, ("127.0.0.1", tracker.port))


def received(convention, content):
    with closing(OpenTrack("127.0.0.1", 0, convention)) as tracker:
        before = time.time()
        send(tracker, content)
        arrival, pose = tracker.read(5)
    assert before <= arrival <= time.time()
    return pose


@pytest.mark.parametrize(
    ("convention", "tail", "sign"), [("opentrack", b"", -1), ("xrlinuxdriver", b"\7\0\0\0", 1)]
)
def test_signs_and_units(convention, tail, sign):
    def pose(**values):
        return received(convention, packet(**values) + tail)

    assert pose(x=10, y=20, z=30).position == pytest.approx([-0.3, -sign * 0.1, 0.2])
    assert pose(yaw=30).rotation @ FORWARD == pytest.approx([COSINE, sign * SINE, 0])
    assert pose(pitch=30).rotation @ FORWARD == pytest.approx([COSINE, 0, -sign * SINE])
    assert pose(roll=30).rotation @ LEFT == pytest.approx([0, COSINE, sign * SINE])
    gaze = pose(yaw=90, pitch=30, roll=50).rotation @ FORWARD
    assert gaze == pytest.approx([0, sign * COSINE, -sign * SINE])


def test_bad_packets_are_dropped_and_the_newest_good_one_wins():
    bad = [b"", packet()[:47], packet() + b"x", packet() * 2]
    bad += [packet(yaw=np.nan), packet(x=np.inf), packet(roll=1e300)]
    with closing(OpenTrack("127.0.0.1", 0, "opentrack")) as tracker:
        send(tracker, *bad)
        assert tracker.read(0.1) is None
        send(tracker, packet(y=1), packet(y=2), *bad)
        assert tracker.read(5)[1].position[2] == pytest.approx(0.02)
        assert tracker.read(0) is None


def test_a_port_in_use_and_an_unknown_convention():
    with closing(OpenTrack("127.0.0.1", 0, "opentrack")) as tracker:
        with pytest.raises(ZooError, match="in use"):
            OpenTrack("127.0.0.1", tracker.port, "opentrack")
        with pytest.raises(ZooError, match="did you mean 'opentrack'"):
            OpenTrack("127.0.0.1", 0, "opentrak")


def run_filter(orientation, rate, force, seconds):
    rng = np.random.default_rng(0)
    for _ in range(round(100 * seconds)):
        rotation = orientation.update(rate + rng.normal(0, 0.3, 3), force, 0.01)
    return rotation


def yaw_of(rotation):
    return np.degrees(np.arctan2(rotation[1, 0], rotation[0, 0]))


def test_bias_is_learnt_at_rest_and_a_steady_turn_is_not_taken_for_it():
    orientation, bias = OrientationFilter(), np.array([12.0, -20, 7])
    assert run_filter(orientation, bias, UP, 0.5) is None
    assert run_filter(orientation, bias, UP, 10) == pytest.approx(np.eye(3), abs=0.02)
    assert yaw_of(run_filter(orientation, bias + 10 * UP, UP, 4)) == pytest.approx(40, abs=1)
    drifted = [yaw_of(run_filter(orientation, bias + UP, UP, seconds)) for seconds in (20, 10)]
    assert drifted[1] == pytest.approx(drifted[0], abs=1)


def report(force=(0, 0, 1000), rate=(0, 0, 0)):
    """`rate` is in degrees a second about the sensor's axes. Both gyroscopes have a bias."""
    coarse = np.rint(np.array(rate) / 1.465 - 15)
    fine = np.rint(np.clip(rate, -500, 500) / 0.366 + 40)
    return struct.pack("<2x12h", 11, 22, 33, *map(int, (*force, *coarse, *fine)))


class Hidraw:
    """A FIFO behind a symlink, with a tracker that reads it."""

    def __init__(self, folder, calibration=""):
        self.link, self.pipe = folder / "vuzix", None
        self.plug(folder / "hidraw0")
        self.tracker = Wrap920(str(self.link), calibration)

    def plug(self, path):
        os.mkfifo(path)
        self.link.symlink_to(path)
        self.pipe = os.open(path, os.O_RDWR)

    def unplug(self):
        self.link.unlink()
        os.close(self.pipe)

    def feed(self, content):
        time.sleep(0.005)
        os.write(self.pipe, content)
        return self.tracker.read(0)

    def settle(self, content):
        return next(filter(None, (self.feed(content) for _ in range(2000))))

    def close(self):
        self.tracker.close()
        self.unplug()


@pytest.mark.parametrize("rate", [100, 800])
def test_wrap920_follows_a_turn_on_either_gyroscope(tmp_path, rate):
    with closing(Hidraw(tmp_path)) as device:
        start, pose = device.settle(report())
        assert pose.rotation == pytest.approx(np.eye(3), abs=0.01)
        turned = 0.0
        for _ in range(30):
            previous = pose
            end, pose = device.feed(report(rate=(-rate, 0, 0)))
            turned += np.degrees(cv2.Rodrigues(previous.rotation.T @ pose.rotation)[0][2, 0])
    assert turned == pytest.approx(rate * (end - start), rel=0.2)
    assert not pose.position.any()


def test_wrap920_uses_the_calibration_and_survives_an_unplug(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    file = tmp_path / "unit.yaml"
    file.write_text(
        "version: 1\naccelerometer_min: [-900, -400, -1000]\naccelerometer_max: [1100, 600, 1000]\n"
        "accelerometer_axes: [-y, x, z]\n"
    )
    nose_up = report(force=(100, 100 - 500 * SINE, 1000 * COSINE))
    with closing(Hidraw(tmp_path, "~/unit.yaml")) as device:
        _, pose = device.settle(nose_up)
        assert pose.rotation @ FORWARD == pytest.approx([COSINE, 0, SINE], abs=0.02)
        assert device.feed(nose_up[:9]) is None
        device.unplug()
        assert device.tracker.read(0.1) is None
        device.plug(tmp_path / "hidraw1")
        assert device.settle(nose_up)[1].rotation == pytest.approx(pose.rotation, abs=0.02)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("version: 2", "version: 1"),
        ("version: 1\ngyroscope_gian: [1, 1, 1]", "did you mean 'gyroscope_gain'"),
        ("version: 1\ngyroscope_gain: [1, .nan, 1]", "three numbers"),
        ("version: 1\ngyroscope_axes: [x, x, z]", "once each"),
        ("version: 1\naccelerometer_min: [0, 0, 0]", "greater accelerometer_max"),
    ],
)
def test_a_bad_unit_calibration_is_named(tmp_path, text, cause):
    (tmp_path / "unit.yaml").write_text(text)
    with pytest.raises(ZooError, match=f"unit.yaml: .*{cause}"):
        Wrap920(str(tmp_path / "absent"), str(tmp_path / "unit.yaml"))


def test_a_missing_or_wrong_tracker_is_named(tmp_path):
    with pytest.raises(ZooError, match="no such tracker"):
        Wrap920(str(tmp_path / "absent"), "")
    with pytest.raises(ZooError, match="not a hidraw device"):
        Wrap920(str(tmp_path), "")
