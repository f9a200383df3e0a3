"""Image files, and crops of images."""

import re
import struct
import warnings
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from zoo_ar.errors import ZooError
from zoo_ar.values import Array

IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm"}
FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "PPM", "GIF")
"""What a file may hold, whatever its name. Some of Pillow's other readers start programs."""
LONGEST_SIDE = 16384
ORIENTATION = 0x0112
MIRRORED = (2, 4, 5, 7)
QUARTER_TURNS = {3: 2, 4: 2, 5: 1, 6: 3, 7: 3, 8: 1}
"""By EXIF orientation: the turns to the left that stand a photo upright, after any mirroring."""

Image.MAX_IMAGE_PIXELS = LONGEST_SIDE**2
warnings.filterwarnings("ignore", module="PIL")  # Such as about a camera's own EXIF fields.


def refuse_large(path: Path, width: int, height: int, limit: int = LONGEST_SIDE) -> None:
    if max(width, height) > limit:
        raise ZooError(f"{path}: {width}×{height} is past the limit of {limit} pixels a side")


def is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES and not path.is_dir()


def list_images(folder: Path) -> list[Path]:
    """A folder's images in natural order, so that frame2 comes before frame10."""
    if not folder.is_dir():
        raise ZooError(f"{folder}: no such folder")
    paths = [path for path in sorted(folder.iterdir()) if is_image(path) and path.name[0] != "."]
    if not paths:
        raise ZooError(f"{folder}: the folder holds no images ({' '.join(sorted(IMAGE_SUFFIXES))})")
    return sorted(paths, key=lambda p: re.sub(r"\d+", lambda n: n[0].zfill(24), p.name.lower()))


def read_image(path: Path) -> Array:
    """An image file as upright 8-bit BGR. What is transparent is black."""
    with path.open("rb") as file:
        try:
            stored = Image.open(file, formats=FORMATS)
            refuse_large(path, *stored.size)
            stored.load()
            return _bgr(_upright(stored))
        except ZooError:
            raise
        except Image.DecompressionBombError:
            raise ZooError(f"{path}: past the limit of {LONGEST_SIDE} pixels a side") from None
        except Exception as error:  # The decoders' failures share no narrower base.
            cause = ": it is cut off" if "truncated" in str(error).lower() else ""
            raise ZooError(f"{path}: not a readable image{cause}") from None


def _upright(photo: Image.Image) -> Image.Image:
    """Pillow's exif_transpose also rewrites the other fields, and fails on a camera's odd ones."""
    orientation = 1
    if photo.format != "TIFF":  # Loading has turned it.
        with suppress(SyntaxError, struct.error):  # EXIF that cannot be read spoils no picture.
            orientation = photo.getexif().get(ORIENTATION, 1)
    if orientation in MIRRORED:
        photo = ImageOps.mirror(photo)
    if orientation in QUARTER_TURNS:
        photo = photo.rotate(90 * QUARTER_TURNS[orientation], expand=True)
    return photo


def _bgr(photo: Image.Image) -> Array:
    if photo.mode.startswith("I"):  # 16-bit grey, which Pillow would clip.
        return cv2.cvtColor((np.asarray(photo) >> 8).astype(np.uint8), cv2.COLOR_GRAY2BGR)
    if "A" in photo.getbands() or "transparency" in photo.info:
        photo = Image.alpha_composite(Image.new("RGBA", photo.size, "black"), photo.convert("RGBA"))
    rgb = photo if photo.mode == "RGB" else photo.convert("RGB")
    return cv2.cvtColor(np.asarray(rgb), cv2.COLOR_RGB2BGR)


def resize(image: Array, size: tuple[int, int]) -> Array:
    if image.shape[:2] == (1, 1):  # Humble's OpenCV 4.5 takes no single pixel of several channels.
        return image.repeat(size[1], 0).repeat(size[0], 1)
    return cv2.resize(image, size)


def shrink(image: Array, size: tuple[int, int]) -> Array:
    """Resize to (width, height) without aliasing, several times faster than INTER_AREA."""
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))
    return resize(image, size)


def crop(image: Array, box: Array | list[float]) -> Array:
    """The part of the image inside a box: a view of at least one pixel."""
    height, width = image.shape[:2]
    x0, y0 = int(min(max(box[0], 0), width - 1)), int(min(max(box[1], 0), height - 1))
    return image[y0 : max(round(box[3]), y0 + 1), x0 : max(round(box[2]), x0 + 1)]
