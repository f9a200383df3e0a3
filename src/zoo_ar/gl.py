"""An OpenGL 3.3 context that needs no screen, and the few helpers that every renderer needs.

PyOpenGL has to be bound to EGL before it loads, so import `GL` from here.
"""

import ctypes
import os

import numpy as np

from zoo_ar.errors import ZooError
from zoo_ar.values import Array

INSTALL_MESA = "sudo apt install libegl1 libgl1 libopengl0 libgl1-mesa-dri"
SURFACELESS_PLATFORM = 0x31DD

os.environ["PYOPENGL_PLATFORM"] = "egl"
try:
    from OpenGL import EGL, GL
    from OpenGL.error import Error
    from OpenGL.GL import shaders
except (ImportError, AttributeError) as error:
    raise ZooError(f"OpenGL is missing. Install it with: {INSTALL_MESA}") from error

__all__ = ["GL", "Framebuffer", "OffscreenContext", "program"]


class OffscreenContext:
    """A context that needs no screen. It is current from the start; draw into a Framebuffer."""

    def __init__(self) -> None:
        wanted = [
            *(EGL.EGL_CONTEXT_MAJOR_VERSION, 3, EGL.EGL_CONTEXT_MINOR_VERSION, 3),
            *(EGL.EGL_CONTEXT_OPENGL_PROFILE_MASK, EGL.EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT),
            EGL.EGL_NONE,
        ]
        try:
            self._display = EGL.eglGetPlatformDisplay(SURFACELESS_PLATFORM, None, None)
            EGL.eglInitialize(self._display, None, None)
            EGL.eglBindAPI(EGL.EGL_OPENGL_API)
            attributes = (ctypes.c_int * len(wanted))(*wanted)
            self._context = EGL.eglCreateContext(
                self._display, EGL.EGLConfig(), EGL.EGL_NO_CONTEXT, attributes
            )
            self.activate()
        except Error as error:
            raise ZooError(f"OpenGL 3.3 did not start. Install it with: {INSTALL_MESA}") from error

    def activate(self) -> None:
        """Make this the calling thread's context."""
        EGL.eglMakeCurrent(self._display, EGL.EGL_NO_SURFACE, EGL.EGL_NO_SURFACE, self._context)


class Framebuffer:
    """A colour target, with a depth buffer on request. Row 0 is at clip-space y = -1."""

    def __init__(self, width: int, height: int, depth: bool = False) -> None:
        self.width, self.height = width, height
        self.handle = GL.glGenFramebuffers(1)
        self.bind()
        self._attach(GL.GL_COLOR_ATTACHMENT0, GL.GL_RGBA8)
        if depth:
            self._attach(GL.GL_DEPTH_ATTACHMENT, GL.GL_DEPTH_COMPONENT32F)

    def _attach(self, slot: int, storage: int) -> None:
        buffer = GL.glGenRenderbuffers(1)
        GL.glBindRenderbuffer(GL.GL_RENDERBUFFER, buffer)
        GL.glRenderbufferStorage(GL.GL_RENDERBUFFER, storage, self.width, self.height)
        GL.glFramebufferRenderbuffer(GL.GL_FRAMEBUFFER, slot, GL.GL_RENDERBUFFER, buffer)

    def bind(self) -> None:
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, self.handle)
        GL.glViewport(0, 0, self.width, self.height)

    def read(self) -> Array:
        """The colour buffer as height x width x 4 bytes, in the order the shader wrote them."""
        pixels = np.empty((self.height, self.width, 4), np.uint8)
        GL.glBindFramebuffer(GL.GL_READ_FRAMEBUFFER, self.handle)
        GL.glReadPixels(0, 0, self.width, self.height, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, pixels)
        return pixels


def program(vertex: str, fragment: str) -> int:
    """Compile and link GLSL 3.30 sources, given without their version line."""
    version = "#version 330 core\n"
    return int(
        shaders.compileProgram(
            shaders.compileShader(version + vertex, GL.GL_VERTEX_SHADER),
            shaders.compileShader(version + fragment, GL.GL_FRAGMENT_SHADER),
            validate=False,
        )
    )
