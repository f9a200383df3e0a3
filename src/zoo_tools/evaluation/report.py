"""The results of an evaluation, and their table and JSON."""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from zoo_ar.values import Array
from zoo_tools.metrics import bootstrap, calibration_error, ratio

FORMAT = 1
COMPARISONS = {">=": operator.ge, "<=": operator.le, "<": operator.lt}
FORMS = {"share": "{:.1%}", "number": "{:.3f}", "count": "{:.0f}", "seconds": "{:.2f} s"}
Target = tuple[str, float]


@dataclass(frozen=True)
class Figure:
    title: str
    value: float
    low: float
    high: float
    units: int
    """How many photos, scenes or events the interval was drawn from."""
    form: str
    target: Target | None

    @property
    def met(self) -> bool | None:
        if not self.target or math.isnan(self.value):
            return None
        return bool(COMPARISONS[self.target[0]](self.value, self.target[1]))

    def cells(self) -> list[str]:
        def show(value: float) -> str:
            return "never" if math.isinf(value) else FORMS[self.form].format(value)

        return [
            self.title,
            "no data" if math.isnan(self.value) else show(self.value),
            "" if math.isnan(self.low) else f"{show(self.low)} to {show(self.high)}",
            str(self.units),
            f"{self.target[0]} {show(self.target[1])}" if self.target else "",
            {True: "met", False: "missed", None: ""}[self.met],
        ]


@dataclass(frozen=True)
class Confusion:
    truths: Sequence[str]
    answers: Sequence[str]
    counts: Array


@dataclass(frozen=True)
class Mismatch:
    """A photo, or a stretch of video, in which some answers were wrong."""

    measure: str
    source: Path
    wrong: int
    of: int
    truth: str
    answer: str
    """The commonest wrong one."""
    at: float | None = None
    """A moment that shows it: seconds into a video, or a frame of a file of results."""
    found: Array | Sequence[Array] = ()
    true: Array | Sequence[Array] = ()
    score: float = 0.0
    """How sure the wrong answer was."""

    @property
    def share(self) -> float:
        return self.wrong / self.of


@dataclass
class Report:
    notes: list[str] = field(default_factory=list)
    figures: dict[str, Figure] = field(default_factory=dict)
    confusions: dict[str, Confusion] = field(default_factory=dict)
    curves: dict[str, dict[str, Array]] = field(default_factory=dict)
    """For each set and detector, rows of recall and precision."""
    reliabilities: dict[str, Array] = field(default_factory=dict)
    mismatches: list[Mismatch] = field(default_factory=list)

    def add(
        self,
        key: str,
        title: str,
        statistic: Callable[..., float],
        *samples: Any,
        form: str = "share",
        target: Target | None = None,
    ) -> None:
        """Add a statistic of independent units, with its interval."""
        value, low, high = bootstrap(statistic, *samples)
        self.figures[key] = Figure(title, value, low, high, len(samples[0]), form, target)

    def add_ratio(self, key: str, title: str, counts: Any, **options: Any) -> None:
        """`counts` has a part and a whole for each unit."""
        units = np.array(counts, float).reshape(-1, 2)
        self.add(key, title, lambda u: ratio(*u.sum(0)), units[units[:, 1] > 0], **options)

    def add_calibration(self, key: str, what: str, tables: Sequence[Array]) -> None:
        """`tables` has the result of `reliability` for each unit."""
        if units := [table for table in tables if table.any()]:
            title = f"Calibration error of {what}"
            self.add(key, title, lambda u: calibration_error(u.sum(0)), np.array(units))
            self.reliabilities[key] = np.sum(units, 0)

    def worst(self) -> dict[str, list[Mismatch]]:
        """Each measure's mismatches: most wrong answers first, then the surest."""
        lists: dict[str, list[Mismatch]] = {entry.measure: [] for entry in self.mismatches}
        for entry in sorted(self.mismatches, key=lambda m: (-m.wrong, -m.share, -m.score)):
            lists[entry.measure].append(entry)
        return lists

    def table(self) -> str:
        """As Markdown that also reads well in a terminal."""
        head = ["Measure", "Value", "95% interval", "Units", "Target", ""]
        blocks = [*self.notes, _grid([head, *(f.cells() for f in self.figures.values())])]
        for key, matrix in self.confusions.items():
            rows = zip(matrix.truths, matrix.counts.tolist(), strict=True)
            counts = [[truth, *map(str, row)] for truth, row in rows]
            blocks.append(_grid([[key, *matrix.answers], *counts]))
        return "\n\n".join(blocks) + "\n"

    def as_json(self) -> dict[str, Any]:
        """Plain values. One that is not finite becomes null."""
        content = {"format": FORMAT, **asdict(self)}
        for key, figure in self.figures.items():
            content["figures"][key]["met"] = figure.met
        content["mismatches"] = [
            {**asdict(entry), "share": entry.share}
            for entries in self.worst().values()
            for entry in entries
        ]
        return _plain(content)


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return round(value, 5) if math.isfinite(value) else None
    return str(value) if isinstance(value, Path) else value


def _grid(rows: list[list[str]]) -> str:
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    rows = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)
