"""zoo-ar train, on a small cut of the real data and on folders with slips."""

import shutil

import cv2
import numpy as np
import pytest

from cascade_node.detector import Detector
from cascade_node.models import DETECTOR, load_models
from zoo_ar.errors import ZooError
from zoo_ar.files import shipped
from zoo_ar.images import list_images, read_image
from zoo_tools.cli import main
from zoo_tools.train import actions, appearance
from zoo_tools.train.photos import read_photos, without_twins
from zoo_tools.train.svm import Sample, fit_head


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


def save_photo(path, seed=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), np.random.default_rng(seed).integers(0, 256, (32, 32, 3), np.uint8))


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
        ("--stages actions --hold-out pond", "labels.csv has no segment to learn from"),
        ("--stages thesis --hold-out pnod", "unknown scene 'pnod'"),
        ("--stages actions", "a.mp4: labels.csv names it"),
        ("--stages actions --hold-out pnod", "unknown scene 'pnod'; did you mean 'pond'"),
    ],
)
def test_a_slip_is_named_before_any_stage_runs(bare, capsys, words, message):
    assert main(["train", ".", "--out", "mine", *words.split()]) == 2
    assert message in capsys.readouterr().err
    assert not list(bare.glob("mine*"))


def test_species_need_folders_that_are_not_hidden(bare, capsys):
    (bare / "photos").mkdir()
    save_photo(bare / "species/train/loose.png")
    save_photo(bare / "species/train/.thumbnails/a.png")
    assert main(["train", ".", "--out", "mine", "--stages", "species"]) == 2
    assert "has no folder of photos" in capsys.readouterr().err


def test_one_class_is_too_few_to_learn():
    samples = [Sample(np.full(2, float(n)), "okapi", str(n)) for n in range(8)]
    with pytest.raises(ZooError, match="all examples are of 'okapi'"):
        fit_head(samples, cost=1)


@pytest.mark.parametrize("place", ["images/val", "valid/images", "val_wildlife/images"])
def test_a_validation_photo_is_not_learned_from(tmp_path, place):
    for path, seed in [("train/a.png", 0), ("train/b.png", 1), (f"{place}/c.png", 0)]:
        save_photo(tmp_path / "photos" / path, seed)
    kept = without_twins(read_photos(tmp_path / "photos", "train"), tmp_path)
    assert [photo.name for photo in kept] == ["b.png"]


@pytest.mark.parametrize(
    ("doing", "boxed"), [("standing,", "elephant"), ("walking,left", "animal")]
)
def test_the_thesis_stays_as_it_is_without_walking_and_boxed_elephants(bare, doing, boxed):
    labels = bare / "clips/labels.csv"
    labels.write_text(labels.read_text().replace("standing,", doing))
    save_photo(bare / "photos/train/a.png")
    (bare / "photos/train/a.txt").write_text("0 0.5 0.5 0.4 0.4")
    (bare / "photos/data.yaml").write_text(f"names: [{boxed}]")
    assert main(["train", ".", "--out", "mine", "--stages", "thesis"]) == 0
    name = "thesis/detectors.npz"
    assert (bare / "mine" / name).read_bytes() == shipped(f"models/{name}").read_bytes()
