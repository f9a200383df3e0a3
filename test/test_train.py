"""zoo-ar train, on a small cut of the real data."""

import shutil
from functools import partial

import numpy as np
import pytest

from cascade_node.detector import Detector
from cascade_node.models import DETECTOR, load_models
from zoo_ar.files import shipped
from zoo_ar.images import list_images, read_image
from zoo_tools.cli import main
from zoo_tools.train import actions, appearance, renders, stages


@pytest.fixture
def small(data, tmp_path, monkeypatch):
    monkeypatch.setattr(stages, "rendered_photos", partial(renders.rendered_photos, 3))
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


def test_the_detector_trains_and_exports(small, tmp_path):
    for name in ("torch", "timm", "transformers", "onnx"):
        pytest.importorskip(name, reason="needs the train extra")
    words = ["--out", str(tmp_path / "mine"), "--stages", "detector", "--steps", "4"]
    assert main(["train", str(small), *words]) == 0
    trained = tmp_path / "mine" / DETECTOR
    assert trained.read_bytes() != shipped(f"models/{DETECTOR}").read_bytes()
    photo = read_image(list_images(small / "species/train/zebra")[0])
    assert np.isfinite(found := Detector(trained, 384).detect(photo, 0)).all() and len(found)


def test_a_folder_without_the_data_is_refused_at_once(tmp_path, capsys):
    assert main(["train", str(tmp_path), "--out", str(tmp_path / "mine")]) == 2
    assert "has no photos" in capsys.readouterr().err
