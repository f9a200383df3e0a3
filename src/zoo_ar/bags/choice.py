"""Which of a bag's topics are the camera and the pose."""

import re
from dataclasses import dataclass

from zoo_ar.bags.messages import COMPRESSED_IMAGE, IMAGE
from zoo_ar.bags.reader import Bag
from zoo_ar.encodings import PICTURES
from zoo_ar.errors import ZooError
from zoo_ar.ros import topics
from zoo_ar.ros.topics import info_topic

NONE = "none"
POSES = (
    "geometry_msgs/msg/PoseStamped",
    "geometry_msgs/msg/PoseWithCovarianceStamped",
    "nav_msgs/msg/Odometry",
)
RESULT = re.compile(
    r"/diagnostics|(.*/)?(animals|flow|overlay|posture)/(detections|detections_3d|actions|markers"
    r"|proposals|label_info|down|camera_motion|image|debug_image)(/compressed)?"
)
"""The topics that the graph computes, in any namespace."""
SIDES = {"left": "right", "Left": "Right", "LEFT": "RIGHT"}


@dataclass(frozen=True)
class Choice:
    """Topic names. One that the bag lacks is empty."""

    left: str = ""
    right: str = ""
    left_info: str = ""
    right_info: str = ""
    pose: str = ""


def choose(bag: Bag, image: str = "", right: str = "", pose: str = "") -> Choice:
    """The topics that were asked for. An empty name is chosen here, and "none" is left out."""
    if image == NONE:
        return Choice()
    images = bag.names(IMAGE, COMPRESSED_IMAGE)
    right = right if right in ("", NONE) else find(bag, right, images, "image")
    left = find(bag, image, images, "image") if image else _only_camera(bag, images, right)
    right = "" if right == NONE else right or _twin(left, images)
    infos = {name.lstrip("/"): name for name in bag.names("sensor_msgs/msg/CameraInfo")}
    left_info, right_info = (infos.get(info_topic(name).lstrip("/"), "") for name in (left, right))
    return Choice(left, right, left_info, right_info, _pose(bag, left, pose))


def find(bag: Bag, name: str, names: list[str], what: str) -> str:
    """The one of `names` that a user means, who may leave out the first / and /compressed."""
    for ending in ("", topics.COMPRESSED):
        for candidate in names:
            if candidate.lstrip("/") == name.lstrip("/") + ending:
                return candidate
    raise ZooError(f"{bag.path}: no {what} topic {name}; it has {', '.join(names) or 'none'}")


def _only_camera(bag: Bag, images: list[str], right: str) -> str:
    """A stereo pair is one camera, and so are a raw topic and its compressed copy."""
    own = [name for name in images if not RESULT.fullmatch(name)]
    copies = {right, *(name + topics.COMPRESSED for name in own)}
    cameras = [name for name in own if name not in copies]
    twins = {_twin(name, cameras) for name in cameras}
    cameras = [name for name in cameras if name not in twins]
    if len(cameras) > 1:
        cameras = [name for name in cameras if _shows_pictures(bag, name)] or cameras
    if len(cameras) > 1:
        raise ZooError(
            f"{bag.path} has several image topics; pick one with --image-topic or "
            f"image_topic:= from {', '.join(cameras)}"
        )
    if not cameras:
        held = ", ".join(sorted({t.name for t, count in bag.counts.items() if count})) or "nothing"
        raise ZooError(f"{bag.path}: the bag has no camera images; it holds {held}")
    return cameras[0]


def _twin(left: str, images: list[str]) -> str:
    base = left.removesuffix(topics.COMPRESSED)
    other = re.sub("|".join(SIDES), lambda side: SIDES[side[0]], base)
    found = [name for name in (other, other + topics.COMPRESSED) if name in images]
    return found[0] if found and other != base else ""


def _shows_pictures(bag: Bag, name: str) -> bool:
    """False for depth."""
    if (message := bag.first_sound(name)) is None:
        return False
    first = message.decode()
    if hasattr(first, "format"):
        return not re.search(r"Depth|^(16U|32F)C1", first.format)
    return first.encoding in PICTURES


def _pose(bag: Bag, left: str, asked: str) -> str:
    """The headset's pose, or else the only stream of poses. A goal is not a stream."""
    names = bag.names(*POSES)
    if asked:
        return "" if asked == NONE else find(bag, asked, names, "pose")
    headset = left.removesuffix(topics.COMPRESSED).removesuffix(topics.LEFT) + topics.POSE
    streams = [name for name in names if bag.count(name) > max(1, bag.count(left) / 30)]
    return headset if headset in names else streams[0] if len(streams) == 1 else ""
