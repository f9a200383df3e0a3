"""Opening a Video4Linux camera at a fixed format and rate."""

import errno
import fcntl
import os
import struct
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import cv2

from hmd_driver.devices import refusal
from zoo_ar.errors import ZooError

# From linux/videodev2.h.
QUERY_CAPABILITIES, REQUEST_BUFFERS, SET_CONTROL = 0x80685600, 0xC0145608, 0xC008561C
CAPABILITIES = struct.Struct("84xII12x")
VIDEO_CAPTURE, HAS_DEVICE_CAPABILITIES, MEMORY_MAP = 1, 0x80000000, 1
EXPOSURE_AUTO_PRIORITY = 0x009A0903


@dataclass(frozen=True)
class Mode:
    """What to ask of a camera. Zero or empty leaves the choice to it."""

    width: int
    height: int
    fps: float
    pixel_format: str

    def __post_init__(self) -> None:
        if self.pixel_format not in ("", "YUYV", "MJPG"):
            raise ZooError(f"pixel_format must be YUYV or MJPG, not '{self.pixel_format}'")


def open_camera(path: Path, mode: Mode, warn: Callable[[str], None]) -> cv2.VideoCapture:
    """The camera that `path` now leads to. Warns if it takes another mode than was asked."""
    _prepare(path)
    wanted = {
        cv2.CAP_PROP_FRAME_WIDTH: mode.width,
        cv2.CAP_PROP_FRAME_HEIGHT: mode.height,
        cv2.CAP_PROP_FPS: mode.fps,
    }
    capture = cv2.VideoCapture(str(path.resolve()), cv2.CAP_V4L2)
    if not capture.isOpened():
        raise ZooError(f"{path}: the camera offers no picture format that OpenCV reads")
    # The format decides which sizes there are, and the size which rates.
    if mode.pixel_format:
        wanted = {cv2.CAP_PROP_FOURCC: cv2.VideoWriter.fourcc(*mode.pixel_format), **wanted}
    if mode.width or mode.height:
        # OpenCV applies a size only once it has both sides.
        for side in (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT):
            wanted[side] = wanted[side] or capture.get(side)
    for name, value in wanted.items():
        if value:
            capture.set(name, value)
    if any(value and abs(capture.get(name) - value) > 0.5 for name, value in wanted.items()):
        warn(f"{path}: the camera lacks the mode asked for, and gives {_describe(capture)}")
    return capture


def _prepare(path: Path) -> None:
    """Name the faults that OpenCV hides, and stop long exposures from lowering the rate."""
    try:
        device = os.open(path, os.O_RDWR | os.O_NONBLOCK | os.O_NOCTTY)
    except OSError as error:
        raise refusal(path, error, "camera", "join the group 'video'") from None
    try:
        answer = fcntl.ioctl(device, QUERY_CAPABILITIES, bytes(CAPABILITIES.size))
        overall, own = CAPABILITIES.unpack(answer)
        if not (own if overall & HAS_DEVICE_CAPABILITIES else overall) & VIDEO_CAPTURE:
            raise ZooError(f"{path}: this video device gives no pictures; try the one before it")
        # A request for no buffers fails only if another process owns the stream.
        fcntl.ioctl(device, REQUEST_BUFFERS, struct.pack("III8x", 0, VIDEO_CAPTURE, MEMORY_MAP))
        with suppress(OSError):  # Many cameras lack this control.
            fcntl.ioctl(device, SET_CONTROL, struct.pack("Ii", EXPOSURE_AUTO_PRIORITY, 0))
    except OSError as error:
        if error.errno == errno.EBUSY:
            raise ZooError(f"{path}: the camera is in use by another program") from None
        raise ZooError(f"{path}: not a camera") from None
    finally:
        os.close(device)


def _describe(capture: cv2.VideoCapture) -> str:
    code = (int(capture.get(cv2.CAP_PROP_FOURCC)) & 0xFFFFFFFF).to_bytes(4, "little")
    width, height = capture.get(cv2.CAP_PROP_FRAME_WIDTH), capture.get(cv2.CAP_PROP_FRAME_HEIGHT)
    rate = capture.get(cv2.CAP_PROP_FPS)
    return f"{width:g}×{height:g} {code.decode(errors='replace')} at {rate:g} Hz"
