"""Guards the figures in docs/results.md, with a margin for other processors' rounding.

To be quick, it scores the shipped action models on the start of each clip, without folds.
"""

import json
import operator

import pytest

from zoo_tools.cli import main

AT_LEAST, AT_MOST = operator.ge, operator.le


@pytest.fixture(scope="module")
def figures(data, tmp_path_factory):
    out = tmp_path_factory.mktemp("accuracy")
    parts = ["--only", "photos,davis,empty,species,clips", "--folds", "1"]
    assert main(["evaluate", str(data), *parts, "--max-seconds", "5", "--out", str(out)]) == 0
    results = json.loads((out / "results.json").read_text())["figures"]
    return {key: figure["value"] for key, figure in results.items()}


@pytest.mark.parametrize(
    ("key", "holds", "bound"),
    [
        ("photos.elephant_recall", AT_LEAST, 0.84),
        ("photos.wildlife_ap50", AT_LEAST, 0.93),
        ("photos.coco_ap50", AT_LEAST, 0.6),
        ("photos.false_alarms", AT_MOST, 0.04),
        ("davis.ap60", AT_LEAST, 0.73),
        ("davis.id_switches", AT_MOST, 2),
        ("empty.frames_with_track", AT_MOST, 0.03),
        ("species.top1", AT_LEAST, 0.925),
        ("clips.species", AT_LEAST, 0.88),
        ("clips.species_wrong", AT_MOST, 0.04),
        ("clips.action_frame_mean", AT_LEAST, 0.6),
        ("clips.direction", AT_LEAST, 0.94),
        ("clips.direction_called", AT_LEAST, 0.85),
    ],
)
def test_a_figure_has_not_fallen(figures, key, holds, bound):
    assert holds(figures[key], bound), figures[key]
