import csv
import shutil
import zipfile

import cv2
import numpy as np
import pytest
from films import CAST, film, frames

from cascade_node.cascade import Cascade
from cascade_node.linear import Linear
from cascade_node.models import load_models, save_head
from cascade_node.settings import CascadeSettings
from cascade_node.taught import action_names, blend
from overlay_node.guide import Guide
from zoo_ar.errors import ZooError
from zoo_ar.values import ACTIONS, Animal
from zoo_tools.cli import main
from zoo_tools.clips import Segment, watch
from zoo_tools.pipeline import Pipeline
from zoo_tools.teach import memory
from zoo_tools.teach.folder import checked_name, new_models
from zoo_tools.train.actions import episodes_of
from zoo_tools.train.svm import Sample


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    return {name: film(name, folder) for name in CAST}


@pytest.fixture(scope="module")
def base(tmp_path_factory, clips):
    """The shipped models without the giraffe, and with a memory of simulated animals."""
    folder, cascade = tmp_path_factory.mktemp("base") / "models", Cascade(CascadeSettings())
    shutil.copytree(cascade.models.folder, folder)
    head = cascade.models.species
    kept = [index for index, name in enumerate(head.classes) if name != "giraffe"]
    names = tuple(head.classes[index] for index in kept)
    save_head(folder, "species", Linear(names, head.weights[kept], head.bias[kept]))
    samples = [
        Sample(cascade.features(image, np.array(box, float)), name, f"{name} {box}")
        for name in ("zebra", "elephant")
        for image, box in frames(name)
    ]
    memory.remember_species(folder, samples)
    walks = [Segment(clips[name], name, name, 0, 2, "walking", "") for name in ("zebra", "giraffe")]
    viewings = [watch(walk.clip, [walk], Pipeline(cascade)) for walk in walks]
    episodes = [episode for viewing in viewings for episode in episodes_of(viewing)]
    memory.remember_actions(load_models(folder), episodes)
    return folder


def teach(*words):
    return main(["teach", *map(str, words)])


def last_rows(clips, models, out):
    assert main(["analyze", *map(str, clips), "--models", str(models), "--out", str(out)]) == 0
    tables = [(out / clip.stem / "detections.csv").read_text("utf-8") for clip in clips]
    return [list(csv.DictReader(table.splitlines()))[-1] for table in tables]


def test_a_taught_species_is_named_and_the_others_stay(base, clips, tmp_path, capsys):
    photos, out = tmp_path / "photos", tmp_path / "models"
    photos.mkdir()
    for index, (image, _) in enumerate(frames("giraffe")[:8]):
        cv2.imwrite(str(photos / f"{index}.png"), image)
    shutil.copy(photos / "0.png", photos / "copy.png")
    (photos / "broken.jpg").write_text("no photo")
    assert teach("species", "Masai Giraffe", photos, "--models", base, "--out", out) == 0
    printed = capsys.readouterr()
    assert "Cross-validated accuracy on masai_giraffe: 100%" in printed.out
    assert "copy.png is a copy" in printed.out
    assert "broken.jpg" in printed.err
    rows = last_rows([clips["giraffe"], clips["zebra"]], out, tmp_path / "results")
    assert [row["species"] for row in rows] == ["masai_giraffe", "zebra"]
    assert np.array_equal(load_models(out).species.weights[:-1], load_models(base).species.weights)

    assert (
        teach("species", "masai_giraffe", photos, "--models", out, "--out", out, "--overwrite") == 0
    )
    assert load_models(out).species.classes.count("masai_giraffe") == 1


def test_a_taught_action_is_reported_and_others_are_not_taken(base, clips, tmp_path, capsys):
    out, examples = tmp_path / "models", [clips["elephant"], clips["calf"]]
    assert teach("action", "Dust_bathing", *examples, "--models", base, "--out", out) == 0
    assert "Cross-validated accuracy on dust bathing: 100%" in capsys.readouterr().out
    bathing, walking = last_rows([clips["elephant"], clips["zebra"]], out, tmp_path / "results")
    assert (bathing["action"], bathing["direction"]) == ("dust bathing", "")
    assert walking["action"] in ACTIONS

    labelled = tmp_path / "labelled"
    rows = ["clip,scene,species,start_s,end_s,action,direction"]
    for name, action in [("zebra", "walking"), ("giraffe", "walking"), ("calf", "resting")]:
        rows.append(f"{film(name, labelled).name},{name},,0,1.5,{action},")
    (labelled / "labels.csv").write_text("\n".join(rows))
    memory.remember_actions(load_models(out), [])  # As `zoo-ar train --base` does.
    words = [labelled / "labels.csv", "--models", out, "--out", tmp_path / "more"]
    assert teach("action", "walking", *words) == 0
    assert "frames of other actions that it takes: 0%" in capsys.readouterr().out
    assert action_names(load_models(tmp_path / "more").taught) == (*ACTIONS, "dust bathing")
    (bathing,) = last_rows([clips["elephant"]], tmp_path / "more", tmp_path / "later")
    assert bathing["action"] == "dust bathing"


