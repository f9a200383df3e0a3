"""Chapter 9 on KTH, and running against walking by both recipes' action stages."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from cascade_node.linear import Linear
from cascade_node.thesis.detector import SlidingDetector
from cascade_node.thesis.hog import action_hog, detector_hog
from cascade_node.thesis.models import ThesisModels, load_thesis
from cascade_node.thesis.search_areas import SearchAreas
from cascade_node.thesis.stage2 import crops, motion_map
from zoo_ar import boxes
from zoo_ar.errors import ZooError
from zoo_ar.values import Array
from zoo_tools.thesis.kth_data import ACTIONS, TRAINING, VALIDATION, Kth
from zoo_tools.thesis.people import PEOPLE, Performance, fit_default
from zoo_tools.thesis.settings import FRAME_COUNTS
from zoo_tools.thesis.stage1 import View, fit_detectors
from zoo_tools.thesis.tables import Table, confusion
from zoo_tools.thesis.takes import Take, classify, fit_actions
from zoo_tools.train.svm import Sample

PERSON, WIDTH = "thesis/person", 160
GAITS = ("running", "walking")
LEARNED_FRAMES, TESTED_FRAMES = 32, 50
"""The most frames that are used, from the middle of a training and of a validation sequence."""
MAPS_PER_TAKE, STEP = 6, 4
HOG = action_hog(PEOPLE)


def kth(folder: Path, recipes: Sequence[str]) -> Iterator[Table]:
    data, models = Kth(folder), load_thesis(name=PERSON)
    detector = SlidingDetector(models, WIDTH)
    if "thesis" in recipes:
        yield from _thesis(data, detector, models.scale)
    if "default" in recipes:
        yield _default(data, detector)


def fit_person(folder: Path, seed: int) -> ThesisModels:
    """The 48×48 person detector, and the flow's scale on the first sequence of the last action."""
    performances = list(Kth(folder).performances(TRAINING, None, LEARNED_FRAMES))
    if not performances:
        raise ZooError(f"{folder}: boxes.txt has no boxes for the people {TRAINING}")
    views = [
        View(frame.left, motion_map(None, frame.left, 1), box[None], ("person",))
        for one in performances
        for frame, box in zip(one.frames[2::9], one.boxes[2::9], strict=True)
    ]
    scale = max(performances, key=lambda one: one.action).scale()
    return ThesisModels(
        PEOPLE, scale, *fit_detectors(views, ["person"], detector_hog(PEOPLE), WIDTH, seed), {}
    )


def _thesis(data: Kth, detector: SlidingDetector, scale: float) -> Iterator[Table]:
    training = data.performances(TRAINING, detector, LEARNED_FRAMES)
    takes = [one.take(one.motion_maps(scale)) for one in training]
    svms = {n: fit_actions(takes, n, HOG, MAPS_PER_TAKE, 0) for n in FRAME_COUNTS}
    gaits = [take for take in takes if take.label in GAITS]
    gait_svms = fit_actions(gaits, PEOPLE.frames, HOG, MAPS_PER_TAKE, 0)
    frames: dict[int, list[tuple[str, str]]] = {n: [] for n in svms}
    sequences = []
    for one in data.performances(VALIDATION, detector, TESTED_FRAMES):
        maps = one.motion_maps(scale)
        for take in _search(one, maps, detector):
            for n, pairs in frames.items():
                seen = [HOG.describe(*mean) for mean in take.means(n, whole=False)]
                pairs += [(one.action, given) for given in classify(svms[n], seen)]
        if one.action in GAITS:
            means = list(one.take(maps).means(PEOPLE.frames, whole=False))[STEP - 1 :: STEP]
            sequences.append((one.action, _vote(gait_svms, (HOG.describe(*m) for m in means))))
    for n, pairs in frames.items():
        yield confusion(f"Chapter 9: KTH, per detected frame, N = {n}", pairs, ACTIONS)
    yield _gait_table("thesis", sequences)


def _search(one: Performance, maps: list[Array], detector: SlidingDetector) -> Iterable[Take]:
    """Stage 1's detections of the person, by search area."""
    areas, takes = SearchAreas(), dict[int, Take]()
    for frame, motion, box in zip(one.frames[1:], maps, one.boxes[1:], strict=True):
        for area in areas.update(frame.time, detector.search(frame.left, motion, 0.5)):
            if boxes.intersections(area.box[None], box[None]) > 0.5 * boxes.areas(box):
                take = takes.setdefault(area.id, Take(one.action, one.person))
                take.crops.append(crops(frame.left, motion, area.box, PEOPLE.window))
    return takes.values()


def _default(data: Kth, detector: SlidingDetector) -> Table:
    def describe(one: Performance) -> list[Array]:
        return one.motions(one.paces(), 0, range(STEP, len(one.frames), STEP))

    training = data.performances(TRAINING, detector, LEARNED_FRAMES, GAITS)
    samples = [Sample(row, one.action, one.person) for one in training for row in describe(one)]
    if len({sample.label for sample in samples}) < len(GAITS):
        raise ZooError("the copy of KTH lacks the training people's running or walking")
    head = fit_default(samples)
    tests = data.performances(VALIDATION, detector, TESTED_FRAMES, GAITS)
    return _gait_table("default", [(one.action, _vote(head, describe(one))) for one in tests])


def _vote(head: Linear, descriptors: Iterable[Array]) -> str:
    return head.classes[head.margins(np.mean(list(descriptors), 0)).argmax()]


def _gait_table(recipe: str, pairs: list[tuple[str, str]]) -> Table:
    right = sum(true == given for true, given in pairs)
    title = f"KTH running against walking, {recipe}: {right} of {len(pairs)} sequences"
    return confusion(title, pairs, GAITS)
