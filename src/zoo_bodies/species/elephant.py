"""An African bush elephant, 3 m at the shoulder."""

import math

import numpy as np

from zoo_ar.values import Array
from zoo_bodies.loft import Bones, Tube
from zoo_bodies.paint import mix, noise, ramp
from zoo_bodies.quadruped import Angles, Gait, Species, leg

BONES: Bones = {
    "body": ("", 0, 0, 2.0),
    "neck1": ("body", 1.0, 0, 2.3),
    "head": ("neck1", 1.4, 0, 2.4),
    "jaw": ("head", 1.6, 0, 2.0),
    "ear": ("head", 1.6, 0.42, 2.5),
    "trunk1": ("head", 2.2, 0, 2.0),
    "trunk2": ("trunk1", 2.33, 0, 1.55),
    "trunk3": ("trunk2", 2.36, 0, 1.15),
    "trunk4": ("trunk3", 2.33, 0, 0.8),
    "trunk5": ("trunk4", 2.29, 0, 0.5),
    "tail1": ("body", -1.68, 0, 2.35),
    "tail2": ("tail1", -1.88, 0, 1.65),
    **leg("fore", 0.4, (0.8, 2.2), (0.7, 1.42), (0.76, 0.62), (0.76, 0.25)),
    **leg("hind", 0.4, (-1.18, 2.2), (-1.02, 1.2), (-1.25, 0.55), (-1.24, 0.25)),
}

