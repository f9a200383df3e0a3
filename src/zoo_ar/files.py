"""Where the shipped files are, and how users' files are read and written."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from zoo_ar.errors import ZooError


def shipped(name: str) -> Path:
    """A file or folder of `models/` or `config/`, in a checkout or under an install prefix."""
    for parent in Path(__file__).resolve().parents:
        for root in (parent, parent / "share" / "zoo_ar"):
            if (root / "package.xml").exists() and (root / name).exists():
                return root / name
    raise ZooError(f"this install of zoo_ar lacks '{name}'; install it again")


def read_yaml(path: Path) -> dict[Any, Any]:
    """The mapping in a YAML file."""
    try:
        content = yaml.safe_load(path.read_bytes())
    except OSError as error:
        raise ZooError(f"{path}: {error.strerror}") from None
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise ZooError(f"{path}: not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(content, dict | None):
        raise ZooError(f"{path}: expected 'name: value' lines")
    return content or {}


@contextmanager
def whole(path: Path) -> Iterator[Path]:
    """A path to write to, which becomes `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.getpid()}-{path.name}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
