"""Message types by name, so that one conversion serves rclpy and, with no ROS, bags."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any, TypeAlias

Maker: TypeAlias = Callable[..., Any]
"""Makes a message from its type's name and its fields: `ros_message` or `bag_message`."""


@cache
def ros_type(kind: str) -> Any:
    """rclpy's class for a name such as sensor_msgs/msg/Image."""
    package, _, name = kind.partition("/msg/")
    if package.isidentifier() and (found := getattr(import_module(f"{package}.msg"), name, None)):
        return found
    raise ImportError(kind)


def ros_message(kind: str, **values: Any) -> Any:
    return ros_type(kind)(**values)
