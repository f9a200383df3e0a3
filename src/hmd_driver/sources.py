"""Every source of pictures, as one kind of iterator."""

import math
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from hmd_driver.cameras import LiveCameras
from hmd_driver.devices import is_camera
from hmd_driver.settings import DriverSettings
from hmd_driver.virtual_head import VirtualHead
from zoo_ar.calibration import read_calibration
from zoo_ar.camera import Camera
from zoo_ar.errors import ZooError
from zoo_ar.pose import Pose
from zoo_ar.values import Frame
from zoo_ar.video import Footage, split_eyes

SIM_SIZE, SIM_FOCAL, SIM_BASELINE, SIM_FPS = (640, 480), 550.0, 0.06, 15.0


@dataclass(frozen=True)
class View:
    """A frame with what its source knows about it."""

    frame: Frame
    left: Camera
    right: Camera
    pose: Pose | None = None


def simulated(fps: float, elapsed: Callable[[], float] = lambda: 0.0) -> Iterator[View]:
    """The simulated zoo. Frames whose time has `elapsed` already are not rendered."""
    from zoo_bodies import Zoo, ZooRenderer, head_pose  # Only this source needs OpenGL.

    left, right = (Camera.pinhole(*SIM_SIZE, SIM_FOCAL, offset) for offset in (0, SIM_BASELINE))
    zoo, index = Zoo.default(), 0
    renderer = ZooRenderer(zoo, left, SIM_BASELINE)
    while True:
        time = index / fps
        pose = head_pose(time, zoo)
        yield View(Frame(time, *renderer.render(time, pose)), left, right, pose)
        index = max(index + 1, math.ceil(elapsed() * fps))


def open_source(
    settings: DriverSettings, elapsed: Callable[[], float], warn: Callable[[str], None]
) -> Iterator[View | None]:
    """A camera's frames have Unix times, and None stands for a silent moment. Others start at 0."""
    if settings.right_source and not is_camera(settings.source):
        raise ZooError("right_source is a second camera, so source must be a camera too")
    if settings.source == "sim":
        yield from simulated(settings.fps or SIM_FPS, elapsed)
        return
    left, right = None, None
    if settings.calibration:
        left, right = read_calibration(Path(settings.calibration).expanduser())
    swing = (settings.virtual_yaw, settings.virtual_pitch, settings.virtual_roll)
    head, seen_through = None, None
    for frame in _live(settings, warn) if is_camera(settings.source) else _recorded(settings):
        if frame is None:
            yield None
            continue
        frame = split_eyes(frame, settings.layout)
        if settings.swap_eyes and frame.right is not None:
            time = frame.time + frame.right_delay
            frame = Frame(time, frame.right, frame.left, -frame.right_delay)
        height, width = frame.left.shape[:2]
        if left and (left.width, left.height) != (width, height):
            raise ZooError(
                f"{settings.calibration}: the calibration is for {left.width}×{left.height}, "
                f"but each eye's picture is {width}×{height}"
            )
        camera = left or Camera.assumed(width, height)
        if not any(swing):
            yield View(frame, camera, right or Camera.assumed(width, height))
            continue
        if head is None or seen_through is not camera:
            head = VirtualHead(camera, swing, settings.virtual_rate, settings.virtual_tremor)
        pose, seen_through = head.pose(frame.time), camera
        yield View(head.view(frame, pose), head.camera, head.camera, pose)


def _recorded(settings: DriverSettings) -> Iterator[Frame]:
    footage, start = Footage(Path(settings.source).expanduser(), settings.fps or 30.0), 0.0
    while True:
        for frame in footage:
            yield replace(frame, time=start + frame.time)
        if not settings.loop:
            return
        start += frame.time + 1 / footage.fps


def _live(settings: DriverSettings, warn: Callable[[str], None]) -> Iterator[Frame | None]:
    devices = [settings.source, *filter(None, [settings.right_source])]
    mode = (settings.width, settings.height, settings.fps, settings.pixel_format)
    with closing(LiveCameras(devices, *mode, warn)) as cameras:
        while True:
            yield cameras.read(timeout=0.1)
