"""Textures and triangle meshes held by OpenGL."""

import ctypes
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from zoo_ar.gl import GL
from zoo_ar.values import Array


class Texture:
    """RGB or RGBA bytes. `minify` is a GL_TEXTURE_MIN_FILTER."""

    def __init__(self, image: Array, minify: int) -> None:
        self.handle = GL.glGenTextures(1)
        self.bind()
        height, width, channels = image.shape
        rgba: Any = image if channels == 4 else cv2.cvtColor(image, cv2.COLOR_RGB2RGBA)
        GL.glTexImage2D(
            GL.GL_TEXTURE_2D,
            0,
            GL.GL_RGBA8,
            width,
            height,
            0,
            GL.GL_RGBA,
            GL.GL_UNSIGNED_BYTE,
            rgba,
        )
        GL.glTexParameteri(GL.GL_TEXTURE_2D, GL.GL_TEXTURE_MIN_FILTER, minify)
        for axis in (GL.GL_TEXTURE_WRAP_S, GL.GL_TEXTURE_WRAP_T):
            GL.glTexParameteri(GL.GL_TEXTURE_2D, axis, GL.GL_CLAMP_TO_EDGE)
        if minify not in (GL.GL_NEAREST, GL.GL_LINEAR):
            GL.glGenerateMipmap(GL.GL_TEXTURE_2D)

    def bind(self) -> None:
        GL.glBindTexture(GL.GL_TEXTURE_2D, self.handle)

    def release(self) -> None:
        GL.glDeleteTextures([self.handle])


class Geometry:
    """Indexed triangles. Each of `attributes` has a row per vertex and takes the next location."""

    def __init__(self, attributes: Sequence[Array], triangles: Array) -> None:
        self._count = len(triangles)
        self._array, self._buffers = GL.glGenVertexArrays(1), GL.glGenBuffers(2)
        GL.glBindVertexArray(self._array)
        vertices = np.ascontiguousarray(np.hstack(attributes), np.float32)
        GL.glBindBuffer(GL.GL_ARRAY_BUFFER, self._buffers[0])
        GL.glBufferData(GL.GL_ARRAY_BUFFER, vertices, GL.GL_STATIC_DRAW)
        GL.glBindBuffer(GL.GL_ELEMENT_ARRAY_BUFFER, self._buffers[1])
        indices = np.ascontiguousarray(triangles, np.uint32)
        GL.glBufferData(GL.GL_ELEMENT_ARRAY_BUFFER, indices, GL.GL_STATIC_DRAW)
        offset = 0
        for location, attribute in enumerate(attributes):
            size, start = attribute.shape[1], ctypes.c_void_p(offset)
            GL.glEnableVertexAttribArray(location)
            GL.glVertexAttribPointer(location, size, GL.GL_FLOAT, False, vertices.strides[0], start)
            offset += 4 * size

    def draw(self, start: int = 0, stop: int | None = None) -> None:
        """Draw a range of the triangles."""
        count = (self._count if stop is None else stop) - start
        GL.glBindVertexArray(self._array)
        GL.glDrawElements(
            GL.GL_TRIANGLES, 3 * count, GL.GL_UNSIGNED_INT, ctypes.c_void_p(12 * start)
        )

    def release(self) -> None:
        GL.glDeleteBuffers(2, self._buffers)
        GL.glDeleteVertexArrays(1, [self._array])
