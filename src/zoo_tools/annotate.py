"""An annotated video, drawn by the headset's own overlay."""

from collections.abc import Sequence
from pathlib import Path

from overlay_node.overlay import Overlay
from overlay_node.settings import OverlaySettings
from zoo_ar.camera import Camera
from zoo_ar.gl import EGL, OffscreenContext
from zoo_ar.values import Animal, Frame
from zoo_ar.video import VideoWriter

LEAST_SIDE = 640
"""Smaller footage is enlarged to this longer side, so that its labels can be read."""


class Annotator:
    def __init__(self, path: Path, fps: float) -> None:
        self._path, self._fps = path, fps
        self._context = OffscreenContext()
        self._open: tuple[Overlay, VideoWriter] | None = None

    def add(self, frame: Frame, animals: Sequence[Animal]) -> None:
        height, width = frame.left.shape[:2]
        if self._open is None:
            scale = max(LEAST_SIDE / max(width, height), 1)
            size = (2 * round(width * scale / 2), 2 * round(height * scale / 2))
            overlay = Overlay(OverlaySettings(eyes="mono", cards=False), size)
            self._open = (overlay, VideoWriter(self._path, size, self._fps))
        (overlay, video), camera = self._open, Camera.assumed(width, height)
        overlay.follower.add_animals(frame.time, animals, camera)
        overlay.draw(frame, camera, None, frame.time)
        video.write(frame.time, overlay.canvas.read())

    def close(self) -> None:
        if self._open:
            self._open[1].close()
        # A worker makes a context for each of its inputs, so this one must not stay behind.
        display, context = EGL.eglGetCurrentDisplay(), EGL.eglGetCurrentContext()
        EGL.eglMakeCurrent(display, EGL.EGL_NO_SURFACE, EGL.EGL_NO_SURFACE, EGL.EGL_NO_CONTEXT)
        EGL.eglDestroyContext(display, context)
