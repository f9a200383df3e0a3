"""Images as other people's drivers send them, sound or broken. benchmarks/soak.py uses them too."""

import struct
import zlib
from functools import partial
from types import SimpleNamespace

import cv2
import numpy as np


def raw(pixels, encoding, padding=0, **changes):
    """The fields of a sensor_msgs/Image."""
    height, width = pixels.shape[:2]
    rows = np.frombuffer(pixels.tobytes(), np.uint8).reshape(height, -1)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=99)
    fields = {"width": width, "height": height, "step": rows.shape[1], "data": rows.tobytes()}
    fields |= {"encoding": encoding, "is_bigendian": int(pixels.dtype.byteorder == ">")}
    return SimpleNamespace(**fields | changes)


def compressed(image, suffix, name, kept=1.0):
    data = cv2.imencode(suffix, image)[1].tobytes()
    return SimpleNamespace(format=name, data=data[: round(kept * len(data))])


def grey(image):
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


def yuv(image, encoding, luma):
    """BT.601 with studio range, as cameras give it. `luma` is Y's place in each pair of bytes."""
    y, cr, cb = cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb).astype(float).transpose(2, 0, 1)
    pixels = np.zeros((*y.shape, 2))
    pixels[..., luma] = 16 + y * 219 / 255
    for column, chroma in enumerate((cb, cr)):
        pixels[:, column::2, 1 - luma] = 128 + (chroma[:, ::2] - 128) * 224 / 255
    return raw(pixels.round().astype(np.uint8), encoding)


def bayer(image, order):
    pixels = np.zeros(image.shape[:2], np.uint8)
    for (row, column), colour in zip(np.ndindex(2, 2), order, strict=True):
        pixels[row::2, column::2] = image[row::2, column::2, "bgr".index(colour)]
    return raw(pixels, f"bayer_{order}8")


def png_that_claims(width, height):
    """A small file whose header gives another size."""
    data = compressed(np.zeros((4, 4), np.uint8), ".png", "png").data
    chunk = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    whole = data[:12] + chunk + struct.pack(">I", zlib.crc32(chunk)) + data[33:]
    return SimpleNamespace(format="png", data=whole)


RAW = {
    "bgr8": lambda image: raw(image, "bgr8"),
    "padded": lambda image: raw(image, "bgr8", padding=7),
    "rgb8": lambda image: raw(image[..., ::-1], "rgb8"),
    "bgra8": lambda image: raw(cv2.cvtColor(image, cv2.COLOR_BGR2BGRA), "bgra8"),
    "mono8": lambda image: raw(grey(image), "mono8"),
    "mono16": lambda image: raw((grey(image).astype(int) * 256 + 7).astype("<u2"), "mono16"),
    "mono16, big-endian": lambda image: raw(
        (grey(image).astype(int) * 256 + 7).astype(">u2"), "mono16", padding=3
    ),
    **{name: partial(yuv, encoding=name, luma=0) for name in ("yuyv", "yuv422_yuy2")},
    **{name: partial(yuv, encoding=name, luma=1) for name in ("uyvy", "yuv422")},
    **{order: partial(bayer, order=order) for order in ("rggb", "bggr", "gbrg", "grbg")},
}
COMPRESSED = {
    f"{suffix} as '{name}'": partial(compressed, suffix=suffix, name=name)
    for suffix in (".jpg", ".png")
    for name in ("", "jpeg", "rgb8; png compressed bgr8")
}
BROKEN_RAW = {
    "too small": lambda image: raw(image, "bgr8", step=image.shape[1]),
    "cut off": lambda image: raw(image, "bgr8", data=bytes(99)),
    "'16UC1' is not a camera picture": lambda image: raw(grey(image).astype("u2"), "16UC1"),
    "'32FC1' is not a camera picture": lambda image: raw(grey(image).astype("f4"), "32FC1"),
    "5×4 is no size for yuyv": lambda _: raw(np.zeros((4, 5, 2), np.uint8), "yuyv"),
    "empty": lambda image: raw(image, "bgr8", width=0, height=0, step=0, data=b""),
    "over 8192 pixels": lambda _: raw(np.zeros((1, 8193), np.uint8), "mono8"),
}
"""By what the message about each must say."""
BROKEN_COMPRESSED = {
    "('jpeg') cannot be decoded": partial(compressed, suffix=".jpg", name="jpeg", kept=0.5),
    "('png') cannot be decoded": partial(compressed, suffix=".png", name="png", kept=0.5),
    "('') cannot be decoded": partial(compressed, suffix=".png", name="", kept=0),
    "over 8192 pixels a side (12000": lambda _: png_that_claims(12000, 12000),
    "over 8192 pixels a side": lambda _: png_that_claims(30000, 30000),
}


def to_ros(fields, header):
    from sensor_msgs.msg import CompressedImage, Image

    values = dict(vars(fields))
    data = values.pop("data")
    message = (CompressedImage if "format" in values else Image)(header=header, **values)
    message.data.frombytes(data)
    return message


def small_eyes(video):
    """Each frame's left and right picture at 320×240, which fits any publisher's buffers."""
    from zoo_ar.video import Footage

    pairs = (cv2.resize(f.left, (640, 240), interpolation=cv2.INTER_AREA) for f in Footage(video))
    return [[eye.copy() for eye in np.hsplit(pair, 2)] for pair in pairs]
