"""Reading videos and image folders as frames, and writing videos."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from zoo_ar.errors import ZooError
from zoo_ar.files import whole
from zoo_ar.images import is_image, list_images, read_image, refuse_large
from zoo_ar.values import Array, Frame

SIDE_BY_SIDE_ASPECT = 2.5
"""No mono format is this wide: cinema is 2.39 to 1, and a pair of 4:3 eyes is 2.67 to 1."""
INDEXED = (".mp4", ".m4v", ".mov")
MOST_TICKS = 65535
"""MPEG-4 holds a rate as a fraction whose numerator is at most this, so 119.937 must be 119.94."""


class Footage:
    """A video, an image folder or one image. Each iteration starts again from time zero."""

    def __init__(self, path: Path, fps: float = 30.0) -> None:
        """`fps` is the rate of an image folder, and of a video that states none."""
        if not path.exists():
            raise ZooError(f"{path}: no such file or folder")
        self.path, self.fps = path, fps
        self._images = list_images(path) if path.is_dir() else [path] * is_image(path)
        self.count = len(self._images)
        """The number of frames. A video's header may be wrong about it."""
        if not self._images:
            video = _open(path)
            sides = (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT)
            refuse_large(path, *(int(video.get(side)) for side in sides))
            is_text = video.get(cv2.CAP_PROP_FOURCC) == cv2.VideoWriter.fourcc(*"ansi")
            if is_text or not video.grab():
                cause = "" if is_text else _why_unreadable(path, video)
                raise ZooError(f"{path}: not a readable video or image{cause}")
            self.count = max(int(video.get(cv2.CAP_PROP_FRAME_COUNT)), 0)
            if 0 < video.get(cv2.CAP_PROP_FPS) <= 1000:
                self.fps = video.get(cv2.CAP_PROP_FPS)

    def __iter__(self) -> Iterator[Frame]:
        for index, path in enumerate(self._images):
            yield Frame(index / self.fps, read_image(path), name=path.name)
        if self._images:
            return
        video, time, step = _open(self.path), -math.inf, 1 / self.fps
        # OpenCV 4.6, which Jazzy has, turns a phone's upright video the wrong way round.
        quarter_turn = video.get(cv2.CAP_PROP_ORIENTATION_META) % 180 == 90
        upside_down = quarter_turn and cv2.__version__.startswith("4.6.")
        while (image := video.read()[1]) is not None:
            stated = max(video.get(cv2.CAP_PROP_POS_MSEC) / 1000, 0.0)
            if stated > time:
                time, step = stated, stated - time if time >= 0 else step
            else:  # OpenCV 4.5 and 4.6 state no time for a video's last frames.
                time += 1 / self.fps if stated else step
            yield Frame(time, cv2.rotate(image, cv2.ROTATE_180) if upside_down else image)


@contextmanager
def _alias(path: Path) -> Iterator[str]:
    """A link with a plain name. OpenCV fails on names that are not UTF-8, and expands %d."""
    with TemporaryDirectory() as folder:
        link = Path(folder, "video" + path.suffix.encode("ascii", "ignore").decode())
        link.symlink_to(path.absolute())
        yield str(link)


def _open(path: Path) -> cv2.VideoCapture:
    with _alias(path) as name:
        video = cv2.VideoCapture(name, cv2.CAP_FFMPEG)
    video.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
    return video


def _why_unreadable(path: Path, video: cv2.VideoCapture) -> str:
    with path.open("rb") as file:  # This names a lack of permission.
        start = file.read(8)
    if video.isOpened():
        return ": OpenCV decodes no frame of it; convert it to H.264"
    if start.endswith(b"ftyp") and path.suffix.lower() in INDEXED:
        return ": it may have been cut off before the index at its end"
    return "" if start else ": the file is empty"


def split_eyes(frame: Frame, layout: str = "auto") -> Frame:
    """Split a side-by-side frame in two. `layout` is auto, mono or side_by_side."""
    height, width = frame.left.shape[:2]
    wide = layout == "auto" and width >= SIDE_BY_SIDE_ASPECT * height
    if frame.right is not None or not (wide or layout == "side_by_side"):
        return frame
    left, right = (frame.left[:, start : start + width // 2] for start in (0, width // 2))
    return replace(frame, left=np.ascontiguousarray(left), right=np.ascontiguousarray(right))


class VideoWriter:
    """An MP4 file at a fixed rate. Images are repeated or skipped so that time runs true.

    The file appears when it is closed, if it has any frames.
    """

    LONGEST_GAP = 2.0
    LONGEST_SIDE = 8190
    """MPEG-4 holds a side in 13 bits, and it must be even."""

    def __init__(self, path: Path, size: tuple[int, int], fps: float) -> None:
        refuse_large(path, *size, self.LONGEST_SIDE)
        codec = cv2.VideoWriter.fourcc(*"mp4v")
        fps = max(round(fps, int(math.log10(MOST_TICKS / fps))), 0.01)
        with ExitStack() as stack:
            try:
                self._draft = stack.enter_context(whole(path))
            except OSError as error:
                raise ZooError(f"{path}: cannot write a video there: {error.strerror}") from None
            with _alias(self._draft) as name:
                self._file = cv2.VideoWriter(name, cv2.CAP_FFMPEG, codec, fps, size)
            if not self._file.isOpened():
                raise ZooError(f"{path}: cannot write a video there; give a writable .mp4 path")
            self._path, self._stack = path, stack.pop_all()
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
        if not self._file.isOpened():
            return
        self._file.release()
        with suppress(EOFError), self._stack:
            if self._due == -math.inf:
                raise EOFError  # No frame came, so the draft is dropped.
            if not _open(self._draft).grab():  # OpenCV does not report a failed write.
                raise ZooError(f"{self._path}: the video could not be written; is the disk full?")
