"""Writes a report's files."""

import csv
import json
from contextlib import ExitStack
from pathlib import Path

from zoo_ar.files import claim, whole
from zoo_tools.evaluation.gallery import draw_gallery
from zoo_tools.evaluation.plots import plot
from zoo_tools.evaluation.report import Report
from zoo_tools.report.tables import as_text

FILES = ("results.md", "results.json", "mismatches.csv", "plots.png")
GALLERY = "mismatches-{}.png"


def prepare(folder: Path, overwrite: bool) -> None:
    """Fail now, and not after the work, if the results cannot go into `folder`."""
    claim([*(folder / name for name in FILES), *folder.glob(GALLERY.format("*"))], overwrite)
    folder.mkdir(parents=True, exist_ok=True)


def write(report: Report, folder: Path, data: Path | None) -> None:
    """Mismatches in files under `data` are also drawn."""
    worst = report.worst()
    with ExitStack() as stack:
        table, numbers, listing, plots = (stack.enter_context(whole(folder / n)) for n in FILES)
        table.write_text(report.table(), "utf-8")
        numbers.write_text(json.dumps(report.as_json(), allow_nan=False) + "\n")
        with listing.open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            writer.writerow(["measure", "source", "at", "wrong", "of", "share", "truth", "answer"])
            writer.writerows(
                [
                    *(m.measure, as_text(str(m.source)), "" if m.at is None else round(m.at, 2)),
                    *(m.wrong, m.of, f"{m.share:.3f}", as_text(m.truth), as_text(m.answer)),
                ]
                for entries in worst.values()
                for m in entries
            )
        plot(report, plots)
    for earlier in folder.glob(GALLERY.format("*")):
        earlier.unlink()
    for measure, entries in worst.items():
        if data and not measure.startswith("sim."):
            with whole(folder / GALLERY.format(measure)) as picture:
                draw_gallery(entries, picture)
