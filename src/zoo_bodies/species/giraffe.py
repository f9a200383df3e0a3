"""A reticulated giraffe, 4.7 m to the ossicones."""

import numpy as np

from zoo_ar.values import Array
from zoo_bodies.loft import Bones, Tube
from zoo_bodies.paint import mix, noise, ramp
from zoo_bodies.quadruped import Gait, Species, leg

BONES: Bones = {
    "body": ("", 0, 0, 2.25),
    "neck1": ("body", 0.55, 0, 2.55),
    "neck2": ("neck1", 0.92, 0, 3.1),
    "neck3": ("neck2", 1.22, 0, 3.7),
    "head": ("neck3", 1.52, 0, 4.34),
    "jaw": ("head", 1.68, 0, 4.28),
    "ear": ("head", 1.53, 0.09, 4.44),
    "tail1": ("body", -0.93, 0, 2.38),
    "tail2": ("tail1", -1.07, 0, 1.8),
    **leg("fore", 0.2, (0.62, 2.35), (0.5, 1.82), (0.53, 1.02), (0.52, 0.2)),
    **leg("hind", 0.19, (-0.66, 2.25), (-0.54, 1.78), (-0.88, 1.1), (-0.82, 0.2)),
}

TORSO = [
    (-0.980, 2.280, -0.980, 2.120, 0.050, "body"),
    (-0.900, 2.440, -0.920, 1.950, 0.210, "body"),
    (-0.640, 2.580, -0.620, 1.830, 0.320, "body"),
    (-0.280, 2.670, -0.220, 1.720, 0.390, "body"),
    (0.050, 2.820, 0.200, 1.680, 0.390, "body"),
    (0.300, 2.990, 0.620, 1.780, 0.330, "body"),
    (0.480, 3.090, 0.900, 2.220, 0.270, "body"),
    (0.660, 3.240, 1.000, 2.760, 0.185, "body+neck1"),
    (0.870, 3.520, 1.170, 3.250, 0.135, "neck1+neck2"),
    (1.100, 3.880, 1.350, 3.700, 0.108, "neck2+neck3"),
    (1.300, 4.220, 1.520, 4.060, 0.095, "neck3"),
    (1.450, 4.440, 1.630, 4.270, 0.085, "neck3+head"),
    (1.550, 4.450, 1.610, 4.390, 0.030, "head"),
]
HEAD = [
    (1.450, 4.420, 1.450, 4.300, 0.040, "head"),
    (1.560, 4.510, 1.530, 4.200, 0.110, "head"),
    (1.730, 4.520, 1.660, 4.170, 0.135, "head"),
    (1.870, 4.410, 1.800, 4.170, 0.095, "head"),
    (2.000, 4.300, 1.950, 4.150, 0.064, "head"),
    (2.110, 4.240, 2.060, 4.110, 0.066, "head"),
    (2.160, 4.160, 2.140, 4.110, 0.025, "head"),
]
JAW = [
    (1.700, 4.280, 1.670, 4.170, 0.060, "jaw"),
    (1.880, 4.220, 1.850, 4.125, 0.055, "jaw"),
    (2.060, 4.150, 2.030, 4.070, 0.050, "jaw"),
    (2.110, 4.100, 2.100, 4.075, 0.020, "jaw"),
]
EAR = [
    (1.550, 4.420, 1.500, 4.420, 0.020, "ear"),
    (1.560, 4.520, 1.460, 4.520, 0.045, "ear"),
    (1.540, 4.620, 1.450, 4.610, 0.040, "ear"),
    (1.480, 4.710, 1.465, 4.705, 0.006, "ear"),
]
OSSICONE = [
    (1.660, 4.460, 1.560, 4.450, 0.042, "head"),
    (1.605, 4.590, 1.550, 4.575, 0.026, "head"),
    (1.585, 4.680, 1.515, 4.660, 0.034, "head"),
    (1.555, 4.710, 1.525, 4.700, 0.014, "head"),
]
MANE = [
    (0.250, 2.980, 0.280, 2.920, 0.010, "body"),
    (0.430, 3.140, 0.500, 3.050, 0.025, "body"),
    (0.590, 3.300, 0.690, 3.210, 0.025, "body+neck1"),
    (0.790, 3.580, 0.900, 3.500, 0.025, "neck1+neck2"),
    (1.020, 3.940, 1.130, 3.860, 0.025, "neck2+neck3"),
    (1.230, 4.270, 1.330, 4.200, 0.025, "neck3"),
    (1.430, 4.480, 1.470, 4.420, 0.010, "neck3+head"),
]
TAIL = [
    (-0.920, 2.440, -0.880, 2.330, 0.045, "body"),
    (-1.050, 2.220, -0.980, 2.200, 0.030, "tail1"),
    (-1.090, 1.800, -1.050, 1.800, 0.020, "tail1+tail2"),
    (-1.110, 1.500, -1.060, 1.500, 0.022, "tail2"),
    (-1.150, 1.250, -1.030, 1.250, 0.050, "tail2"),
    (-1.100, 0.920, -1.085, 0.920, 0.008, "tail2"),
]
FORE = [
    (0.580, 2.800, 0.420, 2.800, 0.030, "body"),
    (0.880, 2.330, 0.270, 2.330, 0.150, "body+fore1"),
    (0.710, 1.860, 0.350, 1.860, 0.125, "fore1+fore2"),
    (0.625, 1.520, 0.420, 1.520, 0.080, "fore2"),
    (0.585, 1.150, 0.470, 1.150, 0.053, "fore2"),
    (0.620, 1.020, 0.455, 1.020, 0.075, "fore2+fore3"),
    (0.578, 0.870, 0.480, 0.870, 0.046, "fore3"),
    (0.562, 0.330, 0.478, 0.330, 0.040, "fore3"),
    (0.585, 0.200, 0.455, 0.200, 0.060, "fore3+fore4"),
    (0.605, 0.115, 0.480, 0.115, 0.058, "fore4"),
    (0.670, 0.000, 0.470, 0.000, 0.082, "fore4"),
]
HIND = [
    (-0.560, 2.530, -0.760, 2.480, 0.030, "body"),
    (-0.330, 2.220, -0.980, 2.220, 0.165, "body+hind1"),
    (-0.380, 1.840, -0.900, 1.880, 0.140, "hind1+hind2"),
    (-0.590, 1.500, -0.870, 1.550, 0.085, "hind2"),
    (-0.765, 1.200, -0.910, 1.240, 0.055, "hind2"),
    (-0.795, 1.070, -0.975, 1.120, 0.066, "hind2+hind3"),
    (-0.815, 0.920, -0.925, 0.920, 0.046, "hind3"),
    (-0.785, 0.330, -0.870, 0.330, 0.040, "hind3"),
    (-0.755, 0.200, -0.885, 0.200, 0.058, "hind3+hind4"),
    (-0.735, 0.115, -0.860, 0.115, 0.056, "hind4"),
    (-0.680, 0.000, -0.870, 0.000, 0.078, "hind4"),
]


