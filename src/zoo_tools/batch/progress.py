"""Progress on standard error: a bar in a terminal, and otherwise a line now and then."""

import sys
import threading
import time
from collections.abc import Iterable

from tqdm import tqdm

from zoo_tools.batch.job import Job
from zoo_tools.batch.result import counted

LINE_PERIOD = 10.0
BAR = "{percentage:3.0f}%|{bar}| {desc} [{elapsed}<{remaining}]"


class Bar(tqdm):
    """From Python 3.14 on, the lock of a plain tqdm starts a process of its own."""


Bar.set_lock(threading.RLock())


class Progress:
    def __init__(self, inputs: int, shown: bool) -> None:
        self._inputs, self._shown = inputs, shown
        self._done = self._frames = 0
        self._began = self._line_due = time.monotonic()
        self._bar = Bar(
            total=inputs, bar_format=BAR, leave=False, smoothing=0, disable=None if shown else True
        )

    def update(self, running: Iterable[Job]) -> None:
        states = [state for job in running if (state := _read(job))]
        done = self._done + sum(min(frames / count, 1) for frames, count in states if count)
        frames = self._frames + sum(frames for frames, _ in states)
        text = f"{self._done} of {counted(self._inputs, 'input')}, {counted(frames, 'frame')}"
        self._bar.n = done
        self._bar.set_description_str(text)
        if self._bar.disable and states and (now := time.monotonic()) >= self._line_due:
            self._line_due, share = now + LINE_PERIOD, done / self._inputs
            self.say(f"{share:.0%}: {text} after {tqdm.format_interval(now - self._began)}")

    def finish_one(self, frames: int) -> None:
        self._done, self._frames = self._done + 1, self._frames + frames

    def say(self, line: str) -> None:
        if self._shown:
            Bar.write(line, sys.stderr)

    def close(self) -> None:
        self._bar.close()


def _read(job: Job) -> tuple[int, int] | None:
    try:
        frames, count = map(int, job.progress.read_text().split())
    except (OSError, ValueError):  # Not begun, or being written.
        return None
    return frames, count
