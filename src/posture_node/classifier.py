"""Standing or lying, by the networks of a posture model folder."""

import json
from pathlib import Path

import numpy as np
from scipy.special import softmax

from posture_node.room import Room
from posture_node.silhouette import Silhouette, picture
from zoo_ar.errors import ZooError
from zoo_ar.files import shipped
from zoo_ar.inference import Network

FORMAT, DESCRIPTION = 1, "model.json"
UPRIGHT, ROOM = "upright.onnx", "room.onnx"
"""The networks for a camera without a calibration, and for one with."""
CLASSES = ("person standing", "person lying", "animal standing", "animal lying")
SUBJECTS = {"any": slice(0, 4), "people": slice(0, 2), "animals": slice(2, 4)}


class Classifier:
    def __init__(self, models: str | Path = "", subjects: str = "any") -> None:
        folder = Path(models).expanduser() if models else shipped("models/posture")
        try:
            description = json.loads((folder / DESCRIPTION).read_bytes())
            version = description["posture_format"]
        except (OSError, ValueError, KeyError, TypeError, RecursionError):
            raise ZooError(f"{folder}: has no {DESCRIPTION} of posture models") from None
        if version != FORMAT:
            raise ZooError(
                f"{folder}: the models have format {version}; this zoo_ar reads {FORMAT}"
            )
        self._upright, self._room = Network(folder / UPRIGHT), Network(folder / ROOM)
        self._classes = SUBJECTS[subjects]

    def lying(self, silhouette: Silhouette, room: Room | None = None) -> float:
        """The probability that the subject lies. Without a room, the camera is upright."""
        network = self._room if room else self._upright
        margins = network(picture(silhouette, room)[None].astype(np.float32))
        return float(softmax(margins[self._classes])[1::2].sum())
