"""The options of `zoo-ar train`."""

from dataclasses import dataclass

from zoo_ar.settings import setting

STAGES = ("detector", "species", "actions", "thesis")


@dataclass(frozen=True)
class TrainSettings:
    stages: tuple[str, ...] = setting(STAGES, "What to train. The rest is copied from --base.")
    base: str = setting("", "The model folder to copy from. Empty is the shipped one.")
    steps: int = setting(9000, "The detector's training steps.", within=(1, 1e7))
    seed: int = setting(0, "The seed of everything random.", within=(0, 2**31))
    relabel: str = setting("lion_*", "Photos whose boxes the teacher replaces.")
    hold_out: tuple[str, ...] = setting(("elephant_marsh",), "Scenes to keep out of training.")
