import csv
import json
import math
import shutil
from contextlib import closing
from dataclasses import replace
from itertools import product
from pathlib import Path

import cv2
import numpy as np
import pytest
from films import CAST, FPS, SIZE, film, frames

from cascade_node.settings import CascadeSettings
from zoo_ar.errors import ZooError
from zoo_ar.values import ACTIONS, Animal
from zoo_ar.video import VideoWriter
from zoo_tools.cli import main
from zoo_tools.clips import Glimpse, Segment, Viewing, replay
from zoo_tools.evaluation import actions, baseline, labels, run, sim
from zoo_tools.evaluation.bench import Bench
from zoo_tools.evaluation.detection import recall_within_alarms
from zoo_tools.evaluation.report import Report
from zoo_tools.evaluation.settings import EvaluateSettings
from zoo_tools.metrics import Ranking
from zoo_tools.train.actions import Episode

BOX = (10.0, 10.0, 50.0, 50.0)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, str):
        path.write_text(content)
    else:
        cv2.imwrite(str(path), content)
    return str(path)


def evaluate(out, *words):
    assert main(["evaluate", *map(str, words), "--out", str(out)]) == 0
    results = json.loads((out / "results.json").read_text())
    return results, {key: figure["value"] for key, figure in results["figures"].items()}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A data folder of simulated animals."""
    root = tmp_path_factory.mktemp("data")
    rows = ["clip,scene,species,start_s,end_s,action,direction"]
    for name, (species, action, *_) in CAST.items():
        film(name, root / "clips")
        rows.append(f"{name}.mp4,{name},{species},0,2,{action},{'left' * (action == 'walking')}")
        image, box = frames(name)[0]
        write(root / f"species/val/{species}/{name}.png", image)
        middle, size = np.add(box[:2], box[2:]) / 2 / SIZE, np.subtract(box[2:], box[:2]) / SIZE
        line = " ".join(map(str, [int(species == "elephant"), *middle, *size]))
        for split in ("val_wildlife", "val_coco"):
            write(root / f"photos/images/{split}/{name}.png", image)
            write(root / f"photos/labels/{split}/{name}.txt", line)
    write(root / "clips/labels.csv", "\n".join(rows))
    marks = [",".join(map(str, (n, *box))) for n, (_, box) in enumerate(frames("zebra"))]
    write(root / "clips/boxes/zebra.csv", "\n".join(["frame,x0,y0,x1,y1", *marks]))
    write(root / "photos/data.yaml", "names: [hoofed, elephant]")
    write(root / "photos/images/val_empty/sky.png", np.full((240, 320, 3), 200, np.uint8))
    film("zebra", root / "no_animals")
    return root


@pytest.fixture(scope="module")
def bench(folder):
    return Bench(folder, CascadeSettings(), EvaluateSettings(jobs=1, folds=1))


@pytest.fixture(scope="module")
def seen(bench):
    return actions.watch_clips(bench)


def test_a_data_folder_gives_figures_plots_and_its_mismatches(folder, tmp_path, capsys):
    options = ["--only", "photos,davis,empty,species,clips", "--folds", 1, "--jobs", 2, "--quick"]
    results, figures = evaluate(tmp_path, folder, *options)
    assert results["format"] == 1
    assert figures["photos.wildlife_ap50"] > 0.7
    assert figures["photos.elephant_recall"] >= 0.5
    assert figures["davis.ap60"] > 0.8
    assert figures["davis.id_switches"] == 0
    assert figures["species.top1"] >= 0.75
    assert figures["clips.species"] >= 0.75
    assert np.sum(results["confusions"]["clips.action_frame"]["counts"]) == 40
    assert figures["empty.frames_with_track"] > 0.8  # That video does hold a zebra.
    assert results["figures"]["empty.frames_with_track"]["met"] is False
    with (tmp_path / "mismatches.csv").open() as file:
        assert ("empty", "zebra") in [(r["measure"], r["answer"]) for r in csv.DictReader(file)]
    for picture in ("plots.png", "mismatches-empty.png"):
        assert cv2.imread(str(tmp_path / picture)).std() > 10
    printed = capsys.readouterr().out
    assert "NOT the full measurement" in printed
    assert "NOT cross-validated" in printed
    assert (tmp_path / "results.md").read_text() in printed


def test_a_training_folder_with_a_stereo_clip_of_no_stated_species(folder, tmp_path):
    write(tmp_path / "photos/images/train/a.png", frames("zebra")[0][0])
    shutil.copytree(folder / "clips/boxes", tmp_path / "clips/boxes")
    with closing(VideoWriter(tmp_path / "clips/zebra.mp4", (2 * SIZE[0], SIZE[1]), FPS)) as video:
        for index, (image, _) in enumerate(frames("zebra")):
            video.write(index / FPS, np.hstack([cv2.GaussianBlur(image, (5, 5), 0), image]))
    head = "clip,scene,species,start_s,end_s,action,direction\n"
    write(tmp_path / "clips/labels.csv", head + "zebra.mp4,a,,0,2,walking,left")
    assert run.parts_of(tmp_path, ()) == ["davis", "clips", "sim"]
    options = ["--only", "davis,clips", "--folds", 1, "--jobs", 1]
    _, figures = evaluate(tmp_path / "out", tmp_path, *options)
    assert figures["davis.ap60"] == figures["davis.ap60_marked"] > 0.8
    assert "clips.unknown_named" not in figures


def test_a_species_that_the_models_lack_is_named(bench, seen):
    viewing, report = seen.viewings[0], Report()
    misspelt = replace(viewing, segments=[replace(viewing.segments[0], species="zerba")])
    actions.score_clips(bench, report, actions.Pass([misspelt], []))
    assert "Species on clips that the models do not know: zerba." in report.notes


def test_one_scene_is_too_few_to_cross_validate(bench, seen):
    evidence = [glimpse.evidence[-1] for glimpse in seen.viewings[0].glimpses if glimpse.evidence]
    rendered = [
        Episode(f"render-{way}-{number}", action, way, evidence[:2])
        for action, way, number in product(ACTIONS, ("left", "away"), range(2))
    ]
    folded = replace(bench, settings=EvaluateSettings(jobs=1))
    with pytest.raises(ZooError, match=r"too few clips .*try --folds 1"):
        actions.score_clips(folded, Report(), actions.Pass(seen.viewings[:1], rendered))


def test_a_replay_gives_what_the_pipeline_said(bench, seen):
    for viewing in seen.viewings:
        live = [glimpse.labelled for glimpse in viewing.glimpses]
        assert any(animal and animal.action for animal in live)
        close = [a and replace(a, action_score=pytest.approx(a.action_score)) for a in live]
        assert replay(viewing, bench.pipeline.cascade.models) == close


def test_no_scene_is_scored_by_heads_that_learned_from_it(bench, seen, monkeypatch):
    clip = seen.viewings[0]
    viewings = [
        replace(clip, segments=[replace(clip.segments[0], scene=f"{action} {n}", action=action)])
        for action in ACTIONS
        for n in range(2)
    ]
    learned = []

    def fit(models, episodes):
        learned.append({episode.scene for episode in episodes})
        return models

    monkeypatch.setattr(actions.training, "fit_actions", fit)
    folds, scenes = actions.deal_scenes(viewings, 2), {v.segments[0].scene for v in viewings}
    stretches = actions.cross_validate(bench, actions.Pass(viewings, []), folds)
    assert sorted(stretch.scene for stretch in stretches) == sorted(scenes)
    assert learned == [scenes - fold for fold in folds]


def test_the_thesis_stage_2_reads_the_same_boxes(bench, seen, monkeypatch):
    monkeypatch.setattr(baseline, "EXEMPLARS", 10)
    stretches = baseline.cross_validate(bench, seen.viewings, actions.deal_scenes(seen.viewings, 2))
    counts = labels.action_counts(stretches, ACTIONS).sum(0)
    assert counts.sum() == 40
    assert np.trace(counts) >= 30


def test_frames_count_from_one_second_and_silence_is_wrong():
    answers = [("running", "right")] * 2 + [("walking", "left")] * 2
    answers += [("walking", "right"), ("walking", "toward"), ("", "")]
    animals = [Animal(1, BOX, 1, "zebra", 1, *answer) for answer in answers] + [None]
    glimpses = [Glimpse(n, n / 2, [], animal, []) for n, animal in enumerate(animals)]
    segment, report = Segment(Path("a"), "a", "zebra", 0, 9, "walking", "left"), Report()
    stretches = labels.stretches_of(Viewing(Path("a"), [segment], glimpses))
    labels.score_actions(report, "x", "", stretches, ACTIONS)
    labels.score_directions(report, "x", "", stretches)
    labels.score_species(report, "x", "", stretches, ["zebra"])
    expected = {
        "x.action_frame_mean": 4 / 6,
        "x.action_segment_mean": 1,
        "x.direction": 2 / 3,
        "x.direction_called": 3 / 6,
        "x.species": 5 / 6,
        "x.species_wrong": 0,
    }
    assert {key: report.figures[key].value for key in expected} == pytest.approx(expected)


def test_recall_is_taken_where_the_false_alarms_allow():
    ranking = Ranking(np.array([0.9, 0.6, 0.5, 0.3]), np.ones(4, bool), 4)
    alarms = [np.array([0.8, 0.5])] + [np.zeros(0)] * 19
    assert recall_within_alarms([ranking], alarms) == 0.5
    assert recall_within_alarms([ranking], alarms + [np.zeros(0)] * 20) == 1


def test_a_change_of_action_is_timed_from_the_last_frame_of_the_old_one():
    true, said = "a" * 10 + "b" * 20 + "c" * 20, "a" * 14 + "b" * 36
    moments = [
        (n / 10, [Animal(0, BOX, 1, action=truth)], [Animal(5, BOX, 1, action=answer)])
        for n, (truth, answer) in enumerate(zip(true, said, strict=True))
    ]
    (life,) = sim.lives(moments)
    assert sim.change_waits(life) == pytest.approx([0.5, math.inf])


def test_the_simulator_times_first_labels(bench):
    report = Report()
    sim.score_sim(bench, report, seconds=1.2)
    assert report.figures["sim.first_label"].units >= 2
    assert 0 < report.figures["sim.first_label_median"].value < 1


def test_our_csv_is_scored_against_mot_truth(tmp_path):
    marks = [f"{n + 1},1,11,11,40,40,1,1,1" for n in range(10)] + ["1,2,101,101,20,20,0,1,1"]
    rows = [f"{n},{1 if n < 6 else 2},10,10,40,40,0.9" for n in range(8)] + ["0,3,100,100,20,20,1"]
    results = write(tmp_path / "r.csv", "\n".join(["frame,track_id,x,y,width,height,score", *rows]))
    truth = write(tmp_path / "gt.txt", "\n".join(marks))
    _, figures = evaluate(tmp_path / "out", "--results", results, "--truth", truth)
    expected = {"ap50": 0.8, "precision": 1, "id_switches": 1, "idf1": 12 / 18, "mota": 0.7}
    assert {key: figures[f"results.{key}"] for key in expected} == pytest.approx(expected, abs=1e-4)


def test_labels_are_scored_and_photos_are_matched_by_name(tmp_path):
    head = "frame,image,x,y,width,height,species,action\n"
    truth = write(tmp_path / "t.csv", head + "0,a,0,0,9,9,okapi,=1+1\n1,b,50,0,9,9,zebra,resting")
    results = write(tmp_path / "r.csv", head + "0,b,50,0,9,9,zebra,resting\n1,a,0,0,9,9,deer,x")
    _, figures = evaluate(tmp_path / "out", "--results", results, "--truth", truth)
    assert figures["results.ap50"] == 1
    assert figures["results.species"] == figures["results.action_frame_mean"] == 0.5
    assert ",'=1+1," in (tmp_path / "out/mismatches.csv").read_text()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "either a DATA folder"),
        ("--results bad.txt", "either a DATA folder"),
        (".", "not a data folder"),
        (". --only clip", "did you mean 'clips'"),
        (". --only clips", "no clips/labels.csv"),
        ("--results bad.txt --truth bad.txt", "bad.txt, line 2"),
        ("--results none.txt --truth none.txt", "holds no boxes"),
        ("--only sim --out old", "--overwrite"),
    ],
)
def test_bad_input_gives_one_line(tmp_path, monkeypatch, capsys, words, message):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "bad.txt", "1,1,0,0,5,5\n2,1,nan,0,5,5")
    write(tmp_path / "none.txt", "")
    write(tmp_path / "old/results.json", "mine")
    assert main(["evaluate", *words.split()]) != 0
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert (tmp_path / "old/results.json").read_text() == "mine"
