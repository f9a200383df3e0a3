"""The OpenGL likelihood against plain NumPy, and the filter against known joints."""

from dataclasses import replace

import numpy as np
import pytest

from posture_node.room import Room
from zoo_bodies.body import rotations
from zoo_bodies.human import human, posed
from zoo_tools.fitting.annealing import weigh
from zoo_tools.fitting.fitter import Fitter
from zoo_tools.fitting.lens import seen_at
from zoo_tools.fitting.likelihood import Likelihood
from zoo_tools.fitting.rig import ANGLES, HEADING, LEAN, PLACE, Rig, joints
from zoo_tools.fitting.settings import FitSettings
from zoo_tools.fitting.walk import FPS, four_views, walk


def numpy_silhouette(mesh, pose, view):
    """The pixel centres that lie in any triangle, whichever way it faces."""
    corners = seen_at(view, mesh.skin(pose))[mesh.triangles]
    image = np.zeros((view.camera.height, view.camera.width), bool)
    for triangle in corners[np.isfinite(corners).all(axis=(1, 2))]:
        low = np.maximum(np.ceil(triangle.min(0)), 0).astype(int)
        high = np.minimum(np.floor(triangle.max(0)) + 1, image.shape[::-1]).astype(int)
        if (high > low).all():
            y, x = np.ogrid[low[1] : high[1], low[0] : high[0]]
            edges = zip(triangle, triangle[[1, 2, 0]], strict=True)
            sides = np.array(
                [(b[0] - a[0]) * (y - a[1]) - (b[1] - a[1]) * (x - a[0]) for a, b in edges]
            )
            image[y, x] |= (sides > 0).all(0) | (sides < 0).all(0)
    return image


def numpy_cost(drawn, observed, alpha):
    """The thesis's equations B.1 to B.3, and the mean over the views."""
    costs = []
    for body, seen in zip(drawn, observed, strict=True):
        red, blue, both = (body & ~seen).sum(), (seen & ~body).sum(), (body & seen).sum()
        costs.append((1 - alpha) * blue / (blue + both) + alpha * red / (red + both))
    return np.mean(costs)


def scattered(rig, count, place=(0, 0, 1)):
    states = 5 * rig.steps * np.random.default_rng(0).normal(size=(count, len(rig.steps)))
    states[:, PLACE] += place
    return rig.poses(states)


def mixed_views(body):
    """Each lens model, at sizes that differ and are no multiple of a counting block."""
    barrel, rational = four_views("pinhole", body, 637)[:2]
    lens = np.array([0.3, -0.1, 0.01, -0.02, 0.02, 0.5, -0.05, 0.03, 0.02, -0.01, 0.01, 0.02])
    camera = replace(rational.camera, model="rational_polynomial", distortion=lens)
    ideal = four_views("pinhole", body, 501)[2]
    return [
        barrel,
        replace(rational, camera=camera),
        replace(ideal, camera=replace(ideal.camera, distortion=np.zeros(5))),
        four_views("fisheye", body, 803)[3],
    ]


@pytest.mark.parametrize(
    ("kind", "place", "alpha"),
    [("human", (0.9, -1.1, 1), 0.5), ("human", (-1.9, 0.6, 1.5), 0.2), ("zebra", (0, 0, 1), 0.8)],
)
def test_the_likelihood_agrees_with_numpy(kind, place, alpha):
    rig = Rig(kind)
    mesh, views, poses = rig.body.mesh, mixed_views(rig.body), scattered(rig, 291, place)
    observed = [numpy_silhouette(mesh, poses[0], view) for view in views]
    likelihood = Likelihood(rig.body, views, alpha)
    likelihood.observe(observed)
    costs = likelihood.costs(poses)
    assert costs[0] < 0.001 and costs[1:].min() > 0.1
    for particle in (13, 31, 32, 290):
        drawn = [numpy_silhouette(mesh, poses[particle], view) for view in views]
        assert costs[particle] == pytest.approx(numpy_cost(drawn, observed, alpha), abs=0.001)


def test_every_pose_of_a_batch_is_counted_to_the_pixel():
    rig = Rig("human")
    views, poses = mixed_views(rig.body), scattered(rig, 40)
    likelihood = Likelihood(rig.body, views)
    observed = likelihood.silhouettes(poses[0])
    likelihood.observe(observed)
    for pose, areas in zip(poses, likelihood.areas(poses).swapaxes(0, 1), strict=True):
        pairs = zip(likelihood.silhouettes(pose), observed, strict=True)
        counted = np.array([(drawn.sum(), (drawn & seen).sum()) for drawn, seen in pairs])
        assert np.abs(areas - counted.T).max() <= 3  # Vertices snap to 1/256 of a pixel.


