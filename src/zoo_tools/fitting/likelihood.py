"""The two-way silhouette likelihood of many poses at once, on OpenGL.

One instanced draw skins, projects and rasterises 32 poses, each into its own bit of one image.
A second shader counts each pose's pixels, and those that overlap the observed silhouette.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np

from posture_node.room import Room
from zoo_ar.gl import GL, OffscreenContext, program
from zoo_ar.values import Array
from zoo_bodies.body import Body
from zoo_bodies.gpu import Geometry
from zoo_tools.fitting import shaders
from zoo_tools.fitting.lens import reach, seen_at
from zoo_tools.fitting.shaders import BATCH, BLOCK

TRANSFORMS, DRAWN, OBSERVED, SPARE = range(4)
"""Texture units."""
ROUND = 8
"""The batches whose counts are read back together."""
LATTICE = np.array(list(product((0, 0.5, 1), repeat=3)))


def cost(drawn: Array, observed: Array, overlap: Array, alpha: float) -> Array:
    """The thesis's -log p from areas, (..., views): 0 for a match, 1 where nothing overlaps."""
    bare, outside = 1 - overlap / observed, 1 - overlap / np.maximum(drawn, 1)
    return np.mean((1 - alpha) * bare + alpha * outside, axis=-1)


class Likelihood:
    """Poses are given as each bone's transform into the room: poses x bones x 4 x 4."""

    def __init__(self, body: Body, views: Sequence[Room], alpha: float = 0.5) -> None:
        self._context = OffscreenContext()
        self._body, self._views, self.alpha = body, views, alpha
        mesh = body.mesh
        binding = np.hstack([mesh.bones, mesh.weights])
        self._geometry = Geometry([mesh.positions, binding], mesh.triangles)
        self._indices = mesh.triangles.size
        self._programs = [_view_program(view) for view in views]
        self._count = program(shaders.COVER_VIEWPORT, shaders.COUNT)
        GL.glUseProgram(self._count)
        GL.glUniform1i(GL.glGetUniformLocation(self._count, "drawn"), DRAWN)
        GL.glUniform1i(GL.glGetUniformLocation(self._count, "observed"), OBSERVED)
        self._origin = GL.glGetUniformLocation(self._count, "origin")

        self._sizes = np.array([(view.camera.width, view.camera.height) for view in views])
        blocks = self._sizes.max(0) // BLOCK + 2
        self._padded = blocks * BLOCK
        self._canvas = _target(DRAWN, 1, GL.GL_R32UI, GL.GL_RED_INTEGER, self._padded)
        self._counts = _target(SPARE, 4, GL.GL_RGBA32UI, GL.GL_RGBA_INTEGER, blocks * (1, ROUND))
        self._silhouettes = [_texture(OBSERVED) for _ in views]
        self._areas = np.zeros(len(views))
        _texture(TRANSFORMS)
        GL.glPixelStorei(GL.GL_UNPACK_ALIGNMENT, 1)
        GL.glLogicOp(GL.GL_OR)
        GL.glFrontFace(GL.GL_CW)

    def observe(self, silhouettes: Sequence[Array]) -> None:
        """Set each view's boolean silhouette. A view whose silhouette is empty is left out."""
        self._context.activate()
        GL.glActiveTexture(GL.GL_TEXTURE0 + OBSERVED)
        for texture, silhouette in zip(self._silhouettes, silhouettes, strict=True):
            padded = np.zeros(self._padded[::-1], np.uint8)
            padded[: silhouette.shape[0], : silhouette.shape[1]] = silhouette
            GL.glBindTexture(GL.GL_TEXTURE_2D, texture)
            _fill(GL.GL_R8UI, self._padded, GL.GL_RED_INTEGER, GL.GL_UNSIGNED_BYTE, padded)
        self._areas = np.array([np.count_nonzero(silhouette) for silhouette in silhouettes])

    def costs(self, poses: Array) -> Array:
        """Each pose's -log p, averaged over the views."""
        used = self._areas > 0
        drawn, overlap = self.areas(poses)[:, :, used]
        return cost(drawn, self._areas[used], overlap, self.alpha)

    def areas(self, poses: Array) -> Array:
        """2 x poses x views: the pixels that are drawn, and those inside the silhouette."""
        areas = np.zeros((2, len(poses), len(self._views)), int)
        for start in range(0, len(poses), ROUND * BATCH):
            some = poses[start : start + ROUND * BATCH]
            self._upload(some)
            bounds = self._bounds(some)
            for view in np.flatnonzero(self._areas).tolist():
                corner, size = self._window(view, bounds)
                if size.all():
                    counts = self._measure(view, corner, size, len(some))
                    areas[:, start : start + len(some), view] = counts
        return areas

    def silhouettes(self, pose: Array) -> list[Array]:
        """One pose as each view sees it."""
        self._upload(pose[None])
        images = []
        for view, size in enumerate(self._sizes):
            self._aim(view, np.zeros(2), size)
            self._draw(view, size, 0, 1)
            images.append(_read(0, size, 1, GL.GL_RED_INTEGER)[..., 0] > 0)
        return images

    def _upload(self, poses: Array) -> None:
        self._context.activate()
        GL.glActiveTexture(GL.GL_TEXTURE0 + TRANSFORMS)
        rows = np.ascontiguousarray(poses[:, :, :3], np.float32)
        _fill(GL.GL_RGBA32F, (3 * poses.shape[1], len(poses)), GL.GL_RGBA, GL.GL_FLOAT, rows)

    def _bounds(self, poses: Array) -> Array:
        """Points on a box around each bone, which holds that bone in all the poses."""
        corners = np.array([self._body.hull(pose) for pose in poses]).reshape(len(poses), -1, 8, 3)
        low, high = corners.min(0).min(1)[:, None], corners.max(0).max(1)[:, None]
        return (low + LATTICE * (high - low)).reshape(-1, 3)

    def _window(self, view: int, points: Array) -> tuple[Array, Array]:
        """The corner and size of the part of an image that the poses can touch."""
        pixels, size = seen_at(self._views[view], points), self._sizes[view]
        if np.isnan(pixels).any():
            return np.zeros(2, int), size
        margin = 2 + 0.02 * np.ptp(pixels, axis=0)
        low, high = np.clip([pixels.min(0) - margin, pixels.max(0) + margin], 0, size).astype(int)
        return low, high - low

    def _measure(self, view: int, corner: Array, size: Array, count: int) -> Array:
        """One view's two areas for the uploaded poses. Nothing is read until all are drawn."""
        columns, rows = (-(-size // BLOCK)).tolist()
        self._aim(view, corner, size)
        GL.glActiveTexture(GL.GL_TEXTURE0 + OBSERVED)
        GL.glBindTexture(GL.GL_TEXTURE_2D, self._silhouettes[view])
        firsts = range(0, count, BATCH)
        for batch, first in enumerate(firsts):
            self._draw(view, size, first, min(BATCH, count - first))
            GL.glUseProgram(self._count)
            GL.glUniform3i(self._origin, *corner.tolist(), batch * rows)
            GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, self._counts)
            GL.glViewport(0, batch * rows, columns, rows)
            GL.glDrawArrays(GL.GL_TRIANGLES, 0, 3)
        filled = np.array([columns, len(firsts) * rows])
        words = np.dstack([_read(slot, filled, 4, GL.GL_RGBA_INTEGER) for slot in range(4)])
        totals = words.view(np.uint8).reshape(len(firsts), -1, 2, 8, 4).sum(1, np.uint32)
        return totals.transpose(1, 0, 3, 2).reshape(2, -1)[:, :count]

    def _aim(self, view: int, corner: Array, size: Array) -> None:
        """Make the canvas stand for a window of a view's image."""
        shader, matrix = self._programs[view], self._views[view].camera.matrix
        to_clip = np.column_stack([np.diag(2 / size), (1 - 2 * corner) / size - 1]) @ matrix
        GL.glUseProgram(shader)
        GL.glUniformMatrix3x2fv(GL.glGetUniformLocation(shader, "to_clip"), 1, True, to_clip)
        GL.glActiveTexture(GL.GL_TEXTURE0 + DRAWN)
        _fill(GL.GL_R32UI, size + BLOCK, GL.GL_RED_INTEGER, GL.GL_UNSIGNED_INT, None)

    def _draw(self, view: int, size: Array, first: int, count: int) -> None:
        GL.glUseProgram(self._programs[view])
        GL.glUniform1i(GL.glGetUniformLocation(self._programs[view], "first"), first)
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, self._canvas)
        GL.glViewport(0, 0, *size.tolist())
        GL.glClearBufferuiv(GL.GL_COLOR, 0, np.zeros(4, np.uint32))
        GL.glEnable(GL.GL_COLOR_LOGIC_OP)
        GL.glEnable(GL.GL_CULL_FACE)
        GL.glDrawElementsInstanced(GL.GL_TRIANGLES, self._indices, GL.GL_UNSIGNED_INT, None, count)
        GL.glDisable(GL.GL_CULL_FACE)
        GL.glDisable(GL.GL_COLOR_LOGIC_OP)


