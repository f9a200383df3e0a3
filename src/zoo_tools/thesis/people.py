"""Both recipes' action stages on people whose boxes are given."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cascade_node.descriptors import HOG_LENGTH, describe_gait
from cascade_node.linear import Linear
from cascade_node.motion_map import MotionMap
from cascade_node.thesis.settings import ThesisSettings
from cascade_node.thesis.stage2 import crops, flow_scale, motion_map
from flow_node.flow import FlowEstimator
from flow_node.settings import FlowSettings
from zoo_ar import boxes
from zoo_ar.camera import Camera
from zoo_ar.values import Array, Frame
from zoo_tools.thesis.footage import with_flow
from zoo_tools.thesis.takes import Take
from zoo_tools.train.actions import HOG_SCALE
from zoo_tools.train.svm import Sample, fit_head

PEOPLE = ThesisSettings(window=48, stage2_signed=False)
"""The setup of chapter 9."""


@dataclass(frozen=True)
class Performance:
    """One person doing one thing."""

    person: str
    action: str
    frames: list[Frame]
    boxes: Array
    """One for each frame."""

    @property
    def width(self) -> int:
        return int(self.frames[0].left.shape[1])

    def thesis_flow(self) -> list[Array]:
        """The flow of every frame but the first, at the video's own size."""
        settings = FlowSettings(recipe="thesis", flow_size=self.width)
        return [field for _, field in with_flow(self.frames, settings)]

    def scale(self) -> float:
        return flow_scale(self.thesis_flow(), self.width)

    def motion_maps(self, scale: float) -> list[Array]:
        return [motion_map(field, self.frames[0].left, scale) for field in self.thesis_flow()]

    def take(self, maps: Sequence[Array]) -> Take:
        steps = zip(self.frames[1:], maps, self.boxes[1:], strict=True)
        windows = [crops(frame.left, motion, box, PEOPLE.window) for frame, motion, box in steps]
        return Take(self.action, self.person, windows)

    def default_flow(self) -> list[Array]:
        """The flow of every frame but the first."""
        estimator, camera = FlowEstimator(FlowSettings()), Camera.assumed(*self._size)
        steps = zip(self.frames, self.boxes, strict=True)
        return [estimator.update(f.time, f.left, camera, box[None]).field for f, box in steps][1:]

    def gaits(self, flow: Sequence[Array], start: int, ends: Sequence[int]) -> list[Array]:
        """The default recipe's descriptors at the frames `ends`, of a map begun at `start`."""
        motion, descriptors = MotionMap(), []
        times, heights = [frame.time for frame in self.frames], boxes.sizes(self.boxes)[:, 1]
        for now in range(start + 1, max(ends) + 1):
            motion.update(flow[now - 1], self.boxes[now], self.width, times[now] - times[now - 1])
            if now in ends:
                growth = np.log(heights[now] / heights[start]) / (times[now] - times[start])
                descriptors.append(describe_gait(motion.channels, growth))
        return descriptors

    @property
    def _size(self) -> tuple[int, ...]:
        return self.frames[0].left.shape[1::-1]


def fit_default(samples: list[Sample]) -> Linear:
    """The default recipe's gait SVM, with any classes."""
    scale = 1 / (np.std([sample.features for sample in samples], 0) + 1e-3)
    scale[:HOG_LENGTH] = HOG_SCALE
    return fit_head(samples, cost=0.3, scale=scale, folds=1)
