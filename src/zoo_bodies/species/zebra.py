"""A plains zebra, 1.3 m at the withers."""

import numpy as np

from zoo_ar.values import Array
from zoo_bodies.loft import Bones, Tube
from zoo_bodies.paint import mix, noise, ramp
from zoo_bodies.quadruped import Gait, Species, leg

BONES: Bones = {
    "body": ("", 0, 0, 1.0),
    "neck1": ("body", 0.48, 0, 1.05),
    "neck2": ("neck1", 0.72, 0, 1.28),
    "head": ("neck2", 1.03, 0, 1.54),
    "jaw": ("head", 1.12, 0, 1.40),
    "ear": ("head", 1.06, 0.06, 1.63),
    "tail1": ("body", -0.73, 0, 1.2),
    "tail2": ("tail1", -0.84, 0, 0.92),
    **leg("fore", 0.135, (0.5, 1.05), (0.42, 0.77), (0.44, 0.41), (0.43, 0.13)),
    **leg("hind", 0.15, (-0.52, 1.1), (-0.43, 0.8), (-0.66, 0.48), (-0.64, 0.13)),
}

TORSO = [
    (-0.770, 1.100, -0.770, 1.000, 0.040, "body"),
    (-0.720, 1.230, -0.730, 0.890, 0.160, "body"),
    (-0.550, 1.330, -0.550, 0.790, 0.250, "body"),
    (-0.320, 1.320, -0.300, 0.720, 0.285, "body"),
    (-0.050, 1.265, -0.030, 0.650, 0.320, "body"),
    (0.200, 1.270, 0.250, 0.660, 0.285, "body"),
    (0.380, 1.330, 0.520, 0.720, 0.230, "body"),
    (0.520, 1.400, 0.710, 0.910, 0.175, "body+neck1"),
    (0.680, 1.510, 0.840, 1.130, 0.125, "neck1+neck2"),
    (0.850, 1.610, 0.970, 1.310, 0.098, "neck2"),
    (1.000, 1.650, 1.070, 1.430, 0.080, "neck2+head"),
    (1.070, 1.620, 1.100, 1.520, 0.030, "head"),
]
HEAD = [
    (1.000, 1.630, 0.970, 1.520, 0.040, "head"),
    (1.100, 1.670, 0.980, 1.410, 0.092, "head"),
    (1.220, 1.575, 1.040, 1.310, 0.110, "head"),
    (1.310, 1.450, 1.160, 1.270, 0.085, "head"),
    (1.385, 1.335, 1.270, 1.220, 0.063, "head"),
    (1.440, 1.255, 1.325, 1.160, 0.068, "head"),
    (1.450, 1.190, 1.375, 1.135, 0.055, "head"),
    (1.430, 1.160, 1.410, 1.145, 0.015, "head"),
]
JAW = [
    (1.160, 1.380, 1.090, 1.310, 0.050, "jaw"),
    (1.270, 1.280, 1.215, 1.220, 0.045, "jaw"),
    (1.350, 1.200, 1.290, 1.135, 0.048, "jaw"),
    (1.370, 1.140, 1.345, 1.115, 0.020, "jaw"),
]
EAR = [
    (1.090, 1.610, 1.030, 1.610, 0.022, "ear"),
    (1.095, 1.700, 1.005, 1.690, 0.036, "ear"),
    (1.080, 1.780, 1.000, 1.770, 0.032, "ear"),
    (1.045, 1.835, 1.025, 1.830, 0.008, "ear"),
]
MANE = [
    (0.300, 1.315, 0.320, 1.270, 0.010, "body"),
    (0.460, 1.450, 0.540, 1.350, 0.025, "body+neck1"),
    (0.610, 1.600, 0.700, 1.460, 0.030, "neck1+neck2"),
    (0.790, 1.720, 0.870, 1.560, 0.030, "neck2"),
    (0.980, 1.775, 1.010, 1.600, 0.030, "neck2+head"),
    (1.130, 1.750, 1.090, 1.620, 0.025, "head"),
    (1.170, 1.650, 1.150, 1.610, 0.010, "head"),
]
TAIL = [
    (-0.710, 1.250, -0.680, 1.170, 0.035, "body"),
    (-0.820, 1.140, -0.760, 1.110, 0.028, "tail1"),
    (-0.860, 0.920, -0.815, 0.920, 0.022, "tail1+tail2"),
    (-0.895, 0.720, -0.805, 0.720, 0.040, "tail2"),
    (-0.880, 0.560, -0.820, 0.560, 0.028, "tail2"),
    (-0.855, 0.450, -0.845, 0.450, 0.005, "tail2"),
]
FORE = [
    (0.520, 1.240, 0.400, 1.240, 0.020, "body"),
    (0.650, 1.020, 0.300, 1.020, 0.105, "body+fore1"),
    (0.570, 0.800, 0.320, 0.800, 0.088, "fore1+fore2"),
    (0.510, 0.630, 0.365, 0.630, 0.058, "fore2"),
    (0.480, 0.480, 0.395, 0.480, 0.038, "fore2"),
    (0.492, 0.410, 0.392, 0.410, 0.046, "fore2+fore3"),
    (0.468, 0.330, 0.402, 0.330, 0.030, "fore3"),
    (0.463, 0.190, 0.398, 0.190, 0.028, "fore3"),
    (0.475, 0.125, 0.385, 0.125, 0.040, "fore3+fore4"),
    (0.490, 0.070, 0.410, 0.070, 0.039, "fore4"),
    (0.530, 0.000, 0.405, 0.000, 0.054, "fore4"),
]
HIND = [
    (-0.440, 1.290, -0.600, 1.260, 0.020, "body"),
    (-0.270, 1.080, -0.770, 1.080, 0.135, "body+hind1"),
    (-0.310, 0.850, -0.730, 0.870, 0.118, "hind1"),
    (-0.430, 0.690, -0.680, 0.720, 0.075, "hind2"),
    (-0.565, 0.550, -0.690, 0.580, 0.043, "hind2"),
    (-0.605, 0.465, -0.730, 0.500, 0.047, "hind2+hind3"),
    (-0.618, 0.380, -0.698, 0.380, 0.032, "hind3"),
    (-0.608, 0.200, -0.678, 0.200, 0.029, "hind3"),
    (-0.595, 0.125, -0.687, 0.125, 0.040, "hind3+hind4"),
    (-0.580, 0.070, -0.660, 0.070, 0.039, "hind4"),
    (-0.540, 0.000, -0.665, 0.000, 0.053, "hind4"),
]


