"""The simulated zoo's images against its ground truth."""

from itertools import combinations

import cv2
import numpy as np
import pytest

from zoo_ar.camera import Camera
from zoo_ar.pose import Pose
from zoo_ar.values import ACTIONS, DIRECTIONS
from zoo_bodies import CLIP_SECONDS, DEMO_SECONDS, Resident, Step, Zoo, ZooRenderer, head_pose
from zoo_bodies.species import SPECIES
from zoo_bodies.truth import direction

FOCAL, BASELINE = 550, 0.065
CAMERA = Camera.pinhole(640, 480, FOCAL)
LEVEL = Pose(position=np.array([0, 0, 1.6]))


@pytest.fixture(scope="module")
def demo():
    return Zoo.default()


@pytest.fixture(scope="module")
def renderer(demo):
    return ZooRenderer(demo, CAMERA, BASELINE)


@pytest.fixture(scope="module", params=list(SPECIES))
def alone(request):
    return Zoo([Resident(request.param, (10, -1), 110, [Step("walking", 9)])], seconds=2)


def test_gpu_skinning_and_projection_match_numpy(renderer, alone):
    renderer.zoo, pose, animal = alone, head_pose(1), alone.residents[0]
    world = animal.body.mesh.skin(animal.state(1).bones)
    corners = CAMERA.project((world - pose.position) @ pose.optical)[animal.body.mesh.triangles]
    expected = np.zeros((480, 640), bool)
    for triangle in corners:
        (x0, y0), (x1, y1) = triangle.min(0).astype(int), triangle.max(0).astype(int) + 1
        y, x = np.mgrid[y0:y1, x0:x1]
        edges = zip(triangle, np.roll(triangle, 1, 0) - triangle, strict=True)
        sides = np.array([(x - ax) * dy - (y - ay) * dx for (ax, ay), (dx, dy) in edges])
        expected[y0:y1, x0:x1] |= (sides > 0).all(0) | (sides < 0).all(0)
    (seen,) = renderer.truth(1, pose).animals
    assert (seen.mask ^ expected).sum() < 0.005 * expected.sum()


def test_the_depth_of_the_ground_is_exact(renderer, alone):
    renderer.zoo = alone
    rows = np.arange(400, 480)
    depth = np.median(renderer.truth(0, LEVEL).depth[rows], axis=1)
    assert np.allclose(depth, 1.6 * FOCAL / (rows - 239.5), rtol=2e-4)


def test_disparity_is_focal_times_baseline_over_depth(renderer, alone):
    renderer.zoo, pose = alone, head_pose(1)
    left, right = (image[..., 1].astype(np.float32) for image in renderer.render(1, pose))
    truth = renderer.truth(1, pose)
    inside = cv2.erode(truth.animals[0].mask.astype(np.uint8), np.ones((5, 5))) > 0
    y, x = np.mgrid[:480, :640].astype(np.float32)
    x -= FOCAL * BASELINE / truth.depth
    errors = np.linspace(-1, 1, 41, dtype=np.float32)
    warps = (cv2.remap(right, x + error, y, cv2.INTER_CUBIC) for error in errors)
    assert abs(errors[np.argmin([np.abs(w - left)[inside].mean() for w in warps])]) < 0.11


def test_the_truth_covers_the_pixels_that_show_the_animal(renderer, alone):
    renderer.zoo = alone
    image, (seen,) = renderer.render(1, LEVEL)[0], renderer.truth(1, LEVEL).animals
    changed = (image != renderer.render(60, LEVEL)[0]).any(axis=2)
    assert changed[seen.mask].mean() > 0.99
    above_shadow = np.s_[:300]
    near = cv2.dilate(seen.mask.astype(np.uint8), np.ones((5, 5))) > 0
    assert (changed & ~near)[above_shadow].sum() < 10
    rows, columns = np.nonzero(seen.mask)
    assert seen.box == (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)
    assert (seen.action, seen.direction) == ("walking", "left")
    assert 8 < seen.depth <= seen.range < 10


@pytest.mark.parametrize(
    ("heading", "expected"), [(0, "away"), (90, "left"), (180, "toward"), (-90, "right")]
)
def test_direction_is_relative_to_the_line_of_sight(heading, expected):
    state = Resident("zebra", (5, 8), heading + 58, [Step("walking", 5)]).state(0)
    assert direction(state, LEVEL.position) == expected


def test_a_frame_depends_only_on_seed_time_and_pose(renderer):
    frames = []
    for seed in (4, 5, 4):
        renderer.zoo = Zoo.random(seed)
        frames.append(renderer.render(1.5, head_pose(1.5)))
    assert np.array_equal(frames[0], frames[2])
    assert not np.array_equal(frames[0], frames[1])
    left = frames[0][0]
    assert (left.shape, left.dtype, left.flags.c_contiguous) == ((480, 640, 3), np.uint8, True)


def test_random_zoos_vary_and_keep_their_actions():
    zoos = [Zoo.random(seed) for seed in range(30)]
    assert {len(zoo.residents) for zoo in zoos} == {0, 1, 2, 3}
    assert {animal.species for zoo in zoos for animal in zoo.residents} == set(SPECIES)
    animal = next(zoo for zoo in zoos if zoo.residents).residents[0]
    assert animal.state(0).action == animal.state(CLIP_SECONDS).action


def test_the_demo_loops_through_everything_without_collisions(demo):
    for animal in demo.residents:
        assert np.allclose(animal.position(0), animal.position(100 * DEMO_SECONDS), atol=1e-3)
    times = np.arange(0, DEMO_SECONDS, 0.5)
    states = [[animal.state(t) for t in times] for animal in demo.residents]
    for history in states:
        assert {state.action for state in history} == set(ACTIONS)
        assert {direction(state, LEVEL.position) for state in history} == {"", *DIRECTIONS}
    outlines = [
        np.array([animal.body.coarse.skin(state.bones)[::4, :2] @ (1, 1j) for state in history])
        for animal, history in zip(demo.residents, states, strict=True)
    ]
    for a, b in combinations(outlines, 2):
        assert np.abs(a[:, :, None] - b[:, None]).min() > 0.8


@pytest.mark.parametrize(("t", "index"), [(7.5, 0), (20.5, 1), (33.5, 2)])
def test_the_visitor_glances_at_each_animal(renderer, demo, t, index):
    renderer.zoo = demo
    (seen,) = (a for a in renderer.truth(t, head_pose(t, demo)).animals if a.id == index)
    x0, y0, x1, y1 = seen.box
    assert x0 < 320 < x1
    assert y0 < 240 < y1
