"""Other people's bags, written with rosbags' own writers."""

import cv2
import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.interfaces import (
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.typesys import Stores, get_typestore
from scipy.spatial.transform import Rotation

from zoo_ar.bags.messages import SECOND, bag_message, encode, types
from zoo_ar.camera import Camera
from zoo_ar.ros.animals import detections_message
from zoo_ar.ros.sensors import exact_header
from zoo_ar.values import Animal
from zoo_ar.video import Footage, split_eyes

START, PERIOD = 1_700_000_000 * SECOND + 123, SECOND // 15
UNKNOWN = "acme_msgs/msg/Sniff"
NEVER = QosTime(0, 0)
VOLATILE = Qos(
    *(QosHistory.KEEP_LAST, 1, QosReliability.RELIABLE, QosDurability.VOLATILE),
    *(NEVER, NEVER, QosLiveliness.AUTOMATIC, NEVER, False),
)
LATCHED = VOLATILE._replace(durability=QosDurability.TRANSIENT_LOCAL)


def header(stamp, frame="their_camera"):
    return exact_header(stamp, frame, bag_message)


def picture(index):
    return np.random.default_rng(index).integers(0, 256, (48, 64, 3), np.uint8)


def image(stamp, pixels, compressed=False):
    if compressed:
        data = cv2.imencode(".png", pixels)[1].ravel()
        kind, fields = "CompressedImage", {"format": "png"}
    else:
        data, (height, width) = pixels[..., ::-1].ravel(), pixels.shape[:2]
        kind = "Image"
        fields = {"height": height, "width": width, "encoding": "rgb8", "step": 3 * width}
    return bag_message(f"sensor_msgs/msg/{kind}", header=header(stamp), data=data, **fields)


def info(stamp, camera):
    return bag_message(
        "sensor_msgs/msg/CameraInfo", header=header(stamp), width=camera.width,
        height=camera.height, k=camera.matrix.ravel(), p=camera.projection.ravel(),
    )  # fmt: skip


def pose(stamp, rotation):
    message = bag_message("geometry_msgs/msg/PoseStamped", header=header(stamp, "map"))
    turn = message.pose.orientation
    turn.x, turn.y, turn.z, turn.w = Rotation.from_matrix(rotation).as_quat()
    return message


def detections(stamp, *animals):
    return detections_message(animals, header(stamp), bag_message)


def camera_rows(topic="/cam/image", count=6, compressed=False):
    stamps = [START + index * PERIOD for index in range(count)]
    return [(topic, t, image(t, picture(i), compressed)) for i, t in enumerate(stamps)]


def zoo_rows(video):
    """The zoo's video as a stereo rig with a tracker would record it, with an old result."""
    from zoo_bodies import head_pose

    rows = []
    for index, frame in enumerate(map(split_eyes, Footage(video))):
        stamp = START + index * PERIOD
        for side, pixels, offset in (("left", frame.left, 0), ("right", frame.right, 0.06)):
            camera = Camera.pinhole(640, 480, 550, offset)
            rows.append((f"/rig/{side}/image_raw", stamp, image(stamp, pixels)))
            rows.append((f"/rig/{side}/camera_info", stamp, info(stamp, camera)))
        rows.append(("/mocap", stamp, pose(stamp, head_pose(index / 15).rotation)))
        stale = Animal(1, (0, 0, 9, 9), 1, "unicorn", 1)
        rows.append(("/animals/detections", stamp, detections(stamp, stale)))
    return rows


def write_bag(path, rows, storage="MCAP", compression="NONE", latched=()):
    """Rows are (topic, time, message). Bytes stand for a message of a type that nobody has."""
    if path.suffix == ".bag":
        writer, noetic = rosbag1.Writer(path), get_typestore(Stores.ROS1_NOETIC)
        if compression != "NONE":
            writer.set_compression(writer.CompressionFormat[compression])
    else:
        writer = rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[storage])
        writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    connections = {}
    with writer:
        for topic, time, message in sorted(rows, key=lambda row: row[1]):
            kind = getattr(message, "__msgtype__", UNKNOWN)
            data = message if kind == UNKNOWN else encode(message)
            if path.suffix == ".bag":
                data = data if kind == UNKNOWN else types().cdr_to_ros1(data, kind)
                known, unknown = {"typestore": noetic}, {"md5sum": "0" * 32}
                quality = {"latching": int(topic in latched)}
            else:
                known, unknown = {"typestore": types()}, {"rihs01": "RIHS01_" + "0" * 64}
                quality = {"offered_qos_profiles": [LATCHED if topic in latched else VOLATILE]}
            if topic not in connections:
                about = {"msgdef": "not ( a definition", **unknown} if kind == UNKNOWN else known
                connections[topic] = writer.add_connection(topic, kind, **about, **quality)
            writer.write(connections[topic], time, data)
    return path
