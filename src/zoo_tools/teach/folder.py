"""The names that can be taught, and the model folder that teaching writes."""

import itertools
import shutil
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from cascade_node.appearance import BACKGROUND
from cascade_node.models import DESCRIPTION
from zoo_ar.errors import ZooError
from zoo_ar.files import is_taken
from zoo_ar.values import DIRECTIONS, UNKNOWN_SPECIES
from zoo_tools.sheets import plain_name

RESERVED = (UNKNOWN_SPECIES, BACKGROUND, "other", *DIRECTIONS)
LONGEST_NAME = 40


def checked_name(text: str) -> str:
    """A name that passes unchanged through topics, spreadsheets and the `species` list."""
    name = plain_name(text)
    allowed = all(unicodedata.category(sign)[0] in "LMN" or sign in " -'" for sign in name)
    if not (allowed and name[:1].isalpha() and len(name) <= LONGEST_NAME and name[-1] != "'"):
        raise ZooError(
            f"{text!r} cannot be a name: begin with a letter, and use up to {LONGEST_NAME} "
            "letters, digits, spaces, hyphens and apostrophes"
        )
    if name in RESERVED:
        raise ZooError(f"'{name}' has a meaning of its own here; choose another name")
    return name


def copy_models(base: Path, out: Path) -> None:
    """Copy the networks, arrays and descriptions. The model card would not be true of `out`."""
    for path in [path.relative_to(base) for path in base.rglob("*")]:
        hidden = any(part.startswith(".") for part in path.parts)
        if path.suffix in (".onnx", ".npz", ".json") and not hidden:
            (out / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(base / path, out / path)


@contextmanager
def new_models(base: Path, out: Path, overwrite: bool) -> Iterator[Path]:
    """A copy of `base` to change, which becomes `out` only if the block succeeds."""
    out = out.resolve()
    taken = is_taken(out)
    if taken and not (out / DESCRIPTION).is_file():
        raise ZooError(f"{out} exists already, and is not a model folder; choose another")
    if taken and not overwrite:
        raise ZooError(f"{out} exists already; choose another folder or add --overwrite")
    out.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=f".{out.name}-", dir=out.parent) as scratch:
        draft = Path(scratch) / "models"
        copy_models(base, draft)
        yield draft
        if taken:
            names = (out.with_name(f"{out.name}.old{number}") for number in itertools.count(1))
            kept = out.rename(next(name for name in names if not name.exists()))
            print(f"The earlier folder is now {kept}.")
        draft.replace(out)
