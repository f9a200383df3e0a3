"""The output folder. Each input's folder holds a record of what its files were made from."""

import fcntl
import itertools
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from zoo_ar.errors import ZooError
from zoo_ar.files import is_taken, whole
from zoo_tools.batch import digests
from zoo_tools.batch.job import EXTRAS, NOT_FOR_PHOTOS, REPORT, Job, Summary, name_of
from zoo_tools.report.tables import BOUTS, BUDGET, DETECTIONS

RECORD = "analysis.json"
ALWAYS = (DETECTIONS, BOUTS, BUDGET, REPORT)
SCRATCH, LOCK = ".analyze-", "lock"


@dataclass(frozen=True)
class Record:
    input: str
    made_from: dict[str, Any]
    summary: Summary
    files: dict[str, str]
    """The digest of each file that was written."""


def identity(source: Path) -> str:
    """The same for every way to name one file."""
    return os.path.realpath(source)


def made_from(job: Job) -> dict[str, Any]:
    """As JSON gives it back. The models and the calibration count by content, not by place."""
    facts: dict[str, Any] = asdict(job.method) | {"input": digests.of_input(job.source)}
    del facts["cascade"]["models"]
    if calibration := job.method.reading.calibration:
        facts["reading"]["calibration"] = digests.of_content(Path(calibration))
    return json.loads(json.dumps(facts))


class Folders:
    """Gives each input a folder named after it, which no other input has or had."""

    def __init__(self, out: Path) -> None:
        self._out = out
        self._given: set[str] = set()
        records = ((path.parent, _read(path.parent)) for path in sorted(out.glob(f"*/{RECORD}")))
        self._earlier = {record.input: folder for folder, record in records if record}

    def find(self, source: Path) -> Path:
        """The folder that this input had in an earlier run, or else the first that is free."""
        stem = name_of(source)
        names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
        free = (self._out / name for name in names if name.casefold() not in self._given)
        folder = self._earlier.pop(identity(source), None) or next(filter(_is_free, free))
        self._given.add(folder.name.casefold())
        return folder

    def publish(self, draft: Path, folder: Path, source: Path, record: Record) -> Path:
        """Move finished results into `folder`, or a new one if another run has just taken it."""
        files = {path.name: digests.of_content(path) for path in sorted(draft.iterdir())}
        _write(draft, record := replace(record, files=files))
        while not _belongs(folder, source):
            try:
                return draft.rename(folder)
            except OSError:
                if _is_free(folder):
                    raise
            if not _belongs(folder, source):
                folder = self.find(source)
        _update(folder, draft, record)
        return folder


def finished(folder: Path, facts: dict[str, Any], extras: tuple[str, ...]) -> Summary | None:
    """The summary of the results in `folder`, if they are current and all there."""
    record = _read(folder)
    if record is None or record.made_from != facts:
        return None
    possible = (e for e in extras if record.summary.duration or e not in NOT_FOR_PHOTOS)
    wanted = [*ALWAYS, *(EXTRAS[extra] for extra in possible)]
    there = all(name in record.files and (folder / name).exists() for name in wanted)
    return record.summary if there else None


@contextmanager
def scratch_in(out: Path) -> Iterator[Path]:
    """A hidden folder for unfinished work. Those that killed runs left behind are removed."""
    for stale in out.glob(f"{SCRATCH}*/{LOCK}"):
        with suppress(OSError), stale.open("r+") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(stale.parent)
    if out.exists() and not out.is_dir():
        raise ZooError(f"{out}: not a folder, so results cannot go into it")
    is_new, scratch = not out.exists(), out / f"{SCRATCH}{uuid.uuid4().hex}"
    out.mkdir(parents=True, exist_ok=True)
    try:
        scratch.mkdir()
        with (scratch / "new").open("w") as file:
            with suppress(OSError):  # Some clusters' file systems have no locks.
                fcntl.flock(file, fcntl.LOCK_EX)
            (scratch / "new").rename(scratch / LOCK)
            yield scratch.absolute()
    finally:
        with suppress(OSError):  # Under another name, no worker adds to it while it is emptied.
            shutil.rmtree(scratch.rename(f"{scratch}-over"))
        if is_new:
            with suppress(OSError):
                out.rmdir()


def _update(folder: Path, draft: Path, record: Record) -> None:
    """Replace earlier results. Whatever the user edited or added is kept."""
    old = _read(folder) or record
    current = old.files if old.made_from == record.made_from else {}
    _write(folder, replace(old, made_from={}))  # Unfinished, should this process be killed now.
    for name in record.files.keys() | (old.files.keys() - current.keys()):
        path = folder / name
        if path.exists() and digests.of_content(path) != old.files.get(name):
            names = (f"{path.stem}.edited-{n}{path.suffix}" for n in itertools.count(1))
            path.rename(next(folder / kept for kept in names if not (folder / kept).exists()))
        elif path.exists():
            path.rename(draft / f"old-{name}")
        if name in record.files:
            (draft / name).rename(path)
    _write(folder, replace(record, files=current | record.files))


def _is_free(folder: Path) -> bool:
    return not folder.is_symlink() and not is_taken(folder)


def _belongs(folder: Path, source: Path) -> bool:
    record = _read(folder)
    return record is not None and record.input == identity(source)


def _read(folder: Path) -> Record | None:
    try:
        content = json.loads((folder / RECORD).read_bytes())
        ours = (*ALWAYS, *EXTRAS.values())
        files = {name: digest for name, digest in content["files"].items() if name in ours}
        return Record(**content | {"summary": Summary(**content["summary"]), "files": files})
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return None


def _write(folder: Path, record: Record) -> None:
    with whole(folder / RECORD) as path:
        path.write_text(json.dumps(asdict(record), indent=2) + "\n")
