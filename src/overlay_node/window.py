"""A window, or a whole monitor, that shows a framebuffer."""

import os

import glfw

from overlay_node.settings import OverlaySettings
from zoo_ar.errors import ZooError
from zoo_ar.gl import GL, INSTALL_MESA, Framebuffer


class Window:
    """Its OpenGL context is current from the start."""

    def __init__(self, settings: OverlaySettings) -> None:
        glfw.ERROR_REPORTING = "ignore"
        if not glfw.init():
            screen = os.environ.get("WAYLAND_DISPLAY") or os.environ.get("DISPLAY") or "not set"
            raise ZooError(f"no screen can be opened (DISPLAY is {screen}); try display:=none")
        for hint, value in {
            glfw.CONTEXT_CREATION_API: glfw.EGL_CONTEXT_API,
            glfw.CONTEXT_VERSION_MAJOR: 3,
            glfw.CONTEXT_VERSION_MINOR: 3,
            glfw.OPENGL_PROFILE: glfw.OPENGL_CORE_PROFILE,
            glfw.AUTO_ICONIFY: False,
        }.items():
            glfw.window_hint(hint, value)
        monitor = _monitor(settings.monitor) if settings.display == "fullscreen" else None
        self.size = (settings.display_width, settings.display_height)
        if monitor:
            self.size = tuple(glfw.get_video_mode(monitor).size)
        self._window = glfw.create_window(*self.size, "zoo_ar", monitor, None)
        if not self._window:
            raise ZooError(f"no OpenGL 3.3 window can be opened. Install Mesa with: {INSTALL_MESA}")
        glfw.make_context_current(self._window)
        glfw.set_input_mode(self._window, glfw.STICKY_KEYS, True)
        if monitor:
            glfw.set_input_mode(self._window, glfw.CURSOR, glfw.CURSOR_HIDDEN)

    def closed(self) -> bool:
        """Whether the user has closed the window or pressed Escape."""
        glfw.poll_events()
        escape = glfw.get_key(self._window, glfw.KEY_ESCAPE) == glfw.PRESS
        return escape or bool(glfw.window_should_close(self._window))

    def show(self, source: Framebuffer) -> None:
        """Fit the framebuffer into the window, in proportion."""
        width, height = glfw.get_framebuffer_size(self._window)
        scale = min(width / source.width, height / source.height)
        x = round((width - scale * source.width) / 2)
        y = round((height - scale * source.height) / 2)
        GL.glBindFramebuffer(GL.GL_READ_FRAMEBUFFER, source.handle)
        GL.glBindFramebuffer(GL.GL_DRAW_FRAMEBUFFER, 0)
        GL.glClear(GL.GL_COLOR_BUFFER_BIT)
        GL.glBlitFramebuffer(
            *(0, 0, source.width, source.height),
            *(x, height - y, width - x, y),
            GL.GL_COLOR_BUFFER_BIT,
            GL.GL_NEAREST if scale == 1 else GL.GL_LINEAR,
        )
        glfw.swap_buffers(self._window)


def _monitor(wanted: str) -> object:
    monitors = glfw.get_monitors()
    names = [glfw.get_monitor_name(monitor).decode() for monitor in monitors]
    for number, name in enumerate(names):
        if wanted.lower() in ("", str(number), name.lower()):
            return monitors[number]
    known = ", ".join(f"{number} ({name})" for number, name in enumerate(names)) or "none"
    raise ZooError(f"there is no monitor '{wanted}'; the monitors are: {known}")