def _cells(rng: np.random.Generator, u: Array, v: Array) -> tuple[Array, Array]:
    """The distance to the nearest border between Voronoi cells, and a random value per cell."""
    offsets = rng.uniform(0.1, 0.9, (2, 1024)).astype(np.float32)
    steps = np.mgrid[-1:2, -1:2].reshape(2, 9, 1, 1).astype(np.float32)
    points = np.array([u, v], np.float32)[:, None]
    column, row = (np.floor(points) + steps).astype(np.int32) & 31
    sites = 32 * row + column
    du, dv = offsets.take(sites, axis=1) + steps - points % 1
    squares = du * du + dv * dv
    nearest = squares.argmin(0)[None]
    u0, v0, site = (np.take_along_axis(a, nearest, 0) for a in (du, dv, sites))
    apart = np.sqrt((du - u0) ** 2 + (dv - v0) ** 2)
    border = (squares - squares.min(0) + 1e-6) / (2 * apart + 1e-9)
    return border.min(0), rng.random(1024)[site[0]]


def coat(seed: int, part: str, points: Array, normals: Array) -> Array:
    rng = np.random.default_rng(seed)
    x, y, z = points.transpose(2, 0, 1)
    brown = mix((0.62, 0.34, 0.14), (0.38, 0.2, 0.1), np.array(rng.random()))
    size, line, cream = rng.uniform(0.19, 0.24), rng.uniform(0.05, 0.09), (0.9, 0.82, 0.66)
    u, v, strength = x / size, z / size, np.ones_like(x)
    if part == "torso":
        around = np.linalg.norm(np.diff(points, axis=1, prepend=points[:, :1]), axis=2).cumsum(1)
        along = np.linalg.norm(np.diff(points, axis=0, prepend=points[:1]), axis=2).mean(1).cumsum()
        u, v = along[:, None] / size + 0 * x, (around - around[:, -1:] / 2) / size * 1.1
        strength = ramp(1.68, 1.85, z)
    elif part in ("fore", "hind"):
        shrink = 1 + 0.7 * ramp(2.1, 1.4, z)
        u = (x - x.mean(1, keepdims=True)) / size * shrink + 0.8 * normals[..., 0]
        v, strength = v - 3 * ramp(2.3, 0.6, z), ramp(0.55, 1.5, z)
    elif part in ("head", "jaw"):
        u, v, strength = u * 3, v * 3, 0.8 * ramp(1.95, 1.7, x)
    border, value = _cells(rng, *(a + 0.05 * noise(rng, u * 3, v * 3) for a in (u, v)))
    patch = brown * (0.8 + 0.4 * value - 0.35 * ramp(0.1, 0.5, border))[..., None]
    colour = mix(cream, patch, ramp(line - 0.025, line + 0.025, border) * strength)
    black = ramp(0.12, 0.09, z)
    if part == "head":
        colour = mix(colour, brown, 0.8 * ramp(0.3, 0.9, normals[..., 2]))
        eye = ramp(0.042, 0.028, np.hypot(x - 1.745, z - 4.41))
        black = np.maximum(eye, 0.5 * ramp(2.0, 2.13, x))
    elif part == "ossicone":
        colour, black = mix(brown, cream, 0.3 + 0 * z), ramp(4.61, 4.66, z)
    elif part == "ear":
        colour = mix(cream, brown, 0.5 * ramp(0.2, 0.1, y))
    elif part == "mane":
        colour = mix(brown, cream, 0.1 + 0.1 * noise(rng, x * 30, z * 30))
    elif part == "tail":
        black = ramp(1.58, 1.45, z)
    colour = mix(colour, (0.09, 0.07, 0.06), black)
    return colour * (1 + 0.05 * noise(rng, x * 25, z * 18 + y * 15, 2))[..., None]


