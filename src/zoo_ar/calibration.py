"""The left.yaml and right.yaml of ROS's camera_calibration, and the usual slips in them."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from zoo_ar.camera import Camera
from zoo_ar.errors import ZooError
from zoo_ar.files import read_yaml, whole
from zoo_ar.values import Array

LEFT, RIGHT = "left.yaml", "right.yaml"
WIDEST_RIG = 3.0
"""Metres. A longer baseline is in some other unit."""
MILLIMETRES = (30.0, 1000.0)
"""Baselines that can only be millimetres. A shorter one may be centimetres."""


class Fitting:
    """One eye's calibration, fitted to its pictures. What is changed or left out is said once."""

    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._given: tuple[Camera | None, int, int] | None = None

    def camera(self, told: Camera | None, image: Array) -> Camera:
        """The same object for as long as `told` and the image's size stay."""
        height, width = image.shape[:2]
        if self._given != (told, width, height):
            self._given, sized = (told, width, height), told and self._sized(told, width, height)
            self._camera = self._in_metres(sized) if sized else Camera.assumed(width, height)
        return self._camera

    def _sized(self, told: Camera, width: int, height: int) -> Camera | None:
        if told.size == (width, height):
            return told
        fault = (
            f"the calibration is for {told.width}×{told.height} but the images are {width}×{height}"
        )
        if abs(told.width * height - told.height * width) < min(told.size):
            self._warn(f"{fault}; it is scaled to them, which is right unless they are a crop")
            return told.resized(width, height)
        self._warn(f"{fault}; going on without it, and so without range")
        return None

    def _in_metres(self, camera: Camera) -> Camera:
        length = abs(camera.baseline)
        if length <= WIDEST_RIG:
            return camera
        certain = MILLIMETRES[0] <= length <= MILLIMETRES[1]
        outcome = "it is taken as millimetres" if certain else "going on without range"
        self._warn(f"the calibration's baseline of {length:.4g} cannot be metres; {outcome}")
        return replace(camera, projection=camera.projection * [1, 1, 1, 0.001 * certain])


def read_calibration(folder: Path) -> tuple[Camera, Camera | None]:
    """Both eyes from a folder. The right one is None where there is no right.yaml."""
    if not folder.is_dir():
        raise ZooError(f"{folder}: the calibration must be a folder that holds {LEFT}")
    left = _read(folder / LEFT)
    return left, _read(folder / RIGHT) if (folder / RIGHT).exists() else None


def write_calibration(folder: Path, left: Camera, right: Camera | None) -> None:
    """Replace the calibration in a folder."""
    try:
        _write(folder / LEFT, left)
        if right:
            _write(folder / RIGHT, right)
        else:
            (folder / RIGHT).unlink(missing_ok=True)
    except OSError as error:
        raise ZooError(f"{folder}: cannot write there: {error.strerror}") from None


def _read(path: Path) -> Camera:
    entries = read_yaml(path)
    try:
        width, height = entries["image_width"], entries["image_height"]
        if not all(type(side) is int and side > 0 for side in (width, height)):
            raise ZooError("image_width and image_height must be positive whole numbers")
        return Camera.checked(
            width,
            height,
            str(entries.get("distortion_model", "plumb_bob")),
            _numbers(entries, "camera_matrix", 9),
            _numbers(entries, "distortion_coefficients", -1),
            _numbers(entries, "rectification_matrix", 9),
            _numbers(entries, "projection_matrix", 12),
        )
    except KeyError as error:
        raise ZooError(f"{path}: {error} is missing") from None
    except ZooError as error:
        raise ZooError(f"{path}: {error}") from None


def _numbers(entries: dict[str, Any], name: str, count: int) -> Array:
    entry = entries[name]
    try:
        return np.array(entry["data"], float).reshape(count)
    except (KeyError, TypeError, ValueError):
        amount = f"{count} " if count > 0 else ""
        raise ZooError(f"{name} needs 'data', a list of {amount}numbers") from None


def _write(path: Path, camera: Camera) -> None:
    entries = {
        "image_width": int(camera.width),
        "image_height": int(camera.height),
        "camera_name": path.stem,
        "camera_matrix": _entry(camera.matrix),
        "distortion_model": camera.model,
        "distortion_coefficients": _entry(camera.distortion.reshape(1, -1)),
        "rectification_matrix": _entry(camera.rectification),
        "projection_matrix": _entry(camera.projection),
    }
    with whole(path) as draft:
        draft.write_text(yaml.safe_dump(entries, sort_keys=False, default_flow_style=None))


def _entry(matrix: Array) -> dict[str, Any]:
    return {"rows": matrix.shape[0], "cols": matrix.shape[1], "data": matrix.ravel().tolist()}
