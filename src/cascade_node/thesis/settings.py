"""The thesis's choices. A model is trained with them and carries them."""

from dataclasses import dataclass

from zoo_ar.settings import setting

MIXES = ("appearance", "motion", "both")


@dataclass(frozen=True)
class ThesisSettings:
    window: int = setting(64, "The window's side in pixels, a multiple of 8.", within=(24, 128))
    stage1: str = setting("appearance", "What the detector reads.", choices=MIXES)
    stage1_signed: bool = setting(True, "Whether the detector's gradients keep their sign.")
    stage2: str = setting("motion", "What the action SVMs read.", choices=MIXES)
    stage2_signed: bool = setting(True, "Whether the action SVMs' gradients keep their sign.")
    frames: int = setting(10, "N, the frames in a multi-motion map.", within=(1, 100))
