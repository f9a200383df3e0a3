"""A FIFO that carries YUV4MPEG2 behind a symlink stands in for each camera."""

import itertools
import os
import threading
import time
from contextlib import suppress

import cv2
import pytest

from hmd_driver.cameras import LiveCameras, capture_time
from hmd_driver.devices import is_camera
from zoo_ar.errors import ZooError

PERIOD = 0.04


class Plug:
    """Streams grey frames whose brightness counts the ticks of a clock that all plugs share."""

    def __init__(self, link):
        self.link, self._pipes = link, (link.with_suffix(f".{n}") for n in itertools.count())
        self.connect()

    def connect(self):
        pipe = next(self._pipes)
        os.mkfifo(pipe)
        self.link.symlink_to(pipe)
        self.silent, self._pulled = False, threading.Event()
        threading.Thread(target=self._stream, args=(pipe, self._pulled), daemon=True).start()

    def pull(self):
        self.link.unlink(missing_ok=True)
        self._pulled.set()

    def _stream(self, pipe, pulled):
        with suppress(BrokenPipeError), pipe.open("wb", buffering=0) as stream:
            stream.write(b"YUV4MPEG2 W256 H192 F25:1 Ip Cmono\n")
            while not pulled.wait(PERIOD - time.time() % PERIOD):
                if not self.silent:
                    stream.write(b"FRAME\n" + bytes([tick()]) * (256 * 192))


def tick():
    return round(time.time() / PERIOD) % 256


def ticks_between(earlier, later):
    return (int(later) - int(earlier) + 128) % 256 - 128


def open_pipe(path, mode, warn):
    if not path.exists():
        raise ZooError(f"{path}: unplugged")
    return cv2.VideoCapture(str(path.resolve()), cv2.CAP_FFMPEG)


@pytest.fixture
def rig(tmp_path):
    made = []

    def make(count):
        plugs, warnings = [Plug(tmp_path / f"eye{n}") for n in range(count)], []
        links = [str(plug.link) for plug in plugs]
        cameras = LiveCameras(links, 0, 0, 0, "", warnings.append, open_pipe)
        made.append((cameras, plugs))
        return cameras, plugs, warnings

    yield make
    for cameras, plugs in made:
        for plug in plugs:
            plug.pull()
        cameras.close()


def read_until(cameras, condition, timeout=0.3):
    deadline = time.monotonic() + 15
    while not condition(frame := cameras.read(timeout)):
        assert time.monotonic() < deadline
    return frame


def test_which_sources_are_cameras(tmp_path):
    (tmp_path / "link").symlink_to("/dev/null")
    (tmp_path / "clip.mp4").touch()
    for source in ("0", "12", "/dev/video9", "/dev/v4l/by-id/absent", str(tmp_path / "link")):
        assert is_camera(source)
    for source in ("", "sim", "-1", "²", "/dev/shm/a.mp4", "a\0", str(tmp_path / "clip.mp4")):
        assert not is_camera(source)


def test_faults_at_the_start_are_named(tmp_path):
    (tmp_path / "file").touch()
    for devices, cause in (
        (["987"], "/dev/video987: no such camera"),
        ([str(tmp_path / "absent")], "no such camera"),
        ([str(tmp_path / "file")], "not a camera"),
        (["/dev/null"], "not a camera"),
        ([str(tmp_path)], "cannot open the camera"),
        (["987", "/dev/video987"], "the same camera"),
    ):
        with pytest.raises(ZooError, match=cause):
            LiveCameras(devices, 640, 480, 20, "YUYV", print)
    with pytest.raises(ZooError, match="pixel_format must be YUYV or MJPG"):
        LiveCameras(["987"], 0, 0, 0, "MJPEG", print)


@pytest.mark.skipif(os.geteuid() == 0, reason="root may open anything")
def test_a_forbidden_device_is_named(tmp_path):
    (tmp_path / "camera").touch(mode=0)
    with pytest.raises(ZooError, match="no permission"):
        LiveCameras([str(tmp_path / "camera")], 0, 0, 0, "", print)


def test_only_a_plausible_driver_stamp_is_used():
    for stamp, age in ((time.monotonic() - 0.5, 0.5), (0, 0), (time.time(), 0)):
        before = time.time()
        assert before - age - 0.1 <= capture_time(stamp) <= time.time() - age


def test_a_slow_reader_gets_the_newest_frame_once(rig):
    cameras, (plug,), warnings = rig(1)
    first = read_until(cameras, bool)
    time.sleep(15 * PERIOD)
    plug.silent = True
    second = read_until(cameras, bool)
    assert (second.left.shape, second.right) == ((192, 256, 3), None)
    assert ticks_between(first.left[0, 0, 0], second.left[0, 0, 0]) > 3
    assert first.time < second.time <= time.time()
    read_until(cameras, lambda frame: frame is None)
    assert not warnings


def test_two_cameras_are_paired_by_time(rig):
    cameras, _, _ = rig(2)
    frames = [read_until(cameras, lambda f: f and f.right is not None) for _ in range(20)]
    gaps = [ticks_between(frame.left[0, 0, 0], frame.right[0, 0, 0]) for frame in frames]
    assert gaps.count(0) > 10
    assert all(a.time < b.time for a, b in itertools.pairwise(frames))
    assert all(frame.right_delay for frame in frames)


def test_an_unplugged_camera_warns_once_and_comes_back(rig):
    cameras, (plug,), warnings = rig(1)
    read_until(cameras, bool)
    plug.pull()
    read_until(cameras, lambda frame: frame is None and warnings, timeout=1.2)
    plug.connect()
    read_until(cameras, bool)
    assert len(warnings) == 1
    assert str(plug.link) in warnings[0]


def test_a_silent_camera_does_not_stop_the_other(rig):
    cameras, plugs, warnings = rig(2)
    for plug in plugs:
        read_until(cameras, lambda frame: frame and frame.right is not None)
        plug.silent = True
        read_until(cameras, lambda frame: frame and frame.right is None)
        if plug is plugs[0]:
            read_until(cameras, lambda frame: frame and warnings)
        plug.silent = False
    assert "eye0: the camera gives no pictures" in warnings[0]
