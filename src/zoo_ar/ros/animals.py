"""Animals as vision_msgs and RViz markers. With bags' maker as `new`, it needs no ROS."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from types import SimpleNamespace
from typing import TYPE_CHECKING

import numpy as np

from zoo_ar import boxes
from zoo_ar.camera import Camera
from zoo_ar.ros.kinds import Maker, ros_message, ros_type
from zoo_ar.values import DIRECTIONS, UNKNOWN_SPECIES, Animal, Array, Range

if TYPE_CHECKING:
    from std_msgs.msg import Header
    from vision_msgs.msg import (
        Detection2D,
        Detection2DArray,
        Detection3D,
        Detection3DArray,
        ObjectHypothesis,
        ObjectHypothesisWithPose,
    )
    from visualization_msgs.msg import MarkerArray

DETECTIONS_2D = "vision_msgs/msg/Detection2DArray"


def detections_message(
    animals: Sequence[Animal], header: Header, new: Maker = ros_message
) -> Detection2DArray:
    found = [_detection(animal, header, _species(animal, new), new) for animal in animals]
    return new(DETECTIONS_2D, header=header, detections=found)


def actions_message(
    animals: Sequence[Animal], header: Header, new: Maker = ros_message
) -> Detection2DArray:
    """Every animal, with an empty `class_id` for an action that is not known."""
    names = [f"{animal.action}_{animal.direction}".strip("_") for animal in animals]
    found = [
        _detection(animal, header, [_hypothesis(name, animal.action_score, new)], new)
        for animal, name in zip(animals, names, strict=True)
    ]
    return new(DETECTIONS_2D, header=header, detections=found)


def detections_3d_message(
    animals: Sequence[Animal], header: Header, camera: Camera, new: Maker = ros_message
) -> Detection3DArray:
    """The animals that have a range. A box is as deep as its smaller side."""
    message = new("vision_msgs/msg/Detection3DArray", header=header)
    for animal in animals:
        if animal.range is None:
            continue
        position = np.array(animal.range.position, float)
        width, height = boxes.sizes(np.array(animal.box)) * position[2] / camera.matrix[0, 0]
        detection = new("vision_msgs/msg/Detection3D", header=header, id=str(animal.track_id))
        detection.results = _species(animal, new)
        at, size = detection.bbox.center.position, detection.bbox.size
        at.x, at.y, at.z = position.tolist()
        size.x, size.y, size.z = width, height, min(width, height)
        sight = np.outer(position, position) / (position @ position)
        covariance = np.zeros((6, 6))
        covariance[:3, :3] = animal.range.sigma**2 * sight + (width / 20) ** 2 * (np.eye(3) - sight)
        for result in detection.results:
            result.pose.pose, result.pose.covariance = detection.bbox.center, covariance.ravel()
        message.detections.append(detection)
    return message


def markers_message(animals: Sequence[Animal], located: Detection3DArray) -> MarkerArray:
    """A translucent box and a caption for each located animal, in place of all earlier ones."""
    labels = {str(animal.track_id): animal.label for animal in animals}
    marker, colour = ros_type("visualization_msgs/msg/Marker"), ros_type("std_msgs/msg/ColorRGBA")
    markers = [marker(header=located.header, action=marker.DELETEALL)]
    for detection in located.detections:
        common = {
            "header": located.header,
            "id": int(detection.id),
            "pose": detection.bbox.center,
            "lifetime": ros_message("builtin_interfaces/msg/Duration", sec=1),
        }
        green, white = colour(r=0.3, g=0.9, b=0.4, a=0.35), colour(r=1.0, g=1.0, b=1.0, a=1.0)
        box = marker(ns="box", type=marker.CUBE, scale=detection.bbox.size, color=green, **common)
        text = marker(ns="label", type=marker.TEXT_VIEW_FACING, color=white, **common)
        text.text, text.scale.z = labels[detection.id].replace("·", "-"), 0.3
        markers += [box, text]
    return ros_message("visualization_msgs/msg/MarkerArray", markers=markers)


def read_boxes(message: Detection2DArray) -> Array:
    rows = [
        [box.center.position.x, box.center.position.y, box.size_x, box.size_y]
        for box in (detection.bbox for detection in message.detections)
    ]
    numbers = np.nan_to_num(np.array(rows).reshape(-1, 4), posinf=0, neginf=0)
    return boxes.from_centre(numbers[:, :2], np.abs(numbers[:, 2:]))


def read_proposals(message: Detection2DArray) -> Array:
    """Another detector's boxes and scores, less its people."""
    best = [_best(found) for found in message.detections]
    scores = [1.0 if h is None else h.score * (h.class_id.lower() != "person") for h in best]
    rows = np.column_stack([read_boxes(message), np.clip(np.nan_to_num(scores), 0, 1)])
    return rows[rows[:, 4] > 0]


