"""`zoo-ar posture experiments`: the paper's tables and figure, for the CNN and its rival."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.metrics import confusion_matrix
from tqdm import tqdm

from posture_node.classifier import Classifier
from posture_node.room import Room
from zoo_ar.camera import Camera
from zoo_ar.errors import ZooError
from zoo_ar.files import whole
from zoo_ar.settings import refuse_unknown
from zoo_ar.values import Array
from zoo_tools.posture import real, sets
from zoo_tools.posture.figures import POSES
from zoo_tools.posture.scenes import Sample, scenes
from zoo_tools.posture.settings import PARTS, PostureExperiments
from zoo_tools.posture.train import pictures
from zoo_tools.posture.zernike import fit_zernike, zernike
from zoo_tools.thesis.tables import Cell, Table
from zoo_tools.train.extra import require_pytorch

METHODS = ("CNN", "Zernike")
SHARES = (0.1, 0.2, 0.3, 0.4, 0.5)
UNSEEN = range(100, 103)
"""Bodies that no training set has."""
FAR_CAMERA = Room.ceiling(Camera.pinhole(2, 2, 3000.0), 1.0)
"""For the moments of a silhouette that comes with no calibration."""


@dataclass(frozen=True)
class Described:
    """Silhouettes as each of METHODS reads them."""

    samples: list[Sample]
    inputs: dict[str, Array]
    labels: Array

    @classmethod
    def of(cls, source: Iterable[Sample]) -> "Described":
        samples = list(tqdm(source, "Drawing", disable=None, leave=False))
        packed, labels = pictures(samples)
        moments = np.array([zernike(s.silhouette, s.room or FAR_CAMERA) for s in samples])
        return cls(samples, dict(zip(METHODS, (packed, moments), strict=True)), labels)


Judge = Callable[[Described], Array]


def run_experiments(data: Path | None, out: Path, settings: PostureExperiments) -> None:
    """Write PART.md into `out`, and figure5.png. A part that is there already is not run again."""
    refuse_unknown(settings.parts, PARTS, "part")
    for name in ("silhouettes", "weizmann"):
        if data and not (data / name).is_dir():
            raise ZooError(f"{data / name}: no such folder")
    require_pytorch("training")
    out.mkdir(parents=True, exist_ok=True)
    parts = {
        "poses": _poses(settings, out / "figure5.png"),
        "fallen": _fallen(settings, data),
        "quadruped": _two_classes("a quadruped", sets.quadrupeds, settings, {}),
    }
    for name in settings.parts:
        if (out / f"{name}.md").exists():
            print(f"{out} has the results of '{name}' already; they are kept.")
            continue
        page = "\n".join(table.markdown() for table in parts[name])
        print(page, flush=True)
        with whole(out / f"{name}.md") as draft:
            draft.write_text(page, "utf-8")


def _learn(method: str, learned: Described, rows: Array | slice, steps: int) -> Judge:
    from zoo_tools.posture.cnn import fit_cnn, predict

    inputs, labels = learned.inputs[method][rows], learned.labels[rows]
    if method == "CNN":
        model = fit_cnn(inputs, labels, steps)
        return lambda tested: predict(model, tested.inputs[method])
    svm = fit_zernike(inputs, labels)
    return lambda tested: svm.predict(tested.inputs[method])


def _poses(settings: PostureExperiments, figure: Path) -> Iterator[Table]:
    shuffled = list(sets.on_grid(sets.poses(range(settings.bodies)), settings.turns))
    half = len(shuffled) // 2
    learned, tested = Described.of(shuffled[:half]), Described.of(shuffled[half:])
    unseen = Described.of(sets.on_grid(sets.poses(UNSEEN), settings.turns, most=half // 2))
    curves: dict[str, list[float]] = {method: [] for method in METHODS}
    for method, curve in curves.items():
        for share in SHARES:
            judge = _learn(method, learned, slice(round(share * len(shuffled))), settings.steps)
            given = judge(tested)
            curve.append(np.mean(given == tested.labels))
        title = (
            f"Table 2, {method}: {curve[-1]:.2%} on a random half of {len(shuffled):,}; "
            f"{np.mean(judge(unseen) == unseen.labels):.2%} for {len(UNSEEN)} unseen bodies"
        )
        counts = confusion_matrix(tested.labels, given).tolist()
        rows = [[pose, *row] for pose, row in zip(POSES, counts, strict=True)]
        yield Table(title, ["actual", *POSES], rows)
    _plot(curves, figure)
    yield Table(
        "Figure 5: accuracy by the share that is trained on",
        ["method", *(f"{share:.0%}" for share in SHARES)],
        [[method, *(f"{value:.2%}" for value in curve)] for method, curve in curves.items()],
    )


def _plot(curves: dict[str, list[float]], path: Path) -> None:
    figure = Figure((6, 4), layout="constrained")
    axes = figure.add_subplot(xlabel="Trained on (% of the set)", ylabel="Accuracy (%)")
    for method, curve in curves.items():
        axes.plot(np.multiply(SHARES, 100), np.multiply(curve, 100), "o-", label=method)
    axes.legend()
    with whole(path) as draft:
        figure.savefig(draft, dpi=120)


def _fallen(settings: PostureExperiments, data: Path | None) -> Iterator[Table]:
    warped = real.warped_sets(data) if data else {}
    yield from _two_classes("a person", sets.standing_and_fallen, settings, warped)
    if data:
        people = [
            s for s in scenes(settings.bodies * settings.turns * 200, False, 0) if s.label < 2
        ]
        rival = _learn("Zernike", Described.of(people), slice(None), 0)
        judges = {"Zernike, side views with faults": rival, **_ready_judges()}
        tests = {"silhouettes/": real.photographed(data), "Weizmann": real.weizmann(data)}
        yield _table3("Real silhouettes from ordinary cameras", judges, tests)


def _two_classes(
    subject: str,
    cast: Callable[[range], sets.Cast],
    settings: PostureExperiments,
    warped: dict[str, list[Sample]],
) -> Iterator[Table]:
    """Each method learns from as many silhouettes as in table 2, once clean and once spoiled."""
    count = settings.bodies * len(POSES) * len(sets.PLACES) * settings.turns // 2
    judges, tests = {}, {}
    for kind, faults in (("clean", None), ("with faults", np.random.default_rng(0))):
        figures = cast(range(settings.bodies))
        learned = Described.of(sets.on_grid(figures, settings.turns, faults, count))
        for method in METHODS:
            judges[f"{method}, {kind}"] = _learn(method, learned, slice(None), settings.steps)
        others = sets.on_grid(cast(UNSEEN), settings.turns, faults, count // 8)
        tests[f"unseen bodies, {kind}"] = list(others)
    title = f"Table 3: {subject} under the ceiling fisheye"
    yield _table3(title, judges | _ready_judges(), tests | warped)


def _ready_judges() -> dict[str, Judge]:
    lying = Classifier().lying
    return {
        "shipped CNN": lambda of: np.array([lying(s.silhouette, s.room) > 0.5 for s in of.samples]),
        "aspect ratio": lambda of: np.array([real.aspect_rule(s) for s in of.samples]),
    }


def _table3(title: str, judges: dict[str, Judge], tests: dict[str, list[Sample]]) -> Table:
    """Sensitivity is the share of the lying who are found, and specificity that of the standing."""
    rows: list[list[Cell]] = []
    for name, samples in tests.items():
        tested = Described.of(samples)
        for method, judge in judges.items():
            right = judge(tested) == tested.labels
            groups = (right, right[tested.labels == 1], right[tested.labels == 0])
            shares = [f"{group.mean():.1%}" if len(group) else None for group in groups]
            rows.append([name, len(samples), method, *shares])
    return Table(title, ["test", "count", "method", "accuracy", "sensitivity", "specificity"], rows)
