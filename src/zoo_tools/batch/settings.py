"""The settings of `analyze`."""

from dataclasses import dataclass
from typing import Any

from cascade_node.settings import CascadeSettings
from hmd_driver.settings import InputSettings
from zoo_ar.settings import setting

EXPORTS = ("bag", "mot", "coco")


@dataclass(frozen=True)
class BatchSettings:
    """These change no result."""

    export: tuple[str, ...] = setting(
        (), f"More formats to write, with commas between them: {', '.join(EXPORTS)}."
    )
    jobs: int = setting(
        0, "Inputs to analyse at once. 0 means one for each core.", within=(0, 1024)
    )
    scheduler: str = setting(
        "", "The address of a Dask scheduler whose workers are to do the work."
    )


KINDS: tuple[Any, ...] = (BatchSettings, CascadeSettings, InputSettings)
