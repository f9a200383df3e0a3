"""Weizmann's ten actions, in every window of 10 frames, leaving one person out."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from scipy.io import loadmat
from scipy.io.matlab import MatReadError
from tqdm import tqdm

from cascade_node.appearance import Features
from cascade_node.models import FEATURES
from cascade_node.thesis.hog import action_hog
from zoo_ar.errors import ZooError
from zoo_ar.files import shipped
from zoo_ar.values import Array
from zoo_ar.video import Footage
from zoo_tools.thesis.people import PEOPLE, Performance, fit_default
from zoo_tools.thesis.tables import Table, confusion
from zoo_tools.thesis.takes import fit_actions
from zoo_tools.train.svm import Sample

WINDOW = 10
LOOK_STEP = 4
"""Frames between looks at the appearance, as for a new track at 25 frames a second."""
MAPS_PER_TAKE = 10


def weizmann(folder: Path, recipes: Sequence[str]) -> Iterator[Table]:
    performances = list(read_weizmann(folder))
    if "thesis" in recipes:
        yield _table("thesis", list(_thesis(performances)))
    if "default" in recipes:
        yield from _default(performances)


def _table(method: str, pairs: list[tuple[str, str]]) -> Table:
    right = sum(true == given for true, given in pairs)
    title = f"Weizmann, {method}: {right} of {len(pairs)} windows, {right / len(pairs):.1%}"
    return confusion(title, pairs, sorted({true for true, _ in pairs}))


def read_weizmann(folder: Path) -> Iterator[Performance]:
    """Each video, as far as its masks go. Where there are two sets, the video is the first."""
    path = folder / "original_masks.mat"
    try:
        with path.open("rb") as file:
            masks = loadmat(file, simplify_cells=True)["original_masks"]
    except (ValueError, KeyError, MatReadError):
        raise ZooError(f"{path}: not Weizmann's masks") from None
    videos = sorted(folder.rglob("*_*.avi"))
    if len({video.stem.split("_")[0] for video in videos}) < 3:
        raise ZooError(f"{folder}: needs the videos of three people or more, as in daria_bend.avi")
    for video in videos:
        person, _, action = video.stem.partition("_")
        silhouettes = masks.get(video.stem, masks.get(f"{video.stem}1"))
        if silhouettes is None:
            raise ZooError(f"{path}: has no masks for {video.name}")
        frames = list(islice(Footage(video), silhouettes.shape[2]))
        found = np.array([_box(silhouettes[..., index]) for index in range(len(frames))])
        action = action if action.startswith("wave") else action.rstrip("12")
        yield Performance(person, action, frames, found)


def _box(mask: Array) -> Array:
    x, y, width, height = cv2.boundingRect(np.ascontiguousarray(mask > 0, np.uint8))
    return np.array([x, y, x + width, y + height], float)


def _default(performances: list[Performance]) -> Iterator[Table]:
    """On motion alone, and with the appearance features that stage 2 has as well."""
    features, moving, seen = Features(shipped("models") / FEATURES), [], []
    for one in tqdm(performances, "Weizmann, default", unit="video", disable=None):
        paces, frames = one.paces(), range(1, len(one.frames), LOOK_STEP)
        looks = {index: features(one.frames[index].left, one.boxes[index]) for index in frames}
        for start in range(len(one.frames) - WINDOW):
            [motion] = one.motions(paces, start, [start + WINDOW])
            look = np.mean([looks[index] for index in looks if 0 < index - start <= WINDOW], 0)
            moving.append(Sample(motion, one.action, one.person))
            seen.append(Sample(np.append(motion, look), one.action, one.person))
    yield _table("default, motion", list(_leave_out(moving, 0)))
    yield _table("default, motion and appearance", list(_leave_out(seen, len(look))))


def _leave_out(samples: list[Sample], appearance: int) -> Iterator[tuple[str, str]]:
    for person in sorted({sample.group for sample in samples}):
        head = fit_default([sample for sample in samples if sample.group != person], appearance)
        for sample in (sample for sample in samples if sample.group == person):
            yield sample.label, head.classes[head.margins(sample.features).argmax()]


def _thesis(performances: list[Performance]) -> Iterator[tuple[str, str]]:
    scale = next((one for one in performances if one.action == "walk"), performances[0]).scale()
    progress = tqdm(performances, "Weizmann, thesis", unit="video", disable=None)
    takes, hog = [one.take(one.motion_maps(scale)) for one in progress], action_hog(PEOPLE)
    for person in sorted({take.group for take in takes}):
        svms = fit_actions((t for t in takes if t.group != person), WINDOW, hog, MAPS_PER_TAKE, 0)
        for take in (take for take in takes if take.group == person):
            for mean in take.means(WINDOW):
                yield take.label, svms.classes[svms.margins(hog.describe(*mean)).argmax()]
