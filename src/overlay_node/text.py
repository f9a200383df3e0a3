"""Labels and cards as small pictures with anti-aliased text."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from zoo_ar.errors import ZooError
from zoo_ar.files import shipped
from zoo_ar.values import Array

PLATE = (14, 18, 22, 215)
COLOURS = ((255, 214, 64), (94, 224, 255), (140, 255, 140), (255, 150, 200), (255, 168, 96))
Colour = tuple[int, int, int]


def track_colour(track_id: int) -> Colour:
    return COLOURS[(track_id - 1) % len(COLOURS)]


class Typesetter:
    def __init__(self, font: str, size: int, widest: float, squeeze: float, plate: bool) -> None:
        """Text of `size` pixels, wrapped to `widest` as seen, on a dark `plate` or on nothing."""
        path = Path(font).expanduser() if font else shipped("config/fonts/DejaVuSans.ttf")
        try:
            self._font = ImageFont.truetype(str(path), size)
        except OSError:
            raise ZooError(f"{path}: missing, or not a readable font") from None
        self._small = self._font.font_variant(size=max(round(size * 0.82), 9))
        self._padding, self._squeeze, self._plate = round(size * 0.35), squeeze, plate
        self._widest = widest - 2 * self._padding
        self.picture = lru_cache(maxsize=256)(self._picture)

    def _picture(self, title: str, body: Sequence[str], colour: Colour) -> Array:
        """A title in `colour` (RGB) over paragraphs in white, as premultiplied BGRA."""
        lines = [(line, self._font, colour) for line in self._wrap(title, self._font)]
        for paragraph in body:
            lines += [
                (line, self._small, (255,) * 3) for line in self._wrap(paragraph, self._small)
            ]
        pad = self._padding
        width = int(max(font.getlength(line) for line, font, _ in lines)) + 2 * pad + 1
        heights = [sum(font.getmetrics()) for _, font, _ in lines]
        image = Image.new("RGBA", (width, sum(heights) + pad))
        draw, top = ImageDraw.Draw(image), pad // 2
        if self._plate:
            draw.rounded_rectangle((0, 0, width - 1, image.height - 1), pad * 0.7, PLATE)
        for (line, font, ink), height in zip(lines, heights, strict=True):
            draw.text((pad, top), line, ink, font)
            top += height
        premultiplied = cv2.cvtColor(np.asarray(image), cv2.COLOR_RGBA2mRGBA)
        pixels = cv2.cvtColor(premultiplied, cv2.COLOR_RGBA2BGRA)
        size = (round(width * self._squeeze), image.height)
        return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)

    def _wrap(self, text: str, font: ImageFont.FreeTypeFont) -> list[str]:
        """Break at spaces, or anywhere in a script that has none."""
        lines = [""]
        for word in text.split():
            if font.getlength(joined := f"{lines[-1]} {word}".lstrip()) <= self._widest:
                lines[-1] = joined
                continue
            lines += [""] * bool(lines[-1])
            for letter in word:
                lines += [""] * (font.getlength(lines[-1] + letter) > self._widest)
                lines[-1] += letter
        return lines
