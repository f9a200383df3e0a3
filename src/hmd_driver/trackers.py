"""Head trackers. Each gives poses in REP-103 frames, with the Unix time of their arrival."""

from typing import Protocol

from hmd_driver.opentrack import OpenTrack
from hmd_driver.wrap920 import Wrap920
from zoo_ar.pose import Pose

__all__ = ["OpenTrack", "Tracker", "Wrap920"]


class Tracker(Protocol):
    def read(self, timeout: float) -> tuple[float, Pose] | None:
        """The newest pose, or None if no good one comes within `timeout` seconds."""

    def close(self) -> None:
        """Call it once `read` has returned."""
