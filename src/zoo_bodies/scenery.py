"""Places the fence, trees, rocks and grass, as upright cards that face the visitor."""

from dataclasses import dataclass

import numpy as np

from zoo_ar.values import Array
from zoo_bodies.landscape import Landscape, haze
from zoo_bodies.paint import Colour
from zoo_bodies.sprites import KINDS, SIZE, patches, sheet

CLEARANCE = 3.2
"""Metres from an animal's path to anything solid."""
FENCE = 24.0
"""The enclosure's least radius."""


@dataclass(frozen=True)
class Scenery:
    """Quads in drawing order: shadows on the ground, then cards from far to near."""

    vertices: Array
    """Quads x 4 x (x, y, z, u, v, red, green, blue, haze)."""
    distances: Array


def arrange(landscape: Landscape, paths: Array) -> Scenery:
    """Scenery that keeps clear of `paths`, the points x + iy that animals pass."""
    rng = np.random.default_rng(landscape.seed)
    quads: list[tuple[float, Array]] = []
    cell, daylight = SIZE / sheet().shape[1], landscape.daylight

    def lay(kind: str, foot: complex, across: complex, up: Array, tint: Colour) -> None:
        """Stretch a sprite from the middle of its lower edge along two vectors."""
        u, v = patches(kind).transpose(2, 0, 1)
        ground = foot + (u - 0.5) * across
        vertices = np.zeros((*u.shape, 9))
        vertices[..., 0], vertices[..., 1] = ground.real, ground.imag
        vertices[..., :3] += (1 - v)[..., None] * up
        vertices[..., 3], vertices[..., 4] = (KINDS.index(kind) + u) * cell, v
        vertices[..., 5:8], vertices[..., 8] = daylight * tint, haze(abs(foot))
        quads.extend((abs(foot) if up[2] else np.inf, quad) for quad in vertices)

    def card(kind: str, place: complex, width: float, height: float, tint: Colour) -> None:
        flip = -1 if kind == "rock" or rng.random() < 0.5 else 1
        lay(kind, place, 1j * flip * width * place / abs(place), np.array([0, 0, height]), tint)
        if kind not in ("tuft", "fence"):
            middle = place - complex(*landscape.sun[:2]) / landscape.sun[2] * height * 0.3
            lay(
                "shade",
                middle - 0.55j * width,
                1.1 * width,
                np.array([0, 1.1 * width, 0]),
                (0, 0, 0),
            )

    def scatter(count: int, near: float, far: float) -> Array:
        return rng.uniform(near, far, count) * np.exp(2j * np.pi * rng.random(count))

    fence = max(FENCE, np.abs(paths).max(initial=0) + CLEARANCE + 1)
    panels, tall, wood = (
        round(2.2 * fence),
        rng.uniform(1.3, 2.2),
        np.full(3, rng.uniform(0.7, 1.2)),
    )
    for bearing in np.arange(panels) * 2 * np.pi / panels:
        card(
            "fence",
            fence * np.exp(1j * bearing),
            2 * fence * np.tan(np.pi / panels) / 0.94,
            tall,
            wood,
        )
    for place in scatter(landscape.trees, fence + 6, fence + 60):
        size, tint = rng.uniform(5.5, 9.5), rng.uniform((0.8, 0.85, 0.7), (1.15, 1.05, 1.1))
        card(str(rng.choice(["acacia", "acacia", "oak"])), place, 1.2 * size, size, tint)
    for place in scatter(landscape.trees, fence + 2, fence + 25):
        size, tint = rng.uniform(1.2, 2.6), rng.uniform((0.8, 0.85, 0.7), (1.2, 1.05, 1.1))
        card("bush", place, 1.7 * size, size, tint)
    for place in scatter(45, 9, fence - 1):
        size = rng.uniform(0.3, 1) * abs(place) / 18
        if np.abs(paths - place).min(initial=np.inf) > CLEARANCE + size:
            card(
                "rock", place, size * rng.uniform(1.5, 2.4), size, np.full(3, rng.uniform(0.8, 1.1))
            )
    for place in scatter(round(500 * (1.1 - landscape.bare)), 3, fence):
        size, tint = rng.uniform(0.1, 0.26), rng.uniform((1.2, 1.15, 1.1), (1.7, 1.35, 1.5))
        if np.abs(paths - place).min(initial=np.inf) > 1.2:
            card("tuft", place, 1.5 * size, size, tint * landscape.grass)
    quads.sort(key=lambda entry: -entry[0])
    return Scenery(np.array([q for _, q in quads]), np.array([order for order, _ in quads]))
