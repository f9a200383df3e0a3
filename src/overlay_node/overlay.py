"""Composes what the wearer sees: video, boxes, labels and a card, in each eye."""

from dataclasses import dataclass

import numpy as np

from overlay_node.canvas import Canvas
from overlay_node.eyes import Eye, make_eyes
from overlay_node.follower import Follower, Pinned
from overlay_node.gaze import Gaze
from overlay_node.guide import Guide
from overlay_node.layout import Layout, Request, in_view
from overlay_node.settings import OverlaySettings
from overlay_node.text import Colour, Typesetter, track_colour
from zoo_ar import boxes
from zoo_ar.camera import Camera
from zoo_ar.values import Animal, Array, Frame


@dataclass(frozen=True)
class _Shown:
    """An animal on the display: its box in the left eye, and how far left that is in the right."""

    animal: Animal
    box: Array
    disparity: int

    @property
    def colour(self) -> Colour:
        return track_colour(self.animal.track_id)


class Overlay:
    """Needs a current OpenGL context. Give results to `follower`, then `draw`."""

    def __init__(self, settings: OverlaySettings, size: tuple[int, int]) -> None:
        self.follower, self.canvas = Follower(), Canvas(*size)
        self._settings, self._size = settings, size
        self._guide, self._gaze, self._layout = Guide(settings.guide), Gaze(), Layout()
        self._cameras: tuple[Camera, Camera | None] = (Camera.assumed(*size), None)
        self._eyes = make_eyes(settings, size, *self._cameras)
        eye = self._eyes[0]
        seen = eye.width / eye.squeeze
        letter = max(round(min(seen / 32, eye.height / 22)), 11)
        widest = min(0.92 * seen, 28 * letter)
        self._type = Typesetter(
            settings.font, letter, widest, eye.squeeze, not settings.see_through
        )
        self._line = (max(round(letter / 8 * eye.squeeze), 1), max(round(letter / 8), 1))
        self._told_metres = 0

    def draw(self, frame: Frame, left: Camera, right: Camera | None, time: float) -> None:
        """Draw the frame, with the animals where they are at `time`."""
        if self._cameras != (left, right):
            self._cameras = left, right
            self._eyes = make_eyes(self._settings, self._size, left, right)
        eyes, pinned = self._eyes, self.follower.at(time, left)
        shown = {seen.animal.track_id: seen for p in pinned if (seen := _show(p, eyes))}
        pictures = []
        looked_at = self._gaze.update(time, pinned) if self._settings.cards else None
        if looked_at in shown:
            pictures.append(self._card(shown[looked_at]))
        labels = {
            key: self._type.picture(self._guide.label(seen.animal), (), seen.colour)
            for key, seen in shown.items()
        }
        requests = [
            Request(key, seen.box, (labels[key].shape[1], labels[key].shape[0]), seen.disparity)
            for key, seen in shown.items()
        ]
        reserved = [pair for _, pair in pictures]
        placed = self._layout.place(requests, eyes[0].width, eyes[0].height, reserved)
        pictures += [(labels[key], pair) for key, pair in placed.items()]

        images = [frame.left, *([] if frame.right is None else [frame.right])][: len(eyes)]
        self.canvas.begin([] if self._settings.see_through else images)
        for index, eye in enumerate(eyes):
            self.canvas.enter(eye)
            if eye.mesh is not None:
                self.canvas.video(min(index, len(images) - 1), eye.mesh)
            for seen in shown.values():
                box = seen.box - np.array([1, 0, 1, 0]) * index * seen.disparity
                self.canvas.outline(box, seen.colour, self._line)
            for picture, pair in pictures:
                self.canvas.picture(picture, pair[[index]])

    def _card(self, seen: _Shown) -> tuple[Array, Array]:
        """The card's picture and its rectangle in each eye, at the foot of the view."""
        metres = self._guide.distance(seen.animal)
        if metres is not None and abs(metres - self._told_metres) > 0.6 + 0.03 * metres:
            self._told_metres = max(round(metres), 1)
        told = None if metres is None else self._told_metres
        picture = self._type.picture(*self._guide.card(seen.animal, told), seen.colour)
        (height, width), eye = picture.shape[:2], self._eyes[0]
        corner = np.array([(eye.width - width + seen.disparity) / 2, 0.94 * eye.height - height])
        return picture, in_view(corner, (width, height), seen.disparity, eye.width, eye.height)


def _show(pinned: Pinned, eyes: list[Eye]) -> _Shown | None:
    first, last = (boxes.from_side_middles(e.project(pinned.outline)) for e in (eyes[0], eyes[-1]))
    if boxes.areas(boxes.clip(first, eyes[0].width, eyes[0].height)) <= 0:
        return None
    return _Shown(pinned.animal, first.round(), round(boxes.centres(first - last)[0]))
