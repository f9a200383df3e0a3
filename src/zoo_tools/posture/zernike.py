"""The CNN's rival: Zernike moments taken on the viewing sphere, and an SVM on their magnitudes."""

from functools import cache
from math import factorial

import numpy as np
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from posture_node.room import Room
from posture_node.silhouette import Silhouette, facing
from zoo_ar.values import Array

ORDER = 14
MOST_PIXELS = 3000
"""Of a larger silhouette, only an even sample is taken."""


def zernike(silhouette: Silhouette, room: Room) -> Array:
    """The magnitudes up to ORDER, which no turn of the sphere changes."""
    stride = int(np.ceil(np.sqrt(np.count_nonzero(silhouette.mask) / MOST_PIXELS)))
    rows, columns = silhouette.mask[::stride, ::stride].nonzero()
    pixels = silhouette.in_camera(np.column_stack([columns, rows]) * stride)
    sights, right, down = (room.sights(pixels + shift) for shift in ((0, 0), (0.5, 0), (0, 0.5)))
    solid_angles = np.linalg.norm(np.cross(right - sights, down - sights), axis=1)
    solid_angles *= (2 * stride * silhouette.step) ** 2
    centre = solid_angles @ sights
    x, y, z = facing(centre / np.linalg.norm(centre)) @ sights.T
    distances, bearings = np.arctan2(np.hypot(x, y), z), np.arctan2(y, x)
    radius = distances.max() + np.sqrt(solid_angles.max()) / 2
    powers = np.vander(distances / radius, ORDER + 1, increasing=True)
    waves = np.vander(np.exp(-1j * bearings), ORDER + 1, increasing=True)
    sums = ((powers.T * solid_angles / radius**2) @ waves.view(float)).view(complex)
    polynomials, repetitions = _polynomials()
    return np.abs(np.sum(polynomials * sums.T[repetitions], axis=1))


def fit_zernike(magnitudes: Array, labels: Array) -> Pipeline:
    return make_pipeline(StandardScaler(), SVC(C=30)).fit(magnitudes, labels)


@cache
def _polynomials() -> tuple[Array, Array]:
    """For each moment, its radial polynomial's coefficients with its norm, and its repetition."""
    moments = [(n, m) for n in range(ORDER + 1) for m in range(n % 2, n + 1, 2)]
    table = np.zeros((len(moments), ORDER + 1))
    for row, (n, m) in zip(table, moments, strict=True):
        for s in range((n - m) // 2 + 1):
            below = factorial(s) * factorial((n + m) // 2 - s) * factorial((n - m) // 2 - s)
            row[n - 2 * s] = (-1) ** s * factorial(n - s) / below * (n + 1) / np.pi
    return table, np.array([m for _, m in moments])
