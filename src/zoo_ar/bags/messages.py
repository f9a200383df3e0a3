"""Messages as a bag holds them, and as rosbags' objects, which have the fields of rclpy's."""

import struct
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from zoo_ar.errors import ZooError
from zoo_ar.files import shipped

IMAGE, COMPRESSED_IMAGE = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
SECOND = 1_000_000_000
UNREADABLE = (SerdeError, AssertionError, struct.error, ValueError, IndexError, KeyError)


@dataclass(frozen=True)
class Topic:
    name: str
    kind: str
    """Such as sensor_msgs/msg/Image."""
    latched: bool = False
    encoding: str = "cdr"


class Message(NamedTuple):
    topic: Topic
    time: int
    """When it was recorded, in nanoseconds."""
    data: bytes

    def cdr(self) -> bytes:
        """The bytes that ROS 2 sends."""
        if self.topic.encoding == "cdr":
            return self.data
        try:
            return bytes(types().ros1_to_cdr(self.data, self.topic.kind))
        except UNREADABLE:
            raise self._unreadable() from None

    def decode(self) -> Any:
        try:
            return types().deserialize_cdr(self.cdr(), self.topic.kind)
        except UNREADABLE:
            raise self._unreadable() from None

    def stamp(self) -> int:
        """The leading header's stamp in nanoseconds, or the time of recording if it has none."""
        order = ">" if self.topic.encoding == "cdr" and self.data[1:2] == b"\0" else "<"
        sec, nanosec = struct.unpack(f"{order}iI", self.data[4:12].ljust(8, b"\0"))
        return int(sec * SECOND + nanosec) or self.time

    def _unreadable(self) -> ZooError:
        return ZooError(f"a message on {self.topic.name} is not a valid {self.topic.kind}")


@cache
def types() -> Typestore:
    """ROS's standard types. A bag's own definitions are not read, so broken ones do no harm."""
    store = get_typestore(Stores.ROS2_JAZZY)
    definitions: dict[str, Any] = {}
    for path in shipped("standalone/vision_msgs/msg").glob("*.msg"):
        definitions |= get_types_from_msg(path.read_text(), f"vision_msgs/msg/{path.stem}")
    store.register(definitions)
    return store


def bag_message(kind: str, **values: Any) -> Any:
    """A message of this type. As in rclpy, fields that are left out are zero or empty."""
    for name, field in types().fielddefs[kind][1]:
        if name not in values:
            values[name] = float(name == "w") if kind.endswith("Quaternion") else _zero(field)
    return types().types[kind](**values)


def encode(message: Any) -> bytes:
    return bytes(types().serialize_cdr(message, message.__msgtype__))


def _zero(field: Any) -> Any:
    form, detail = field
    if form == Nodetype.NAME:
        return bag_message(detail)
    if form == Nodetype.BASE:
        return "" if detail[0] == "string" else 0
    (inner_form, inner), length = detail
    if inner_form == Nodetype.NAME or inner[0] == "string":
        return []
    return np.zeros(length if form == Nodetype.ARRAY else 0, inner[0])
