"""flow_node's parameters."""

from dataclasses import dataclass

from zoo_ar.recipe import RecipeSettings
from zoo_ar.settings import setting


@dataclass(frozen=True)
class FlowSettings(RecipeSettings):
    flow_size: int = setting(256, "Pixels along the flow field's longer side.", within=(96, 1280))