def test_a_fisheye_sees_past_90_degrees():
    body = human(0)
    camera = four_views("fisheye", body, 640)[0].camera
    view = replace(Room.ceiling(camera, 1.3), position=np.array([-1.5, 0, 1.3]))
    view = replace(view, camera=replace(camera, matrix=camera.matrix * (0.7, 0.7, 1)))
    pose = posed(body.skeleton, {})
    [drawn] = Likelihood(body, [view]).silhouettes(pose)
    expected = numpy_silhouette(body.mesh, pose, view)
    assert view.sights(np.argwhere(drawn)[:, ::-1])[:, 2].max() > 0.1
    assert (drawn ^ expected).sum() < 0.002 * expected.sum()


def test_a_body_behind_or_far_beside_the_camera_matches_nothing():
    rig = Rig("human")
    view = four_views("pinhole", rig.body, 320)[0]
    view = replace(view, camera=replace(view.camera, distortion=np.array([-0.3, 0, 0, 0, 0])))
    likelihood = Likelihood(rig.body, [view])
    likelihood.observe([np.ones((180, 320), bool)])
    for optical in ((0, 0, -3), (12, 0, 7)):  # The polynomial folds the second to the centre.
        poses = scattered(rig, 3, view.position + view.rotation @ optical)
        assert likelihood.costs(poses).tolist() == [1, 1, 1]


def test_an_empty_view_is_left_out_of_the_mean():
    rig = Rig("human")
    views, poses = four_views("pinhole", rig.body, 320), scattered(rig, 5)
    four, three = Likelihood(rig.body, views), Likelihood(rig.body, views[1:])
    first, *rest = four.silhouettes(poses[0])
    four.observe([np.zeros_like(first), *rest])
    three.observe(rest)
    assert four.costs(poses) == pytest.approx(three.costs(poses))


def test_weights_keep_the_share_asked_for():
    costs = np.random.default_rng(0).random(200)
    weights = weigh(costs, 0.3)
    assert 1 / np.sum(weights**2) == pytest.approx(60, rel=0.03)
    assert weights.argmax() == costs.argmin()
    assert weigh(np.ones(8), 0.3) == pytest.approx(np.full(8, 1 / 8))


def test_the_written_angles_rebuild_the_pose():
    rig = Rig("human")
    state = np.zeros(len(rig.steps))
    state[PLACE], state[HEADING], state[LEAN] = (1, 2, 0.2), 2.5, (0.3, -1.5)
    state[ANGLES] = np.random.default_rng(0).uniform(rig.low[ANGLES], rig.high[ANGLES])
    row = dict(zip(rig.columns, rig.row(state), strict=True))
    skeleton, axes = rig.body.skeleton, ("roll", "pitch", "yaw")
    angles = [[row.get(f"{bone}.{axis}", 0) for axis in axes] for bone in skeleton.names]
    angles[0] = [row[axis] for axis in axes]
    shifts = np.zeros_like(skeleton.pivots)
    shifts[0] = np.array([row[axis] for axis in "xyz"]) - skeleton.pivots[0]
    rebuilt = skeleton.pose(rotations(np.radians(angles)), shifts)
    assert rebuilt == pytest.approx(rig.poses(state[None])[0])


def fitted_errors(body, poses, views, **settings):
    renderer, fitter = Likelihood(body, views), Fitter(views, FitSettings(**settings))
    for frame, pose in enumerate(poses):
        found = fitter.update(frame / FPS, renderer.silhouettes(pose)).pose
        miss = joints(fitter.rig.body.skeleton.pivots, found) - joints(body.skeleton.pivots, pose)
        yield np.linalg.norm(miss, axis=1).mean()


def test_a_stranger_is_found_and_followed_within_5_cm():
    body, poses = walk("human", 9, 8)
    assert np.mean(list(fitted_errors(body, poses, four_views("pinhole", body, 320)))) < 0.05


def test_someone_who_is_lost_is_found_again_lying(monkeypatch):
    monkeypatch.setattr("zoo_tools.fitting.fitter.LONGEST_GAP", 1.5 / FPS)
    body, (standing,) = walk("human", 10, 1)
    lying = posed(body.skeleton, {"pelvis": (0, -np.pi / 2, 1)})
    lying[:, 2, 3] -= body.mesh.skin(lying)[:, 2].min()
    views = four_views("fisheye", body, 320)
    *_, last = fitted_errors(body, [standing, standing, lying], views, particles=64)
    assert last < 0.2
