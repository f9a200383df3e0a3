"""The left.yaml and right.yaml of ROS's camera_calibration."""

from pathlib import Path
from typing import Any

import numpy as np
import yaml

from zoo_ar.camera import Camera
from zoo_ar.errors import ZooError
from zoo_ar.files import read_yaml, whole
from zoo_ar.values import Array

LEFT, RIGHT = "left.yaml", "right.yaml"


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
