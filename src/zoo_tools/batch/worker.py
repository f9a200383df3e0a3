"""A worker process: jobs come pickled on its standard input, and answers go out the same way."""

import functools
import os
import pickle
import queue
import shutil
import sys
import threading
import time
import traceback
import uuid
from contextlib import suppress
from pathlib import Path

import cv2

from cascade_node.cascade import Cascade
from zoo_ar.errors import ZooError
from zoo_tools.analysis import analyse
from zoo_tools.batch import digests
from zoo_tools.batch.job import Job, Method, SetupError, Summary

PROGRESS_PERIOD = 0.25


def serve() -> None:
    cv2.setNumThreads(1)
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not get among the answers.
    jobs: queue.SimpleQueue[Job] = queue.SimpleQueue()
    threading.Thread(target=_receive, args=[jobs], daemon=True).start()
    while True:
        pickle.dump(_answer(jobs.get()), answers)
        answers.flush()


def _receive(jobs: queue.SimpleQueue[Job]) -> None:
    """End the process, even in the middle of a job, when whoever started it is gone."""
    try:
        while True:
            jobs.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def _answer(job: Job) -> tuple[Path, Summary] | ZooError:
    try:
        return _work(job)
    except ZooError as error:
        return error
    except OSError as error:
        return ZooError(f"{error.filename or job.source}: {error.strerror or error}")
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        return ZooError(f"{job.source}: {cause} ({Path(place.filename).name}:{place.lineno})")


def _work(job: Job) -> tuple[Path, Summary]:
    cascade, due = _cascade(job.method), 0.0
    if not job.scratch.parent.is_dir():
        raise SetupError(f"a worker cannot see {job.scratch.parents[1]}; all must share --out")
    job.scratch.mkdir(exist_ok=True)
    # A worker that a cluster took for dead may still be writing, so each attempt has a folder.
    draft = job.scratch / uuid.uuid4().hex
    draft.mkdir()

    def tell(done: int, count: int) -> None:
        nonlocal due
        if time.monotonic() >= due:
            job.progress.write_text(f"{done} {count}")
            due = time.monotonic() + PROGRESS_PERIOD

    try:
        return draft, analyse(job, cascade, draft, tell)
    except Exception:
        shutil.rmtree(draft, ignore_errors=True)
        with suppress(OSError):  # A writer may have made them again after the run was stopped.
            job.scratch.rmdir()
            job.scratch.parent.rmdir()
        raise


@functools.lru_cache(maxsize=1)
def _cascade(method: Method) -> Cascade:
    try:
        cascade = Cascade(method.cascade)
    except ZooError as error:
        raise SetupError(str(error)) from None
    if digests.of_models(method.cascade) != method.models:
        raise SetupError("a worker's models are not those that this run began with")
    return cascade