def read_animals(
    detections: Detection2DArray, actions: Detection2DArray, located: Detection3DArray
) -> list[Animal]:
    """The animals in `detections`, with the action and range that stand under the same id."""
    doing = {found.id: found.results[0].hypothesis for found in actions.detections if found.results}
    ranges = {found.id: _range(found) for found in located.detections}
    animals, none = [], SimpleNamespace(class_id="", score=0.0)
    for index, (found, box) in enumerate(
        zip(detections.detections, read_boxes(detections), strict=True)
    ):
        best, act = _best(found) or none, doing.get(found.id, none)
        action, _, direction = act.class_id.rpartition("_")
        if direction not in DIRECTIONS:
            action, direction = act.class_id, ""
        animals.append(
            Animal(
                track_id=_track_id(found.id, index),
                box=tuple(box.tolist()),
                score=best.score,
                species=best.class_id or UNKNOWN_SPECIES,
                species_score=best.score,
                action=action,
                direction=direction,
                action_score=act.score,
                range=ranges.get(found.id),
            )
        )
    return animals


def _best(found: Detection2D) -> ObjectHypothesis | None:
    return max((result.hypothesis for result in found.results), key=lambda h: h.score, default=None)


def _track_id(text: str, index: int) -> int:
    """Another tracker's id as a number, the same in every run. No id gives a negative one."""
    if text.isdecimal():
        return int(text)
    return zlib.crc32(text.encode()) if text else -1 - index


def _range(detection: Detection3D) -> Range | None:
    at = detection.bbox.center.position
    position = np.array([at.x, at.y, at.z])
    if not detection.results or not np.isfinite(position).all() or at.z <= 0:
        return None
    covariance = np.reshape(detection.results[0].pose.covariance, (6, 6))[:3, :3]
    variance = position @ covariance @ position / (position @ position)
    return Range((at.x, at.y, at.z), abs(variance) ** 0.5)


def _species(animal: Animal, new: Maker) -> list[ObjectHypothesisWithPose]:
    """The score is that of being an animal, times that of being this species if one is named."""
    named = 1.0 if animal.species == UNKNOWN_SPECIES else animal.species_score
    return [_hypothesis(animal.species, animal.score * named, new)]


def _hypothesis(name: str, score: float, new: Maker) -> ObjectHypothesisWithPose:
    result = new("vision_msgs/msg/ObjectHypothesisWithPose")
    result.hypothesis.class_id, result.hypothesis.score = name, float(score)
    return result


def _detection(
    animal: Animal, header: Header, results: list[ObjectHypothesisWithPose], new: Maker
) -> Detection2D:
    detection = new(
        "vision_msgs/msg/Detection2D", header=header, id=str(animal.track_id), results=results
    )
    x0, y0, x1, y1 = map(float, animal.box)
    box = detection.bbox
    box.center.position.x, box.center.position.y = (x0 + x1) / 2, (y0 + y1) / 2
    box.size_x, box.size_y = x1 - x0, y1 - y0
    return detection
