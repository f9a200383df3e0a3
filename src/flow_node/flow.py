"""Dense flow with the camera's motion removed."""

import cv2
import numpy as np

from flow_node.background import fit_background, outside
from flow_node.settings import FlowSettings
from zoo_ar import motion
from zoo_ar.camera import Camera
from zoo_ar.images import shrink
from zoo_ar.values import LONGEST_STEP, Array, Flow

CELL = 8
"""The background is sampled, and its motion evaluated, once per cell of this many flow pixels."""
LEAST_TEXTURE = 2.0
TOLERANCE = 0.3
"""Flow pixels by which a cell may stray from the background's motion."""
WIDE_TURN = 3.0
"""Degrees between two frames from which the pose may help the flow to find its way."""
NO_ANIMALS = np.zeros((0, 4))


class FlowEstimator:
    def __init__(self, settings: FlowSettings) -> None:
        self._settings = settings
        if settings.recipe == "thesis":
            self._dis = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
        else:
            self._dis = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
            self._dis.setPatchStride(6)
            self._dis.setGradientDescentIterations(8)
        self._dis.setFinestScale(0)
        self.reset()

    def reset(self) -> None:
        self.prior = motion.PosePrior(proven=False)
        """Give the head's poses to `prior.poses`."""
        self._total = np.eye(3)
        self._previous: tuple[float, Array, Camera] | None = None

    def update(
        self, time: float, image: Array, camera: Camera, animals: Array = NO_ANIMALS
    ) -> Flow:
        """The flow since the last frame. `animals` holds the latest known boxes."""
        if self._previous and time <= self._previous[0]:  # A bag has looped.
            poses = self.prior.poses
            self.reset()
            self.prior.poses = poses
        source = np.array(image.shape[1::-1])
        cells = np.maximum(np.round(source * self._settings.flow_size / source.max() / CELL), 4)
        size = (int(cells[0]) * CELL, int(cells[1]) * CELL)
        grey = cv2.cvtColor(shrink(image, size), cv2.COLOR_BGR2GRAY)
        previous, self._previous = self._previous, (time, grey, camera)
        if previous is None or previous[2] is not camera:
            self._grid = _Grid(camera, size)
        elif time - previous[0] <= LONGEST_STEP:
            if self._settings.recipe == "thesis":
                return self._subtract_mean(time - previous[0], previous[1], grey)
            return self._measure(previous[0], time, previous[1], grey, animals)
        return Flow(np.zeros((*grey.shape, 2), np.float32), self._total)

    def _subtract_mean(self, elapsed: float, before: Array, now: Array) -> Flow:
        """The thesis takes the mean vector for the camera's motion."""
        backward = self._dis.calc(now, before, None)  # type: ignore[call-overload]
        mean, step = np.array(cv2.mean(backward)[:2], np.float32), np.eye(3)
        step[:2, 2] = -mean * self._grid.scale
        self._total = motion.accumulate(self._total, step, self._grid.camera)
        gain = (self._grid.scale / elapsed).astype(np.float32)
        return Flow((mean - backward) * gain, self._total)

    def _measure(self, start: float, end: float, before: Array, now: Array, animals: Array) -> Flow:
        grid = self._grid
        edges = cv2.convertScaleAbs(cv2.Laplacian(now, cv2.CV_16S))
        texture = cv2.resize(edges, grid.cells, interpolation=cv2.INTER_AREA)
        textured = texture.ravel() >= np.clip(np.percentile(texture, 70), 1, LEAST_TEXTURE)
        clear = textured & outside(grid.points, animals)
        # From this frame back to the last, so that the field lines up with this frame's boxes.
        backward = self._dis.calc(now, before, None)  # type: ignore[call-overload]
        step, support = grid.fit(backward, clear)

        # A turn too fast for the flow: look again from where the pose says, and keep the better.
        told = self.prior.poses.turn(start, end)
        if told is not None and support < 0.5 * clear.sum() and motion.angle_of(told) > WIDE_TURN:
            guess = grid.backward_flow(grid.camera.homography(told))
            aligned = cv2.remap(before, grid.pixels + guess, None, cv2.INTER_LINEAR)  # type: ignore[call-overload]
            second = guess + self._dis.calc(now, aligned, None)  # type: ignore[call-overload]
            if (fit := grid.fit(second, clear))[1] > support:
                backward, step = second, fit[0]

        if step is not None:
            self.prior.check(start, end, step, grid.camera)
        elif (turn := self.prior.turn(start, end)) is not None:
            step = grid.camera.homography(turn)
        else:  # An animal fills the view, so most of it has to stand for the background.
            step = grid.fit(backward, textured)[0]
        step = np.eye(3) if step is None else step
        self._total = motion.accumulate(self._total, step, grid.camera)

        # Flow means nothing on a blank wall, or where the last frame did not reach.
        seen = grid.holds(grid.origins(step)).reshape(texture.shape)
        trust = np.minimum(cv2.dilate(texture, np.ones((3, 3))) / LEAST_TEXTURE, 1) * seen
        gain = (trust[..., None] * grid.scale / (end - start)).astype(np.float32)
        field = (grid.backward_flow(step) - backward) * cv2.resize(gain, grid.size)
        return Flow(field, self._total)


class _Grid:
    """The centres of the flow field's cells, in source pixels."""

    def __init__(self, camera: Camera, size: tuple[int, int]) -> None:
        self.camera, self.size = camera, size
        self.cells = (size[0] // CELL, size[1] // CELL)
        self._source = np.array(camera.size)
        self.scale = self._source / size
        across, down = np.meshgrid(np.arange(self.cells[0]), np.arange(self.cells[1]))
        middles = np.column_stack([across.ravel(), down.ravel()]) + 0.5
        self.points = middles * CELL * self.scale - 0.5
        self._undistorted = camera.undistort(self.points)
        self.pixels = np.dstack(np.meshgrid(*(np.arange(side, dtype=np.float32) for side in size)))

    def fit(self, backward: Array, chosen: Array) -> tuple[Array | None, int]:
        """The motion that the chosen cells' flow agrees on, and how many cells agree."""
        origins = self.points + cv2.resize(backward, self.cells).reshape(-1, 2) * self.scale
        chosen = chosen & self.holds(origins)
        pairs = (self.camera.undistort(origins)[chosen], self._undistorted[chosen])
        return fit_background(*pairs, chosen.mean(), TOLERANCE * self.scale[0])

    def holds(self, points: Array) -> Array:
        return ((points >= self.scale) & (points < self._source - self.scale)).all(1)

    def origins(self, step: Array) -> Array:
        """Where each cell's background was before the camera moved by `step`."""
        moved = motion.transform(np.linalg.inv(step), self._undistorted)
        return self.camera.distort(np.nan_to_num(moved, nan=-1.0))

    def backward_flow(self, step: Array) -> Array:
        """The flow that `step` alone would cause, at every pixel of the field."""
        coarse = (self.origins(step) - self.points) / self.scale
        return cv2.resize(coarse.reshape(self.cells[1], -1, 2).astype(np.float32), self.size)
