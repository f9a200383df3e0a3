"""Images, calibration and poses as ROS messages."""

import cv2
import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, PoseStamped, Quaternion, TransformStamped, Vector3
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header

from zoo_ar.camera import Camera
from zoo_ar.encodings import to_numbers
from zoo_ar.errors import ZooError
from zoo_ar.pose import Pose
from zoo_ar.values import Array

ENCODINGS = {"uint8": "bgr8", "float32": "32FC2", "float64": "64FC1"}


def seconds(header: Header) -> float:
    """A stamp as a float, which is exact to a microsecond and the same for equal stamps."""
    return float(header.stamp.sec + header.stamp.nanosec * 1e-9)


def make_header(time: float, frame: str) -> Header:
    sec, microsec = divmod(round(time * 1e6), 1_000_000)
    return Header(stamp=Time(sec=sec, nanosec=microsec * 1000), frame_id=frame)


def image_message(array: Array, header: Header) -> Image:
    """A BGR picture, a flow field or a matrix, with one copy."""
    array = np.ascontiguousarray(array)
    message = Image(header=header, encoding=ENCODINGS[array.dtype.name], step=array[0].nbytes)
    message.height, message.width = array.shape[:2]
    message.data.frombytes(array.data.cast("B"))
    return message


def jpeg_message(image: Array, header: Header) -> CompressedImage:
    message = CompressedImage(header=header, format="bgr8; jpeg compressed bgr8")
    message.data.frombytes(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes())
    return message


def read_camera_motion(message: Image) -> Array:
    matrix = to_numbers(message, "64FC1")[..., 0]
    if matrix.shape != (3, 3) or abs(np.linalg.det(matrix)) < 1e-9:
        raise ZooError("the camera's motion must be an invertible 3×3 matrix")
    return matrix


def info_message(camera: Camera, header: Header) -> CameraInfo:
    """An uncalibrated camera is sent with its size alone, as ROS drivers do."""
    message = CameraInfo(header=header, width=camera.width, height=camera.height)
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
    return camera.rectified() if rectified else camera


def pose_message(pose: Pose, header: Header) -> PoseStamped:
    message = PoseStamped(header=header)
    x, y, z = pose.position.astype(float).tolist()
    message.pose.position = Point(x=x, y=y, z=z)
    x, y, z, w = Rotation.from_matrix(pose.rotation).as_quat().tolist()
    message.pose.orientation = Quaternion(x=x, y=y, z=z, w=w)
    return message


def transform_message(pose: PoseStamped, child: str) -> TransformStamped:
    message, at = TransformStamped(header=pose.header, child_frame_id=child), pose.pose.position
    message.transform.translation = Vector3(x=at.x, y=at.y, z=at.z)
    message.transform.rotation = pose.pose.orientation
    return message


def read_pose(message: PoseStamped) -> Pose:
    at, turn = message.pose.position, message.pose.orientation
    values = np.array([at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w])
    if not np.isfinite(values).all() or np.linalg.norm(values[3:]) < 1e-6:
        raise ZooError("the pose is not finite, or its quaternion is zero")
    return Pose(Rotation.from_quat(values[3:]).as_matrix(), values[:3])
