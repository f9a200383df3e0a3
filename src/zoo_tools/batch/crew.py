"""Worker processes on this machine. One that crashes takes only its own input with it."""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from zoo_ar.errors import ZooError
from zoo_tools.batch.job import Job, Summary
from zoo_tools.environment import TUNING

START = "import sys; sys.path[:] = sys.argv[1:]; from zoo_tools.batch.worker import serve; serve()"

Submit = Callable[[Job], Future[tuple[Path, Summary]]]


class Crew:
    """Each thread in `run` has a process to itself. Processes are used again, models and all."""

    def __init__(self) -> None:
        self._idle: list[Any] = []
        self._started: list[Any] = []
        self._lock, self._killed = threading.Lock(), False

    def run(self, job: Job) -> tuple[Path, Summary]:
        """The folder with the job's results, and their summary."""
        process = self._take()
        try:
            pickle.dump(job, process.stdin)
            process.stdin.flush()
            answer = pickle.load(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            status = _end(process)
            cause = signal.strsignal(-status) if status < 0 else f"status {status}"
            raise ZooError(f"{job.source}: its worker process died ({cause})") from None
        self._idle.append(process)
        if isinstance(answer, ZooError):
            raise answer
        return answer

    def dismiss(self) -> None:
        """End the idle processes."""
        with self._lock:
            while self._idle:
                _end(self._idle.pop())
            self._started = [process for process in self._started if process.poll() is None]

    def kill(self) -> None:
        """Make every `run`, now and later, fail at once."""
        with self._lock:
            self._killed = True
            for process in self._started:
                process.kill()

    def _take(self) -> Any:
        with self._lock:
            if self._killed:
                raise ZooError("the run was stopped")
            while self._idle:
                if (process := self._idle.pop()).poll() is None:
                    return process
                _end(process)
            # The process inherits this mask, so Ctrl-C reaches only its parent.
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            command, pipe = [sys.executable, "-c", START, *sys.path], subprocess.PIPE
            process = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=TUNING | os.environ)
            self._started.append(process)
            return process


@contextmanager
def local_workers(count: int) -> Iterator[Submit]:
    crew, threads = Crew(), ThreadPoolExecutor(count)
    try:
        yield lambda job: threads.submit(crew.run, job)
    finally:
        crew.kill()
        threads.shutdown(cancel_futures=True)
        crew.dismiss()


def _end(process: Any) -> int:
    """A worker ends when its input does. Returns its exit status."""
    with suppress(BrokenPipeError):
        process.stdin.close()
    process.stdout.close()
    return process.wait()
