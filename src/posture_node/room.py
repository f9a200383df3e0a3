"""A fixed camera in its room, whose floor is z = 0 with z up. Lengths are in metres."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import yaml
from scipy.spatial.transform import Rotation

from zoo_ar.calibration import read_calibration, write_calibration
from zoo_ar.camera import Camera
from zoo_ar.errors import ZooError
from zoo_ar.files import read_yaml, whole
from zoo_ar.values import Array

PLACEMENT, FORMAT = "room.yaml", 1
DOWNWARD = np.diag([1.0, -1.0, -1.0])
WIDEST = np.radians(115)
"""How far from its axis a fisheye may see. OpenCV's own projection stops at 90 degrees."""


@dataclass(frozen=True, eq=False)
class Room:
    camera: Camera
    rotation: Array
    """From the camera's optical frame to the room."""
    position: Array

    @classmethod
    def ceiling(cls, camera: Camera, height: float) -> "Room":
        """The camera looks straight down at the origin, with x to the right of its picture."""
        return cls(camera, DOWNWARD, np.array([0.0, 0.0, height]))

    def pixels(self, sights: Array) -> Array:
        """Where N x 3 directions from the camera, in the room's axes, appear."""
        camera, optical = self.camera, sights @ self.rotation
        if camera.model != "equidistant":
            return camera.project(np.maximum(optical, (-np.inf, -np.inf, 1e-6)))
        aside = np.hypot(optical[:, 0], optical[:, 1]) + 1e-12
        radius = self._radius(np.arctan2(aside, optical[:, 2]))
        flat = optical[:, :2] * (radius / aside)[:, None]
        return flat @ camera.matrix[:2, :2].T + camera.matrix[:2, 2]

    def project(self, points: Array) -> Array:
        return self.pixels(points - self.position)

    def sights(self, pixels: Array) -> Array:
        """The unit direction, in the room's axes, that each of N x 2 pixels looks along."""
        camera = self.camera
        if camera.model != "equidistant":
            rays = camera.rays(pixels)
            return (rays / np.linalg.norm(rays, axis=1, keepdims=True)) @ self.rotation.T
        flat = (pixels - camera.matrix[:2, 2]) @ np.linalg.inv(camera.matrix[:2, :2]).T
        radius = np.hypot(flat[:, 0], flat[:, 1]) + 1e-12
        angle = np.interp(radius, *self._lens)
        rays = np.column_stack([flat * (np.sin(angle) / radius)[:, None], np.cos(angle)])
        return rays @ self.rotation.T

    def _radius(self, angle: Array) -> Array:
        return angle * np.polyval([*self.camera.distortion[::-1], 1], angle**2)

    @cached_property
    def _lens(self) -> tuple[Array, Array]:
        angles = np.linspace(0, WIDEST, 1000)
        return np.maximum.accumulate(self._radius(angles)), angles


class Site:
    """What is known of the camera: a calibration folder, if one is named."""

    def __init__(self, calibration: str, ceiling_height: float) -> None:
        self._folder, self._height = Path(calibration).expanduser(), ceiling_height
        self._lens = read_calibration(self._folder)[0] if calibration else None
        path = self._folder / PLACEMENT
        self._room = read_room(path, self._lens) if self._lens and path.exists() else None

    def room(self, image: Array, told: Camera | None = None) -> Room | None:
        """None is an ordinary upright camera. A fisheye with no known place is on the ceiling."""
        lens = self._lens or told
        if lens is None:
            return None
        check_size(lens, image, self._folder)
        if self._room is None and lens.model == "equidistant":
            return Room.ceiling(lens, self._height)
        return self._room


def fisheye(width: int, height: int, focal: float, k1: float = 0.0, k2: float = 0.0) -> Camera:
    """An equidistant lens, centred on its picture."""
    distortion = np.array([k1, k2, 0, 0])
    return replace(Camera.pinhole(width, height, focal), distortion=distortion, model="equidistant")


def check_size(lens: Camera, image: Array, source: Path) -> None:
    height, width = image.shape[:2]
    if (width, height) != lens.size:
        raise ZooError(
            f"{source}: the calibration is for {lens.width}×{lens.height}, "
            f"but the picture is {width}×{height}"
        )


def read_room(path: Path, camera: Camera) -> Room:
    entries = read_yaml(path)
    if entries.get("format") != FORMAT:
        raise ZooError(f"{path}: has format {entries.get('format')}; this zoo_ar reads {FORMAT}")
    try:
        position = np.asarray_chkfinite(entries["position"], float).reshape(3)
        turn = Rotation.from_quat(np.asarray_chkfinite(entries["orientation"], float).reshape(4))
    except (KeyError, TypeError, ValueError):
        raise ZooError(f"{path}: needs position [x, y, z] and orientation [x, y, z, w]") from None
    if position[2] <= 0:
        raise ZooError(f"{path}: the camera must be above the floor, at a positive z")
    return Room(camera, turn.as_matrix(), position)


def write_room(folder: Path, room: Room) -> None:
    write_calibration(folder, room.camera, None)
    entries = {
        "format": FORMAT,
        "position": room.position.tolist(),
        "orientation": Rotation.from_matrix(room.rotation).as_quat().tolist(),
    }
    with whole(folder / PLACEMENT) as draft:
        draft.write_text(yaml.safe_dump(entries, sort_keys=False, default_flow_style=None))
