"""Articulated bodies, and a simulated zoo of them with exact ground truth."""

from zoo_bodies.head import head_pose
from zoo_bodies.landscape import Landscape
from zoo_bodies.renderer import ZooRenderer
from zoo_bodies.resident import Resident, State
from zoo_bodies.track import Step
from zoo_bodies.truth import Sighting, Truth
from zoo_bodies.zoo import CLIP_SECONDS, DEMO_SECONDS, Zoo

__all__ = [
    "CLIP_SECONDS",
    "DEMO_SECONDS",
    "Landscape",
    "Resident",
    "Sighting",
    "State",
    "Step",
    "Truth",
    "Zoo",
    "ZooRenderer",
    "head_pose",
]
