"""zoo-ar train, on a small cut of the real data and on folders with slips."""

import shutil

import numpy as np
import pytest

from cascade_node.detector import Detector
from cascade_node.models import DETECTOR, load_models
from zoo_ar.files import shipped
from zoo_ar.images import list_images, read_image
from zoo_tools.cli import main
from zoo_tools.train import actions, appearance


@pytest.fixture
def small(data, tmp_path, monkeypatch):
    monkeypatch.setattr(appearance, "RENDERED_ZOOS", 3)
    monkeypatch.setattr(actions, "RENDERED_SCENES", range(1000, 1006))
    photos = list_images(data / "photos/images/train")[::60]
    files = [*photos, *(data / "photos/labels/train" / f"{photo.stem}.txt" for photo in photos)]
    for name in ("zebra", "camel", "dog"):
        files += list_images(data / "species/train" / name)[:8]
    header, *rows = (data / "clips/labels.csv").read_text().splitlines()
    rows = [
        row
        for row in rows
        if row.startswith(("kabr_Z", "davis_camel", "davis_dog.", "horse_paddock", "gorilla"))
    ]
    files += [data / "photos/data.yaml", *(data / "clips" / row.split(",")[0] for row in rows)]
    files += [list_images(folder)[0] for folder in data.glob("photos/images/val*")]
    for path in filter(lambda path: path.exists(), files):
        copy = tmp_path / "data" / path.relative_to(data)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
    (tmp_path / "data/clips/labels.csv").write_text("\n".join([header, *rows]))
    return tmp_path / "data"


def test_an_interrupted_run_goes_on_and_gives_models_that_work(small, data, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    out = tmp_path / "mine"
    words = ["train", str(small), "--out", str(out), "--stages", "species,actions,thesis"]
    with monkeypatch.context() as patch:
        patch.setattr(actions, "real_episodes", interrupt)
        assert main(words) == 130 and not out.exists()
    monkeypatch.setattr(appearance, "gather_examples", interrupt)
    assert main(words) == 0
    assert set(load_models(out).species.classes) == {
        *("zebra", "camel", "dog", "background", "animal")
    }
    assert not np.array_equal(load_models(out).gait.weights, load_models().gait.weights)

    clip = data / "clips/kabr_ZG0217-Trot.mp4"
    assert main(["analyze", str(clip), "--out", str(tmp_path), "--models", str(out)]) == 0
    assert ",zebra,running," in (tmp_path / clip.stem / "bouts.csv").read_text()
    assert main(words) == 2


def test_the_detector_trains_and_exports(small, tmp_path, monkeypatch):
    for name in ("torch", "timm", "transformers", "onnx"):
        pytest.importorskip(name, reason="needs the train extra")
    monkeypatch.setattr("zoo_tools.train.detector.RENDERED_ZOOS", 3)
    words = ["--out", str(tmp_path / "mine"), "--stages", "detector", "--steps", "4"]
    assert main(["train", str(small), *words]) == 0
    trained = tmp_path / "mine" / DETECTOR
    assert trained.read_bytes() != shipped(f"models/{DETECTOR}").read_bytes()
    photo = read_image(list_images(small / "species/train/zebra")[0])
    assert np.isfinite(found := Detector(trained, 384).detect(photo, 0)).all() and len(found)


@pytest.fixture
def bare(tmp_path, monkeypatch):
    """A data folder whose one label is of a clip that is not there."""
    monkeypatch.chdir(tmp_path)
    for name in ("species/train", "clips"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "clips/labels.csv").write_text(
        "clip,scene,species,start_s,end_s,action,direction\na.mp4,pond,elephant,0,2,standing,"
    )
    return tmp_path


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "has no photos, which the detector"),
        ("--stages species", "has no photos, which the species"),
        ("--stages actions", "a.mp4: labels.csv names it"),
        ("--stages actions --hold-out pnod", "unknown scene 'pnod'; did you mean 'pond'"),
    ],
)
def test_a_slip_is_named_before_any_stage_runs(bare, capsys, words, message):
    assert main(["train", ".", "--out", "mine", *words.split()]) == 2
    assert message in capsys.readouterr().err
    assert not list(bare.glob("mine*"))


def test_elephants_that_only_stand_leave_the_thesis_as_it_is(bare):
    assert main(["train", ".", "--out", "mine", "--stages", "thesis"]) == 0
    name = "thesis/detectors.npz"
    assert (bare / "mine" / name).read_bytes() == shipped(f"models/{name}").read_bytes()
