"""What `analyze` returns for each input."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from zoo_ar.errors import ZooError
from zoo_tools.batch.job import REPORT, Summary
from zoo_tools.report.tables import BOUTS, BUDGET, DETECTIONS, Bout, Budget, read_rows


@dataclass(frozen=True)
class Result:
    input: Path
    status: Literal["analysed", "skipped", "failed"]
    """Skipped means that an earlier run's results are still current."""
    folder: Path
    summary: Summary = field(default_factory=Summary)
    error: str = ""

    @property
    def detections(self) -> Path:
        return self._file(DETECTIONS)

    @property
    def report(self) -> Path:
        return self._file(REPORT)

    def bouts(self) -> list[Bout]:
        return read_rows(self._file(BOUTS), Bout)

    def time_budget(self) -> list[Budget]:
        return read_rows(self._file(BUDGET), Budget)

    def __str__(self) -> str:
        if self.error:
            return f"error: {self.error}"
        summary, warning = self.summary, self.summary.warning
        return (
            f"{self.input}: {'already ' * (self.status == 'skipped')}analysed, "
            f"{counted(summary.animals, 'animal')} in {counted(summary.frames, 'frame')}; "
            f"see {self.report}{f' (warning: {warning})' * bool(warning)}"
        )

    def _file(self, name: str) -> Path:
        if self.error:
            raise ZooError(self.error)
        return self.folder / name


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
