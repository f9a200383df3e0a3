"""Both recipes' action stages on people whose boxes are given."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cascade_node.descriptors import HOG_LENGTH, describe_gait, describe_heading, describe_progress
from cascade_node.linear import Linear
from cascade_node.motion_map import MotionMap, pace_of
from cascade_node.thesis.settings import ThesisSettings
from cascade_node.thesis.stage2 import crops, flow_scale, motion_map
from flow_node.flow import FlowEstimator
from flow_node.settings import FlowSettings
from zoo_ar import boxes
from zoo_ar.camera import Camera
from zoo_ar.values import Array, Frame
from zoo_tools.thesis.footage import with_flow
from zoo_tools.thesis.takes import Take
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

    def paces(self) -> list[Array]:
        """What the default recipe's map is given at every frame but the first."""
        estimator = FlowEstimator(FlowSettings())
        camera = Camera.assumed(*self.frames[0].left.shape[1::-1])
        return [
            pace_of(estimator.update(f.time, f.left, camera, box[None]).field, box, self.width)
            for f, box in zip(self.frames, self.boxes, strict=True)
        ][1:]

    def motions(self, paces: Sequence[Array], start: int, ends: Sequence[int]) -> list[Array]:
        """The default recipe's motion descriptors at the frames `ends`, of a map from `start`."""
        motion, descriptors = MotionMap(), []
        times, heights = [frame.time for frame in self.frames], boxes.sizes(self.boxes)[:, 1]
        for now in range(start + 1, max(ends) + 1):
            motion.update(paces[now - 1], times[now] - times[now - 1])
            if now in ends:
                growth = np.log(heights[now] / heights[start]) / (times[now] - times[start])
                gait = describe_gait(motion.channels, growth)
                progress = describe_progress(motion.channels, motion.course)
                heading = describe_heading(motion.channels, growth, motion.course)
                descriptors.append(np.concatenate([gait, progress, heading]))
        return descriptors


def fit_default(samples: list[Sample], appearance: int = 0) -> Linear:
    """An SVM on the default recipe's motion descriptor and `appearance` further features.

    HOG, speeds and appearance get the same variance, so that there are no weights to tune.
    """
    deviation = np.std([sample.features for sample in samples], 0) + 1e-6
    hog, speeds, looks = np.split(deviation, [HOG_LENGTH, len(deviation) - appearance])
    lengths = (
        np.full(len(hog), np.linalg.norm(hog)),
        (speeds + 1e-3) * np.sqrt(len(speeds)),
        np.full(len(looks), np.linalg.norm(looks)),
    )
    return fit_head(samples, cost=1.0, scale=1 / np.concatenate(lengths), folds=1)
