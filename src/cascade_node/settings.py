"""cascade_node's parameters."""

from dataclasses import dataclass

from zoo_ar.recipe import RecipeSettings
from zoo_ar.runtime import RuntimeSettings
from zoo_ar.settings import setting


@dataclass(frozen=True)
class CascadeSettings(RuntimeSettings, RecipeSettings):
    models: str = setting("", "A model folder to use in place of the shipped one.")
    species: tuple[str, ...] = setting(
        (), "The species that may be named, with commas between them. Empty means all."
    )
    min_score: float = setting(0.5, "The detector's score that starts a track.", within=(0.05, 1))
    detector_size: int = setting(
        384, "The detector sees as many pixels as a 4:3 image of this width.", within=(128, 1280)
    )
    search_gap: float = setting(
        0.075, "The least seconds between two runs of the detector.", within=(0, 1)
    )
