"""posture_node's parameters."""

from dataclasses import dataclass

from zoo_ar.settings import setting


@dataclass(frozen=True)
class ClassifierSettings:
    subjects: str = setting(
        "any", "Who may be in view of posture_node.", choices=("any", "people", "animals")
    )
    posture_models: str = setting("", "A folder of posture models. Empty is the shipped one.")
    calibration: str = setting(
        "", "A folder with left.yaml and, for stereo, right.yaml or, for posture, room.yaml."
    )
    ceiling_height: float = setting(
        3.0,
        "Metres above the floor of a fisheye that has no room.yaml. It looks straight down.",
        within=(1, 30),
    )


@dataclass(frozen=True)
class PostureSettings(ClassifierSettings):
    down_after: float = setting(
        10.0, "Seconds of lying after which a subject is down.", within=(0, 1e6)
    )
    empty_room: str = setting(
        "", "A picture with nobody in it. Without it, a subject is seen once it has moved."
    )
    contrast: int = setting(
        20, "Grey levels by which a subject differs from the background.", within=(3, 120)
    )
    least_size: float = setting(
        0.025,
        "A subject covers at least a square this share of the picture's longer side wide.",
        within=(0.002, 0.5),
    )
    posture_size: int = setting(
        640, "Larger pictures are reduced to this longer side.", within=(96, 4096)
    )
