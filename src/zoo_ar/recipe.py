"""The setting that flow_node and cascade_node share."""

from dataclasses import dataclass

from zoo_ar.settings import setting


@dataclass(frozen=True)
class RecipeSettings:
    recipe: str = setting(
        "default",
        "The method: today's, or that of the 2011 thesis as a baseline.",
        choices=("default", "thesis"),
    )