GIRAFFE = Species(
    BONES,
    [
        Tube("torso", TORSO, sides=14, egg=0.2),
        Tube("head", HEAD, rings=1.5, egg=-0.1, onto="torso"),
        Tube("jaw", JAW, sides=6, rings=1),
        Tube("ear", EAR, sides=6, rings=1, y=0.08, turn=(-1.05, -0.3, 0.2)),
        Tube("ossicone", OSSICONE, sides=6, rings=1, y=0.055, turn=(-0.15, 0, 0)),
        Tube("mane", MANE, sides=4),
        Tube("tail", TAIL, sides=6, rings=1),
        Tube("fore", FORE, rings=1.5, y=0.2, onto="torso"),
        Tube("hind", HIND, rings=1.5, y=0.19, onto="torso"),
    ],
    coat,
    walk=Gait(1.4, 0.58, 0.64, (0.14, 0.64, 0, 0.5), lift=0.16, bounce=0.02, rock=0.01),
    run=Gait(5.5, 1.1, 0.34, (0.42, 0.56, 0, 0.14), lift=0.5, bounce=0.08, rock=0.07),
    postures={
        "walking": {"neck1": (0, 0.15, 0), "head": (0, -0.1, 0)},
        "running": {"neck1": (0, 0.3, 0), "head": (0, -0.3, 0), "tail1": (0, 1.1, 0)},
        "feeding": {
            "body": (0, 0.13, 0),
            "neck1": (0, 1.3, 0),
            "neck2": (0, 0.45, 0),
            "neck3": (0, 0.15, 0),
            "head": (0, -1.05, 0),
        },
        "resting": {"neck1": (0, -0.2, 0.1), "head": (0, 0.2, 0), "tail1": (0, 0.9, 0.6)},
    },
    belly=1.72,
    folded=((0.1, -1.5, 1.58), (-0.9, 1.38, -1.55)),
    straddle=0.8,
    stoop=0.08,
)
