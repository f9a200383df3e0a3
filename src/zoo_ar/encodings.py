"""From the bytes of a sensor_msgs image to an array. Needs no ROS."""

import io
from contextlib import suppress
from typing import Any

import cv2
import numpy as np
from PIL import Image

from zoo_ar.errors import ZooError
from zoo_ar.images import FORMATS
from zoo_ar.values import Array

LONGEST_SIDE = 8192
"""Pixels, of an image in a message. Every node decodes it, so it is less than for a file."""
JPEG_END = b"\xff\xd9"
NUMERIC = {"32FC2": ("f4", 2), "64FC1": ("f8", 1)}
BAYER = {
    "rggb": cv2.COLOR_BayerBG2BGR,
    "bggr": cv2.COLOR_BayerRG2BGR,
    "gbrg": cv2.COLOR_BayerGR2BGR,
    "grbg": cv2.COLOR_BayerGB2BGR,
}
COLOURS = {
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    "mono": (1, cv2.COLOR_GRAY2BGR),
    **{f"bayer_{order}": (1, code) for order, code in BAYER.items()},
}
PICTURES = {
    **{f"{name}{8 * n}": (f"u{n}", *layout) for name, layout in COLOURS.items() for n in (1, 2)},
    **dict.fromkeys(["yuv422", "uyvy"], ("u1", 2, cv2.COLOR_YUV2BGR_UYVY)),
    **dict.fromkeys(["yuv422_yuy2", "yuyv"], ("u1", 2, cv2.COLOR_YUV2BGR_YUY2)),
    "8UC3": ("u1", 3, None),
    "8UC1": ("u1", 1, cv2.COLOR_GRAY2BGR),
}


def to_bgr(image: Any) -> Array:
    """An Image or a CompressedImage as 8-bit BGR. For bgr8 it is a view of the message's bytes."""
    if hasattr(image, "format"):
        return _decode(bytes(image.data), image.format)
    if image.encoding not in PICTURES:
        raise ZooError(f"the encoding '{image.encoding}' is not a camera picture")
    kind, channels, conversion = PICTURES[image.encoding]
    pixels = _view(image, kind, channels)
    if kind == "u2":
        pixels = (pixels >> 8).astype(np.uint8)
    if channels != 2 or image.width % 2 == 0:  # Or OpenCV 4.5 and 4.6 write past the picture's end.
        with suppress(cv2.error):
            return pixels if conversion is None else cv2.cvtColor(pixels, conversion)
    raise ZooError(f"{image.width}×{image.height} is no size for {image.encoding}")


def to_numbers(image: Any, encoding: str) -> Array:
    """A flow field or a matrix, as height x width x channels."""
    if image.encoding != encoding:
        raise ZooError(f"expected the encoding {encoding}, not '{image.encoding}'")
    kind, channels = NUMERIC[encoding]
    numbers = _view(image, kind, channels).astype(kind, copy=False)
    if not np.isfinite(numbers).all():
        raise ZooError("the values are not all finite")
    return numbers


def _decode(data: bytes, name: str) -> Array:
    """The bytes say what they are, whatever the format's `name`. Their size is checked first."""
    try:
        header = Image.open(stream := io.BytesIO(data), formats=FORMATS)
        _check_size(*header.size)
        if header.format == "JPEG":  # OpenCV 4.5 and 4.6 would make up what is cut off.
            data.index(JPEG_END, stream.tell())
        header.verify()  # Or libpng would print a line for every broken frame.
        flags = cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION
        decoded = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    except Image.DecompressionBombError:
        raise ZooError(f"the image is over {LONGEST_SIDE} pixels a side") from None
    except ZooError:
        raise
    except Exception:  # The decoders' failures share no narrower base.
        decoded = None
    if decoded is None:
        raise ZooError(f"the compressed image ('{name}') cannot be decoded")
    return decoded


def _check_size(width: int, height: int) -> None:
    if not width or not height:
        raise ZooError(f"the image is empty ({width}×{height})")
    if max(width, height) > LONGEST_SIDE:
        raise ZooError(f"the image is over {LONGEST_SIDE} pixels a side ({width}×{height})")


def _view(image: Any, kind: str, channels: int) -> Array:
    dtype = np.dtype(kind).newbyteorder(">" if image.is_bigendian else "<")
    width, height, step, pixel = image.width, image.height, image.step, channels * dtype.itemsize
    _check_size(width, height)
    if step < width * pixel:
        raise ZooError(f"a step of {step} is too small for {width} pixels of {image.encoding}")
    if len(image.data) < step * height:
        raise ZooError(f"the image is cut off: {len(image.data)} of {step * height} bytes")
    return np.ndarray(
        (height, width, channels), dtype, image.data, 0, (step, pixel, dtype.itemsize)
    )
