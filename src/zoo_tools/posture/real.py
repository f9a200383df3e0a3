"""Real silhouettes, for testing only: as taken, and as a ceiling fisheye would see them."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from scipy.io import loadmat

from posture_node.silhouette import BAR, Silhouette, picture
from zoo_ar.images import list_images
from zoo_ar.values import Array
from zoo_bodies.body import rotations
from zoo_tools.posture.masks import read_silhouette
from zoo_tools.posture.render import SHIFT, Canvas
from zoo_tools.posture.scenes import Sample
from zoo_tools.posture.sets import PLACES, ROOM

STATURE, HALF_DEPTH = 1.7, 0.12
WEIZMANN_STRIDE = 8


def photographed(data: Path, kinds: tuple[str, ...] = ("standing", "lying")) -> list[Sample]:
    return [
        Sample(read_silhouette(path), None, int(kind == "lying"))
        for kind in kinds
        for path in list_images(data / "silhouettes" / kind)
    ]


def weizmann(data: Path) -> list[Sample]:
    """Every frame of every action. All are upright, though some bend to the ground."""
    with (data / "weizmann" / "original_masks.mat").open("rb") as file:
        clips = loadmat(file, simplify_cells=True)["original_masks"]
    masks = (mask for clip in clips.values() for mask in np.moveaxis(clip > 0, 2, 0))
    return [Sample(Silhouette.cut(m.astype(np.uint8) * 255), None, 0) for m in masks if m.any()]


def warped_sets(data: Path) -> dict[str, list[Sample]]:
    """Weizmann's people serve as both classes, so their outline alone tells nothing."""
    people = [sample.silhouette for sample in weizmann(data)[::WEIZMANN_STRIDE]]
    photos = [(sample.silhouette, sample.label) for sample in photographed(data)]
    return {
        "silhouettes/, warped": list(_warped(photos)),
        "Weizmann, warped": list(_warped([(one, label) for one in people for label in (0, 1)])),
    }


def aspect_rule(sample: Sample) -> bool:
    """The baseline: one who is wider than high, with gravity pointing down, lies."""
    _, _, width, height = cv2.boundingRect(picture(sample.silhouette, sample.room)[:-BAR, BAR:-BAR])
    return width > height


def _warped(flat: list[tuple[Silhouette, int]]) -> Iterator[Sample]:
    """Each is inflated into a solid, and stood up about face-on to the camera or laid down."""
    rng = np.random.default_rng(0)
    for silhouette, lying in flat:
        place = PLACES[rng.integers(len(PLACES))]
        heading = rng.uniform(-np.pi, np.pi) if lying else np.arctan2(place[1], place[0])
        turn = rotations(np.array([0, np.pi / 2 * lying, heading]))
        lift = HALF_DEPTH if lying else STATURE * _proportions(silhouette.mask)[1] / 2
        layers = [
            [ROOM.project(outline @ turn.T + place + (0, 0, lift)) for outline in layer]
            for layer in _slices(silhouette.mask)
        ]
        canvas = Canvas(np.vstack([outline for layer in layers for outline in layer]))
        for layer in layers:
            cv2.fillPoly(canvas.mask, list(map(canvas.fixed, layer)), 255, cv2.LINE_8, SHIFT)
        yield Sample(canvas.silhouette(), ROOM, lying)


def _proportions(mask: Array) -> Array:
    return np.array(mask.shape[::-1]) / max(mask.shape)


def _slices(mask: Array) -> Iterator[list[Array]]:
    """Outlines in planes of constant x, which shrink towards the front and the back."""
    width, height = np.maximum(200 * _proportions(mask), 1).astype(int)
    even = np.pad(cv2.resize(mask, (width, height)) // 128, 1)
    inside = cv2.distanceTransform(even, cv2.DIST_L2, 3) * STATURE / 200
    for depth in np.linspace(-0.9, 0.9, 9) * HALF_DEPTH:
        core = inside > HALF_DEPTH - np.sqrt(HALF_DEPTH**2 - depth**2)
        outlines = cv2.findContours(core.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
        across = [((width / 2, height / 2) - line[:, 0]) * STATURE / 200 for line in outlines]
        yield [np.insert(line, 0, depth, axis=1) for line in across]
