"""What a worker is asked, and what it answers."""

import os
from dataclasses import dataclass
from pathlib import Path

from cascade_node.settings import CascadeSettings
from hmd_driver.settings import InputSettings
from zoo_ar.errors import ZooError

REPORT = "report.html"
EXTRAS = {"bag": "results", "mot": "mot.txt", "coco": "coco.json", "video": "annotated.mp4"}
"""What is written only on request, and its name in an input's folder."""
NOT_FOR_PHOTOS = ("bag", "video")


class SetupError(ZooError):
    """A fault that every input would meet, so that there is no point in going on."""


@dataclass(frozen=True)
class Method:
    """All that decides the results, apart from the input."""

    cascade: CascadeSettings
    reading: InputSettings
    stills: bool
    models: str
    """The digest of the models' files."""
    version: str


@dataclass(frozen=True)
class Job:
    source: Path
    method: Method
    extras: tuple[str, ...]
    scratch: Path
    """The worker writes only in this folder, and gives up if it disappears."""

    @property
    def progress(self) -> Path:
        """A file in which the worker keeps the frames done and the frames expected."""
        return self.scratch / "progress"


@dataclass(frozen=True)
class Summary:
    frames: int = 0
    animals: int = 0
    duration: float = 0.0
    """Seconds of footage. Stills have none."""
    warning: str = ""


def name_of(source: Path) -> str:
    """A file's stem, or a folder's name."""
    source = Path(os.path.normpath(source))
    return (source.name if os.path.isdir(source) else source.stem) or "input"  # noqa: PTH112
