"""Training pictures for the detector: mosaics of photos, spoiled as a zoo's cameras spoil them."""

from collections.abc import Callable
from itertools import pairwise

import cv2
import numpy as np
from numpy.random import Generator

from zoo_ar import boxes
from zoo_ar.images import shrink
from zoo_ar.values import Array
from zoo_tools.train.photos import Photo


def compose(draw: Callable[[], Photo], width: int, height: int, rng: Generator) -> Photo:
    """One to four photos from `draw`, scaled, mirrored and spoiled, on one canvas."""
    xs, ys = [0, width], [0, height]
    if rng.random() < 0.45:
        xs.insert(1, int(width * rng.uniform(0.3, 0.7)))
        if rng.random() < 0.7:
            ys.insert(1, int(height * rng.uniform(0.3, 0.7)))
    canvas = np.full((height, width, 3), rng.integers(60, 180) + rng.integers(0, 40, 3), np.uint8)
    found, ignored = [], []
    for x0, x1 in pairwise(xs):
        for y0, y1 in pairwise(ys):
            tile = _place(draw(), canvas[y0:y1, x0:x1], rng)
            found.append(tile.boxes + np.tile([x0, y0], 2))
            ignored.append(tile.ignored + np.tile([x0, y0], 2))
    return Photo("", spoil(canvas, rng), np.vstack(found), np.vstack(ignored))


def _place(photo: Photo, tile: Array, rng: Generator) -> Photo:
    """Draw a photo into `tile` at a random scale and place."""
    room, original = np.array(tile.shape[1::-1]), np.array(photo.image.shape[1::-1])
    zoom = rng.uniform(0.4, 0.8) if rng.random() < 0.15 else np.exp(rng.uniform(-0.15, 0.35))
    zoom *= rng.uniform(1.3, 2.0) if rng.random() < 0.08 else 1
    scale = np.sqrt(room.prod() / original.prod()) * zoom * np.exp(rng.uniform(-0.1, 0.1, 2))
    size = np.maximum(original * scale, 8).astype(int)
    image = shrink(photo.image, (size[0], size[1]))
    every = np.vstack([photo.boxes, photo.ignored]) * np.tile(size / original, 2)
    if rng.random() < 0.5:
        image = cv2.flip(image, 1)
        every[:, [0, 2]] = size[0] - every[:, [2, 0]]
    offset = ((room - size) * rng.random(2)).astype(int)
    (x0, y0), (x1, y1) = np.maximum(offset, 0), np.minimum(offset + size, room)
    tile[y0:y1, x0:x1] = image[y0 - offset[1] : y1 - offset[1], x0 - offset[0] : x1 - offset[0]]
    visible = boxes.clip(every + np.tile(offset, 2), *room)
    keep = (boxes.areas(visible) > 0.2 * boxes.areas(every)) & (boxes.sizes(visible).min(1) > 5)
    keep[len(photo.boxes) :] = False
    return Photo(photo.name, tile, visible[keep], visible[~keep])


def spoil(image: Array, rng: Generator) -> Array:
    """Add some of: bars or mesh, glass, blur, low resolution, dusk, infrared grey, noise."""
    height, width = image.shape[:2]
    if rng.random() < 0.12:
        image = add_bars(image, rng)
    if rng.random() < 0.05:
        glare = cv2.resize(rng.integers(80, 256, (3, 3, 1), np.uint8).repeat(3, 2), (width, height))
        share = rng.uniform(0.15, 0.45)
        image = cv2.addWeighted(image, 1 - share, glare, share, 0)
    if rng.random() < 0.12:
        image = cv2.blur(image, (int(rng.integers(2, 10)), int(rng.integers(1, 4))))
    elif rng.random() < 0.15:
        factor = rng.uniform(0.3, 0.7)
        small = shrink(image, (int(width * factor), int(height * factor)))
        _, jpeg = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(25, 80))])
        image = cv2.resize(np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR)), (width, height))
    saturation = 0.0 if rng.random() < 0.1 else rng.uniform(0.6, 1.3)
    gain = rng.uniform(0.25, 0.6) if rng.random() < 0.1 else rng.uniform(0.75, 1.2)
    colour = (
        (saturation * np.eye(3) + (1 - saturation) / 3) * gain * rng.uniform(0.93, 1.07, (3, 1))
    )
    image = cv2.transform(image, np.column_stack([colour, np.full(3, rng.uniform(-15, 25) * gain)]))
    if rng.random() < 0.1:
        noise = rng.standard_normal((height, width, 1), np.float32) * rng.uniform(2, 9)
        image = np.clip(image + noise, 0, 255).astype(np.uint8)
    return image


def add_bars(image: Array, rng: Generator) -> Array:
    """Draw upright bars, a square mesh or a chain-link fence in front of the picture."""
    image = image.copy()
    angles = [[0.0], [0.0, np.pi / 2], [np.pi / 4, -np.pi / 4]][rng.integers(3)]
    gap = rng.uniform(12, 60)
    thickness = max(1, round(gap * rng.uniform(0.03, 0.22 / len(angles))))
    colour = (rng.integers(10, 220) + rng.integers(0, 25, 3)).tolist()
    reach = float(np.hypot(*image.shape[:2]))
    for angle in np.array(angles) + rng.normal(0, 0.04):
        across = np.array([np.cos(angle), np.sin(angle)])
        along = np.array([-across[1], across[0]]) * reach
        for distance in np.arange(-reach + rng.uniform(0, gap), reach, gap):
            ends = (across * distance + [along, -along]).astype(int).tolist()
            cv2.line(image, ends[0], ends[1], colour, thickness, cv2.LINE_AA)
    return image
