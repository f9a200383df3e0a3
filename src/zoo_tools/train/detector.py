"""Trains the one-class detector."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from tqdm import trange

from cascade_node.detector import Detector
from cascade_node.settings import CascadeSettings
from zoo_ar.images import read_image
from zoo_tools.metrics import rank
from zoo_tools.train.augment import compose
from zoo_tools.train.export import export_onnx
from zoo_tools.train.network import (
    DetectorNetwork,
    ExportedDetector,
    detection_loss,
    half_precision,
)
from zoo_tools.train.photos import Photo, from_teacher, photos_under, read_photos, without_twins
from zoo_tools.train.renders import rendered_photos
from zoo_tools.train.teacher import teach_boxes

BATCH = 16
CANVASES = [(384, 288), (320, 256), (320, 256), (288, 288), (256, 320), (384, 224)]
HEAD_RATE, BACKBONE_RATE = 2e-3, 2e-4
SHARES = {"labelled": 0.50, "taught": 0.31, "empty": 0.19}
"""How often each kind of photo is drawn."""
RENDER_SHARE = 0.04
"""The share of our own renders in the second half of the steps."""
RENDERED_ZOOS = 150


def gather_photos(data: Path, relabel: str, work: Path) -> dict[str, list[Photo]]:
    """The training photos by kind. The teacher boxes the species photos and those in `relabel`."""
    given = read_photos(data / "photos", "train")
    paths = [photo.path for photo in given if relabel and photo.path.match(relabel)]
    replaced = {path.name for path in paths}
    paths += photos_under(data, "species/train/*")
    taught = [
        from_teacher(f"{path.parent.name}/{path.name}", read_image(path), found)
        for path, found in teach_boxes(paths, work / "teacher.jsonl").items()
    ]
    given, taught = without_twins(given, data), without_twins(taught, data)
    return {
        "labelled": [photo for photo in given if len(photo.boxes) and photo.name not in replaced],
        "taught": [photo for photo in taught if len(photo.boxes)],
        "empty": [photo for photo in given if not len(photo.boxes)],
    }


def _chances(photos: Sequence[Photo]) -> np.ndarray:
    """Photos of small animals are rare and hard, so they are drawn more often."""
    shares = [
        np.median((p.boxes[:, 2:] - p.boxes[:, :2]).prod(1)) / p.image[..., 0].size
        if len(p.boxes)
        else 1.0
        for p in photos
    ]
    weights = np.clip(np.array(shares), 0.02, 0.25) ** -0.5
    return weights / weights.sum()


def train_detector(
    photos: dict[str, list[Photo]], steps: int, seed: int, work: Path, out: Path
) -> None:
    """Train for `steps`, from the checkpoint in `work` if there is one, and write `out`."""
    torch.manual_seed(seed)
    kinds = {kind: [p for p in group if not p.for_tuning] for kind, group in photos.items()}
    pool = [photo for group in kinds.values() for photo in group]
    chances = np.concatenate([SHARES[k] * _chances(group) for k, group in kinds.items() if group])
    ladder = np.cumsum(chances / chances.sum())[:-1]

    network = DetectorNetwork().to(memory_format=torch.channels_last).train()
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.995), use_buffers=True)
    backbone = list(network.tuned.parameters())
    head = [p for name, p in network.named_parameters() if not name.startswith(("tuned", "frozen"))]
    optimiser = torch.optim.AdamW(
        [{"params": head}, {"params": backbone}], weight_decay=0.03, fused=True
    )
    parts = {"network": network, "average": average, "optimiser": optimiser}
    checkpoint, first = work / f"detector-{seed}-{steps}.pt", 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, weights_only=True)
        first = saved["step"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])

    rendered: list[Photo] = []

    def draw() -> Photo:
        if rendered and rng.random() < RENDER_SHARE:
            return rendered[rng.integers(len(rendered))]
        return pool[np.searchsorted(ladder, rng.random())]

    progress = trange(first, steps, desc="Detector", initial=first, total=steps, mininterval=2)
    for step in progress:
        if 2 * step >= steps and not rendered:
            rendered = [photo for photo, _ in rendered_photos(RENDERED_ZOOS)]
        rng = np.random.default_rng([seed, step])
        width, height = CANVASES[rng.integers(len(CANVASES))]
        batch = [compose(draw, width, height, rng) for _ in range(BATCH)]
        pace = 0.02 + 0.98 * min(1, 1.5 * (1 - step / steps))
        optimiser.param_groups[0]["lr"] = HEAD_RATE * pace * min(1, (step + 1) / 40)
        optimiser.param_groups[1]["lr"] = BACKBONE_RATE * pace * min(1, step / 250) ** 2
        with half_precision():
            output = network(torch.from_numpy(np.stack([photo.image for photo in batch])))
        loss = detection_loss(
            output,
            [torch.from_numpy(photo.boxes).float() for photo in batch],
            [torch.from_numpy(photo.ignored).float() for photo in batch],
        )
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(head + backbone, 10.0)
        optimiser.step()
        average.update_parameters(network)
        progress.set_postfix(loss=f"{loss.item():.2f}", refresh=False)
        if (step + 1) % 100 == 0:
            state = {name: part.state_dict() for name, part in parts.items()}
            torch.save({"step": step + 1, **state}, checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
    tuning = [p for kind in ("labelled", "empty") for p in photos[kind] if p.for_tuning]
    export_calibrated(average.module, tuning, out)


def export_calibrated(network: DetectorNetwork, tuning: list[Photo], out: Path) -> None:
    """Export with scores scaled to the chance that a box fits an animal with an IoU of 0.5."""
    export_onnx(ExportedDetector(network), out)
    detector = Detector(out, CascadeSettings.detector_size)
    found = [detector.detect(photo.image, 0.1) for photo in tuning]
    ranking = rank(found, [photo.boxes for photo in tuning], 0.5)
    if 0 < ranking.hits.sum() < len(ranking.hits):
        fit = LogisticRegression(C=100).fit(logit(ranking.scores)[:, None], ranking.hits)
        export_onnx(ExportedDetector(network, fit.coef_.item(), fit.intercept_.item()), out)
