"""Every source of pictures, as one kind of iterator."""

import logging
import math
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from hmd_driver.cameras import LiveCameras
from hmd_driver.devices import is_camera
from hmd_driver.settings import DriverSettings, InputSettings
from hmd_driver.virtual_head import VirtualHead
from zoo_ar.calibration import Fitting, read_calibration
from zoo_ar.camera import Camera
from zoo_ar.errors import ZooError
from zoo_ar.pose import Pose
from zoo_ar.values import Frame
from zoo_ar.video import Footage, split_eyes

LOG = logging.getLogger(__name__)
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


def check_source(settings: DriverSettings) -> None:
    """Refuse settings that the source would pass over in silence."""
    if settings.right_source and not is_camera(settings.source):
        raise ZooError("right_source is a second camera, so source must be a camera too")
    if (settings.rate != 1 or settings.start_offset) and not settings.plays_bag:
        raise ZooError("rate and start_offset are for bags, and source is not one")
    if settings.source == "none" and settings.swap_eyes:
        raise ZooError("swap_eyes needs a source; exchange left_image and right_image instead")


def open_source(
    settings: DriverSettings, elapsed: Callable[[], float], warn: Callable[[str], None]
) -> Iterator[View | None]:
    """A camera's frames have Unix times, and None stands for a silent moment. Others start at 0."""
    if settings.source == "sim":
        yield from simulated(settings.fps or SIM_FPS, elapsed)
        return
    viewer = Viewer(settings, warn)
    for frame in _live(settings, warn) if is_camera(settings.source) else _recorded(settings):
        yield viewer.view(frame) if frame else None


class Viewer:
    """Turns what a source gives into two eyes with their cameras."""

    def __init__(self, settings: InputSettings, warn: Callable[[str], None] = LOG.warning) -> None:
        self._settings = settings
        self._head: tuple[Camera, VirtualHead] | None = None
        folder = Path(settings.calibration).expanduser()
        self._cameras = read_calibration(folder) if settings.calibration else None
        self._fittings = Fitting(warn), Fitting(warn)
        left, right = self._cameras or (None, None)
        if left and right and left.baseline > 0 == right.baseline:
            warn(f"{folder}: left.yaml is the right eye's, so the two files are exchanged")
            self._cameras = right, left

    def view(self, frame: Frame, told: tuple[Camera | None, Camera | None] = (None, None)) -> View:
        """`told` is the source's own calibration, which the user's replaces."""
        settings, told = self._settings, self._cameras or told
        whole = settings.layout == "auto" and told[0] and _is_for_whole(told[0], frame)
        frame = frame if whole else split_eyes(frame, settings.layout)
        if settings.swap_eyes and frame.right is not None:
            time = frame.time + frame.right_delay
            frame = Frame(time, frame.right, frame.left, -frame.right_delay, frame.name)
        images = frame.left, frame.left if frame.right is None else frame.right
        left, right = map(Fitting.camera, self._fittings, told, images)
        return self._swing(View(frame, left, right))

    def _swing(self, view: View) -> View:
        settings = self._settings
        if not isinstance(settings, DriverSettings) or not any(settings.swing):
            return view
        if self._head is None or self._head[0] is not view.left:
            motion = (settings.swing, settings.virtual_rate, settings.virtual_tremor)
            self._head = view.left, VirtualHead(view.left, *motion)
        head = self._head[1]
        pose = head.pose(view.frame.time)
        return View(head.view(view.frame, pose), head.camera, head.camera, pose)


def _is_for_whole(camera: Camera, frame: Frame) -> bool:
    """Whether a calibration's shape is nearer to the picture's than to that of its half."""
    height, width = frame.left.shape[:2]
    return camera.width / camera.height > 0.75 * width / height


def open_footage(path: Path, settings: InputSettings) -> Footage:
    return Footage(path, settings.fps or 30.0)


def _recorded(settings: DriverSettings) -> Iterator[Frame]:
    footage, start = open_footage(Path(settings.source).expanduser(), settings), 0.0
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
