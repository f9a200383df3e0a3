"""Images, calibration and poses as ROS messages. Reading them needs no ROS."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from zoo_ar.camera import Camera
from zoo_ar.encodings import to_numbers
from zoo_ar.errors import ZooError
from zoo_ar.pose import Pose, from_quaternion
from zoo_ar.ros.kinds import Maker, ros_message
from zoo_ar.ros.topics import COMPRESSED
from zoo_ar.values import Array

if TYPE_CHECKING:
    from geometry_msgs.msg import PoseStamped, TransformStamped
    from sensor_msgs.msg import CameraInfo, CompressedImage, Image
    from std_msgs.msg import Header

ENCODINGS = {"uint8": "bgr8", "float32": "32FC2", "float64": "64FC1"}


def seconds(header: Header) -> float:
    """A stamp as a float, which is exact to a microsecond and the same for equal stamps."""
    return float(header.stamp.sec + header.stamp.nanosec * 1e-9)


def nanoseconds(time: float) -> int:
    """To the microsecond, which is all that a float holds of a Unix time."""
    return round(time * 1e6) * 1000


def make_header(time: float, frame: str) -> Header:
    return exact_header(nanoseconds(time), frame)


def exact_header(time: int, frame: str, new: Maker = ros_message) -> Header:
    """A header for a time in nanoseconds."""
    sec, nanosec = divmod(time, 1_000_000_000)
    stamp = new("builtin_interfaces/msg/Time", sec=sec, nanosec=nanosec)
    return new("std_msgs/msg/Header", stamp=stamp, frame_id=frame)


def image_message(array: Array, header: Header) -> Image:
    """A BGR picture, a flow field or a matrix, with one copy."""
    array = np.ascontiguousarray(array)
    message = ros_message("sensor_msgs/msg/Image", header=header, step=array[0].nbytes)
    message.encoding = ENCODINGS[array.dtype.name]
    message.height, message.width = array.shape[:2]
    message.data.frombytes(array.data.cast("B"))
    return message


def jpeg_message(image: Array, header: Header) -> CompressedImage:
    message = ros_message("sensor_msgs/msg/CompressedImage", header=header)
    message.format = "bgr8; jpeg compressed bgr8"
    message.data.frombytes(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes())
    return message


def read_camera_motion(message: Image) -> Array:
    matrix = to_numbers(message, "64FC1")[..., 0]
    if matrix.shape != (3, 3) or abs(np.linalg.det(matrix)) < 1e-9:
        raise ZooError("the camera's motion must be an invertible 3×3 matrix")
    return matrix


def info_message(camera: Camera, header: Header) -> CameraInfo:
    """An uncalibrated camera is sent with its size alone, as ROS drivers do."""
    message = ros_message("sensor_msgs/msg/CameraInfo", header=header)
    message.width, message.height = camera.width, camera.height
    if camera.calibrated:
        message.distortion_model, message.d = camera.model, camera.distortion.ravel().tolist()
        message.k, message.r, message.p = (
            matrix.ravel().astype(np.float64)
            for matrix in (camera.matrix, camera.rectification, camera.projection)
        )
    return message


def read_info(message: CameraInfo, rectified: bool) -> Camera | None:
    """The camera behind the raw or the `rectified` images; None if it is not calibrated."""
    if not message.k[0]:
        return None
    camera = Camera.checked(
        message.width, message.height, message.distortion_model,
        message.k, message.d, message.r, message.p,
    )  # fmt: skip
    if (part := message.roi).width and part.height:
        camera = camera.window((part.x_offset, part.y_offset), (part.width, part.height))
    return camera.rectified() if rectified else camera


class Lens:
    """The calibration of an image topic: the same object for as long as its values stay."""

    def __init__(self, image_topic: str) -> None:
        self._rectified = "rect" in image_topic.removesuffix(COMPRESSED).rpartition("/")[2]
        self._fields: tuple[Any, ...] = ()
        self.told: Camera | None = None

    def store(self, info: CameraInfo) -> None:
        sizes = (info.width, info.height, info.roi.x_offset, info.roi.y_offset, info.roi.width)
        current = (
            *sizes,
            info.roi.height,
            info.distortion_model,
            *info.k,
            *info.d,
            *info.r,
            *info.p,
        )
        if current != self._fields:
            self.told, self._fields = read_info(info, self._rectified), current


def pose_message(pose: Pose, header: Header) -> PoseStamped:
    message = ros_message("geometry_msgs/msg/PoseStamped", header=header)
    at, turn = message.pose.position, message.pose.orientation
    at.x, at.y, at.z = pose.position.astype(float).tolist()
    turn.x, turn.y, turn.z, turn.w = pose.quaternion.tolist()
    return message


def transform_message(pose: PoseStamped, child: str) -> TransformStamped:
    message = ros_message("geometry_msgs/msg/TransformStamped", header=pose.header)
    at, shift = pose.pose.position, message.transform.translation
    shift.x, shift.y, shift.z = at.x, at.y, at.z
    message.child_frame_id, message.transform.rotation = child, pose.pose.orientation
    return message


def read_pose(message: PoseStamped) -> Pose:
    at, turn = message.pose.position, message.pose.orientation
    values = np.array([at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w])
    if not (np.abs(values) < 1e12).all() or np.linalg.norm(values[3:]) < 1e-6:
        raise ZooError("the pose is not finite, or its quaternion is zero")
    return Pose(from_quaternion(values[3:]), values[:3])
