"""The thesis's SVMs, which lie in `thesis/` of a model folder."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from cascade_node.linear import Linear
from cascade_node.models import DESCRIPTION, load_head, save_head
from cascade_node.thesis.hog import action_hog, detector_hog
from cascade_node.thesis.settings import ThesisSettings
from zoo_ar.errors import ZooError
from zoo_ar.files import shipped, whole
from zoo_ar.settings import parse
from zoo_ar.values import Array

FORMAT = 1
FOLDER = "thesis"


@dataclass(frozen=True)
class ThesisModels:
    settings: ThesisSettings
    scale: float
    """The flow that spans a motion map's greys, in image widths a second."""
    species: Linear
    """One detector for each species. Its margins are the SVMs' own, as are those of `actions`."""
    shapes: Array
    """Each species' usual width and height, as shares of the window that finds it."""
    actions: dict[str, Linear]
    """One SVM for each action, such as `walking_left`, of the species that have any."""


def load_thesis(models: str | Path = "", name: str = FOLDER) -> ThesisModels:
    """The thesis's models from a model folder, or the shipped ones."""
    folder = (Path(models).expanduser() if models else shipped("models")) / name
    path = folder / DESCRIPTION
    try:
        about = json.loads(path.read_bytes())
        if about["format"] != FORMAT:
            raise ZooError(f"{path}: has format {about['format']}; this zoo_ar reads {FORMAT}")
        settings, scale = parse(ThesisSettings, about["settings"]), float(about["scale"])
        species = load_head(folder, "detectors")
        shapes = np.asarray_chkfinite(about["shapes"], float).reshape(len(species.classes), 2)
        actions = {kind: load_head(folder, f"{kind}_actions") for kind in about["actions"]}
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise ZooError(f"{path}: missing or damaged; `zoo-ar thesis train` writes it") from None
    heads = [(species, detector_hog(settings))]
    heads += [(head, action_hog(settings)) for head in actions.values()]
    if any(head.weights.shape[1] != hog.length for head, hog in heads) or not scale > 0:
        raise ZooError(f"{path}: does not describe the SVMs beside it")
    return ThesisModels(settings, scale, species, shapes, actions)


def save_thesis(models: Path, thesis: ThesisModels, name: str = FOLDER) -> None:
    folder = models / name
    save_head(folder, "detectors", thesis.species)
    for species, head in thesis.actions.items():
        save_head(folder, f"{species}_actions", head)
    about = {
        "format": FORMAT,
        "settings": asdict(thesis.settings),
        "scale": round(thesis.scale, 6),
        "shapes": thesis.shapes.round(3).tolist(),
        "actions": list(thesis.actions),
    }
    with whole(folder / DESCRIPTION) as path:
        path.write_text(json.dumps(about, indent=2) + "\n")