TORSO = [
    (-1.760, 2.150, -1.740, 1.800, 0.120, "body"),
    (-1.620, 2.550, -1.600, 1.500, 0.460, "body"),
    (-1.200, 2.880, -1.200, 1.300, 0.680, "body"),
    (-0.650, 2.940, -0.650, 1.140, 0.800, "body"),
    (-0.050, 2.850, -0.050, 1.100, 0.830, "body"),
    (0.550, 2.990, 0.550, 1.220, 0.720, "body"),
    (0.980, 2.980, 1.080, 1.450, 0.600, "body"),
    (1.300, 2.880, 1.380, 1.800, 0.450, "neck1"),
    (1.600, 2.750, 1.600, 2.050, 0.250, "head"),
]
HEAD = [
    (1.200, 2.800, 1.150, 2.300, 0.200, "head"),
    (1.500, 3.040, 1.250, 2.000, 0.430, "head"),
    (1.920, 3.000, 1.450, 1.860, 0.500, "head"),
    (2.220, 2.650, 1.700, 1.820, 0.460, "head"),
    (2.370, 2.250, 1.920, 1.800, 0.330, "head"),
    (2.480, 1.900, 2.080, 1.720, 0.225, "head+trunk1"),
    (2.510, 1.550, 2.170, 1.500, 0.175, "trunk1+trunk2"),
    (2.500, 1.150, 2.225, 1.150, 0.140, "trunk2+trunk3"),
    (2.445, 0.790, 2.220, 0.810, 0.115, "trunk3+trunk4"),
    (2.380, 0.480, 2.200, 0.520, 0.092, "trunk4+trunk5"),
    (2.300, 0.250, 2.160, 0.330, 0.075, "trunk5"),
    (2.180, 0.140, 2.110, 0.250, 0.068, "trunk5"),
]
JAW = [
    (1.500, 2.150, 1.400, 1.850, 0.250, "jaw"),
    (1.800, 1.950, 1.680, 1.660, 0.220, "jaw"),
    (2.000, 1.740, 1.930, 1.590, 0.110, "jaw"),
    (2.080, 1.600, 2.060, 1.570, 0.020, "jaw"),
]
EAR = [
    (1.620, 2.920, 1.500, 2.960, 0.030, "ear"),
    (1.660, 2.850, 1.020, 3.100, 0.045, "ear"),
    (1.660, 2.660, 0.600, 2.920, 0.050, "ear"),
    (1.630, 2.420, 0.480, 2.500, 0.050, "ear"),
    (1.580, 2.160, 0.660, 2.100, 0.045, "ear"),
    (1.520, 1.930, 0.980, 1.800, 0.035, "ear"),
    (1.420, 1.700, 1.170, 1.580, 0.025, "ear"),
    (1.330, 1.540, 1.290, 1.520, 0.010, "ear"),
]
TUSK = [
    (2.200, 2.020, 2.050, 1.930, 0.085, "head"),
    (2.330, 1.720, 2.220, 1.630, 0.068, "head"),
    (2.520, 1.520, 2.450, 1.420, 0.056, "head"),
    (2.760, 1.440, 2.745, 1.355, 0.042, "head"),
    (3.000, 1.480, 3.005, 1.465, 0.008, "head"),
]
TAIL = [
    (-1.660, 2.480, -1.580, 2.300, 0.100, "body"),
    (-1.860, 2.150, -1.730, 2.100, 0.060, "tail1"),
    (-1.920, 1.650, -1.840, 1.650, 0.038, "tail1+tail2"),
    (-1.920, 1.200, -1.870, 1.200, 0.026, "tail2"),
    (-1.960, 1.000, -1.840, 1.000, 0.035, "tail2"),
    (-1.910, 0.760, -1.890, 0.760, 0.008, "tail2"),
]
FORE = [
    (0.900, 2.700, 0.600, 2.700, 0.050, "body"),
    (1.250, 2.150, 0.250, 2.150, 0.320, "body+fore1"),
    (1.100, 1.500, 0.350, 1.480, 0.310, "fore1+fore2"),
    (1.010, 1.050, 0.470, 1.050, 0.245, "fore2"),
    (0.980, 0.620, 0.540, 0.620, 0.210, "fore2+fore3"),
    (0.955, 0.330, 0.560, 0.330, 0.190, "fore3+fore4"),
    (1.010, 0.120, 0.530, 0.120, 0.230, "fore4"),
    (1.040, 0.000, 0.520, 0.000, 0.245, "fore4"),
]
HIND = [
    (-1.000, 2.680, -1.300, 2.620, 0.050, "body"),
    (-0.600, 2.100, -1.720, 2.100, 0.340, "body+hind1"),
    (-0.650, 1.500, -1.560, 1.520, 0.320, "hind1"),
    (-0.780, 1.100, -1.420, 1.140, 0.255, "hind1+hind2"),
    (-1.000, 0.600, -1.450, 0.640, 0.195, "hind2+hind3"),
    (-1.040, 0.330, -1.440, 0.330, 0.180, "hind3+hind4"),
    (-0.980, 0.120, -1.470, 0.120, 0.210, "hind4"),
    (-0.940, 0.000, -1.470, 0.000, 0.220, "hind4"),
]


def coat(seed: int, part: str, points: Array, normals: Array) -> Array:
    rng = np.random.default_rng(seed)
    x, y, z = points.transpose(2, 0, 1)
    skin = mix((0.48, 0.47, 0.46), (0.53, 0.46, 0.39), np.array(rng.random()))
    dust = ramp(-1, 2.5, noise(rng, x * 1.6, z * 1.3 + y, 4) + normals[..., 2] + ramp(0.8, 0, z))
    colour = mix(skin * 0.88, skin * (1.25, 1.18, 1.08), dust)
    upright = ramp(0.4, 0, np.abs(noise(rng, x * 12 + z * 3, z * 3.2 + y * 3)))
    level = ramp(0.45, 0, np.abs(noise(rng, x * 2 + y * 2, z * 13 + x * 2)))
    limb = ramp(1.9, 1.3, z) * (part in ("fore", "hind")) + ramp(2.0, 2.2, x) * ramp(2.6, 2.2, z)
    shade = 1 - 0.17 * upright * (1 - limb) - level * (0.07 + 0.17 * limb)
    shade += 0.045 * noise(rng, x * 22, z * 22 + y * 22, 2)
    if part == "tusk":
        return mix(colour, (0.95, 0.9, 0.76), ramp(1.78, 1.72, z))
    if part == "head":
        eye = np.hypot(x - 2.02, 1.3 * (z - 2.36))
        shade *= 1 - 0.6 * ramp(0.055, 0.025, eye) - 0.2 * ramp(0.2, 0.05, eye)
        shade *= 1 - 0.2 * ramp(0.25, 0, np.hypot(x - 1.87, z - 2.65))
    elif part == "ear":
        edge = np.linspace(0, 1, x.shape[1])
        folds = noise(rng, np.linspace(0, 14, len(x))[:, None], edge * 2, 2)
        shade = (0.3 * shade + 0.7) * (0.72 + 0.36 * ramp(0.1, 0.9, edge) + 0.07 * folds)
    elif part == "tail":
        shade *= 1 - 0.75 * ramp(1.2, 1.05, z)
    else:
        shade *= 1 - 0.28 * ramp(0.95, 0.55, np.hypot(x - 1.15, 0.85 * (z - 2.25)))
        nails = ramp(0.13, 0.09, z) * ramp(0, 0.5, np.cos(9 * np.arccos(normals[..., 0])))
        colour = mix(colour, (0.7, 0.65, 0.55), nails * (normals[..., 0] > 0))
    return colour * shade[..., None]


