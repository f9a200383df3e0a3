"""Guards the figures in docs/results.md, with a margin for other processors' rounding."""

import json
import operator

import pytest

from zoo_tools.cli import main

AT_LEAST, AT_MOST = operator.ge, operator.le


@pytest.fixture(scope="module")
def figures(data, tmp_path_factory):
    out = tmp_path_factory.mktemp("accuracy")
    parts = ["--only", "photos,davis,empty,species,clips", "--baseline", "false"]
    assert main(["evaluate", str(data), *parts, "--max-seconds", "6", "--out", str(out)]) == 0
    results = json.loads((out / "results.json").read_text())["figures"]
    return {key: figure["value"] for key, figure in results.items()}


@pytest.mark.parametrize(
    ("key", "holds", "bound"),
    [
        ("photos.elephant_recall", AT_LEAST, 0.88),
    ],
)
def test_a_figure_has_not_fallen(figures, key, holds, bound):
    assert holds(figures[key], bound), figures[key]
