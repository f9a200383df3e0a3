"""The options of `zoo-ar thesis`."""

from dataclasses import dataclass

from cascade_node.thesis.settings import ThesisSettings
from zoo_ar.settings import setting
from zoo_tools.train.settings import TrainSettings

PARTS = ("detection", "directions", "kth", "weizmann")
RECIPES = ("thesis", "default")
FRAME_COUNTS = (1, 5, 10, 20)
LEFT_AND_RIGHT = ("walking_left", "walking_right")


@dataclass(frozen=True)
class ThesisTraining(ThesisSettings):
    species: tuple[str, ...] = setting(("elephant",), "The species that get a detector.")
    actions: tuple[str, ...] = setting(
        LEFT_AND_RIGHT, "The actions that get an SVM, for each species that the clips show."
    )
    models: str = setting("", "The default recipe's model folder, which finds the clips' animals.")
    seed: int = setting(0, "The seed of everything random.", within=(0, 2**31))
    hold_out: tuple[str, ...] = setting(TrainSettings.hold_out, "Scenes to keep out of training.")


@dataclass(frozen=True)
class ExperimentSettings:
    parts: tuple[str, ...] = setting(PARTS, "The experiments to run.")
    recipes: tuple[str, ...] = setting(RECIPES, "Whose action stage runs on KTH and Weizmann.")
    kth: str = setting("", "A copy of KTH, with its 00sequences.txt. Empty is DATA/kth.")
