"""People of varied build. At rest one stands at the origin, faces along x and lets the arms hang.

Negative pitch swings a limb forward, so a knee bends by positive pitch and an elbow by negative.
Positive roll swings a limb to the body's left.
"""

from dataclasses import replace

import numpy as np

from zoo_ar.values import Array
from zoo_bodies.body import Body, Skeleton, rotations
from zoo_bodies.loft import Bones, Tube, loft
from zoo_bodies.quadruped import Angles

HEIGHT = 1.75
"""Metres. The tables describe a person of this height."""
BONES: Bones = {
    "pelvis": ("", 0, 0, 0.98),
    "chest": ("pelvis", 0, 0, 1.12),
    "head": ("chest", 0, 0, 1.52),
    "upper_arm": ("chest", 0, 0.185, 1.42),
    "forearm": ("upper_arm", -0.01, 0.22, 1.12),
    "hand": ("forearm", 0, 0.235, 0.87),
    "thigh": ("pelvis", 0, 0.09, 0.92),
    "shin": ("thigh", 0.005, 0.095, 0.5),
    "foot": ("shin", -0.02, 0.1, 0.08),
}
TORSO = [
    (0.030, 0.830, -0.050, 0.830, 0.060, "pelvis"),
    (0.095, 0.900, -0.120, 0.900, 0.165, "pelvis"),
    (0.105, 1.000, -0.105, 1.000, 0.160, "pelvis"),
    (0.110, 1.120, -0.085, 1.120, 0.142, "pelvis+chest"),
    (0.125, 1.280, -0.105, 1.280, 0.160, "chest"),
    (0.095, 1.400, -0.110, 1.410, 0.180, "chest"),
    (0.050, 1.455, -0.080, 1.475, 0.140, "chest"),
    (0.040, 1.490, -0.055, 1.510, 0.055, "chest"),
]
HEAD = [
    (0.045, 1.460, -0.060, 1.480, 0.056, "chest"),
    (0.055, 1.515, -0.055, 1.545, 0.053, "chest+head"),
    (0.105, 1.540, -0.065, 1.580, 0.064, "head"),
    (0.115, 1.630, -0.090, 1.645, 0.078, "head"),
    (0.095, 1.710, -0.075, 1.710, 0.068, "head"),
    (0.035, 1.750, -0.020, 1.750, 0.022, "head"),
]
ARM = [
    (0.025, 1.465, -0.030, 1.465, 0.022, "chest+upper_arm"),
    (0.058, 1.400, -0.060, 1.400, 0.052, "upper_arm"),
    (0.046, 1.250, -0.056, 1.250, 0.045, "upper_arm"),
    (0.030, 1.120, -0.050, 1.120, 0.039, "upper_arm+forearm"),
    (0.036, 1.030, -0.046, 1.030, 0.039, "forearm"),
    (0.028, 0.870, -0.028, 0.870, 0.023, "forearm+hand"),
    (0.050, 0.790, -0.040, 0.790, 0.020, "hand"),
    (0.022, 0.700, -0.012, 0.700, 0.010, "hand"),
]
LEG = [
    (0.060, 1.000, -0.070, 1.000, 0.050, "pelvis"),
    (0.095, 0.880, -0.105, 0.880, 0.088, "pelvis+thigh+thigh"),
    (0.090, 0.720, -0.075, 0.720, 0.078, "thigh"),
    (0.068, 0.570, -0.052, 0.570, 0.058, "thigh"),
    (0.062, 0.500, -0.052, 0.500, 0.054, "thigh+shin"),
    (0.040, 0.370, -0.080, 0.370, 0.056, "shin"),
    (0.018, 0.160, -0.058, 0.160, 0.036, "shin"),
    (0.020, 0.060, -0.060, 0.060, 0.035, "shin+foot"),
]
FOOT = [
    (-0.080, 0.060, -0.080, 0.010, 0.020, "foot"),
    (-0.020, 0.110, -0.030, 0.000, 0.040, "foot"),
    (0.100, 0.060, 0.100, 0.000, 0.048, "foot"),
    (0.190, 0.030, 0.190, 0.005, 0.025, "foot"),
]
TUBES = [
    Tube("torso", TORSO, sides=12, rings=1.5),
    Tube("head", HEAD, sides=10, rings=1.4),
    Tube("arm", ARM, rings=1, y=(0.16, 0.19, 0.21, 0.22, 0.227, 0.235, 0.238, 0.236)),
    Tube("leg", LEG, rings=1.3, y=(0.08, 0.088, 0.092, 0.094, 0.095, 0.098, 0.1, 0.1)),
    Tube("foot", FOOT, sides=6, rings=1, y=0.1),
]
LEVELS = (0, 0.5, 0.95, 1.12, 1.42, 1.52, HEIGHT)
"""The heights of sole, knee, hip, waist, shoulder, neck and crown."""
PLUMP = np.array([0.3, 0.7, 1.0, 1.4, 0.6, 0.3, 0.1])
"""How much the body thickens at each of LEVELS as it gains weight."""


def human(seed: int) -> Body:
    """One adult, 1.52 to 1.95 m tall, with their own weight, figure and length of leg."""
    rng = np.random.default_rng(seed)
    girths = 1 + rng.uniform(-0.1, 0.3) * PLUMP + rng.uniform(-0.06, 0.06, len(LEVELS))
    heights = LEVELS + rng.uniform(-0.04, 0.04) * np.array([0, 0.5, 1, 0.8, 0.2, 0, 0])
    spread = 1 + 0.6 * (girths[2:5].mean() - 1)

    def lifted(z: float) -> float:
        return float(np.interp(z, LEVELS, heights))

    def built(tube: Tube) -> Tube:
        sections = []
        for ax, az, bx, bz, width, bone in tube.sections:
            girth = float(np.interp(az, LEVELS, girths)) ** (0.6 if tube.name == "arm" else 1)
            sections.append((ax * girth, lifted(az), bx * girth, lifted(bz), width * girth, bone))
        return replace(tube, sections=sections, y=np.multiply(tube.y, spread).tolist())

    bones = {name: (up, x, y * spread, lifted(z)) for name, (up, x, y, z) in BONES.items()}
    shirt, trousers, skin = *rng.uniform(0.1, 0.8, (2, 3)), np.multiply((1, 0.76, 0.62), 0.8)
    colours = {"torso": shirt, "arm": shirt, "leg": trousers, "foot": trousers / 3, "head": skin}
    size = rng.uniform(1.52, 1.95) / HEIGHT
    return loft(
        bones,
        [built(tube) for tube in TUBES],
        lambda part, points, _: np.broadcast_to(colours[part], points.shape),
        np.array([size**0.7, size**0.7, size]),
    )


def posed(skeleton: Skeleton, angles: Angles) -> Array:
    """Each bone's 4 x 4 transform, with the root's pivot in place. Other joints stay at rest."""
    table = np.zeros((len(skeleton.names), 3))
    for bone, turn in angles.items():
        table[skeleton.index[bone]] = turn
    return skeleton.pose(rotations(table), np.zeros_like(table))