def gesture(action: str, t: float) -> Angles:
    """The ears fan and the trunk swings, or carries food from the ground to the mouth."""
    fan = 0.2 * math.sin(1.9 * t) + 0.08 * math.sin(0.7 * t)
    angles: Angles = {"ear.l": (0, 0, -fan), "ear.r": (0, 0, fan)}
    curl = float(ramp(-0.3, 0.9, math.sin(1.7 * t))) if action == "feeding" else 0.0
    swing = {"standing": 0.04, "resting": 0.01}.get(action, 0.07)
    for i, bend in enumerate((-0.45, 0.55, 0.95, 1.1, 0.9)):
        sway = swing * math.sin(2.1 * t - 0.6 * i), swing * math.sin(1.3 * t - 0.7 * i)
        angles[f"trunk{i + 1}"] = (sway[0], sway[1] + bend * curl, 0)
    return angles


ELEPHANT = Species(
    BONES,
    [
        Tube("torso", TORSO, sides=18, egg=0.18),
        Tube("head", HEAD, sides=12, onto="torso"),
        Tube("jaw", JAW, sides=6, rings=1, onto="head"),
        Tube("ear", EAR, y=0.37, turn=(0.1, 0, -0.5)),
        Tube("tusk", TUSK, sides=6, rings=1.5, y=(0.2, 0.26, 0.31, 0.33, 0.3)),
        Tube("tail", TAIL, sides=6, rings=1),
        Tube("fore", FORE, sides=10, y=0.4, onto="torso"),
        Tube("hind", HIND, sides=10, y=0.4, onto="torso"),
    ],
    coat,
    walk=Gait(1.15, 0.58, 0.68, (0.22, 0.72, 0, 0.5), lift=0.15, bounce=0.02, rock=0.008),
    run=Gait(4.0, 1.2, 0.46, (0.25, 0.75, 0, 0.5), lift=0.3, bounce=0.04, rock=0.02),
    postures={
        "running": {
            "head": (0, -0.15, 0),
            "ear.l": (0, 0, -0.4),
            "ear.r": (0, 0, 0.4),
            "trunk3": (0, 0.35, 0),
            "trunk4": (0, 0.5, 0),
            "tail1": (0, 0.9, 0),
        },
        "feeding": {"neck1": (0, 0.14, 0), "head": (0, 0.1, 0), "trunk1": (0, -0.45, 0)},
        "resting": {
            "body": (0.12, 0, 0),
            "trunk1": (0, -0.25, 0),
            "trunk2": (0, -0.6, 0),
            "trunk3": (0, -0.8, 0),
            "trunk4": (0.6, 0, 0),
            "trunk5": (0.7, 0, 0),
            "tail1": (0, 0.3, 0.5),
        },
    },
    belly=1.22,
    folded=((-0.25, -1.55, -1.55), (-0.75, 1.5, 1.55)),
    gesture=gesture,
)
