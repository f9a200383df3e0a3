"""The experiments' results."""

from collections.abc import Sequence
from dataclasses import dataclass

from sklearn.metrics import confusion_matrix

Cell = str | int | float | None


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: list[list[Cell]]

    def markdown(self) -> str:
        lines = [self.columns, ["---"] * len(self.columns), *(map(_text, row) for row in self.rows)]
        return f"## {self.title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)


def share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None


def confusion(title: str, pairs: Sequence[tuple[str, str]], classes: Sequence[str]) -> Table:
    """From pairs of the true and the given class, where an empty name says that none was given.

    As in the thesis, a row's shares are of the pairs that were given a class.
    """
    counts = confusion_matrix(*zip(("", ""), *pairs, strict=True), labels=[*classes, ""])
    rows: list[list[Cell]] = [
        [name, *(share(n, row[:-1].sum()) for n in row[:-1]), int(row[:-1].sum()), int(row.sum())]
        for name, row in zip(classes, counts, strict=False)
    ]
    return Table(title, ["actual", *classes, "classified", "of"], rows)


def _text(cell: Cell) -> str:
    return "–" if cell is None else f"{cell:.3g}" if isinstance(cell, float) else str(cell)