def _stripes(part: str, x: Array, y: Array, z: Array) -> Array:
    """A count of stripes: upright on the barrel, fanning over the rump, level down the legs."""
    if part in ("head", "jaw"):
        down_face = 0.6 * (x - 1.1) - 0.8 * (z - 1.6)
        depth = -0.8 * (x - 1.22) - 0.6 * (z - 1.575)
        return np.where(depth < 0.035, y / 0.026, (down_face + 2.2 * (depth - 0.14) ** 2) / 0.047)
    if part in ("ear", "tail"):
        return z / 0.075
    front = (x + 0.12 + ramp(0.3, 0.85, x) * (z - 0.95) * 0.95) / 0.112
    fan = -4.2 * np.arctan2(np.maximum(-0.12 - x, 0) ** 0.8, np.maximum(z - 0.66, 0) * 1.3)
    rear = fan - np.maximum(0.78 - z, 0) ** 1.25 / 0.056 * ramp(-0.25, -0.4, x)
    chevron = z + 1.1 * np.abs(x - 0.45) * ramp(0.6, 0.85, z)
    count = np.where(x > -0.12, front, rear)
    return np.where(chevron < 1.02, chevron / 0.058, count) if part == "fore" else count


def coat(seed: int, part: str, points: Array, normals: Array) -> Array:
    rng = np.random.default_rng(seed)
    x, y, z = points.transpose(2, 0, 1)
    count = _stripes(part, x, y, z) * rng.uniform(0.92, 1.15) + rng.random()
    count += 0.12 * noise(rng, x * 7, z * 7, 2)
    white_share = 0.9 * ramp(0.8, 0.62, z) * (part == "torso") + 0.35 * ramp(0.8, 0.2, z)
    dark = ramp(-0.25, 0.25, np.sin(2 * np.pi * count) + rng.uniform(0, 0.25) - white_share)
    dust = ramp(-1, 3, noise(rng, x * 3, z * 3, 2) + rng.uniform(-1, 1) + 1.5 * normals[..., 2])
    colour = mix(mix((0.93, 0.91, 0.86), (0.8, 0.7, 0.55), dust), (0.085, 0.07, 0.065), dark)
    black = ramp(0.075, 0.06, z)
    if part in ("head", "jaw"):
        muzzle = ramp(0.33, 0.42, 0.6 * (x - 1.1) - 0.8 * (z - 1.6))
        black = np.maximum(muzzle, ramp(0.034, 0.022, np.hypot(x - 1.195, z - 1.52)))
    elif part == "tail":
        black = ramp(0.88, 0.74, z)
    elif part == "mane":
        black = black + 0.85 * ramp(0.22, 0.08, np.linspace(0, 1, x.shape[1]))
    elif part == "torso":
        black = ramp(0.025, 0.012, y) * (x < 0.4)
    colour = mix(colour, (0.1, 0.085, 0.08), black)
    return colour * (1 + 0.04 * noise(rng, x * 60, z * 45 + y * 30))[..., None]


ZEBRA = Species(
    BONES,
    [
        Tube("torso", TORSO, sides=16, egg=0.15),
        Tube("head", HEAD, sides=10, rings=1.5, egg=-0.15, onto="torso"),
        Tube("jaw", JAW, sides=6, rings=1),
        Tube("ear", EAR, sides=6, rings=1.4, y=0.06, turn=(-0.3, 0, 0)),
        Tube("mane", MANE, sides=4),
        Tube("tail", TAIL, sides=6, rings=1),
        Tube("fore", FORE, rings=1.5, y=0.135, onto="torso"),
        Tube("hind", HIND, sides=10, rings=1.5, y=0.15, onto="torso"),
    ],
    coat,
    walk=Gait(1.25, 0.95, 0.62, (0.25, 0.75, 0, 0.5), lift=0.1, bounce=0.012, rock=0.01),
    run=Gait(5.5, 1.9, 0.3, (0.4, 0.56, 0, 0.16), lift=0.33, bounce=0.05, rock=0.08),
    postures={
        "walking": {"neck1": (0, 0.25, 0), "head": (0, -0.15, 0)},
        "running": {"neck1": (0, 0.25, 0), "head": (0, -0.35, 0), "tail1": (0, 0.9, 0)},
        "feeding": {
            "body": (0, 0.05, 0),
            "neck1": (0, 1.2, 0),
            "neck2": (0, 0.35, 0),
            "head": (0, -1.15, 0),
        },
        "resting": {"body": (0.1, 0, 0), "neck1": (0, -0.05, 0.2), "tail1": (0, 0.5, 0.6)},
    },
    belly=0.69,
    folded=((-0.1, -1.4, 1.6), (-1.0, 1.25, -1.55)),
    stoop=0.02,
)