def _view_program(view: Room) -> int:
    lens = "#define FISHEYE\n" if view.camera.model == "equidistant" else ""
    shader = program(lens + shaders.SKIN_AND_PROJECT, shaders.SET_BIT)
    GL.glUseProgram(shader)
    from_room = view.rotation.T @ np.column_stack([np.eye(3), -view.position])
    GL.glUniformMatrix4x3fv(GL.glGetUniformLocation(shader, "from_room"), 1, True, from_room)
    GL.glUniform1f(GL.glGetUniformLocation(shader, "reach"), reach(view))
    distortion = view.camera.distortion[:12]
    GL.glUniform1fv(GL.glGetUniformLocation(shader, "k"), len(distortion), distortion)
    return shader


def _texture(unit: int) -> int:
    """A new texture without filtering, bound to a unit that is left active."""
    texture = int(GL.glGenTextures(1))
    GL.glActiveTexture(GL.GL_TEXTURE0 + unit)
    GL.glBindTexture(GL.GL_TEXTURE_2D, texture)
    for name in (GL.GL_TEXTURE_MIN_FILTER, GL.GL_TEXTURE_MAG_FILTER):
        GL.glTexParameteri(GL.GL_TEXTURE_2D, name, GL.GL_NEAREST)
    return texture


def _fill(
    storage: int, size: Array | tuple[int, int], layout: int, kind: int, pixels: Array | None
) -> None:
    GL.glTexImage2D(GL.GL_TEXTURE_2D, 0, storage, *map(int, size), 0, layout, kind, pixels)


def _target(unit: int, count: int, storage: int, layout: int, size: Array) -> int:
    """A framebuffer of `count` integer textures."""
    framebuffer = int(GL.glGenFramebuffers(1))
    GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, framebuffer)
    slots = [GL.GL_COLOR_ATTACHMENT0 + slot for slot in range(count)]
    for slot in slots:
        texture = _texture(unit)
        _fill(storage, size, layout, GL.GL_UNSIGNED_INT, None)
        GL.glFramebufferTexture(GL.GL_FRAMEBUFFER, slot, texture, 0)
    GL.glDrawBuffers(count, slots)
    return framebuffer


def _read(slot: int, size: Array, channels: int, layout: int) -> Array:
    words = np.empty((size[1], size[0], channels), np.uint32)
    GL.glReadBuffer(GL.GL_COLOR_ATTACHMENT0 + slot)
    GL.glReadPixels(0, 0, *size.tolist(), layout, GL.GL_UNSIGNED_INT, words)
    return words
