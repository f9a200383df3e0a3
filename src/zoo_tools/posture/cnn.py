"""The paper's network, and its training. Needs PyTorch."""

import warnings
from pathlib import Path

import numpy as np
import torch
from torch import nn
from tqdm import trange

from posture_node.silhouette import SIDE
from zoo_ar.values import Array
from zoo_tools.train.network import half_precision

BATCH, RATE = 64, 5e-3


def network(classes: int) -> nn.Sequential:
    """The paper names no strides. Its 113 pixels divide evenly if the first layer's is 2.

    Batch normalisation only speeds training up: the export folds it into the filters.
    """
    return nn.Sequential(
        *(nn.Conv2d(1, 16, 5, stride=2), nn.MaxPool2d(2, ceil_mode=True), nn.ReLU()),
        *(nn.Conv2d(16, 16, 4), nn.BatchNorm2d(16), nn.MaxPool2d(2, ceil_mode=True), nn.ReLU()),
        *(nn.Conv2d(16, 32, 3), nn.BatchNorm2d(32), nn.MaxPool2d(2, ceil_mode=True), nn.ReLU()),
        *(nn.Conv2d(32, 32, 2), nn.BatchNorm2d(32), nn.ReLU(), nn.Flatten()),
        *(nn.Linear(32 * 5 * 5, 64), nn.ReLU(), nn.Linear(64, 20), nn.ReLU()),
        nn.Linear(20, classes),
    )


def fit_cnn(pictures: Array, labels: Array, steps: int, seed: int = 0) -> nn.Module:
    """Learn from pictures that np.packbits has packed, and from their mirror images."""
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    model = network(int(labels.max()) + 1).to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.05, fused=True)
    for step in trange(steps, desc="Training", disable=None, leave=False):
        pace = min((step + 1) / 100, 1, 1.6 * (1 - step / steps))
        optimiser.param_groups[0]["lr"] = RATE * pace
        rows = rng.integers(len(labels), size=BATCH)
        with half_precision():
            margins = model(_batch(pictures[rows], mirrored=BATCH // 2))
        targets = torch.from_numpy(labels[rows])
        optimiser.zero_grad()
        nn.functional.cross_entropy(margins.float(), targets, label_smoothing=0.02).backward()
        optimiser.step()
    return model.eval()


def predict(model: nn.Module, pictures: Array) -> Array:
    with torch.inference_mode():
        starts = range(0, len(pictures), BATCH)
        return torch.cat([model(_batch(pictures[i : i + BATCH])).argmax(1) for i in starts]).numpy()


def export(model: nn.Module, path: Path) -> None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The tracing exporter announces its own retirement.
        example = (torch.zeros(1, 1, SIDE, SIDE),)
        torch.onnx.export(
            model, example, path, input_names=["picture"], opset_version=17, dynamo=False
        )


def _batch(packed: Array, mirrored: int = 0) -> torch.Tensor:
    pictures = np.unpackbits(packed, axis=-1, count=SIDE)
    pictures[:mirrored] = pictures[:mirrored, :, ::-1]
    return torch.from_numpy(pictures[..., None]).permute(0, 3, 1, 2).float()
