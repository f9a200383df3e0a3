"""Which paths are bags, and which files a bag consists of."""

import re
from mimetypes import guess_type
from pathlib import Path, PurePath

from zoo_ar.errors import ZooError
from zoo_ar.files import is_taken, read_yaml

METADATA, METADATA_KEY = "metadata.yaml", "rosbag2_bagfile_information"
PART = re.compile(r"(?P<name>.*?)(_(?P<number>\d+))?\.(mcap|db3|bag)(\.zstd)?", re.I | re.S)


def is_bag(path: Path) -> bool:
    """Whether `path` is a bag's folder, with or without its metadata, or one storage file."""
    if not path.is_dir():
        return bool(PART.fullmatch(path.name))
    if (path / METADATA).is_file() and METADATA_KEY.encode() in (path / METADATA).read_bytes():
        return True
    files = _visible(path)
    names = {found["name"] for file in files if (found := PART.fullmatch(file))}
    return len(names) == 1 and not any("image/" in (guess_type(f)[0] or "") for f in files)


def storage_files(path: Path) -> list[Path]:
    """In order. A recording that was cut short may have no metadata to list them."""
    if not path.exists():
        raise ZooError(f"{path}: no such file or folder")
    if not path.is_dir():
        return [path]
    try:
        listed = read_yaml(path / METADATA)[METADATA_KEY]["relative_file_paths"]
        files = [path / PurePath(name).name for name in listed]
    except (ZooError, KeyError, TypeError):
        parts = filter(None, map(PART.fullmatch, _visible(path)))
        files = [path / part[0] for part in sorted(parts, key=lambda p: int(p["number"] or 0))]
    for file in files or [path / "a .mcap or .db3 file"]:
        if not file.is_file():
            raise ZooError(f"{path}: the bag lacks {file.name}")
    return files


def _visible(folder: Path) -> list[str]:
    """File names. macOS leaves a hidden ._a.mcap beside a.mcap on a memory card."""
    return sorted(file.name for file in folder.iterdir() if not file.name.startswith("."))


def refuse_existing(folder: Path) -> None:
    if is_taken(folder):
        raise ZooError(f"{folder} exists already, and a bag is never written over anything")
