"""Clears away what killed processes have left in /dev/shm, as `fastdds shm clean` does."""

import fcntl
import time
from contextlib import suppress
from pathlib import Path

FOLDER = Path("/dev/shm")
YOUNG = 1.0
"""Seconds for which a new lock file may not be locked yet."""


def sweep() -> None:
    """Remove Fast DDS's segments whose owners are dead, and its ports once all owners are.

    Until then someone may still write to a port, which the next process takes over.
    """
    in_use = False
    for prefix in ("fastrtps", "fastdds"):
        for lock in FOLDER.glob(f"{prefix}_*_[es]l"):
            if not _abandoned(lock):
                in_use = True
            elif "_port" not in lock.name:
                _remove(FOLDER / lock.name[:-3], lock)
    if not in_use:
        _remove(*FOLDER.glob("*fastrtps_port*"), *FOLDER.glob("*fastdds_port*"))


def _abandoned(lock: Path) -> bool:
    with suppress(OSError), lock.open() as file:
        if time.time() - lock.stat().st_mtime > YOUNG:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
    return False


def _remove(*paths: Path) -> None:
    for path in paths:
        with suppress(OSError):  # Another user's, or gone already.
            path.unlink()
