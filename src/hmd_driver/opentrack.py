"""Head poses from OpenTrack's UDP packets."""

import errno
import select
import socket
import struct
import time

import numpy as np

from zoo_ar.errors import ZooError
from zoo_ar.pose import Pose, from_angles
from zoo_ar.settings import refuse_unknown

PACKET = struct.Struct("<6d")
"""x, y, z in centimetres, then yaw, pitch, roll in degrees."""
SIZES = (48, 52)
"""XRLinuxDriver adds a frame counter."""
SIGNS = {"opentrack": (1, 1, -1, -1, -1, -1), "xrlinuxdriver": (-1, 1, -1, 1, 1, 1)}
"""What turns a packet into left, up, forward and REP-103's yaw, pitch and roll."""
LARGEST = 1e5
"""Beyond a kilometre, the bytes are something else."""


def parse_packet(packet: bytes, convention: str) -> Pose | None:
    if len(packet) not in SIZES:
        return None
    values = PACKET.unpack_from(packet)
    if not all(abs(value) < LARGEST for value in values):
        return None
    (left, up, forward), angles = np.multiply(values, SIGNS[convention]).reshape(2, 3)
    return Pose(from_angles(angles), np.array([forward, left, up]) / 100)


class OpenTrack:
    """Listens on one address. `convention` is a key of SIGNS."""

    def __init__(self, host: str, port: int, convention: str) -> None:
        refuse_unknown([convention], SIGNS, "tracker")
        self._convention = convention
        self._socket = socket.socket(
            socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_DGRAM
        )
        try:
            self._socket.bind((host or "127.0.0.1", port))
        except (OSError, OverflowError, TypeError) as error:
            self._socket.close()
            busy = getattr(error, "errno", None) == errno.EADDRINUSE
            cause = "the port is in use by another program" if busy else error
            raise ZooError(f"cannot listen for the tracker on {host}:{port}: {cause}") from None
        self.port: int = self._socket.getsockname()[1]

    def read(self, timeout: float) -> tuple[float, Pose] | None:
        deadline, newest, wait = time.monotonic() + timeout, None, timeout
        while select.select([self._socket], [], [], wait)[0]:
            packet, arrival = self._socket.recv(max(SIZES) + 1), time.time()
            if pose := parse_packet(packet, self._convention):
                newest = arrival, pose
            remaining = deadline - time.monotonic()
            if remaining <= 0:
                break
            wait = 0 if newest else remaining
        return newest

    def close(self) -> None:
        self._socket.close()
