"""How the world maps to each eye's part of the display."""

from dataclasses import dataclass

import numpy as np

from overlay_node.settings import OverlaySettings
from zoo_ar.camera import Camera
from zoo_ar.values import Array

MESH_CELLS = 24


@dataclass(frozen=True)
class Eye:
    """Pixels count from the top-left corner of the eye's own part."""

    offset: int
    """Where that part starts on the display."""
    width: int
    height: int
    squeeze: float
    """Drawn width over seen width: 0.5 where the headset stretches each half."""
    projection: Array
    """3 x 4, from points in the left optical frame."""
    mesh: Array | None
    """Triangles of x, y, u, v that draw the camera's picture rectified. None if see-through."""

    def project(self, points: Array) -> Array:
        flat = points @ self.projection[:, :3].T + self.projection[:, 3]
        return flat[:, :2] / np.maximum(flat[:, 2:], 1e-6)


def make_eyes(
    settings: OverlaySettings, size: tuple[int, int], left: Camera, right: Camera | None
) -> list[Eye]:
    """One or two eyes on a display of `size`. With no right camera, both see the left's picture."""
    cameras = [left] if settings.eyes == "mono" else [left, right or left]
    width, height = size[0] // len(cameras), size[1]
    squeeze = 0.5 if settings.stretched and len(cameras) == 2 else 1.0
    rectify = np.eye(4)
    rectify[:3, :3] = left.rectification
    eyes = []
    for index, camera in enumerate(cameras):
        if settings.see_through:
            focal = width / 2 / np.tan(np.radians(settings.display_fov / 2))
            lens = np.array([[focal, 0, width / 2], [0, focal / squeeze, height / 2], [0, 0, 1]])
            aside = (index - (len(cameras) - 1) / 2) * settings.eye_distance
            position = (right.baseline / 2 if right else 0.0) + aside
            projection, mesh = lens @ np.column_stack([np.eye(3), [-position, 0, 0]]), None
        else:
            source = np.array(camera.size)
            scale = min(width / squeeze / source[0], height / source[1]) * np.array([squeeze, 1])
            fit = np.eye(3)
            fit[:2] = np.column_stack(
                [np.diag(scale), ([width, height] - (source - 1) * scale) / 2]
            )
            projection, mesh = fit @ camera.projection, _mesh(camera, fit)
        eyes.append(Eye(index * width, width, height, squeeze, projection @ rectify, mesh))
    return eyes


def triangles(grid: Array) -> Array:
    """Two triangles for each cell of a rows x columns x 4 grid of vertices."""
    a, b, c, d = grid[:-1, :-1], grid[:-1, 1:], grid[1:, :-1], grid[1:, 1:]
    return np.stack([a, b, c, c, b, d], axis=2).reshape(-1, 4).astype(np.float32)


def _mesh(camera: Camera, fit: Array) -> Array:
    plain = not camera.distorted and np.allclose(camera.rectification, np.eye(3))
    steps = np.linspace(0, 1, 2 if plain else MESH_CELLS + 1)
    size = np.array(camera.size)
    rectified = np.dstack(np.meshgrid(steps, steps)).reshape(-1, 2) * size - 0.5
    points = np.column_stack([rectified, np.ones(len(rectified))])
    rays = points @ np.linalg.inv(camera.projection[:, :3]).T @ camera.rectification
    vertices = np.hstack([points @ fit[:2].T, (camera.project(rays) + 0.5) / size])
    return triangles(vertices.reshape(len(steps), len(steps), 4))
