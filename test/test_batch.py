import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import replace

import cv2
import numpy as np
import psutil
import pytest

from zoo_ar.files import shipped
from zoo_ar.video import Footage, VideoWriter, split_eyes
from zoo_tools import analyze
from zoo_tools.batch.folders import Folders, Record, identity
from zoo_tools.batch.job import Summary
from zoo_tools.cli import main

FILES = ["analysis.json", "bouts.csv", "detections.csv", "report.html", "time_budget.csv"]


@pytest.fixture(scope="module")
def clip(zoo_video, tmp_path_factory):
    """Writes the elephant's first frames to a path. Each length is encoded once."""
    images = [cv2.resize(split_eyes(frame).left, (320, 240)) for frame in Footage(zoo_video)]
    cache = tmp_path_factory.mktemp("clips")

    def write(path, frames=4):
        if not (made := cache / f"{frames}.mp4").exists():
            video = VideoWriter(made, (320, 240), 15)
            for index in range(frames):
                video.write(index / 15, images[index % len(images)])
            video.close()
        path.parent.mkdir(parents=True, exist_ok=True)
        return shutil.copy(made, path)

    return write


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


@contextmanager
def started(*words):
    """A Python process in a process group of its own, as a shell would start it."""
    command, pipe = [sys.executable, "-m", *map(str, words)], subprocess.PIPE
    with psutil.Popen(command, stdout=pipe, stderr=pipe, text=True, start_new_session=True) as job:
        try:
            yield job
        finally:
            if job.poll() is None:
                os.killpg(job.pid, signal.SIGKILL)


def at_work(out):
    return list(out.glob(".analyze-*/*/progress"))


