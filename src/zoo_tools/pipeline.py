"""The nodes' algorithms in one process, with no ROS."""

import numpy as np

from cascade_node.cascade import Cascade
from flow_node.flow import NO_ANIMALS, FlowEstimator
from flow_node.settings import FlowSettings
from zoo_ar.camera import Camera
from zoo_ar.pose import Pose
from zoo_ar.values import Animal, Flow, Frame


class Pipeline:
    def __init__(self, cascade: Cascade) -> None:
        self.cascade = cascade
        self.flow = FlowEstimator(FlowSettings(recipe=cascade.settings.recipe))
        self.reset()

    def reset(self) -> None:
        self.cascade.reset()
        self.flow.reset()
        self._boxes = NO_ANIMALS

    def add_pose(self, time: float, pose: Pose) -> None:
        self.flow.prior.poses.add(time, pose)
        self.cascade.prior.poses.add(time, pose)

    def update(
        self, frame: Frame, left: Camera | None = None, right: Camera | None = None
    ) -> list[Animal]:
        """The animals in the next frame, seen through these cameras if they are known."""
        return self.recognise(frame, self.skip(frame, left), left, right)

    def recognise(
        self, frame: Frame, flow: Flow, left: Camera | None = None, right: Camera | None = None
    ) -> list[Animal]:
        """The second half of `update`, for a frame that `skip` has had."""
        animals = self.cascade.update(frame, left or _assumed(frame), flow, right)
        self._boxes = np.array([animal.box for animal in animals]).reshape(-1, 4)
        return animals

    def skip(self, frame: Frame, left: Camera | None = None) -> Flow:
        """Pass a frame to the flow alone, as happens when cascade_node drops it."""
        return self.flow.update(frame.time, frame.left, left or _assumed(frame), self._boxes)


def _assumed(frame: Frame) -> Camera:
    return Camera.assumed(*frame.left.shape[1::-1])
