"""The values that pass between the stages. Times are in seconds, images are BGR."""

from dataclasses import dataclass
from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

UNKNOWN_SPECIES = "animal"
ACTIONS = ("standing", "walking", "running", "feeding", "resting")
MOVING_ACTIONS = ("walking", "running")
DIRECTIONS = ("left", "right", "toward", "away")
LONGEST_STEP = 1.0
"""Seconds between two frames beyond which nothing is said about the motion between them."""
EYE_GAP = 0.03
"""Seconds by which the two eyes' stamps may differ."""


@dataclass(frozen=True)
class Flow:
    """The motion between one frame and the one before it."""

    field: Array
    """Height x width x 2, at reduced size, in source pixels a second, camera motion removed."""
    camera_motion: Array
    """The background's homography from an arbitrary earlier view to this frame, in pixels."""


@dataclass(frozen=True)
class Range:
    """Where an animal's visible surface is, in the left camera's optical frame."""

    position: tuple[float, float, float]
    sigma: float
    """Standard deviation along the line of sight, in metres."""


@dataclass(frozen=True)
class Animal:
    """One tracked animal in one frame. An action or direction that is not known is empty."""

    track_id: int
    box: tuple[float, float, float, float]
    """x0, y0, x1, y1 in the left image's pixels."""
    score: float
    species: str = UNKNOWN_SPECIES
    species_score: float = 0.0
    action: str = ""
    direction: str = ""
    action_score: float = 0.0
    range: Range | None = None

    @property
    def name(self) -> str:
        return self.species.replace("_", " ").capitalize()

    @property
    def label(self) -> str:
        """Such as "Elephant · walking left"."""
        return f"{self.name} · {self.action} {self.direction}".rstrip(" ·")


@dataclass(frozen=True)
class Frame:
    """What the headset sees at one moment."""

    time: float
    left: Array
    right: Array | None = None
    right_delay: float = 0.0
    """How much later than the left image the right one was taken."""
    name: str = ""
    """The file's name, for a frame from an image folder."""
