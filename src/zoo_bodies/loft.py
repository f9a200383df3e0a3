"""Bodies lofted from side-view profiles, with a texture painted as a function of position."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from zoo_ar.values import Array
from zoo_bodies.body import Body, Mesh, Skeleton, rotations
from zoo_bodies.paint import ramp, to_bytes

ATLAS = 512
GUTTER = 4
MIRROR = np.array([1, -1, 1])

Section = tuple[float, float, float, float, float, str]
"""x and z of one edge of the profile, x and z of the other, half the width, and "bone[+bone]"."""
Bones = dict[str, tuple[str, float, float, float]]
"""Each bone's parent and pivot. One off the midline stands for a pair, "name.l" and "name.r"."""
Coat = Callable[[str, Array, Array], Array]
"""The colours of a tube, from its name and a grid (along, around) of positions and normals."""


@dataclass(frozen=True)
class Tube:
    """A smooth closed surface through oval sections. One off the midline stands for a pair."""

    name: str
    sections: Sequence[Section]
    sides: int = 8
    rings: float = 2
    """Rings of vertices for each section."""
    y: float | Sequence[float] = 0.0
    egg: float = 0.0
    """How much narrower the oval is at the first edge than at the second."""
    turn: tuple[float, float, float] = (0, 0, 0)
    """Roll, pitch and yaw about the first section's first edge."""
    onto: str = ""
    """The tube that this one grows from. Its shading fades into that one's."""

    def surface(self, rings: int, angles: Array) -> tuple[Array, Array]:
        """Positions and outward normals, rings x angles x 3."""
        count = len(self.sections)
        table = np.column_stack([[row[:5] for row in self.sections], np.zeros(count) + self.y])
        ax, az, bx, bz, width, y = _spline(table, rings).T[:, :, None]
        cos, sin = np.cos(angles), np.sin(angles)
        along = (1 + cos) / 2
        across = y + width * sin * (1 - self.egg * cos)
        points = np.stack([bx + (ax - bx) * along, across, bz + (az - bz) * along], axis=-1)
        normals = _unit(np.cross(np.gradient(points, axis=0), np.gradient(points, axis=1)))
        normals *= np.sign(np.sum(normals * (points - points.mean(1, keepdims=True))))
        hinge, turn = points[0, 0], rotations(np.array(self.turn))
        return (points - hinge) @ turn.T + hinge, normals @ turn.T

    def weights(self, rings: int, skeleton: Skeleton, side: str) -> Array:
        """Rings x bones."""
        table = np.zeros((len(self.sections), len(skeleton.names)))
        for row, section in zip(table, self.sections, strict=True):
            for name in section[5].split("+"):
                row[skeleton.index[name if name in skeleton.index else name + side]] += 1
        return np.maximum(_spline(table / table.sum(1, keepdims=True), rings), 0)


def loft(bones: Bones, tubes: Sequence[Tube], coat: Coat, scale: Array) -> Body:
    """Build a body, stretched by `scale` along x, y and z."""
    skeleton = _skeleton(bones, scale)
    texture, cells = _atlas(tubes, coat)
    fine, coarse = (_mesh(tubes, cells, skeleton, scale, coarse) for coarse in (False, True))
    return Body(skeleton, fine, coarse, texture)


def _unit(vectors: Array) -> Array:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12)


def _spline(table: Array, count: int) -> Array:
    """`count` evenly spaced rows of the cubic Hermite spline through a table's rows."""
    at = np.linspace(0, len(table) - 1, count)
    row = np.minimum(at.astype(int), len(table) - 2)
    t = (at - row)[:, None]
    slope, rise = np.gradient(table, axis=0), table[row + 1] - table[row]
    bend = (1 - t) * (slope[row] - rise) - t * (slope[row + 1] - rise)
    return table[row] + t * rise + t * (1 - t) * bend


def _skeleton(bones: Bones, scale: Array) -> Skeleton:
    names: list[str] = []
    parents, pivots = [], []
    for name, (parent, x, y, z) in bones.items():
        for side, sign in ((".l", 1), (".r", -1)) if y else (("", 0),):
            known = [names.index(n) for n in (parent, parent + side) if n in names]
            parents.append(known[0] if parent else -1)
            names.append(name + side)
            pivots.append((x, sign * y, z))
    return Skeleton(tuple(names), tuple(parents), np.array(pivots) * scale)


def _pack(sizes: Array) -> Array | None:
    """The corners of rectangles (height, width) stacked in columns, or None if they do not fit."""
    corners = np.zeros_like(sizes)
    top = left = right = 0
    for i in np.argsort(-sizes[:, 1], kind="stable"):
        if top + sizes[i, 0] > ATLAS:
            top, left = 0, right
        corners[i] = top, left
        top, right = top + sizes[i, 0], max(right, left + sizes[i, 1])
    return corners if (corners + sizes).max() <= ATLAS else None


