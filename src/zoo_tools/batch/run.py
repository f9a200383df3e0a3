"""The library call, which the command uses too."""

import os
import queue
import shutil
from collections.abc import Iterable, Mapping
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, closing
from dataclasses import fields, replace
from importlib.metadata import version
from pathlib import Path
from typing import TypeAlias

from joblib import cpu_count

from zoo_ar.errors import ZooError
from zoo_ar.settings import parse, refuse_unknown
from zoo_tools.batch import digests
from zoo_tools.batch.cluster import cluster_workers
from zoo_tools.batch.crew import Submit, local_workers
from zoo_tools.batch.folders import Folders, Record, finished, identity, made_from, scratch_in
from zoo_tools.batch.job import Job, Method, SetupError, Summary
from zoo_tools.batch.progress import Progress
from zoo_tools.batch.result import Result
from zoo_tools.batch.settings import EXPORTS, KINDS, BatchSettings

AnyPath: TypeAlias = str | os.PathLike[str]
Value: TypeAlias = AnyPath | float | list[str] | tuple[str, ...] | None
POLL = 0.25


def analyze(
    inputs: AnyPath | Iterable[AnyPath],
    out: AnyPath,
    *,
    video: bool = False,
    stills: bool = False,
    force: bool = False,
    progress: bool = True,
    **settings: Value,
) -> list[Result]:
    """Analyse videos, bags, image folders or photos, each into a folder of its own in `out`.

    `settings` are the options of `zoo-ar analyze`, such as `export=["mot"]`, `jobs=4`,
    `species=["zebra"]` or `models="mine"`. There is a result for each input, in their order.
    An input that fails has a result that says why, and the others go on. A fault that all would
    meet, such as a wrong setting, raises ZooError.
    """
    paths = [
        Path(p).expanduser()
        for p in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)
    ]
    batch, method = _configure(settings, stills)
    extras = (*batch.export, *["video"] * video)
    if stills and video:
        raise ZooError("--video needs a sequence, and --stills says that there is none")
    if stills and "bag" in extras:
        raise ZooError("--export bag needs a sequence, and --stills says that there is none")
    out, tasks = Path(out).expanduser(), dict[str, _Task]()
    with scratch_in(out) as scratch:
        folders = Folders(out)
        for path in paths:
            if identity(path) not in tasks:
                job = Job(path.absolute(), method, extras, scratch / str(len(tasks)))
                tasks[identity(path)] = _Task(path, job, folders, force)
        results = {key: task.result for key, task in tasks.items() if task.result}
        todo = [task for key, task in tasks.items() if key not in results]
        with closing(Progress(len(todo), progress)) as shown:
            for result in results.values():
                shown.say(str(result))
            if todo:
                with _workers(batch, method, shown) as submit:
                    results |= _run(todo, submit, shown)
    return [replace(results[identity(path)], input=path) for path in paths]


class _Task:
    """One input on its way. It has a `result` at once if it is missing or finished already."""

    def __init__(self, path: Path, job: Job, folders: Folders, force: bool) -> None:
        self._path, self.job, self._folders = path, job, folders
        self.key, self._folder = identity(path), folders.find(job.source)
        self.result: Result | None = None
        try:
            if not job.source.exists():
                raise ZooError(f"{path}: no such file or folder")
            self._facts, self.size = made_from(job), digests.size(job.source)
        except (ZooError, OSError) as error:
            self.result = self._fail(error)
            return
        if not force and (summary := finished(self._folder, self._facts, job.extras)):
            self.result = Result(path, "skipped", self._folder, summary)

    def finish(self, future: Future[tuple[Path, Summary]]) -> Result:
        try:
            draft, summary = future.result()
            record = Record(self.key, self._facts, summary, {})
            folder = self._folders.publish(draft, self._folder, self.job.source, record)
            return Result(self._path, "analysed", folder, summary)
        except SetupError:
            raise
        except CancelledError:
            return self._fail(ZooError("the cluster's scheduler is gone, or dropped the job"))
        except Exception as error:  # A cluster has many ways to lose a job.
            return self._fail(error)
        finally:
            shutil.rmtree(self.job.scratch, ignore_errors=True)

    def _fail(self, error: Exception) -> Result:
        cause = " ".join(str(error).splitlines()) or type(error).__name__
        if str(self.job.source) not in cause and not cause.startswith(str(self._path)):
            cause = f"{self._path}: {cause}"
        return Result(self._path, "failed", self._folder, error=cause)


def _run(tasks: list[_Task], submit: Submit, shown: Progress) -> dict[str, Result]:
    results = {}
    done: queue.SimpleQueue[Future[tuple[Path, Summary]]] = queue.SimpleQueue()
    # The largest go first, so that no core is left with a long one at the end.
    waiting = {submit(task.job): task for task in sorted(tasks, key=lambda task: -task.size)}
    for future in waiting:
        future.add_done_callback(done.put)
    jobs = {task.job.scratch: task.job for task in tasks}
    scratch = tasks[0].job.scratch.parent
    with ThreadPoolExecutor(1) as mover:  # Ctrl-C cannot stop a thread half way through a move.
        while waiting:
            try:
                future = done.get(timeout=POLL)
            except queue.Empty:
                pass
            else:
                task = waiting.pop(future)
                results[task.key] = result = mover.submit(task.finish, future).result()
                shown.finish_one(result.summary.frames)
                shown.say(str(result))
            shown.update(jobs[folder] for folder in scratch.iterdir() if folder in jobs)
    return results


def _workers(
    batch: BatchSettings, method: Method, shown: Progress
) -> AbstractContextManager[Submit]:
    if batch.scheduler:
        return cluster_workers(batch.scheduler, shown.say)
    return local_workers(batch.jobs or max(cpu_count() // method.cascade.threads, 1))


def _configure(values: Mapping[str, Value], stills: bool) -> tuple[BatchSettings, Method]:
    names = [[entry.name for entry in fields(kind)] for kind in KINDS]
    refuse_unknown(values, (name for own in names for name in own), "setting")
    given = {name: value for name, value in values.items() if value is not None}
    for name in ("models", "calibration"):  # A cluster's workers have other working folders.
        if given.get(name):
            given[name] = Path(str(given[name])).expanduser().absolute()
    batch, cascade, reading = (
        parse(kind, {name: given[name] for name in own if name in given})
        for kind, own in zip(KINDS, names, strict=True)
    )
    refuse_unknown(batch.export, EXPORTS, "export")
    return batch, Method(cascade, reading, stills, digests.of_models(cascade), version("zoo_ar"))
