"""What stage 2 reads from a multi-motion map."""

import cv2
import numpy as np

from cascade_node.motion_map import BODY, SIZE, net_motion, quantile, spread, velocity
from zoo_ar.values import Array

HOG_CLIP = 0.2
"""For every HOG: OpenCV keeps the first value that a process uses, whatever later ones ask."""
HOG = cv2.HOGDescriptor(
    (SIZE, SIZE), (16, 16), (16, 16), (8, 8), 8, 1, -1, 0, HOG_CLIP, False, 64, True
)  # Blocks of 2×2 cells of 8 pixels, with 8 signed bins.
BANDS = (np.s_[3:12, 4:28], np.s_[12:20, 4:28], np.s_[20:29, 4:28])
RIM = np.pad(np.zeros((SIZE - 4, SIZE - 4), bool), 2, constant_values=True)
SLOWEST, NOISE = 0.01, 0.002
"""Body sizes a second below which speeds are alike, and below which nothing is measured."""
HOG_LENGTH = 3 * HOG.getDescriptorSize()


def mirror(channels: Array) -> Array:
    return channels[:, ::-1][..., [2, 1, 0, 3]]


def _total(planes: Array) -> Array:
    """The sum of the channels. NumPy's `sum` is slow along so short an axis."""
    return planes @ np.ones(planes.shape[2], planes.dtype)


def describe_gait(channels: Array, growth: float) -> Array:
    """HOG of the map, turned so that the animal heads right, and then its speeds.

    `growth` is how fast the animal's box grows, as a share a second.
    """
    trunk = velocity(net_motion(channels))
    channels = mirror(channels) if trunk[0] < 0 else channels
    net = net_motion(channels)
    energy, limbs = _total(channels), _total(np.abs(net - [abs(trunk[0]), trunk[1]]))
    swing = (energy - _total(np.abs(net))) / 2
    ground = quantile(net[RIM])
    scale = 127 / (energy.max() + SLOWEST)
    planes = (128 + net[..., 0] * scale, 128 + net[..., 1] * scale, swing * 2 * scale)
    hog = [HOG.compute(plane.astype(np.uint8)) for plane in planes]
    speeds = [
        *np.abs(trunk),
        np.hypot(*trunk),
        np.hypot(abs(trunk[0]) - ground[0], trunk[1] - ground[1]),
        abs(growth),
        quantile(energy[RIM]),
        *(quantile(energy[4:28, 4:28].ravel(), share) for share in (0.25, 0.9)),
        *(cv2.mean(plane[band])[0] for plane in (energy, limbs, swing) for band in BANDS),
    ]
    return np.concatenate([*hog, np.log(np.array(speeds) + SLOWEST)], dtype=np.float32)


def describe_progress(channels: Array, course: Array) -> Array:
    """Whether the whole body gets somewhere, however slowly. Fidgeting does not."""
    net, energy = net_motion(channels), _total(channels)
    trunk = velocity(net)
    speed = np.hypot(*trunk)
    along = net[5:22, 6:26].reshape(-1, 2) @ trunk / (speed + 1e-6)
    rim, fastest = quantile(np.abs(net[RIM]).sum(1)), quantile(energy.ravel(), 0.95)
    shares = [
        speed / (energy[BODY].mean() + NOISE),
        quantile(along, 0.25) / (quantile(np.abs(along), 0.9) + NOISE),
        np.hypot(*course[:2]) / (course[3] + NOISE),
        abs(course[2]) / (course[4] + NOISE),
    ]
    speeds = [speed, rim, fastest, np.hypot(*course[:2]), abs(course[2])]
    return np.concatenate([shares, np.log(np.array(speeds) + NOISE)], dtype=np.float32)


def looming(growth: float, course: Array) -> float:
    """Above zero while the animal comes nearer, by its box and by its surface."""
    return float(growth + course[2])


def describe_heading(channels: Array, growth: float, course: Array) -> Array:
    """How the motion divides between sideways, up or down, and growing.

    An animal that goes away is described as if time ran backwards.
    """
    net = net_motion(channels)
    x, y = velocity(net)
    parts = np.array([[abs(x), y, 2 * spread(net)], [abs(course[0]), course[1], 2 * course[2]]])
    parts = np.column_stack([parts, [2 * growth] * 2])
    parts[:, 1:] *= np.sign(looming(growth, course))
    shares = parts / (np.abs(parts).sum(1, keepdims=True) + SLOWEST / 2)
    return np.append(shares, abs(x) / (_total(channels[BODY]).mean() + SLOWEST)).astype(np.float32)