def test_taught_and_built_in_chances_add_up():
    head = Linear(("bathing", "walking"), np.zeros((2, 1)), np.zeros(2))
    chances = blend(head, np.array([0.5, 0.5, 0, 0, 0]), np.zeros(1))
    assert chances == pytest.approx([1 / 6, 1 / 2, 0, 0, 0, 1 / 3])


@pytest.mark.parametrize("typed", ["turning_left", "Dust bathing", "Grévy's zebra", "हाथी"])
def test_names_survive_the_topics_and_the_overlay(typed):
    pytest.importorskip("rclpy", reason="needs ROS 2: run make setup")
    from std_msgs.msg import Header
    from vision_msgs.msg import Detection3DArray

    from zoo_ar.ros import animals as messages

    name = checked_name(typed)
    animal, header = Animal(1, (0, 0, 8, 8), 1, name.replace(" ", "_"), 1, name, "", 1), Header()
    sent = (
        write([animal], header) for write in (messages.detections_message, messages.actions_message)
    )
    (read,) = messages.read_animals(*sent, Detection3DArray())
    assert (read.species, read.action, read.direction) == (animal.species, name, "")
    assert Guide().label(read) == f"{name.capitalize()} · {name}"


@pytest.mark.parametrize("typed", ["", "=1+1", "<b>", "a,b", "../x", "animal", "Left", "x" * 41])
def test_names_that_would_not_survive_are_refused(typed):
    with pytest.raises(ZooError):
        checked_name(typed)


def test_too_few_examples_leave_nothing_behind(base, clips, tmp_path, capsys):
    cv2.imwrite(str(tmp_path / "one.png"), frames("zebra")[0][0])
    assert teach("species", "okapi", tmp_path, "--models", base, "--out", tmp_path / "out") != 0
    assert teach("action", "nap", clips["calf"], "--models", base, "--out", tmp_path / "out") != 0
    photos, scenes = capsys.readouterr().err.splitlines()
    assert "at least 5" in photos
    assert "at least 2" in scenes
    assert [path.name for path in tmp_path.iterdir()] == ["one.png"]


def rewrite(path, **changes):
    with np.load(path) as stored:
        arrays = dict(stored)
    np.savez(path, **arrays | {name: change(arrays[name]) for name, change in changes.items()})


def inflate(path):
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("more.npy", "")
        archive.getinfo("more.npy").file_size = memory.LARGEST


def garble(path):
    content = path.read_bytes()
    path.write_bytes(content[:60] + b"\xff" * 200 + content[260:])


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (inflate, "past the limit of 64,000,000 bytes"),
        (garble, "missing or damaged"),
        (lambda path: path.unlink(), "missing or damaged"),
        (lambda path: rewrite(path, low=lambda low: low * np.nan), "missing or damaged"),
        (lambda path: rewrite(path, labels=lambda labels: labels[1:]), "missing or damaged"),
        (lambda path: rewrite(path, codes=lambda codes: codes[:, :1]), "was made for other models"),
    ],
)
def test_a_damaged_memory_is_named_before_any_example_is_read(tmp_path, capsys, damage, cause):
    folder = shutil.copytree(load_models().folder, tmp_path / "mine")
    for kind, name in [("species", memory.SPECIES), ("action", memory.ACTIONS)]:
        damage(folder / name)
        assert teach(kind, "okapi", "absent", "--models", folder, "--out", tmp_path / "out") == 2
        assert f"{folder / name}: {cause}" in capsys.readouterr().err


def test_no_memory_is_written_that_could_not_be_read(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "LARGEST", 50_000)
    path = tmp_path / memory.SPECIES
    samples = [Sample(np.full(1000, n, np.float32), "okapi", "a.jpg") for n in range(50)]
    memory.save_memory(path, samples[:30])
    with pytest.raises(ZooError, match="past the limit of 50,000 bytes"):
        memory.save_memory(path, samples)
    assert len(memory.load_memory(path, 1000)) == 30


def test_nothing_is_overwritten_unasked_or_lost(base, tmp_path):
    out = tmp_path / "out"
    out.mkdir()
    (out / "notes.txt").write_text("mine")
    with pytest.raises(ZooError, match="not a model folder"), new_models(base, out, True):
        pass
    (out / "model.json").write_text("{}")
    with pytest.raises(ZooError, match="--overwrite"), new_models(base, out, False):
        pass
    with new_models(base, out, True):
        pass
    assert load_models(out).species.classes == load_models(base).species.classes
    assert (tmp_path / "out.old1/notes.txt").read_text() == "mine"
