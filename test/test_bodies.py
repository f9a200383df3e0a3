"""The animals' shapes and motion, without OpenGL."""

from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from zoo_ar.values import ACTIONS
from zoo_bodies import Resident, Step
from zoo_bodies.body import Mesh, Skeleton, rotations
from zoo_bodies.quadruped import LEGS
from zoo_bodies.species import SPECIES

SCRIPT = [
    Step("standing", 2),
    Step("walking", 4, turn=70),
    Step("running", 3, turn=-30),
    Step("feeding", 2),
    Step("resting", 2),
]
MIDDLES = dict(zip(ACTIONS, (0.8, 4, 7.5, 10.3, 12), strict=True))


@pytest.fixture(scope="module", params=list(SPECIES))
def animal(request):
    return Resident(request.param, (10, 2), 30, SCRIPT, seed=5)


def fetlocks(animal, t):
    skeleton = animal.body.skeleton
    feet = [skeleton.index[f"{end}4{side}"] for end, side in LEGS]
    bones, rest = animal.state(t).bones[feet], skeleton.pivots[feet]
    posed = np.einsum("fij,fj->fi", bones[:, :3, :3], rest) + bones[:, :3, 3]
    return posed - rest * (0, 0, 1)


def test_rotations_match_scipy():
    angles = np.random.default_rng(0).uniform(-3, 3, (5, 3))
    assert np.allclose(rotations(angles), Rotation.from_euler("xyz", angles).as_matrix())


def test_a_vertex_follows_its_bones_by_weight():
    skeleton = Skeleton(("arm", "hand"), (-1, 0), np.array([[0.0, 0, 0], [1, 0, 0]]))
    points, weights = np.array([[2.0, 0, 0]] * 2), np.array([[0, 1], [0.5, 0.5]])
    mesh = Mesh(points, points, points[:, :2], np.array([[0, 1]] * 2), weights, np.empty((0, 3)))
    turns = rotations(np.array([[0, 0, 0], [0, 0, np.pi / 2]]))
    bones = skeleton.pose(turns, np.array([[0, 0, 3], [0, 0, 0]]))
    assert np.allclose(mesh.skin(bones), [[1, 1, 3], [1.5, 0.5, 3]])


def test_planted_feet_do_not_slide(animal):
    feet = np.array([fetlocks(animal, t) for t in np.arange(0.5, 8.7, 0.025)])
    down = feet[..., 2] < 1e-6
    planted = down[1:] & down[:-1]
    assert feet[..., 2].min() > -1e-6
    assert 0.4 < planted.mean() < 0.8
    assert np.linalg.norm(np.diff(feet, axis=0), axis=2)[planted].max() < 1e-3


def test_a_walk_has_four_beats_and_two_feet_down(animal):
    down = np.array([fetlocks(animal, t)[:, 2] < 1e-6 for t in np.arange(3, 5.2, 0.03)])
    landings = (down[1:] & ~down[:-1]).astype(int)
    assert landings.sum(0).min() >= 1
    assert landings.sum(1).max() == 1
    assert down.sum(1).min() >= 2


def test_each_action_has_its_own_shape(animal):
    shapes = {}
    for action, t in MIDDLES.items():
        state = animal.state(t)
        assert state.action == action
        facing = rotations(np.radians([0, 0, state.heading]))
        shapes[action] = (animal.body.mesh.skin(state.bones) - state.position) @ facing
    for a, b in combinations(shapes.values(), 2):
        assert np.linalg.norm(a - b, axis=1).max() > 0.25
    assert shapes["resting"][:, 2].max() < 0.72 * shapes["standing"][:, 2].max()
    snout = shapes["standing"][:, 0] > 0.75 * shapes["standing"][:, 0].max()
    assert shapes["feeding"][snout, 2].min() < 0.6


def test_the_action_changes_in_the_middle_of_its_blend(animal):
    assert [animal.state(t).action for t in (1.99, 2.01)] == ["standing", "walking"]


@pytest.mark.parametrize("t", [0, 2, 6, 9, 11, 13, 13_000])
def test_nothing_jumps_between_steps_or_laps(animal, t):
    before, after = (animal.body.mesh.skin(animal.state(t + dt).bones) for dt in (-1e-4, 1e-4))
    assert np.abs(after - before).max() < 0.01


def test_the_seed_decides_build_and_coat():
    first, again, other = (SPECIES["zebra"].build(seed) for seed in (1, 1, 2))
    assert np.array_equal(first.texture, again.texture)
    assert np.array_equal(first.mesh.positions, again.mesh.positions)
    assert not np.array_equal(first.texture, other.texture)
    assert not np.allclose(first.mesh.positions, other.mesh.positions)


@pytest.mark.parametrize(
    "make",
    [
        lambda: Step("flying", 1),
        lambda: Step("walking", 0.1),
        lambda: Step("resting", 1, turn=10),
        lambda: Resident("unicorn", (0, 0), 0, SCRIPT),
        lambda: Resident("zebra", (0, 0), 0, []),
    ],
)
def test_impossible_scripts_are_refused(make):
    with pytest.raises(ValueError):
        make()
