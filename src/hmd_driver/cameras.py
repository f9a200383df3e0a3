"""One or two live cameras, as the newest frame."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

import cv2

from hmd_driver.devices import RETRY, camera_path
from hmd_driver.v4l2 import Mode, open_camera
from zoo_ar.errors import ZooError
from zoo_ar.values import Array, Frame

Warn = Callable[[str], None]

SILENCE = 3.0
"""Seconds without a picture after which a camera is reported."""
STALE = 0.25
"""Seconds after which one eye's picture no longer counts as a partner for the other's."""
STOPPED = "stopped; waiting for it to come back"
SILENT = "gives no pictures; if the USB bus is full, try MJPG or a lower rate"


class Shot(NamedTuple):
    time: float
    image: Array


def capture_time(stamp: float) -> float:
    """Unix time of a buffer that the driver stamped on the monotonic clock, or now if it didn't."""
    age = time.monotonic() - stamp
    return time.time() - (age if 0 <= age < 1 else 0)


class LiveCameras:
    """Each device is drained by a thread of its own, so that no frame waits in a queue.

    While only one of two cameras gives pictures, frames are mono: its picture is `left`.
    """

    def __init__(
        self,
        devices: Sequence[str],
        width: int,
        height: int,
        fps: float,
        pixel_format: str,
        warn: Warn,
        opener: Callable[[Path, Mode, Warn], cv2.VideoCapture] = open_camera,
    ) -> None:
        paths = [camera_path(device) for device in devices]
        if len({path.resolve() for path in paths}) < len(paths):
            raise ZooError(f"{paths[0]}: both eyes name the same camera")
        self._paths, self._warn, self._opener = paths, warn, opener
        self._mode = Mode(width, height, fps, pixel_format)
        self._shots: list[deque[Shot]] = [deque(maxlen=2) for _ in paths]
        self._heard = [time.monotonic() for _ in paths]
        self._reported: set[int] = set()
        self._given: Shot | None = None
        self._news, self._closed = threading.Condition(), threading.Event()
        with ExitStack() as undo:
            self._threads = []
            for eye, path in enumerate(paths):
                capture = opener(path, self._mode, warn)
                undo.callback(capture.release)
                thread = threading.Thread(target=self._drain, args=(eye, capture), daemon=True)
                self._threads.append(thread)
            undo.pop_all()
        for thread in self._threads:
            thread.start()

    def read(self, timeout: float) -> Frame | None:
        """The newest frame that has not been given yet, or None after `timeout` seconds."""
        with self._news:
            frame = self._news.wait_for(self._take, timeout)
            for eye, heard in enumerate(self._heard):
                if time.monotonic() - heard > SILENCE:
                    self._report(eye, SILENT)
        return frame

    def close(self) -> None:
        self._closed.set()
        for thread in self._threads:
            thread.join(RETRY)  # OpenCV waits 10 s for a silent camera, and cannot be interrupted.

    def _take(self) -> Frame | None:
        now = time.monotonic()
        eyes = zip(self._shots, self._heard, strict=True)
        live = [shots for shots, heard in eyes if shots and now - heard < STALE]
        if not live:
            return None
        lefts, rights = live[0], live[1] if len(live) > 1 else ()
        for left in reversed(lefts):
            if left is self._given:
                break
            if not rights:
                self._given = left
                return Frame(*left)
            # A right picture that is still to come may be the nearer one.
            period = rights[-1].time - rights[0].time
            if left.time - rights[-1].time <= 0.6 * period:
                self._given = left
                right = min(rights, key=lambda shot: abs(shot.time - left.time))
                return Frame(left.time, left.image, right.image, right.time - left.time)
        return None

    def _drain(self, eye: int, capture: cv2.VideoCapture) -> None:
        while not self._closed.is_set():
            if capture.grab():
                taken = capture_time(capture.get(cv2.CAP_PROP_POS_MSEC) / 1000)
                with suppress(cv2.error):  # A torn MJPG frame.
                    if (image := capture.retrieve()[1]) is not None:
                        self._store(eye, Shot(taken, image))
                continue
            capture.release()
            with self._news:
                self._report(eye, STOPPED if self._shots[eye] else SILENT)
            if not self._closed.wait(RETRY):
                with suppress(ZooError):
                    capture = self._opener(self._paths[eye], self._mode, lambda _: None)
        capture.release()

    def _store(self, eye: int, shot: Shot) -> None:
        with self._news:
            if time.monotonic() - self._heard[eye] > STALE:
                self._shots[eye].clear()
            self._shots[eye].append(shot)
            self._heard[eye] = time.monotonic()
            self._reported.discard(eye)
            self._news.notify_all()

    def _report(self, eye: int, fault: str) -> None:
        if eye not in self._reported and not self._closed.is_set():
            self._reported.add(eye)
            self._warn(f"{self._paths[eye]}: the camera {fault}")
