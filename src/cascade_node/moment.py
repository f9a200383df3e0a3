"""What the cascade hands its recipe for each frame."""

from dataclasses import dataclass

from zoo_ar.camera import Camera
from zoo_ar.values import Array, Frame


@dataclass(frozen=True)
class Moment:
    frame: Frame
    camera: Camera
    field: Array | None
    """The flow, if there is any."""
    elapsed: float
    """Seconds since the last frame, and zero for the first."""
    turning: bool
    """Whether the head turns so fast that the picture is a blur."""
    zoom: float
    """The factor by which the background grew."""
