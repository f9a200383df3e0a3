"""Painted cut-outs of trees, bushes, rocks, grass and fencing, all in one texture."""

from functools import cache
from itertools import pairwise

import cv2
import numpy as np

from zoo_ar.values import Array
from zoo_bodies.paint import mix, noise, ramp, to_bytes

SIZE = 256
KINDS = ("acacia", "oak", "bush", "rock", "tuft", "fence", "shade")
BARK = (72, 58, 45, 255)


def _blank() -> Array:
    return np.zeros((SIZE, SIZE, 4), np.uint8)


def _line(image: Array, start: Array, end: Array, colour: tuple[float, ...], width: int) -> None:
    cv2.line(
        image, start.astype(int).tolist(), end.astype(int).tolist(), colour, width, cv2.LINE_AA
    )


def _plant(rng: np.random.Generator, crown: tuple[int, int, int], fork: int, clumps: int) -> Array:
    """Clumps of leaves, lit from above, in an oval (row, half width, half height) on branches."""
    image, (row, wide, high) = _blank(), crown
    crotch = np.array([SIZE / 2 - 4, fork])
    _line(image, np.array([SIZE / 2, SIZE - 1]), crotch, BARK, 9)
    spots = np.sqrt(rng.random(clumps)) * np.exp(2j * np.pi * rng.random(clumps))
    centres = np.column_stack([SIZE / 2 + wide * spots.real, row + high * spots.imag])
    for centre in centres[:9]:
        elbow = (crotch + centre) / 2 + rng.normal((0, 6), 5)
        _line(image, crotch, elbow, BARK, 3)
        _line(image, elbow, centre, BARK, 2)
    for centre, spot in zip(centres, spots, strict=True):
        leaves = np.clip(rng.normal(0, 1, (260, 2)), -2.1, 2.1)
        light = 0.5 - 0.2 * leaves[:, 1] - 0.22 * spot.imag + rng.normal(0, 0.13, len(leaves))
        colours = mix((26, 42, 20, 255), (128, 152, 66, 255), np.clip(light, 0, 1))
        x, y = (centre + leaves * (9, 3 + high / 18)).astype(int).T
        for dx, dy in ((0, 0), (1, 0), (0, 1), (1, 1)):
            image[np.clip(y + dy, 3, SIZE - 1), np.clip(x + dx, 3, SIZE - 4)] = colours
    return image


def _rock(rng: np.random.Generator) -> Array:
    y, x = np.mgrid[1 : 0 : SIZE * 1j, -1 : 1 : SIZE * 1j]  # type: ignore[misc]
    bulk = 0.8 - np.abs(x) ** 2.6 - np.abs(y - 0.1) ** 2.6 * 1.4
    bulk += 0.06 * noise(rng, x * 2, y * 2, 3)
    relief = np.sqrt(np.maximum(bulk, 0)) + 0.04 * np.abs(noise(rng, x * 3, y * 4, 4))
    light = 0.75 + np.tanh(45 * np.gradient(relief, axis=0) + 30 * np.gradient(relief, axis=1)) / 3
    light *= (0.6 + 0.4 * ramp(0, 0.3, y)) * (1 + 0.07 * noise(rng, x * 25, y * 18, 2))
    alpha = ramp(0, 0.03, bulk)[..., None]
    return to_bytes(np.dstack([light[..., None] * (0.6, 0.55, 0.49) * alpha, alpha]))


def _tuft(rng: np.random.Generator) -> Array:
    image = _blank()
    for _ in range(70):
        root, lean, height = rng.uniform(-45, 45), rng.uniform(-35, 35), rng.uniform(80, 240)
        shade = rng.uniform(120, 255)
        points = np.array(
            [[128 + root + (lean + root) * t * t, 255 - height * t] for t in (0, 0.6, 1)]
        )
        _line(image, points[0], points[1], (0.8 * shade, 0.8 * shade, 0.7 * shade, 255), 4)
        _line(image, points[1], points[2], (shade, shade, shade, 255), 2)
    return image


def _fence(rng: np.random.Generator) -> Array:
    image = _blank()
    for top, bottom, left, right in (
        *((row, row + 17, 0, SIZE) for row in (40, 105, 170)),
        (8, SIZE, 120, 136),
    ):
        light = np.linspace(1.2, 0.65, bottom - top)[:, None, None]
        grain = rng.normal(1, 0.1, (bottom - top, right - left, 1))
        image[top:bottom, left:right, :3] = light * grain * (128, 104, 78)
        image[top:bottom, left:right, 3] = 255
    return image


def _shade(rng: np.random.Generator) -> Array:
    x = np.linspace(-1, 1, SIZE)
    image = _blank()
    edge = np.hypot(x, x[:, None]) + 0.07 * noise(rng, x * 5, x[:, None] * 5, 2)
    image[..., 3] = 110 * ramp(0.85, 0.55, edge)
    return image


@cache
def patches(kind: str) -> Array:
    """Rectangles x 4 corners x (u, v) that cover a sprite and little of the emptiness around it."""
    if kind == "fence":
        return np.array([[(0.03, 1), (0.97, 1), (0.97, 0), (0.03, 0)]])
    alpha = np.hsplit(sheet()[..., 3], len(KINDS) + 1)[KINDS.index(kind)]
    solid = cv2.dilate(alpha, np.ones((9, 9), np.uint8))
    _, first, _, height = cv2.boundingRect(solid)
    cuts = np.linspace(first, first + height, 6 if kind in ("acacia", "oak") else 2).astype(int)
    rectangles = []
    for top, bottom in pairwise(cuts):
        left, _, width, _ = cv2.boundingRect(solid[top:bottom])
        rectangles.append(
            [(left, bottom), (left + width, bottom), (left + width, top), (left, top)]
        )
    return np.array(rectangles) / SIZE


@cache
def sheet() -> Array:
    """KINDS side by side, as RGBA bytes with premultiplied alpha."""
    rng = np.random.default_rng(3)
    plants = [((52, 102, 28), 170, 55), ((100, 95, 78), 190, 110), ((165, 98, 100), 250, 130)]
    images = [_plant(rng, *plant) for plant in plants]
    images += [_rock(rng), _tuft(rng), _fence(rng), _shade(rng), _blank()]
    return cv2.GaussianBlur(np.hstack(images), (3, 3), 0.6)
