"""`zoo-ar posture train`: both networks, from synthetic silhouettes alone."""

import json
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from tqdm import tqdm

from posture_node.classifier import CLASSES, DESCRIPTION, FORMAT, ROOM, UPRIGHT
from posture_node.silhouette import picture
from zoo_ar.errors import ZooError
from zoo_ar.values import Array
from zoo_tools.posture.scenes import Sample, scenes
from zoo_tools.posture.settings import PostureTraining
from zoo_tools.train.extra import require_pytorch

CHECKED = 0.04
"""The size of the check on other bodies, as a share of the training set."""


def pictures(samples: Iterable[Sample]) -> tuple[Array, Array]:
    """What the network reads, packed into bits, and the labels."""
    progress = tqdm(samples, "Drawing", disable=None, leave=False)
    pairs = [(np.packbits(picture(s.silhouette, s.room), axis=-1), s.label) for s in progress]
    return np.array([packed for packed, _ in pairs]), np.array([label for _, label in pairs])


def train(out: Path, settings: PostureTraining) -> None:
    if out.exists():
        raise ZooError(f"{out} exists already; choose another folder")
    require_pytorch("training")
    from zoo_tools.posture.cnn import export, fit_cnn, predict

    out.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", dir=out.parent) as drafts:
        draft, scores = Path(drafts, out.name), {}
        draft.mkdir()
        for name, calibrated in ((UPRIGHT, False), (ROOM, True)):
            learned = pictures(scenes(settings.samples, calibrated, settings.seed))
            model = fit_cnn(*learned, settings.steps, settings.seed)
            export(model, draft / name)
            count = round(CHECKED * settings.samples)
            others, labels = pictures(scenes(count, calibrated, settings.seed + 1))
            scores[name] = round(float(np.mean(predict(model, others) % 2 == labels % 2)), 4)
            print(f"{name}: {scores[name]:.1%} standing against lying on other synthetic bodies")
        description = {"posture_format": FORMAT, "classes": CLASSES, "training": asdict(settings)}
        (draft / DESCRIPTION).write_text(json.dumps(description | {"check": scores}) + "\n")
        draft.rename(out)
    print(f"The models are in {out}. Use them with --posture-models or posture_models:=.")
