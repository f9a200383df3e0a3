"""`zoo-ar posture calibrate`: a camera's place in its room, and a fisheye's lens, by landmarks."""

from pathlib import Path

import cv2
import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from posture_node.room import PLACEMENT, Room, check_size, fisheye, write_room
from zoo_ar.calibration import LEFT, RIGHT, read_calibration
from zoo_ar.camera import Camera
from zoo_ar.errors import ZooError
from zoo_ar.files import claim, whole
from zoo_ar.images import read_image
from zoo_ar.values import Array
from zoo_tools.posture.grid import draw_grid
from zoo_tools.posture.landmarks import clicked, read_landmarks, write_landmarks

GRID, LANDMARKS = "grid.png", "landmarks.csv"
FEWEST, FEWEST_WITH_LENS = 6, 4
WORST_RMS = 0.006
"""As a share of the picture's width."""
LENS_DOUBT = np.array([1.0, 0.02, 0.02, 0.03])
"""How far a fisheye strays from the ideal one: in log focal length, centre (widths) and k1."""
HIGHEST = 50.0


def calibrate(
    picture: Path,
    landmarks: Path | None,
    out: Path,
    lens_folder: Path | None = None,
    height: float | None = None,
    overwrite: bool = False,
) -> str:
    """Write the calibration and its picture. With no landmarks, the lens looks straight down."""
    if bool(landmarks) == (height is not None) or not (landmarks or lens_folder):
        raise ZooError("give either LANDMARKS, or --lens and --height for a camera that looks down")
    if height is not None and not 0 < height < HIGHEST:
        raise ZooError(f"--height must be between 0 and {HIGHEST:g} metres")
    claim((out / name for name in (LEFT, RIGHT, PLACEMENT, GRID, LANDMARKS)), overwrite)
    image, lens, marks = read_image(picture), None, np.empty((0, 5))
    if lens_folder:
        lens = read_calibration(lens_folder)[0]
        check_size(lens, image, lens_folder)
    if lens and height:
        room = Room.ceiling(lens, height)
    elif landmarks:
        marks = read_landmarks(landmarks)
        _check_layout(marks[:, :3], lens)
        if np.isnan(marks).any():
            marks = clicked(marks, image)
            write_landmarks(out / LANDMARKS, marks)
        room = fit_room(marks, (image.shape[1], image.shape[0]), lens)
    write_room(out, room)
    with whole(out / GRID) as draft:
        draft.write_bytes(cv2.imencode(".png", draw_grid(image, room, marks))[1].tobytes())
    x, y, z = room.position
    lines = [
        f"RMS error:     {_rms(room, marks):.2f} px over {len(marks)} landmarks" * bool(landmarks),
        f"Focal length:  {room.camera.matrix[0, 0]:.1f} px",
        f"Camera:        {z:.2f} m above x = {x:.2f}, y = {y:.2f}",
        f"Written to:    {out}; check the floor grid in {GRID}",
    ]
    return "\n".join(filter(None, lines))


def fit_room(marks: Array, size: tuple[int, int], lens: Camera | None = None) -> Room:
    """From rows of x, y, z, u, v. With no `lens`, a fisheye's focal length, centre and k1 too."""
    _check_layout(marks[:, :3], lens)
    for number in np.flatnonzero(((marks[:, 3:] < -1) | (marks[:, 3:] > size)).any(1)) + 1:
        raise ZooError(f"landmark {number} lies outside the picture, which is {size[0]}×{size[1]}")
    room, limit = _fit(marks, size, lens), WORST_RMS * size[0]

    def holds(room: Room, marks: Array) -> bool:
        return _rms(room, marks) < limit and room.position[2] > 0

    if holds(room, marks):
        if room.position[2] > HIGHEST:
            raise ZooError(f"the camera would be {room.position[2]:.0f} m high: give metres")
        return room
    mirrored = marks[:, [1, 0, 2, 3, 4]]
    if holds(_fit(mirrored, size, lens), mirrored):
        raise ZooError("the room is mirrored: from above, y must point to the left of x")
    rests = [np.delete(marks, row, 0) for row in range(len(marks))]
    errors = [_rms(_fit(rest, size, lens), rest) for rest in rests]
    culprit = f"; check landmark {np.argmin(errors) + 1}" if min(errors) < limit else ""
    raise ZooError(
        f"no camera fits the landmarks: they are {_rms(room, marks):.0f} px off{culprit}"
    )


def _check_layout(points: Array, lens: Camera | None) -> None:
    count, fewest = len(np.unique(points, axis=0)), FEWEST_WITH_LENS if lens else FEWEST
    if count < fewest:
        raise ZooError(
            f"too few landmarks: {count}; it takes {FEWEST}, or {FEWEST_WITH_LENS} with --lens"
        )
    spread = np.linalg.svd(points - points.mean(0), compute_uv=False)
    if spread[1] < 0.05 * spread[0]:
        raise ZooError("the landmarks lie on one line; spread them over the room")


def _rms(room: Room, marks: Array) -> float:
    squares = np.sum((room.project(marks[:, :3]) - marks[:, 3:]) ** 2)
    return float(np.sqrt(squares / max(len(marks), 1)))


def _fit(marks: Array, size: tuple[int, int], lens: Camera | None) -> Room:
    lenses = [lens] if lens else [fisheye(*size, f) for f in size[0] * np.geomspace(0.12, 1.2, 24)]
    start = min((_placed(camera, marks) for camera in lenses), key=lambda room: _rms(room, marks))

    def changed(change: Array) -> Room:
        camera, turn = start.camera, Rotation.from_rotvec(change[:3]).as_matrix()
        if not lens:
            zoom, right, down, k1 = change[6:] * LENS_DOUBT
            centred = fisheye(*size, camera.matrix[0, 0] * np.exp(zoom), k1)
            camera = centred.window((-right * size[0], -down * size[0]), size)
        return Room(camera, turn @ start.rotation, start.position + change[3:6])

    def residuals(change: Array) -> Array:
        return np.append(changed(change).project(marks[:, :3]) - marks[:, 3:], change[6:])

    return changed(least_squares(residuals, np.zeros(6 if lens else 10), max_nfev=100).x)


def _placed(camera: Camera, marks: Array) -> Room:
    """A first guess, from the landmarks that lie well ahead of the lens."""
    rays = Room(camera, np.eye(3), np.zeros(3)).sights(marks[:, 3:])
    ahead = rays[:, 2] > 0.15
    try:
        points, flat = marks[ahead, :3], rays[ahead, :2] / rays[ahead, 2:]
        _, turn, shift = cv2.solvePnP(
            points, flat, np.eye(3), np.zeros(5), flags=cv2.SOLVEPNP_SQPNP
        )
        rotation = cv2.Rodrigues(turn)[0].T
    except cv2.error:
        return Room.ceiling(camera, 3.0)
    return Room(camera, rotation, -rotation @ shift.ravel())
