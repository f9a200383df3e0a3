"""A figure's silhouette through a camera: clean, or with the faults of a real segmentation."""

import cv2
import numpy as np

from posture_node.room import Room
from posture_node.silhouette import Silhouette
from zoo_ar.values import Array
from zoo_bodies.paint import noise
from zoo_tools.posture.figures import Figure, Rng

SHIFT = 4
"""Bits of a vertex's position that lie behind the binary point."""


class Canvas:
    """A mask around some pixels, with a margin that is a share of their extent."""

    def __init__(self, pixels: Array, margin: float = 0.0) -> None:
        low, high = pixels.min(0), pixels.max(0)
        self.extent = float((high - low).max())
        self.corner = np.floor(low - margin * self.extent - 1).astype(int)
        width, height = (high + margin * self.extent + 2 - self.corner).astype(int)
        self.mask = np.zeros((height, width), np.uint8)

    def fixed(self, pixels: Array) -> Array:
        return np.rint((pixels - self.corner) * 2**SHIFT).astype(np.int32)

    def fill(self, pixels: Array, triangles: Array) -> None:
        """A closed mesh, of which the triangles that face one way cover the whole outline."""
        corners = self.fixed(pixels)[triangles]
        (ax, ay), (bx, by) = (corners[:, 1:] - corners[:, :1]).transpose(1, 2, 0)
        for triangle in corners[ax * by < ay * bx]:
            cv2.fillConvexPoly(self.mask, triangle, 255, cv2.LINE_8, SHIFT)

    def wrap(self, pixels: Array) -> None:
        cv2.fillConvexPoly(self.mask, cv2.convexHull(self.fixed(pixels)), 255, cv2.LINE_8, SHIFT)

    def silhouette(self) -> Silhouette:
        return Silhouette.cut(self.mask, self.corner)


def clean(figure: Figure, room: Room) -> Silhouette:
    pixels = room.project(figure.points)
    canvas = Canvas(pixels)
    canvas.fill(pixels, figure.body.mesh.triangles)
    return canvas.silhouette()


def spoiled(figure: Figure, room: Room, rng: Rng) -> Silhouette:
    """With some of: loose clothes, a load, a shadow, ragged edges, holes and occlusion."""
    pixels = room.project(figure.points)
    canvas = Canvas(pixels, margin=0.25)
    canvas.fill(pixels, figure.body.mesh.triangles)
    if "pelvis" in figure.body.skeleton.index and rng.random() < 0.35:
        _dress(canvas, figure, pixels, rng)
    if rng.random() < 0.15:
        _load(canvas, pixels, rng)
    if rng.random() < 0.25:
        _shadow(canvas, figure, room, rng)
    whole = canvas.mask.copy()
    _roughen(canvas, rng)
    if rng.random() < 0.35:
        _occlude(canvas, pixels, rng)
    if cv2.countNonZero(canvas.mask) < 0.3 * cv2.countNonZero(whole):
        canvas.mask = whole
    return canvas.silhouette()


def _dress(canvas: Canvas, figure: Figure, pixels: Array, rng: Rng) -> None:
    """A skirt, a coat or a blanket, stretched over the trunk and legs between two heights."""
    mesh, names = figure.body.mesh, figure.body.skeleton.names
    arms = np.array([name.startswith(("upper_arm", "forearm", "hand")) for name in names])
    level = mesh.positions[:, 2] / mesh.positions[:, 2].max()
    hem = rng.uniform(-0.05, 0.4)
    covered = (hem < level) & (level < rng.uniform(0.55, 0.8)) & ~arms[mesh.bones[:, 0]]
    flare = 1 + rng.uniform(0, 0.25)
    middle = pixels[covered].mean(0)
    canvas.wrap(middle + (pixels[covered] - middle) * flare)


def _load(canvas: Canvas, pixels: Array, rng: Rng) -> None:
    """A bag, a bucket, a pillow or a piece of the background that clings to the body."""
    at = pixels[rng.integers(len(pixels))]
    canvas.wrap(at + rng.normal(0, rng.uniform(0.02, 0.07) * canvas.extent, (8, 2)))


def _shadow(canvas: Canvas, figure: Figure, room: Room, rng: Rng) -> None:
    """The dark part, near the body, of the shadow that a slanting light casts on the floor."""
    points, triangles = figure.points, figure.body.mesh.triangles
    bearing, slant = rng.uniform(0, 2 * np.pi), rng.uniform(0.2, 1.2)
    light = np.array([slant * np.cos(bearing), slant * np.sin(bearing), -1])
    heights = np.minimum(points[:, 2:], rng.uniform(0.15, 0.7))
    cast = (points + heights * light) * (1, 1, 0)
    low = (points[triangles[:, 0], 2] <= heights.max()).nonzero()
    canvas.fill(room.project(cast), triangles[low])


def _roughen(canvas: Canvas, rng: Rng) -> None:
    """Blur, add noise and cut again: the edge frays, swells or shrinks, and holes open."""
    height, width = canvas.mask.shape
    x, y = np.arange(width)[None] / canvas.extent, np.arange(height)[:, None] / canvas.extent
    blur = 0.4 + 0.018 * canvas.extent * rng.random() ** 2
    soft = cv2.GaussianBlur(canvas.mask, (0, 0), blur).astype(np.float32) / 255
    grain = rng.uniform(10, 45)
    fray = 0.35 * rng.random() ** 2 * noise(rng, x * grain, y * grain)
    kept = soft > np.clip(rng.uniform(0.25, 0.8) + fray, 0.03, 0.97)
    if rng.random() < 0.3:
        grain = rng.uniform(6, 25)
        kept &= noise(rng, x * grain, y * grain) < rng.uniform(0.7, 1.8)
    canvas.mask = kept.astype(np.uint8) * 255


def _occlude(canvas: Canvas, pixels: Array, rng: Rng) -> None:
    """The bars of a pen, a thing in front, or the picture's edge, which mostly takes the legs."""
    mask, kind = canvas.mask, rng.random()
    (left, top), (right, bottom) = pixels.min(0) - canvas.corner, pixels.max(0) - canvas.corner
    if kind < 0.15:
        period = max(round(canvas.extent * rng.uniform(0.1, 0.4)), 4)
        bars = mask.T if rng.random() < 0.6 else mask
        bars[(np.arange(len(bars)) + rng.integers(period)) % period < 0.2 * period] = 0
    elif kind < 0.35:
        x, y = pixels[rng.integers(len(pixels))] - canvas.corner
        sides = rng.uniform(0.1, 0.35, 2) * canvas.extent
        corners = cv2.boxPoints(((x, y), tuple(sides), rng.uniform(0, 90)))
        cv2.fillConvexPoly(mask, corners.astype(np.int32), 0)
    elif kind < 0.75:
        mask[round(bottom - (bottom - top) * rng.uniform(0.05, 0.6)) :] = 0
    elif kind < 0.8:
        mask[: round(top + (bottom - top) * rng.uniform(0.05, 0.25))] = 0
    else:
        cut = (right - left) * rng.uniform(0.05, 0.45)
        mask[:, np.s_[: round(left + cut)] if kind < 0.9 else np.s_[round(right - cut) :]] = 0
