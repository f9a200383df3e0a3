"""Short strings that change when files do."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from cascade_node.settings import CascadeSettings
from zoo_ar.files import shipped

MODEL_SUFFIXES = (".onnx", ".npz", ".json")


def of_content(path: Path) -> str:
    return _hash(_files(path))


def of_input(path: Path) -> str:
    """From names, sizes and modification times, as recordings are too large to read twice."""
    listing = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in _files(path)]
    return hashlib.sha256(ascii(listing).encode()).hexdigest()[:16]


def of_models(settings: CascadeSettings) -> str:
    folder = Path(settings.models) if settings.models else shipped("models")
    files = [*_files(folder), *_files(folder / settings.recipe)]
    return _hash(file for file in files if file.suffix in MODEL_SUFFIXES)


def size(path: Path) -> int:
    return sum(file.stat().st_size for file in _files(path))


def _files(path: Path) -> list[Path]:
    """The file itself, or a folder's own files that are not hidden."""
    found = path.glob("[!.]*") if path.is_dir() else [path]
    return sorted(file for file in found if file.is_file())


def _hash(files: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()[:16]
