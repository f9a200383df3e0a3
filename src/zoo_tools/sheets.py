"""Reads a CSV file as people and spreadsheets save it."""

import csv
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from zoo_ar.errors import ZooError
from zoo_ar.settings import refuse_unknown

SEPARATORS = ",;\t"
HEADER_WITHIN = 20
"""Lines. Those above the header, such as a title, are passed over."""
LONGEST_LINE = 100_000
NOT_UTF8 = "not UTF-8 text; save it as 'CSV UTF-8'"


class Row(dict[str, str]):
    """One line's cells by column."""

    def __init__(self, cells: dict[str, str], place: str, marks: set[str] | None = None) -> None:
        """`marks` gathers the decimal marks of one file."""
        super().__init__(cells)
        self.place, self._marks = place, set() if marks is None else marks

    def fault(self, cause: object) -> ZooError:
        return ZooError(f"{self.place}: {cause}")

    def number(self, name: str, default: float | None = None) -> float:
        """A finite number with a decimal point or comma. `default` stands for an empty cell."""
        if name not in self and default is None:
            raise self.fault(f"there is no column '{name}'")
        text = self.get(name, "")
        if not text and default is not None:
            return default
        try:
            value = float(text.replace(",", "."))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self.fault(f"{name} must be a plain number, not {text[:40]!r}")
        self._marks.update(mark for mark in ".," if mark in text)
        if len(self._marks) > 1:
            raise self.fault(
                f"{name} is {text!r}, and the file's numbers hold both '.' and ','; "
                "use one decimal mark, and none between thousands"
            )
        return value

    def whole_number(self, name: str, default: int | None = None) -> int:
        if (value := self.number(name, default)) % 1:
            raise self.fault(f"{name} must be a whole number, not {self[name]!r}")
        return int(value)

    def choice(self, name: str, known: Sequence[str]) -> str:
        """One of `known`, in any letter case, or else an empty cell."""
        text = plain_name(self.get(name, ""))
        try:
            refuse_unknown([text] if text else [], known, name)
        except ZooError as error:
            raise self.fault(error) from None
        return text


def read_sheet(
    path: Path, needed: Sequence[str], optional: Sequence[str] = (), headless: Sequence[str] = ()
) -> Iterator[Row]:
    """The rows that are not blank, with only the `needed` and `optional` columns.

    If there are `headless` columns, a file of numbers with no header has those.
    """
    known, marks = [*needed, *optional], set[str]()
    with path.open(newline="", encoding="utf-8-sig", errors="replace") as file:
        lines = _lines(path, file)
        top = list(islice(lines, HEADER_WITHIN))
        start, separator, names = _header(top, known)
        if not names and headless:
            separator = next((s for s in ";\t," if s in "".join(top)), " ")
            known = names = list(headless)
        else:
            _check_columns(path, names, needed, known)
        if separator == ",":
            marks.add(".")  # Here, "1,234" in quotes may well be a thousand.
        rest = chain(top[start:], lines)
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True)
        try:
            for cells in reader:
                cells = [plain(cell) for cell in cells]
                place = f"{path}, line {start + reader.line_num}"
                if start and any(cells[len(names) :]):
                    raise ZooError(
                        f"{place}: more cells than columns; quote a text that holds {separator!r}"
                    )
                pairs = zip(names, chain(cells, [""] * len(names)), strict=False)
                row = Row({name: cell for name, cell in pairs if name in known}, place, marks)
                if any("\ufffd" in cell for cell in row.values()):
                    raise row.fault(NOT_UTF8)
                if any(_holds_a_row(cell, separator, len(names)) for cell in cells):
                    raise row.fault("a quote above this line's end is not closed")
                if any(row.values()):
                    yield row
        except csv.Error as error:
            raise ZooError(f"{path}, line {start + reader.line_num}: {error}") from None


def plain(text: str) -> str:
    """One spelling of what looks alike: macOS stores accents apart, and pages add odd spaces."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").strip()


def plain_name(text: str) -> str:
    """In lower case, with single spaces: on the topics, an underscore precedes a direction."""
    return " ".join(plain(text).lower().replace("_", " ").split())


def species_name(text: object) -> str:
    """As the pipeline spells it: `Red Panda` is `red_panda`."""
    return plain_name(str(text)).replace(" ", "_")


def _lines(path: Path, file: TextIO) -> Iterator[str]:
    for line in iter(partial(file.readline, LONGEST_LINE), ""):
        if "\0" in line:
            raise ZooError(f"{path}: {NOT_UTF8}")
        if len(line) == LONGEST_LINE:
            raise ZooError(f"{path}: a line is past the limit of {LONGEST_LINE:,} characters")
        yield line


def _header(top: list[str], known: Sequence[str]) -> tuple[int, str, list[str]]:
    """The number, separator and names of the first line that has the most known columns."""
    best: tuple[int, str, list[str]] = (0, ",", [])
    most = 0
    for number, line in enumerate(top, 1):
        for separator in SEPARATORS + " ":
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            names = ["_".join(re.findall(r"[^\W_]+", cell.lower())) for cell in cells]
            count = len({*names} & {*known})
            if count > most and (count > 1 or separator != " "):  # One such word may be a title's.
                best, most = (number, separator, names), count
    return best


def _check_columns(
    path: Path, names: list[str], needed: Sequence[str], known: Sequence[str]
) -> None:
    absent = [name for name in known if name not in names]
    strangers = [name for name in names if name not in known]
    try:
        refuse_unknown(strangers, absent, "column", only_near_misses=True)
    except ZooError as error:
        raise ZooError(f"{path}: {error}") from None
    if lacking := [name for name in needed if name in absent]:
        raise ZooError(
            f"{path}: there is no column '{lacking[0]}'; the header needs {','.join(needed)}"
        )
    if twice := [name for name in known if names.count(name) > 1]:
        raise ZooError(f"{path}: the column '{twice[0]}' is there twice")


def _holds_a_row(cell: str, separator: str, width: int) -> bool:
    """Whether a cell has swallowed the lines below it."""
    return any(line.count(separator) >= width - 1 for line in cell.splitlines()[1:])
