"""Where the shipped files are, and how users' files are read and written."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from zoo_ar.errors import ZooError

LARGEST_YAML, DEEPEST_YAML = 1_000_000, 32
"""Bytes, also once its aliases are written out; and levels of nesting."""
TOO_LARGE = f"past the limit of {LARGEST_YAML:,} bytes"
TOO_DEEP = f"nested past the limit of {DEEPEST_YAML} levels"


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
        with path.open("rb") as file:
            text = file.read(LARGEST_YAML + 1)
        if len(text) > LARGEST_YAML:
            raise ZooError(TOO_LARGE)
        content = yaml.load(text, _Loader)
    except OSError as error:
        cause = error.strerror
    except ZooError as error:
        cause = str(error)
    except RecursionError:
        cause = TOO_DEEP
    except yaml.reader.ReaderError:
        cause = "not plain text in UTF-8; save it so"
    except yaml.MarkedYAMLError as error:
        line = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        cause = f"not valid YAML{line}: {error.problem}"
        cause += "; the file holds no-break spaces" * ("\xa0".encode() in text)
    except (ValueError, LookupError, AttributeError) as error:  # Such as a 13th month.
        cause = f"not valid YAML: {error}"
    else:
        if isinstance(content, dict | None):
            return content or {}
        cause = "expected 'name: value' lines"
    raise ZooError(f"{path}: {cause}")


class _Loader(yaml.SafeLoader):
    """Keeps to the limits, and refuses a repeated key, of which PyYAML would drop the first."""

    def construct_document(self, node: yaml.Node) -> Any:
        pending, size = [(node, 0)], 0
        while pending:
            part, depth = pending.pop()
            size += len(part.value) + 1
            if size > LARGEST_YAML or depth > DEEPEST_YAML:
                raise ZooError(TOO_DEEP if depth > DEEPEST_YAML else TOO_LARGE)
            if isinstance(part, yaml.SequenceNode):
                pending += [(item, depth + 1) for item in part.value]
            elif isinstance(part, yaml.MappingNode):
                pending += [(item, depth + 1) for pair in part.value for item in pair]
                _refuse_repeats(key for key, _ in part.value if isinstance(key, yaml.ScalarNode))
        return super().construct_document(node)


def _refuse_repeats(keys: Iterable[yaml.ScalarNode]) -> None:
    seen = set()
    for key in keys:
        if key.value in seen and key.value != "<<":
            raise ZooError(f"line {key.start_mark.line + 1} repeats '{key.value}'; merge the two")
        seen.add(key.value)


@contextmanager
def open_arrays(path: Path, largest: int) -> Iterator[Any]:
    """An .npz file of at most `largest` bytes, unpacked. A failure in the block is damage."""
    import numpy as np  # Too slow to import for `--help`.

    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            if sum(entry.file_size for entry in arrays.zip.infolist()) > largest:
                raise ZooError(f"{path}: past the limit of {largest:,} bytes of arrays")
            yield arrays
    except ZooError:
        raise
    except Exception:  # The failures of zipfile, zlib and NumPy's parser share no narrower base.
        raise ZooError(f"{path}: missing or damaged") from None


def is_taken(path: Path) -> bool:
    """Whether there is anything at `path` but an empty folder."""
    return path.exists() and (not path.is_dir() or any(path.iterdir()))


def claim(paths: Iterable[Path], overwrite: bool) -> None:
    """Fail now, and not after the work, if a result would replace a file unasked."""
    for path in paths:
        if path.exists() and not overwrite:
            raise ZooError(f"{path} exists already; choose another folder or add --overwrite")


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