def _atlas(tubes: Sequence[Tube], coat: Coat) -> tuple[Array, Array]:
    """The texture and each tube's cell in it. A cell holds the left half; the right mirrors it."""
    grids = [tube.surface(24, np.linspace(0, np.pi, 9))[0] for tube in tubes]
    lengths = np.array(
        [[np.linalg.norm(np.diff(g, axis=a), axis=2).sum(a).max() for a in (0, 1)] for g in grids]
    )
    density, corners = ATLAS / lengths.max(), None
    while corners is None:
        density *= 0.96
        sizes = (lengths * density).astype(int) + 4
        corners = _pack(sizes + 2 * GUTTER)
    texture = np.full((ATLAS, ATLAS, 3), 110, np.uint8)
    for tube, (height, width), (top, left) in zip(tubes, sizes, corners, strict=True):
        colours = coat(tube.name, *tube.surface(height, np.linspace(0, np.pi, width)))
        cell = cv2.copyMakeBorder(to_bytes(colours), GUTTER, GUTTER, GUTTER, GUTTER, 1)
        texture[top : top + cell.shape[0], left : left + cell.shape[1]] = cell
    return texture, np.stack([corners + GUTTER + 0.5, sizes - 1], axis=1) / ATLAS


def _fade_into(host: Tube, points: Array, normals: Array) -> Array:
    """Normals that equal the host's where the two surfaces meet, which hides the crease."""
    skin, outward = (a.reshape(-1, 3) for a in host.surface(48, np.linspace(0, 2 * np.pi, 25)))
    nearest = np.argmin((skin**2).sum(1) - 2 * points @ skin.T, axis=1)
    height = np.sum((points - skin[nearest]) * outward[nearest], axis=1)
    share = ramp(0.4 * max(row[4] for row in host.sections), 0, height)[:, None]
    return _unit(normals + share * (outward[nearest] - normals))


def _triangles(rings: int, sides: int) -> Array:
    a = np.arange(rings * sides).reshape(rings, sides)
    b = np.roll(a, -1, axis=1)
    wall = np.stack([a[:-1], a[1:], b[1:], a[:-1], b[1:], b[:-1]], axis=-1).reshape(-1, 3)
    fan = np.column_stack([np.zeros(sides - 2, int), a[0, 1:-1], a[0, 2:]])
    return np.vstack([fan, wall, fan[:, ::-1] + a[-1, 0]])


def _part(tube: Tube, host: Tube | None, cell: Array, skeleton: Skeleton, side: str) -> Mesh:
    rings, sides = round((len(tube.sections) - 1) * tube.rings) + 1, tube.sides
    angles = np.arange(-1, sides + 1) * 2 * np.pi / sides
    wide = tube.surface(rings, np.concatenate([[0], angles, angles[-1:] * 2]))
    points, normals = (grid[:, 2:-2].reshape(-1, 3) for grid in wide)
    if host:
        normals = _fade_into(host, points, normals)
    if side == ".r":
        points, normals = points * MIRROR, normals * MIRROR
    around = 1 - np.abs(angles[1:-1] / np.pi - 1)
    grid = np.column_stack([np.linspace(0, 1, rings).repeat(sides), np.tile(around, rings)])
    dense = tube.weights(rings, skeleton, side).repeat(sides, axis=0)
    bones = np.argsort(-dense, axis=1, kind="stable")[:, :2]
    weights = np.take_along_axis(dense, bones, axis=1)
    triangles = _triangles(rings, sides)
    if np.linalg.det((points - points.mean(0))[triangles]).sum() < 0:
        triangles = triangles[:, ::-1]
    uvs = (cell[0] + grid * cell[1])[:, ::-1]
    return Mesh(points, normals, uvs, bones, weights / weights.sum(1, keepdims=True), triangles)


def _mesh(
    tubes: Sequence[Tube], cells: Array, skeleton: Skeleton, scale: Array, coarse: bool
) -> Mesh:
    hosts = {} if coarse else {tube.name: tube for tube in tubes}
    if coarse:
        tubes = [replace(t, sides=max(4, t.sides // 4 * 2), rings=0.6) for t in tubes]
    parts = [
        _part(tube, hosts.get(tube.onto), cell, skeleton, side)
        for tube, cell in zip(tubes, cells, strict=True)
        for side in ((".l", ".r") if np.any(tube.y) else ("",))
    ]
    starts = np.cumsum([0] + [len(part.positions) for part in parts[:-1]])
    return Mesh(
        np.vstack([part.positions for part in parts]) * scale,
        _unit(np.vstack([part.normals for part in parts]) / scale),
        np.vstack([part.uvs for part in parts]),
        np.vstack([part.bones for part in parts]),
        np.vstack([part.weights for part in parts]),
        np.vstack([part.triangles + start for part, start in zip(parts, starts, strict=True)]),
    )
