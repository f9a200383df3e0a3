import shutil
from pathlib import Path

import numpy as np
import pytest

from cascade_node.cascade import Cascade
from cascade_node.models import load_models
from cascade_node.settings import CascadeSettings
from zoo_ar.errors import ZooError
from zoo_ar.files import shipped


@pytest.fixture
def folder(tmp_path):
    return Path(shutil.copytree(shipped("models"), tmp_path / "models"))


def rewrite(path, **changes):
    with np.load(path) as stored:
        arrays = dict(stored)
    np.savez(path, **arrays | {name: change(arrays[name]) for name, change in changes.items()})


@pytest.mark.parametrize(
    ("head", "changes", "cause"),
    [
        ("species", {"weights": lambda w: w * np.nan}, "missing or damaged"),
        ("gait", {"bias": lambda b: b * np.inf}, "missing or damaged"),
        ("posture", {"bias": lambda b: b[1:]}, "missing or damaged"),
        ("species", {"weights": lambda w: w[:, 1:]}, "was made for other models"),
        ("movement", {"weights": lambda w: w[:, 1:]}, "was made for other models"),
        ("gait", {"classes": lambda c: c[::-1]}, "its classes must be running, walking"),
    ],
)
def test_a_head_that_does_not_fit_is_refused(folder, head, changes, cause):
    rewrite(folder / f"{head}.npz", **changes)
    with pytest.raises(ZooError, match=f"{head}.npz: {cause}"):
        load_models(folder)


@pytest.mark.parametrize(("source", "target"), [("features", "detector"), ("detector", "features")])
def test_a_network_for_another_job_is_refused(folder, source, target):
    shutil.copy(folder / f"{source}.onnx", folder / f"{target}.onnx")
    with pytest.raises(ZooError, match=f"{target}.onnx: "):
        load_models(folder)


def test_the_cascade_tries_a_folder_with_its_own_networks(folder):
    rewrite(folder / "posture.npz", weights=lambda w: w[:, 1:])
    with pytest.raises(ZooError, match=r"posture\.npz: was made for other models"):
        Cascade(CascadeSettings(models=str(folder)))


@pytest.mark.parametrize("name", ["model.json", "gait.npz", "detector.onnx"])
def test_a_cut_off_file_is_refused(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:-9])
    with pytest.raises(ZooError, match=name):
        load_models(folder)


def test_a_pickle_is_never_run(folder, tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    rewrite(folder / "species.npz", classes=lambda _: np.array([Trap()]))
    with pytest.raises(ZooError, match="missing or damaged"):
        load_models(folder)
    assert not (tmp_path / "ran").exists()
