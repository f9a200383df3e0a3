"""Runs the thesis's experiments and writes their tables."""

import json
from collections.abc import Callable, Iterable
from dataclasses import asdict
from pathlib import Path

from zoo_ar.errors import ZooError
from zoo_ar.files import whole
from zoo_ar.settings import refuse_unknown
from zoo_tools.thesis.elephants import Elephants
from zoo_tools.thesis.kth import kth
from zoo_tools.thesis.settings import PARTS, RECIPES, ExperimentSettings
from zoo_tools.thesis.tables import Table
from zoo_tools.thesis.weizmann import weizmann


def run_experiments(data: Path, out: Path, settings: ExperimentSettings) -> None:
    """Write PART.md and PART.json into `out`. A part that is there already is not run again."""
    refuse_unknown(settings.parts, PARTS, "part")
    refuse_unknown(settings.recipes, RECIPES, "recipe")
    elephants, recipes = Elephants(data), settings.recipes
    people = Path(settings.kth).expanduser() if settings.kth else data / "kth"
    parts: dict[str, tuple[list[Path], Callable[[], Iterable[Table]]]] = {
        "detection": ([data / "photos", data / "clips"], elephants.detection),
        "directions": ([data / "clips"], elephants.directions),
        "kth": ([people], lambda: kth(people, recipes)),
        "weizmann": ([data / "weizmann"], lambda: weizmann(data / "weizmann", recipes)),
    }
    for name in settings.parts:
        if lacking := [folder for folder in parts[name][0] if not folder.is_dir()]:
            raise ZooError(f"{lacking[0]}: no such folder, and the part '{name}' needs it")
    for name in settings.parts:
        page, numbers = out / f"{name}.md", out / f"{name}.json"
        if page.exists() or numbers.exists():
            print(f"{out} has the results of '{name}' already; they are kept.")
            continue
        tables = []
        for table in parts[name][1]():
            print(table.markdown(), flush=True)
            tables.append(table)
        with whole(page) as page_draft, whole(numbers) as numbers_draft:
            page_draft.write_text("\n".join(table.markdown() for table in tables), "utf-8")
            numbers_draft.write_text(json.dumps([asdict(table) for table in tables]) + "\n")
