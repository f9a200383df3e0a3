"""What is being measured, on what data, and the processes that share the work."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, TypeVar

import cv2
from joblib import Parallel, cpu_count, delayed
from tqdm import tqdm

from cascade_node.cascade import Cascade
from cascade_node.settings import CascadeSettings
from zoo_ar.errors import ZooError
from zoo_tools.evaluation.settings import EvaluateSettings
from zoo_tools.pipeline import Pipeline

Result = TypeVar("Result")


@dataclass(frozen=True)
class Bench:
    data: Path
    cascade: CascadeSettings
    settings: EvaluateSettings

    @property
    def pipeline(self) -> Pipeline:
        """This process's own."""
        return _pipeline(self)

    def chosen(self, paths: Iterable[Path], what: str) -> list[Path]:
        patterns = self.settings.match or ("*",)
        paths = [path for path in paths if any(map(path.match, patterns))]
        if not paths:
            raise ZooError(f"{self.data} has no {what} named {' or '.join(patterns)}")
        return paths

    def map(self, work: Callable[..., Result], items: Sequence[Any], title: str) -> list[Result]:
        """`work(self, item)` for each item."""
        return self.run([partial(work, self, item) for item in items], title)

    def run(self, tasks: Sequence[Callable[[], Any]], title: str) -> list[Any]:
        jobs = Parallel(self.settings.jobs or cpu_count(), return_as="generator", max_nbytes=None)
        results = jobs(delayed(task)() for task in tasks)
        return list(tqdm(results, title, len(tasks), leave=False, disable=None))


@lru_cache(maxsize=1)
def _pipeline(bench: Bench) -> Pipeline:
    cv2.setNumThreads(1)
    return Pipeline(Cascade(bench.cascade))
