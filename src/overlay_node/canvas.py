"""Draws pictures and coloured bars with OpenGL, in display pixels."""

import ctypes

import cv2
import numpy as np

from overlay_node.eyes import Eye, triangles
from overlay_node.text import Colour
from zoo_ar.gl import GL, Framebuffer, program
from zoo_ar.values import Array

VERTEX = """
layout(location = 0) in vec4 corner;
uniform vec2 size;
out vec2 uv;
void main() {
    uv = corner.zw;
    gl_Position = vec4(corner.xy / size * 2.0 - 1.0, 0.0, 1.0);
}
"""
FRAGMENT = """
in vec2 uv;
uniform sampler2D picture;
out vec4 colour;
void main() { colour = texture(picture, uv); }
"""
SPARE_TEXTURES = 64


class Canvas:
    """Needs a current context. Row 0 of its framebuffer is the top of the display."""

    def __init__(self, width: int, height: int) -> None:
        self.framebuffer = Framebuffer(width, height)
        self._program = program(VERTEX, FRAGMENT)
        self._size = GL.glGetUniformLocation(self._program, "size")
        self._vertices = GL.glGenVertexArrays(1)
        GL.glBindVertexArray(self._vertices)
        self._buffer = GL.glGenBuffers(1)
        GL.glBindBuffer(GL.GL_ARRAY_BUFFER, self._buffer)
        GL.glVertexAttribPointer(0, 4, GL.GL_FLOAT, False, 0, ctypes.c_void_p())
        GL.glEnableVertexAttribArray(0)
        GL.glBlendFunc(GL.GL_ONE, GL.GL_ONE_MINUS_SRC_ALPHA)
        self._textures: dict[int, tuple[Array, int]] = {}
        self._video: list[tuple[Array, int]] = []
        self._colours: dict[Colour, Array] = {}

    def begin(self, images: list[Array]) -> None:
        """Clear to black, and hold the cameras' BGR images ready for `video`."""
        self.framebuffer.bind()
        GL.glClear(GL.GL_COLOR_BUFFER_BIT)
        GL.glUseProgram(self._program)
        GL.glBindVertexArray(self._vertices)
        GL.glBindBuffer(GL.GL_ARRAY_BUFFER, self._buffer)
        for index, image in enumerate(images):
            if index == len(self._video):
                self._video.append((image[:0], _new_texture(GL.GL_LINEAR)))
            held, texture = self._video[index]
            if held is not image:
                _upload(texture, cv2.cvtColor(image, cv2.COLOR_BGR2BGRA), held.shape != image.shape)
                self._video[index] = (image, texture)

    def enter(self, eye: Eye) -> None:
        GL.glViewport(eye.offset, 0, eye.width, eye.height)
        GL.glUniform2f(self._size, eye.width, eye.height)

    def video(self, index: int, mesh: Array) -> None:
        GL.glDisable(GL.GL_BLEND)
        self._draw(self._video[index][1], mesh)

    def picture(self, pixels: Array, rectangles: Array) -> None:
        """Blend premultiplied BGRA into each rectangle. Its texture is kept while it is in use."""
        entry = self._textures.pop(id(pixels), None)
        if entry is None:
            entry = (pixels, _new_texture(GL.GL_NEAREST))
            _upload(entry[1], pixels, True)
            if len(self._textures) > SPARE_TEXTURES:
                GL.glDeleteTextures([self._textures.pop(next(iter(self._textures)))[1]])
        self._textures[id(pixels)] = entry
        GL.glEnable(GL.GL_BLEND)
        quads = [
            triangles(
                np.array([[[x0, y0, 0, 0], [x1, y0, 1, 0]], [[x0, y1, 0, 1], [x1, y1, 1, 1]]])
            )
            for x0, y0, x1, y1 in rectangles.tolist()
        ]
        self._draw(entry[1], np.vstack(quads))

    def outline(self, box: Array, colour: Colour, thickness: tuple[int, int]) -> None:
        (x0, y0, x1, y1), (dx, dy) = box, thickness
        bars = [
            [x0, y0, x1, y0 + dy],
            [x0, y1 - dy, x1, y1],
            [x0, y0, x0 + dx, y1],
            [x1 - dx, y0, x1, y1],
        ]
        ink = self._colours.setdefault(colour, np.array([[[*colour[::-1], 255]]], np.uint8))
        self.picture(ink, np.array(bars))

    def read(self) -> Array:
        """What was drawn, as BGR."""
        return cv2.cvtColor(self.framebuffer.read(), cv2.COLOR_RGBA2BGR)

    def _draw(self, texture: int, vertices: Array) -> None:
        GL.glBindTexture(GL.GL_TEXTURE_2D, texture)
        GL.glBufferData(GL.GL_ARRAY_BUFFER, vertices.nbytes, vertices, GL.GL_STREAM_DRAW)
        GL.glDrawArrays(GL.GL_TRIANGLES, 0, len(vertices))


def _new_texture(sampling: int) -> int:
    texture = int(GL.glGenTextures(1))
    GL.glBindTexture(GL.GL_TEXTURE_2D, texture)
    for name in (GL.GL_TEXTURE_MIN_FILTER, GL.GL_TEXTURE_MAG_FILTER):
        GL.glTexParameteri(GL.GL_TEXTURE_2D, name, sampling)
    for name in (GL.GL_TEXTURE_WRAP_S, GL.GL_TEXTURE_WRAP_T):
        GL.glTexParameteri(GL.GL_TEXTURE_2D, name, GL.GL_CLAMP_TO_EDGE)
    return texture


def _upload(texture: int, bgra: Array, resized: bool) -> None:
    height, width = bgra.shape[:2]
    GL.glBindTexture(GL.GL_TEXTURE_2D, texture)
    pixels = (GL.GL_BGRA, GL.GL_UNSIGNED_BYTE, bgra)
    if resized:
        GL.glTexImage2D(GL.GL_TEXTURE_2D, 0, GL.GL_RGBA8, width, height, 0, *pixels)
    else:
        GL.glTexSubImage2D(GL.GL_TEXTURE_2D, 0, 0, 0, width, height, *pixels)
