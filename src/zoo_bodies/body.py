"""Skinned bodies: a skeleton, a mesh and the weights that bind them. x forward, y left, z up."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from zoo_ar.values import Array


def rotations(angles: Array) -> Array:
    """Rotation matrices from (..., 3) roll, pitch and yaw. Positive pitch lowers the nose."""
    (sr, sp, sy), (cr, cp, cy) = np.sin(angles).T, np.cos(angles).T
    columns = [
        [cy * cp, sy * cp, -sp],
        [cy * sp * sr - sy * cr, sy * sp * sr + cy * cr, cp * sr],
        [cy * sp * cr + sy * sr, sy * sp * cr - cy * sr, cp * cr],
    ]
    return np.array(columns).T


@dataclass(frozen=True, eq=False)
class Skeleton:
    """Bones in an order that puts parents first. Bone 0 is the root, with parent -1."""

    names: tuple[str, ...]
    parents: tuple[int, ...]
    pivots: Array
    """Where each bone's joint is in the rest pose."""

    @cached_property
    def index(self) -> dict[str, int]:
        return {name: bone for bone, name in enumerate(self.names)}

    def pose(self, turns: Array, shifts: Array) -> Array:
        """Each bone's 4 x 4 transform from the rest pose, given its motion within its parent."""
        bones = np.tile(np.eye(4), (len(self.names), 1, 1))
        bones[:, :3, :3] = turns
        bones[:, :3, 3] = self.pivots + shifts - np.einsum("bij,bj->bi", turns, self.pivots)
        for bone, parent in enumerate(self.parents[1:], 1):
            bones[bone] = bones[parent] @ bones[bone]
        return bones


@dataclass(frozen=True, eq=False)
class Mesh:
    """Triangles, counter-clockwise from outside. Each vertex follows two weighted bones."""

    positions: Array
    normals: Array
    uvs: Array
    bones: Array
    weights: Array
    triangles: Array

    def skin(self, transforms: Array) -> Array:
        """The posed vertices, by linear blend skinning."""
        blended = np.einsum("vk,vkij->vij", self.weights, transforms[self.bones, :3])
        return np.einsum("vij,vj->vi", blended[:, :, :3], self.positions) + blended[:, :, 3]


@dataclass(frozen=True, eq=False)
class Body:
    skeleton: Skeleton
    mesh: Mesh
    coarse: Mesh
    """The same shape in few triangles, for shadows."""
    texture: Array

    @cached_property
    def _boxes(self) -> Array:
        boxes = np.ones((len(self.skeleton.names), 8, 4))
        for bone, pivot in enumerate(self.skeleton.pivots):
            moved = ((self.mesh.bones == bone) & (self.mesh.weights > 0)).any(axis=1)
            points = np.vstack([self.mesh.positions[moved], pivot])
            boxes[bone, :, :3] = list(product(*zip(points.min(0), points.max(0), strict=True)))
        return boxes

    def hull(self, transforms: Array) -> Array:
        """A few points whose convex hull contains the posed mesh."""
        return (self._boxes @ transforms[:, :3].transpose(0, 2, 1)).reshape(-1, 3)
