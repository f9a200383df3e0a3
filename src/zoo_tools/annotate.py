"""A video with the headset's labels, numbered as in the tables and the report.

They are painted straight on the frames. A pass through software OpenGL would take three times as
long as encoding does.
"""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from overlay_node.guide import Guide
from overlay_node.layout import Layout, Request
from overlay_node.text import Typesetter, track_colour
from zoo_ar.images import shrink
from zoo_ar.values import Animal, Array, Frame
from zoo_ar.video import VideoWriter

LEAST_SIDE = 640
"""Smaller footage is enlarged to this longer side, so that its labels can be read."""


class Annotator:
    """The first frame sets the video's size."""

    def __init__(self, path: Path, fps: float) -> None:
        self._path, self._fps = path, fps
        self._open: tuple[_Painter, VideoWriter] | None = None

    def add(self, frame: Frame, animals: Sequence[Animal]) -> None:
        if self._open is None:
            longest = max(frame.left.shape[:2])
            scale = min(max(longest, LEAST_SIDE), VideoWriter.LONGEST_SIDE) / longest
            height, width = (2 * max(round(side * scale / 2), 1) for side in frame.left.shape[:2])
            size = width, height
            self._open = _Painter(*size), VideoWriter(self._path, size, self._fps)
        painter, video = self._open
        video.write(frame.time, painter.paint(frame.left, animals))

    def close(self) -> None:
        if self._open:
            self._open[1].close()


class _Painter:
    def __init__(self, width: int, height: int) -> None:
        self._size, self._guide, self._layout = (width, height), Guide(), Layout()
        letter = max(round(min(width / 32, height / 22)), 11)
        self._type = Typesetter("", letter, 0.92 * width, 1.0, True)
        self._line = max(round(letter / 8), 1)

    def paint(self, source: Array, animals: Sequence[Animal]) -> Array:
        image, scale = self._fit(source)
        labels, requests = {}, []
        for animal in animals:
            key, box = animal.track_id, (np.array(animal.box) * scale).round()
            colour = track_colour(key)
            x0, y0, x1, y1 = map(int, box)
            for inset in range(self._line):
                corners = (x0 + inset, y0 + inset), (x1 - 1 - inset, y1 - 1 - inset)
                cv2.rectangle(image, *corners, colour[::-1])
            title = f"#{key} {self._guide.label(animal)}"
            labels[key] = label = self._type.picture(title, (), colour)
            requests.append(Request(key, box, (label.shape[1], label.shape[0]), 0))
        for key, (place, _) in self._layout.place(requests, *self._size, []).items():
            x0, y0, x1, y1 = map(int, place)
            under = image[y0:y1, x0:x1]
            label = labels[key][: under.shape[0], : under.shape[1]]
            under[:] = label[..., :3] + under * (1 - label[..., 3:] / np.float32(255))
        return image

    def _fit(self, source: Array) -> tuple[Array, float]:
        """A copy of the video's size, and its scale. A picture of another shape leaves black."""
        if source.shape[1::-1] == self._size:
            return source.copy(), 1.0
        scale = float(np.divide(self._size, source.shape[1::-1]).min())
        height, width = (max(round(side * scale), 1) for side in source.shape[:2])
        image = np.zeros((*self._size[::-1], 3), np.uint8)
        image[:height, :width] = shrink(source, (width, height))
        return image, scale
