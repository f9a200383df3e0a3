"""Reading videos and image folders as frames, and writing videos."""

import math
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from zoo_ar.errors import ZooError
from zoo_ar.images import list_images, read_image
from zoo_ar.values import Array, Frame

SIDE_BY_SIDE_ASPECT = 2.5
"""No mono format is this wide: cinema is 2.39 to 1, and a pair of 4:3 eyes is 2.67 to 1."""


class Footage:
    """A video, an image folder or one image. Each iteration starts again from time zero."""

    def __init__(self, path: Path, fps: float = 30.0) -> None:
        """`fps` is the rate of an image folder, and of a video that states none."""
        if not path.exists():
            raise ZooError(f"{path}: no such file or folder")
        self.path, self.fps = path, fps
        self._images = list_images(path) if path.is_dir() else []
        self.count = len(self._images)
        """The number of frames. A video's header may be wrong about it."""
        if not self._images:
            video = self._open()
            is_text = video.get(cv2.CAP_PROP_FOURCC) == cv2.VideoWriter.fourcc(*"ansi")
            if is_text or not video.grab():
                raise ZooError(f"{path}: not a readable video or image")
            self.count = max(int(video.get(cv2.CAP_PROP_FRAME_COUNT)), 0)
            if 0 < video.get(cv2.CAP_PROP_FPS) <= 1000:
                self.fps = video.get(cv2.CAP_PROP_FPS)

    def _open(self) -> cv2.VideoCapture:
        video = cv2.VideoCapture(os.fsencode(self.path.absolute()), cv2.CAP_FFMPEG)
        video.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        return video

    def __iter__(self) -> Iterator[Frame]:
        for index, path in enumerate(self._images):
            yield Frame(index / self.fps, read_image(path), name=path.name)
        if self._images:
            return
        video, time = self._open(), -math.inf
        while (image := video.read()[1]) is not None:
            stated = max(video.get(cv2.CAP_PROP_POS_MSEC) / 1000, 0.0)
            time = stated if stated > time else time + 1 / self.fps
            yield Frame(time, image)


def split_eyes(frame: Frame, layout: str = "auto") -> Frame:
    """Split a side-by-side frame in two. `layout` is auto, mono or side_by_side."""
    height, width = frame.left.shape[:2]
    wide = layout == "auto" and width >= SIDE_BY_SIDE_ASPECT * height
    if frame.right is not None or not (wide or layout == "side_by_side"):
        return frame
    left, right = (frame.left[:, start : start + width // 2] for start in (0, width // 2))
    return replace(frame, left=np.ascontiguousarray(left), right=np.ascontiguousarray(right))


class VideoWriter:
    """An MP4 file at a fixed rate. Images are repeated or skipped so that time runs true."""

    LONGEST_GAP = 2.0

    def __init__(self, path: Path, size: tuple[int, int], fps: float) -> None:
        codec = cv2.VideoWriter.fourcc(*"mp4v")
        self._file = cv2.VideoWriter(os.fsencode(path.absolute()), cv2.CAP_FFMPEG, codec, fps, size)
        if not self._file.isOpened():
            raise ZooError(f"{path}: cannot write a video there; give a writable .mp4 path")
        self._period, self._due = 1 / fps, -math.inf

    def wants(self, time: float) -> bool:
        return not 0 < self._due - self._period / 2 - time < self.LONGEST_GAP

    def write(self, time: float, image: Array) -> None:
        if abs(time - self._due) > self.LONGEST_GAP:
            self._due = time
        while self._due - self._period / 2 <= time:
            self._file.write(image)
            self._due += self._period

    def close(self) -> None:
        self._file.release()
