"""Head rotation from the raw sensors of the Vuzix Wrap 920's tracker."""

import os
import select
import struct
import time
from contextlib import suppress
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from hmd_driver.devices import RETRY, refusal
from hmd_driver.orientation import OrientationFilter
from zoo_ar.errors import ZooError
from zoo_ar.files import read_yaml
from zoo_ar.pose import Pose
from zoo_ar.settings import refuse_unknown
from zoo_ar.values import Array

REPORT = struct.Struct("<2x12h")
"""Four triples: magnetometer, accelerometer, coarse gyroscope, fine gyroscope."""
HID_ID = "00001BAE:0000014B"
COARSE_STEP, FINE_STEP = 1.465, 0.366
"""Degrees a second per count, from Vuzix's SDK."""
FINE_LIMIT = 450.0
"""The fine gyroscope saturates at 500 degrees a second."""
AXES = dict(zip("xyz", np.eye(3), strict=True))
AXES |= {f"-{name}": -axis for name, axis in AXES.items()}


@dataclass(frozen=True)
class UnitCalibration:
    """What differs between units. Axes name the sensor's forward, left and up, in that order."""

    accelerometer_min: tuple[float, ...] = ()
    accelerometer_max: tuple[float, ...] = ()
    accelerometer_axes: tuple[str, ...] = ("x", "y", "z")
    gyroscope_axes: tuple[str, ...] = ("-z", "-y", "-x")
    gyroscope_gain: tuple[float, ...] = (1.0, 1.0, 1.0)

    @classmethod
    def read(cls, path: Path) -> "UnitCalibration":
        entries = read_yaml(path)
        try:
            if entries.pop("version", None) != 1:
                raise ZooError("expected 'version: 1'")
            refuse_unknown(entries, (entry.name for entry in fields(cls)), "entry")
            unit = cls(**{name: _triple(name, value) for name, value in entries.items()})
            low, high = unit.accelerometer_min, unit.accelerometer_max
            if len(low) != len(high) or np.greater_equal(low, high).any():
                raise ZooError("give accelerometer_min and a greater accelerometer_max")
        except ZooError as error:
            raise ZooError(f"{path}: {error}") from None
        return unit

    def force(self, counts: Array) -> Array:
        """In g, in the head's frame."""
        if self.accelerometer_min:
            low, high = np.array([self.accelerometer_min, self.accelerometer_max])
            force = (2 * counts - low - high) / (high - low)
        else:
            force = counts / max(float(np.linalg.norm(counts)), 1.0)
        return np.array([AXES[name] for name in self.accelerometer_axes]) @ force

    def rate(self, raw: Array) -> Array:
        """In the head's frame."""
        return np.array([AXES[name] for name in self.gyroscope_axes]) @ (raw * self.gyroscope_gain)


def _triple(name: str, value: Any) -> tuple[Any, ...]:
    items: list[Any] = value if isinstance(value, list) and len(value) == 3 else [None]
    if name.endswith("_axes"):
        if sorted(str(item).removeprefix("-") for item in items) != ["x", "y", "z"]:
            raise ZooError(f"{name} must name x, y and z once each, as in [-z, y, x]")
    elif not all(type(item) in (int, float) and abs(item) <= 2**15 for item in items):
        raise ZooError(f"{name} must be a list of three numbers from -32768 to 32768")
    return tuple(items)


class Wrap920:
    """Reads a hidraw device; with no `device`, the one with the tracker's USB id."""

    FIRST_PERIOD = 0.01
    LONGEST_GAP = 0.25

    def __init__(self, device: str, calibration: str = "") -> None:
        path = Path(calibration).expanduser()
        self._unit = UnitCalibration.read(path) if calibration else UnitCalibration()
        self._name = device
        self._device: int | None = self._open()
        self._filter = OrientationFilter()
        self._coarse_offset: Array | None = None
        self._last = self._retry = -np.inf

    def read(self, timeout: float) -> tuple[float, Pose] | None:
        deadline = time.monotonic() + timeout
        while True:
            reports = self._receive(max(deadline - time.monotonic(), 0))
            arrival = time.time()
            if reports and (rotation := self._integrate(reports)) is not None:
                return arrival, Pose(rotation)
            if time.monotonic() >= deadline:
                return None

    def close(self) -> None:
        if self._device is not None:
            os.close(self._device)
            self._device = None

    def _open(self) -> int:
        path = Path(self._name) if self._name else _find()
        if path.exists() and not (path.is_char_device() or path.is_fifo()):
            raise ZooError(f"{path}: not a hidraw device")
        try:
            return os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY)
        except OSError as error:
            raise refusal(path, error, "tracker", "add the udev rule in docs/hardware.md") from None

    def _receive(self, timeout: float) -> list[bytes]:
        """The reports that wait, oldest first."""
        if self._device is None:
            time.sleep(min(timeout, max(self._retry - time.monotonic(), 0)))
            if time.monotonic() >= self._retry:
                self._retry = time.monotonic() + RETRY
                with suppress(ZooError):
                    self._device = self._open()
            return []
        reports: list[bytes] = []
        select.select([self._device], [], [], timeout)
        for _ in range(64):  # The length of hidraw's queue.
            if not select.select([self._device], [], [], 0)[0]:
                break
            report = b""
            with suppress(OSError):
                report = os.read(self._device, REPORT.size)
            if not report:
                self.close()
                break
            reports.append(report)
        return [report for report in reports if len(report) == REPORT.size]

    def _integrate(self, reports: list[bytes]) -> Array | None:
        """Reports carry no time, so those that came together share the time since the last."""
        now = time.monotonic()
        elapsed, self._last = now - self._last, now
        period = elapsed / len(reports) if elapsed < self.LONGEST_GAP else self.FIRST_PERIOD
        for report in reports:
            _, force, coarse, fine = np.array(REPORT.unpack(report), float).reshape(4, 3)
            rate = self._merge(coarse * COARSE_STEP, fine * FINE_STEP)
            rotation = self._filter.update(self._unit.rate(rate), self._unit.force(force), period)
        return rotation

    def _merge(self, coarse: Array, fine: Array) -> Array:
        """The fine gyroscope, and the coarse one, moved to the same zero, where that saturates."""
        if self._coarse_offset is None:
            self._coarse_offset = coarse - fine
        fast = np.abs(fine) > FINE_LIMIT
        self._coarse_offset += 0.01 * ~fast * (coarse - fine - self._coarse_offset)
        return np.where(fast, coarse - self._coarse_offset, fine)


def _find() -> Path:
    for entry in sorted(Path("/sys/class/hidraw").glob("*/device/uevent")):
        with suppress(OSError):
            if HID_ID in entry.read_text(errors="replace"):
                return Path("/dev") / entry.parents[1].name
    raise ZooError("no Wrap 920 tracker (USB 1bae:014b) is plugged in; or set tracker_device")
