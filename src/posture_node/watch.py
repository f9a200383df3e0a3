"""From a fixed camera's frames to its subjects, for the node and for offline analysis alike."""

from pathlib import Path

from posture_node.background import Background
from posture_node.classifier import Classifier
from posture_node.room import Site
from posture_node.settings import PostureSettings
from posture_node.subjects import Subject, Tracker
from zoo_ar.camera import Camera
from zoo_ar.errors import ZooError
from zoo_ar.images import read_image, shrink
from zoo_ar.values import Array


class Watch:
    def __init__(self, settings: PostureSettings) -> None:
        self._settings = settings
        self._classifier = Classifier(settings.posture_models, settings.subjects)
        self._site = Site(settings.calibration, settings.ceiling_height)
        self._empty: Array | None = None
        if settings.empty_room:
            path = Path(settings.empty_room).expanduser()
            if not path.is_file():
                raise ZooError(f"{path}: no such picture of the empty room")
            self._empty = read_image(path)
        self._background: Background | None = None
        self.reset()

    def reset(self) -> None:
        """Forget the subjects, but not what has been learned of the background."""
        self._tracker = Tracker(self._settings.down_after, self._settings.least_size)
        self._time: float | None = None

    def update(self, time: float, image: Array, lens: Camera | None = None) -> list[Subject]:
        """`lens` is the source's own calibration, which the setting replaces."""
        room, small = self._site.room(image, lens), self._reduced(image)
        if self._background is None or self._background.shape != small.shape:
            self._background = Background(self._first(image), self._settings.contrast)
            self._tracker.reset()
        if self._time is not None and time < self._time:
            self._tracker.reset()
        elapsed, self._time = 0.0 if self._time is None else max(time - self._time, 0.0), time
        foreground = self._background.update(small, elapsed, self._tracker.occupied(small.shape))
        step = image.shape[1] / small.shape[1]
        return self._tracker.update(
            time, foreground, step, lambda silhouette: self._classifier.lying(silhouette, room)
        )

    def _first(self, image: Array) -> Array:
        if self._empty is not None and self._empty.shape != image.shape:
            (height, width), (rows, columns) = self._empty.shape[:2], image.shape[:2]
            raise ZooError(
                f"{self._settings.empty_room}: the empty room is {width}×{height}, "
                f"but the frames are {columns}×{rows}"
            )
        return self._reduced(image if self._empty is None else self._empty)

    def _reduced(self, image: Array) -> Array:
        height, width = image.shape[:2]
        scale = min(self._settings.posture_size / max(width, height), 1)
        return shrink(image, (max(round(width * scale), 1), max(round(height * scale), 1)))
