"""What stage 2 reads from a multi-motion map."""

import cv2
import numpy as np

from cascade_node.motion_map import SIZE
from zoo_ar.values import Array

HOG = cv2.HOGDescriptor(
    (SIZE, SIZE), (16, 16), (16, 16), (8, 8), 8, 1, -1, 0, 0.2, False, 64, True
)  # Blocks of 2×2 cells of 8 pixels, with 8 signed bins.
BODY = np.s_[8:20, 9:23]
BANDS = (np.s_[3:12, 4:28], np.s_[12:20, 4:28], np.s_[20:29, 4:28])
RIM = np.pad(np.zeros((SIZE - 4, SIZE - 4), bool), 2, constant_values=True)
OFFSETS = np.dstack(np.meshgrid(*[np.linspace(-0.5, 0.5, SIZE)] * 2))[6:26, 6:26]
SLOWEST = 0.01
"""Body sizes a second below which all motion is alike."""
HOG_LENGTH = 3 * HOG.getDescriptorSize()


def velocity(channels: Array) -> Array:
    """The trunk's motion over the ground: x and y in body sizes a second."""
    return np.median((channels[..., :2] - channels[..., 2:])[BODY], axis=(0, 1))


def mirror(channels: Array) -> Array:
    return channels[:, ::-1][..., [2, 1, 0, 3]]


def describe_gait(channels: Array, growth: float) -> Array:
    """HOG of the map, turned so that the animal heads right, and then its speeds.

    `growth` is how fast the animal's box grows, as a share a second.
    """
    trunk = velocity(channels)
    channels = mirror(channels) if trunk[0] < 0 else channels
    net = channels[..., :2] - channels[..., 2:]
    swing = np.minimum(channels[..., :2], channels[..., 2:])
    energy, limbs = channels.sum(2), np.abs(net - [abs(trunk[0]), trunk[1]]).sum(2)
    ground = np.median(net[RIM], axis=0)
    scale = 127 / (energy.max() + SLOWEST)
    planes = (128 + net[..., 0] * scale, 128 + net[..., 1] * scale, swing.sum(2) * 2 * scale)
    hog = [HOG.compute(plane.astype(np.uint8)) for plane in planes]
    speeds = [
        *np.abs(trunk),
        np.hypot(*trunk),
        np.hypot(abs(trunk[0]) - ground[0], trunk[1] - ground[1]),
        abs(growth),
        np.median(energy[RIM]),
        *np.percentile(energy[4:28, 4:28], [25, 90]),
        *(plane[band].mean() for plane in (energy, limbs, swing.sum(2)) for band in BANDS),
    ]
    return np.concatenate([*hog, np.log(np.array(speeds) + SLOWEST)], dtype=np.float32)


def describe_heading(channels: Array, growth: float) -> Array:
    """How the motion divides between sideways, up or down, and growing or shrinking."""
    trunk = velocity(channels)
    net = (channels[..., :2] - channels[..., 2:])[6:26, 6:26]
    spread = (net * OFFSETS).sum() / (OFFSETS**2).sum()
    parts = np.array([abs(trunk[0]), trunk[1], 2 * spread, 2 * growth])
    shares = parts / (np.abs(parts).sum() + SLOWEST)
    sideways = abs(trunk[0]) / (channels[BODY].sum(2).mean() + SLOWEST)
    return np.array([*shares, sideways, np.log(abs(trunk[0]) + SLOWEST)], np.float32)
