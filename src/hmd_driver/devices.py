"""Device files: which sources are cameras, and why one cannot be used."""

import os
from pathlib import Path

from zoo_ar.errors import ZooError

RETRY = 0.5
"""Seconds between attempts to open a device that was unplugged."""
NOT_DEVICES = ("/dev/shm/", "/dev/fd/")


def is_camera(source: str) -> bool:
    """Whether `source` is an index, a character device or a path under /dev, plugged in or not."""
    if _is_index(source):
        return True
    try:
        paths = (os.path.normpath(source), os.path.realpath(source))
        under_dev = any(p.startswith("/dev/") and not p.startswith(NOT_DEVICES) for p in paths)
        return under_dev or Path(source).is_char_device()
    except (OSError, ValueError):
        return False


def camera_path(source: str) -> Path:
    return Path(f"/dev/video{int(source)}" if _is_index(source) else source)


def refusal(path: Path, error: OSError, kind: str, remedy: str) -> ZooError:
    """Why a device did not open. `remedy` says how to get permission."""
    if isinstance(error, FileNotFoundError):
        return ZooError(f"{path}: no such {kind}; is it plugged in?")
    if isinstance(error, PermissionError):
        return ZooError(f"{path}: no permission to use the {kind}; {remedy}")
    return ZooError(f"{path}: cannot open the {kind}: {error.strerror}")


def _is_index(source: str) -> bool:
    return source.isascii() and source.isdigit()
