"""Shows what stage 2 reads."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from cascade_node.subject import Subject
from zoo_ar.flow_picture import flow_picture
from zoo_ar.images import crop
from zoo_ar.values import Animal, Array

FULL_SPEED = 0.6
"""Body sizes a second."""


def motion_picture(
    image: Array, animals: Sequence[Animal], subjects: Mapping[int, Subject]
) -> Array:
    """The frame, dimmed, with each animal's multi-motion map drawn into its box."""
    picture = image // 3
    for animal in animals:
        region = crop(picture, np.array(animal.box))
        net = flow_picture(subjects[animal.track_id].motion.net, FULL_SPEED)
        region[:] = cv2.add(region, cv2.resize(net, (region.shape[1], region.shape[0])))
    return picture
