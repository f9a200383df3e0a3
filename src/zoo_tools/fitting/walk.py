"""A synthetic walk with known joints, and cameras to see it with."""

from dataclasses import replace

import numpy as np

from posture_node.room import Room, fisheye
from zoo_ar.camera import Camera
from zoo_ar.pose import BODY_FROM_OPTICAL
from zoo_ar.values import Array
from zoo_bodies import Resident, Step
from zoo_bodies.body import Body, rotations
from zoo_bodies.human import human, posed
from zoo_bodies.quadruped import Angles

FPS = 30
RADIUS, SPEED, CADENCE = 1.2, 1.1, 0.9
"""A person's circle in metres, metres a second, and strides a second."""


def four_views(lens: str, body: Body, width: int = 1280) -> list[Room]:
    """16:9 cameras around a body's walk: `pinhole` with barrel distortion, or `fisheye`."""
    size = width, width * 9 // 16
    if lens == "fisheye":
        camera, away, up = fisheye(*size, 0.36 * width, -0.03, 0.004), 2.7, 2.6
    else:
        barrel = np.array([-0.2, 0.05, 0.001, -0.001, 0])
        camera, away, up = replace(Camera.pinhole(*size, 0.7 * width), distortion=barrel), 4.4, 2.0
    scale = max(1, np.ptp(body.mesh.positions, axis=0).max() / 2)
    return [
        Room(
            camera,
            rotations(np.array([0, np.arctan2(up - 0.75, away), bearing + np.pi]))
            @ BODY_FROM_OPTICAL,
            scale * np.array([away * np.cos(bearing), away * np.sin(bearing), up]),
        )
        for bearing in np.radians([35, 135, 205, 310])
    ]


def walk(kind: str, seed: int, frames: int) -> tuple[Body, Array]:
    """An individual of its own build, and its bones' transforms in each frame."""
    times, start = np.arange(frames) / FPS, 2.4 * seed
    if kind == "human":
        body = human(seed)
        return body, np.array([_stride(body, start + time) for time in times])
    place = (-1.5 * np.cos(start), -1.5 * np.sin(start))
    animal = Resident(kind, place, np.degrees(start), [Step("walking", 60)], seed, head_start=0.5)
    return animal.body, np.array([animal.state(time).bones for time in times])


def _stride(body: Body, time: float) -> Array:
    """Anticlockwise around the origin, with the lower foot on the floor."""
    phase, around = 2 * np.pi * CADENCE * time, SPEED / RADIUS * time
    angles: Angles = {
        "pelvis": (0.04 * np.sin(phase), 0.04, around + np.pi / 2 - 0.1 * np.cos(phase)),
        "chest": (-0.06 * np.sin(phase), 0.03, 0.18 * np.cos(phase)),
        "head": (0, 0.08 + 0.1 * np.sin(1.3 * time), 0.3 * np.sin(0.9 * time)),
    }
    for side, outward, since_heel_strike in ((".l", 1, phase), (".r", -1, phase + np.pi)):
        swing = np.cos(since_heel_strike)
        loading, pushing, swinging = np.exp(
            (5, 8, 3.2) * (np.cos(since_heel_strike - np.array([0.9, 3.9, 4.55])) - 1)
        )
        angles |= {
            "thigh" + side: (0, -0.14 - 0.34 * swing - 0.2 * swinging, 0.1 * outward),
            "shin" + side: (0, 0.05 + 0.25 * loading + 1.0 * swinging, 0),
            "foot" + side: (0, 0.35 * pushing - 0.08, 0),
            "upper_arm" + side: (0.1 * outward, 0.05 + 0.35 * swing, -0.15 * outward),
            "forearm" + side: (0, -0.45 + 0.22 * swing, 0),
            "hand" + side: (0, 0.1 * swing, 0),
        }
    pose = posed(body.skeleton, angles)
    sole = body.mesh.skin(pose)[:, 2].min()
    pose[:, :3, 3] += RADIUS * np.cos(around), RADIUS * np.sin(around), -sole
    return pose
