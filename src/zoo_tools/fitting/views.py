"""The views file: for each camera, its calibration folder and its silhouettes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import yaml

from posture_node.room import PLACEMENT, Room, check_size, read_room
from zoo_ar.calibration import read_calibration
from zoo_ar.errors import ZooError
from zoo_ar.files import read_yaml, whole
from zoo_ar.images import IMAGE_SUFFIXES
from zoo_ar.settings import refuse_unknown
from zoo_ar.values import Array, Frame
from zoo_ar.video import Footage
from zoo_tools.posture.masks import bright

FORMAT = 1
KEYS = ("calibration", "silhouettes")


@dataclass(frozen=True)
class Recording:
    """One camera's silhouettes."""

    view: Room
    footage: Footage
    empty: list[bool]
    """For each frame."""


def read_views(path: Path, fps: float) -> list[Recording]:
    """Reads every frame once, so that a fault shows before the slow work starts."""
    entries = read_yaml(path)
    refuse_unknown(entries, ("format", "views"), f"key in {path}:")
    if entries.get("format") != FORMAT:
        raise ZooError(f"{path}: needs 'format: {FORMAT}', not '{entries.get('format', '')}'")
    listed = entries.get("views")
    if not (isinstance(listed, list) and listed):
        raise ZooError(f"{path}: needs 'views', a list with an entry for each camera")
    recordings = []
    for number, entry in enumerate(listed, 1):
        given = entry if isinstance(entry, dict) else {}
        refuse_unknown(given, KEYS, f"key in view {number} of {path}:")
        if not all(isinstance(given.get(key), str | int) for key in KEYS):
            raise ZooError(f"{path}: view {number} needs the paths '{KEYS[0]}' and '{KEYS[1]}'")
        folder, source = (path.parent / Path(str(given[key])).expanduser() for key in KEYS)
        recordings.append(_recording(folder, Footage(source, fps)))
    first = recordings[0]
    for other in recordings[1:]:
        if len(other.empty) != len(first.empty):
            raise ZooError(
                f"{other.footage.path} has {len(other.empty)} frames, but {first.footage.path} has "
                f"{len(first.empty)}; every view needs a silhouette for each moment"
            )
    if len(recordings) > 1 and np.ptp([r.view.position for r in recordings], axis=0).max() < 0.01:
        raise ZooError(f"{path}: all cameras are in the same place; each needs its own calibration")
    return recordings


def write_views(path: Path, views: Sequence[tuple[str, str]]) -> None:
    """From each camera's two paths, relative to the file."""
    entries = {"format": FORMAT, "views": [dict(zip(KEYS, view, strict=True)) for view in views]}
    with whole(path) as draft:
        draft.write_text(yaml.safe_dump(entries, sort_keys=False))


def moments(recordings: Sequence[Recording]) -> Iterator[tuple[float, list[Array]]]:
    """Each frame's time by the first view, and every view's boolean silhouette."""
    for frames in zip(*(recording.footage for recording in recordings), strict=True):
        yield (
            frames[0].time,
            [_silhouette(frame, r.footage) for frame, r in zip(frames, recordings, strict=True)],
        )


def _silhouette(frame: Frame, footage: Footage) -> Array:
    return bright(frame.left, (footage.path / frame.name).suffix.lower() in IMAGE_SUFFIXES)


def _recording(folder: Path, footage: Footage) -> Recording:
    camera = read_calibration(folder)[0]
    if not (folder / PLACEMENT).exists():
        raise ZooError(f"{folder}: has no {PLACEMENT}; place it with zoo-ar posture calibrate")
    if camera.distortion[12:].any():
        raise ZooError(f"{folder}: a tilted sensor cannot be fitted; calibrate with 12 or fewer")
    empty: list[bool] = []
    for frame in footage:
        check_size(camera, frame.left, footage.path / frame.name)
        silhouette = _silhouette(frame, footage)
        if silhouette.mean() > 0.6:
            raise ZooError(
                f"{footage.path / frame.name}: frame {len(empty)} is mostly bright; "
                "a silhouette is white on black"
            )
        empty.append(not silhouette.any())
    if all(empty):
        raise ZooError(f"{footage.path}: the silhouette is empty in every frame")
    return Recording(read_room(folder / PLACEMENT, camera), footage, empty)