def is_over(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def is_reading_a_clip(process):
    return any(file.path.endswith(("/a.mp4", "/b.mp4")) for file in process.open_files())


def listeners(process):
    return {c.laddr.ip for c in process.net_connections() if c.status == psutil.CONN_LISTEN}


def test_a_batch_goes_on_past_broken_inputs_and_then_skips_the_finished(clip, tmp_path, capfd):
    good = [clip(tmp_path / "a.mp4"), clip(tmp_path / "b.mp4", 5)]
    (tmp_path / "broken.mp4").write_bytes(bytes(100_000))
    inputs = [tmp_path / "broken.mp4", good[0], tmp_path / "absent.mp4", good[1]]
    words = ["analyze", *map(str, inputs), "--out", str(out := tmp_path / "out"), "--jobs", "2"]
    assert main(words) == 2
    said = capfd.readouterr()
    assert "2 analysed, 0 already analysed, 2 failed" in said.out
    assert "broken.mp4" in said.out and "broken.mp4: not a readable" in said.err
    assert (names(out), names(out / "a")) == (["a", "b"], FILES)
    written = (out / "a/detections.csv").stat().st_mtime_ns
    assert main(["analyze", *map(str, good), "--out", str(out)]) == 0
    assert "0 analysed, 2 already analysed, 0 failed" in capfd.readouterr().out
    assert (out / "a/detections.csv").stat().st_mtime_ns == written


def test_a_changed_input_model_or_setting_is_analysed_again(clip, tmp_path):
    video, folder = clip(tmp_path / "a.mp4"), tmp_path / "out/a"
    models = shutil.copytree(shipped("models"), tmp_path / "models")

    def status(**settings):
        return analyze(video, tmp_path / "out", models=models, **settings)[0].status

    assert [status(export=["mot"]), status(), status(export="mot", jobs=3)] == [
        *("analysed", "skipped", "skipped")
    ]
    assert status(export="coco") == "analysed"
    assert {"mot.txt", "coco.json"} < set(names(folder))

    (folder / "notes.txt").write_text("mine")
    (folder / "bouts.csv").write_text("corrected")
    assert status(min_score=0.4) == "analysed"
    assert names(folder) == sorted([*FILES, "notes.txt", "bouts.edited-1.csv"])
    assert (folder / "bouts.edited-1.csv").read_text() == "corrected"

    clip(video, 5)
    assert [status(min_score=0.4), status(min_score=0.4)] == ["analysed", "skipped"]
    arrays = dict(np.load(models / "species.npz"))
    np.savez(models / "species.npz", **arrays | {"bias": arrays["bias"] + 0.01})
    assert status(min_score=0.4) == "analysed"
    (folder / "report.html").unlink()
    assert status(min_score=0.4) == "analysed"


def test_inputs_of_one_name_keep_their_own_folders_across_runs(clip, tmp_path):
    first, second, third = (clip(tmp_path / f"day{n}/walk.mp4", n) for n in (3, 4, 5))
    (out := tmp_path / "out").mkdir()
    (out / "walk-2").mkdir()
    (out / "walk-2/detections.csv").write_text("someone else's")

    def run(*inputs):
        results = analyze(inputs, out, jobs=1)
        return [(result.folder.name, result.status, result.summary.frames) for result in results]

    assert run(first, second) == [("walk", "analysed", 3), ("walk-3", "analysed", 4)]
    assert run(third, second, tmp_path / "day5/../day3/walk.mp4", third) == [
        *(("walk-4", "analysed", 5), ("walk-3", "skipped", 4)),
        *(("walk", "skipped", 3), ("walk-4", "analysed", 5)),
    ]
    assert (out / "walk-2/detections.csv").read_text() == "someone else's"


def test_two_runs_at_once_do_not_take_the_same_folder(tmp_path):
    sources = [tmp_path / f"day{n}/walk.mp4" for n in (1, 2)]
    runs = [Folders(tmp_path), Folders(tmp_path)]
    planned = [run.find(source) for run, source in zip(runs, sources, strict=True)]
    assert planned == [tmp_path / "walk"] * 2
    record = Record("", {}, Summary(1, 1, 1.0), {})
    for run, source, name in zip(runs, sources, ["walk", "walk-2"], strict=True):
        (draft := tmp_path / "draft").mkdir()
        (draft / "bouts.csv").write_text(name)
        folder = run.publish(draft, planned[0], source, replace(record, input=identity(source)))
        assert folder.name == name
    assert (tmp_path / "walk/bouts.csv").read_text() == "walk"


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_no_traceback_output_or_process(clip, tmp_path, ending):
    inputs, out = [clip(tmp_path / f"{name}.mp4", 600) for name in "ab"], tmp_path / "out"
    with started("zoo_tools", "analyze", *inputs, "--out", out, "--jobs", 1) as run:
        assert "0 of 2 inputs" in run.stderr.readline()
        workers = run.children()
        os.killpg(run.pid, ending)
        assert (*run.communicate(timeout=60), run.returncode) == ("", "", 130)
    assert workers and all(map(is_over, workers))
    assert not out.exists()


def test_a_killed_run_takes_its_workers_along_and_the_next_clears_up(clip, tmp_path):
    video, out = clip(tmp_path / "a.mp4", 600), tmp_path / "out"
    with started("zoo_tools", "analyze", video, "--out", out) as run:
        until(lambda: at_work(out))
        analyze([], out)
        assert at_work(out)
        (worker,) = run.children()
        run.kill()
        until(lambda: is_over(worker))
    analyze([], out)
    assert names(out) == []


def test_a_crash_costs_only_its_own_input(clip, tmp_path):
    inputs, out = [clip(tmp_path / "short.mp4"), clip(tmp_path / "long.mp4", 600)], tmp_path / "out"
    with started("zoo_tools", "analyze", *inputs, "--out", out, "--jobs", 1) as run:
        until(lambda: at_work(out))
        run.children()[0].kill()
        assert "long.mp4: its worker process died (Killed)" in run.communicate(timeout=120)[1]
    assert (run.returncode, names(out)) == (2, ["short"])


def test_a_cluster_finishes_the_work_of_a_worker_that_dies(clip, tmp_path):
    inputs = [clip(tmp_path / f"{name}.mp4", 45) for name in "ab"]
    (tmp_path / "broken.mp4").write_text("no video")
    out, contact = tmp_path / "out", tmp_path / "scheduler.json"
    private = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    private += ["--scheduler-file", contact]
    worker = ["dask", "worker", *private, "--nthreads", 1, "--no-nanny"]
    worker += ["--local-directory", tmp_path]
    with (
        started("dask", "scheduler", *private, "--port", 0) as scheduler,
        started(*worker) as doomed,
        started(*worker) as survivor,
    ):
        until(lambda: contact.exists() and contact.read_text().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        words = [*inputs, tmp_path / "broken.mp4", "--out", out, "--scheduler", address]
        with started("zoo_tools", "analyze", *words) as run:
            until(lambda: any(map(is_reading_a_clip, doomed.children())))
            assert not listeners(run)
            assert listeners(scheduler) == listeners(survivor) == {"127.0.0.1"}
            doomed.kill()
            said, errors = run.communicate(timeout=180)
        assert not survivor.children()
    assert "2 analysed, 0 already analysed, 1 failed" in said
    assert "broken.mp4: not a readable" in errors and "Traceback" not in errors
    assert names(out) == ["a", "b"]
    (local,) = analyze(inputs[0], tmp_path / "local")
    for name in "ab":
        assert (out / name / "detections.csv").read_bytes() == local.detections.read_bytes()


def test_a_scheduler_that_does_not_answer_is_one_line(clip, tmp_path, capfd, monkeypatch):
    monkeypatch.setattr("zoo_tools.batch.cluster.CONNECT_SECONDS", 0.5)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        words = [str(clip(tmp_path / "a.mp4")), "--out", str(tmp_path / "out")]
        assert main(["analyze", *words, "--scheduler", address]) == 2
    (line,) = capfd.readouterr().err.splitlines()
    assert f"no Dask scheduler answers at '{address}'" in line
