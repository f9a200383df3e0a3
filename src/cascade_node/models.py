"""A model folder: two ONNX networks, linear SVMs as plain arrays, and a versioned description."""

import json
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cascade_node.linear import Linear
from cascade_node.taught import TAUGHT
from zoo_ar.errors import ZooError
from zoo_ar.files import shipped, whole

FORMAT = 1
DESCRIPTION, DETECTOR, FEATURES = "model.json", "detector.onnx", "features.onnx"
HEADS = ("species", "posture", "movement", "gait", "heading")


@dataclass(frozen=True)
class Models:
    folder: Path
    species: Linear
    """Identity features to a species, or to "background"."""
    posture: Linear
    """Pose features to feeding, resting or standing, as learned from photos."""
    movement: Linear
    """The motion descriptor to moving or still."""
    gait: Linear
    """The same to running or walking. No one linear SVM could cut walking out of the middle."""
    heading: Linear
    """The heading descriptor to away, sideways or toward."""
    taught: Linear | None = None
    """The actions that `zoo-ar teach` added, each against all others."""


def load_models(folder: str | Path = "") -> Models:
    """The models in `folder`, or the shipped ones. Nothing in a model folder can run as code."""
    folder = Path(folder).expanduser() if folder else shipped("models")
    try:
        version = json.loads((folder / DESCRIPTION).read_bytes())["format"]
    except (OSError, ValueError, KeyError, TypeError):
        raise ZooError(
            f"{folder}: not a model folder, as it has no readable {DESCRIPTION}"
        ) from None
    if version != FORMAT:
        raise ZooError(f"{folder}: the models have format {version}; this zoo_ar reads {FORMAT}")
    taught = load_head(folder, TAUGHT) if (folder / f"{TAUGHT}.npz").exists() else None
    return Models(folder, **{name: load_head(folder, name) for name in HEADS}, taught=taught)


def load_head(folder: Path, name: str) -> Linear:
    path = folder / f"{name}.npz"
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            classes, bias = tuple(map(str, arrays["classes"])), arrays["bias"].astype(np.float32)
            weights = arrays["weights"].astype(np.float32).reshape(len(classes), -1)
            return Linear(classes, weights, bias.reshape(len(classes)))
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile):
        raise ZooError(f"{path}: missing or damaged") from None


def save_head(folder: Path, name: str, head: Linear) -> None:
    with whole(folder / f"{name}.npz") as path:
        weights, bias = head.weights.astype(np.float32), head.bias.astype(np.float32)
        np.savez(path, classes=np.array(head.classes), weights=weights, bias=bias)
    (folder / DESCRIPTION).write_text(json.dumps({"format": FORMAT}) + "\n")
