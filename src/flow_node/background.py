"""Fits the background's motion to a flow field."""

import cv2
import numpy as np

from zoo_ar import boxes
from zoo_ar.values import Array

FEWEST_POINTS = 12
MASK_MARGIN = 1.15
HOMOGRAPHY_COVER = 0.3
"""With less of the picture as background, perspective is guesswork and a similarity is fitted."""


def outside(points: Array, animals: Array) -> Array:
    """Which of N x 2 points lie clear of every box."""
    reach = boxes.sizes(animals) * MASK_MARGIN / 2
    return ~(np.abs(points[:, None] - boxes.centres(animals)) < reach).all(2).any(1)


def fit_background(
    before: Array, after: Array, cover: float, tolerance: float
) -> tuple[Array | None, int]:
    """The homography that most point pairs agree on, if there is one, and how many do.

    `cover` is the share of the picture that the points stand for.
    """
    if len(before) < FEWEST_POINTS:
        return None, 0
    if cover >= HOMOGRAPHY_COVER:
        motion, agree = cv2.findHomography(before, after, cv2.RANSAC, tolerance, maxIters=100)
    else:
        affine, agree = cv2.estimateAffinePartial2D(
            before, after, ransacReprojThreshold=tolerance, maxIters=100
        )
        motion = None if affine is None else np.vstack([affine, [0, 0, 1]])
    if motion is None or agree.sum() < FEWEST_POINTS or not 0.25 < np.linalg.det(motion) < 4:
        return None, 0
    return motion, int(agree.sum())
