import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from flow_node.flow import FlowEstimator
from flow_node.settings import FlowSettings
from hmd_driver.image_pose import ImagePose
from hmd_driver.virtual_head import VirtualHead
from zoo_ar import motion
from zoo_ar.camera import Camera
from zoo_ar.pose import BODY_FROM_OPTICAL, Pose
from zoo_ar.values import Frame

CAMERA = Camera.assumed(640, 480)


def texture(width, height, seed):
    rng = np.random.default_rng(seed)
    layers = [rng.random((height // n, width // n, 3), np.float32) for n in (6, 16, 48)]
    return (85 * sum(cv2.resize(layer, (width, height)) for layer in layers)).astype(np.uint8)


GROUND = texture(1400, 900, 0)


@pytest.mark.parametrize("fps", [10, 30, 60])
def test_the_fit_holds_when_the_camera_follows_an_animal_that_fills_most_of_the_frame(fps):
    box, estimator = np.array([[70, 40, 570, 440]]), FlowEstimator(FlowSettings())
    for index in range(3):
        image = GROUND[:480, index * 120 // fps :][:, :640].copy()
        image[40:440, 70:570] = texture(500, 400, 1)
        flow = estimator.update(index / fps, image, CAMERA, box)
    rows, columns = flow.field.shape[:2]
    assert flow.field[rows // 2, columns // 2] == pytest.approx([120, 0], abs=12)
    assert np.median(np.abs(flow.field[:, 3:20])) < 6
    assert flow.camera_motion[0, 2] == pytest.approx(-240 / fps, abs=0.6)


def swing(poses):
    """The flow and the accumulated motion under a virtual head, with `poses` from the true ones."""
    head = VirtualHead(Camera.assumed(1400, 900), (8, 4, 4), 30, 0.1)
    estimator, flows = FlowEstimator(FlowSettings()), []
    for time in np.arange(20) / 20:
        if poses:
            estimator.prior.poses.add(time, poses(head, time))
        frame = head.view(Frame(time, GROUND), head.pose(time))
        flows.append(estimator.update(time, frame.left, head.camera))
    return head, flows


def test_rotation_comes_from_the_image_without_a_tracker():
    head, flows = swing(None)
    tracker = ImagePose()
    poses = [tracker.update(flow.camera_motion, head.camera) for flow in flows]
    assert motion.angle_of(poses[-1].rotation.T @ head.pose(0.95).rotation) < 0.3


@pytest.mark.parametrize(
    "poses",
    [
        lambda head, time: head.pose(time),
        lambda head, time: head.pose(time - 0.3),
        lambda head, time: Pose(head.pose(time).rotation.T),
        lambda head, time: Pose(Rotation.random(random_state=int(time * 99)).as_matrix()),
    ],
    ids=["true", "late", "mirrored", "random"],
)
def test_no_pose_makes_the_flow_worse_than_none(poses):
    without, given = (np.mean([np.abs(f.field) for f in swing(p)[1]]) for p in (None, poses))
    assert given <= without


def turned(degrees):
    """The pose after a turn to the left, and the picture of the ground that goes with it."""
    pose = Pose(Rotation.from_euler("z", degrees, degrees=True).as_matrix())
    rays = BODY_FROM_OPTICAL.T @ pose.optical @ np.linalg.inv(CAMERA.matrix)
    view = Camera.pinhole(1400, 900, 554).matrix @ rays
    return pose, cv2.warpPerspective(GROUND, np.linalg.inv(view), (640, 480))


@pytest.mark.parametrize(("degrees", "dark"), [(2, True), (17, False)])
def test_the_pose_carries_the_flow_through_darkness_and_a_jerk(degrees, dark):
    estimator = FlowEstimator(FlowSettings())
    for time, angle in ((0.0, 0), (0.1, 0), (0.2, degrees)):
        pose, image = turned(angle)
        estimator.prior.poses.add(time, pose)
        flow = estimator.update(time, image * (not (dark and angle)), CAMERA)
    assert motion.angle_of(motion.rotation_of(flow.camera_motion, CAMERA)) == pytest.approx(
        degrees, abs=0.1
    )


def test_the_accumulated_motion_stays_usable_through_turns_and_long_walks():
    turn = CAMERA.homography(Rotation.from_euler("y", 1, degrees=True).as_matrix())
    zoom = CAMERA.homography(np.diag([1.01, 1.01, 1]))
    total, point, restarts = np.eye(3), np.array([[100.0, 50.0]]), 0
    for step in [turn] * 800 + [zoom] * 4000:
        earlier, total = total, motion.accumulate(total, step, CAMERA)
        restarts += np.linalg.det(earlier) * np.linalg.det(total) < 0
        moved = motion.transform(motion.between(earlier, total), point)
        assert np.allclose(moved, motion.transform(step, point), atol=1e-3)
    assert restarts == 3
