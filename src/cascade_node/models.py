"""A model folder: two ONNX networks, linear SVMs as plain arrays, and a versioned description."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cascade_node.appearance import Features
from cascade_node.detector import Detector
from cascade_node.linear import Linear
from cascade_node.motion_map import MotionMap
from cascade_node.settings import CascadeSettings
from cascade_node.taught import TAUGHT, describe_taught
from zoo_ar.errors import ZooError
from zoo_ar.files import open_arrays, shipped, whole
from zoo_ar.values import Array

FORMAT = 1
DESCRIPTION, DETECTOR, FEATURES = "model.json", "detector.onnx", "features.onnx"
HEADS = ("species", "posture", "movement", "gait", "heading")
CLASSES = {
    "posture": ("feeding", "resting", "standing"),
    "movement": ("moving", "still"),
    "gait": ("running", "walking"),
    "heading": ("along", "sideways"),
}
LARGEST_ARRAYS = 256_000_000
"""Bytes in one .npz file, unpacked."""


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
    """The heading descriptor to along the line of sight, or sideways."""
    taught: Linear | None = None
    """The actions that `zoo-ar teach` added, each against all others."""


def load_models(folder: str | Path = "") -> Models:
    """The models in `folder`, which are tried first, or else the shipped ones."""
    models = read_models(folder)
    if folder:
        try_models(models, *compile_networks(models.folder, CascadeSettings()))
    return models


def read_models(folder: str | Path = "") -> Models:
    """The same, not yet tried. Nothing in a model folder can run as code."""
    folder = Path(folder).expanduser() if folder else shipped("models")
    try:
        version = json.loads((folder / DESCRIPTION).read_bytes())["format"]
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        raise ZooError(
            f"{folder}: not a model folder, as it has no readable {DESCRIPTION}"
        ) from None
    if version != FORMAT:
        raise ZooError(f"{folder}: the models have format {version}; this zoo_ar reads {FORMAT}")
    taught = load_head(folder, TAUGHT) if (folder / f"{TAUGHT}.npz").exists() else None
    return Models(folder, **{name: load_head(folder, name) for name in HEADS}, taught=taught)


def compile_networks(folder: Path, settings: CascadeSettings) -> tuple[Detector, Features]:
    """Both at once, as compiling is half of the cascade's start."""
    with ThreadPoolExecutor() as pool:
        features = pool.submit(Features, folder / FEATURES, settings)
        return Detector(folder / DETECTOR, settings.detector_size, settings), features.result()


def try_models(models: Models, detector: Detector, features: Features) -> None:
    """Run the networks once, and refuse any part that does not fit the one before it."""
    from cascade_node.actions import Evidence  # That module needs this one.

    folder, image = models.folder, np.full((48, 64, 3), 128, np.uint8)
    try:
        path = folder / DETECTOR
        np.asarray_chkfinite(detector.detect(image, 0.0)).max()
        path = folder / FEATURES
        identity, pose = map(np.asarray_chkfinite, features.look(image, np.array([0, 0, 64, 48])))
        if pose.ndim != 1 or not pose.size:
            raise ValueError
    except (RuntimeError, ValueError, IndexError):
        raise ZooError(f"{path}: damaged, or a network for another job") from None
    _check_head(models, "species", identity)
    _check_head(models, "posture", pose)
    motion = MotionMap()
    evidence = Evidence(0.1, motion.channels, 0.0, pose, motion.course)
    _check_head(models, "movement", evidence.for_gait(models.posture))
    _check_head(models, "gait", evidence.for_gait(models.posture))
    _check_head(models, "heading", evidence.for_heading())
    if models.taught:
        _check_head(models, TAUGHT, describe_taught(motion.channels, 0.0, pose))


def _check_head(models: Models, name: str, features: Array) -> None:
    head, path = getattr(models, name), models.folder / f"{name}.npz"
    if head.classes != CLASSES.get(name, head.classes):
        raise ZooError(f"{path}: its classes must be {', '.join(CLASSES[name])}")
    if head.weights.shape[1:] != features.shape:
        raise ZooError(
            f"{path}: was made for other models, as it reads {head.weights.shape[1]} values "
            f"and not {features.size}"
        )


def load_head(folder: Path, name: str) -> Linear:
    with open_arrays(folder / f"{name}.npz", LARGEST_ARRAYS) as arrays:
        classes = tuple(map(str, arrays["classes"]))
        weights, bias = (np.asarray_chkfinite(arrays[n], "f4") for n in ("weights", "bias"))
        return Linear(classes, weights.reshape(len(classes), -1), bias.reshape(len(classes)))


def save_head(folder: Path, name: str, head: Linear) -> None:
    with whole(folder / f"{name}.npz") as path:
        weights, bias = head.weights.astype(np.float32), head.bias.astype(np.float32)
        np.savez(path, classes=np.array(head.classes), weights=weights, bias=bias)
    with whole(folder / DESCRIPTION) as path:
        path.write_text(json.dumps({"format": FORMAT}) + "\n")
