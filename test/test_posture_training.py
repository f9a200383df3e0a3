"""The synthetic sets, the two descriptions of a silhouette, and training."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from posture_node.classifier import Classifier
from posture_node.room import DOWNWARD, Room
from posture_node.silhouette import SIDE, Silhouette, picture
from zoo_ar.camera import Camera
from zoo_bodies.body import rotations
from zoo_bodies.human import human
from zoo_tools.cli import main
from zoo_tools.posture import sets
from zoo_tools.posture.figures import standing_person
from zoo_tools.posture.render import clean, spoiled
from zoo_tools.posture.scenes import scenes
from zoo_tools.posture.settings import PostureExperiments
from zoo_tools.posture.zernike import fit_zernike, zernike

PERSON = standing_person(3, "waving").turned(0, 0, 0.8).moved((2.2, 0.7, 0))
TILTED = Room(
    Camera.pinhole(1000, 1000, 500.0),
    rotations(np.array([0.1, -0.5, 0.3])) @ DOWNWARD @ rotations(np.array([0, 0, 2.0])),
    sets.ROOM.position,
)


def test_people_vary_in_build_and_repeat_by_seed():
    sizes = np.array([np.ptp(human(seed).mesh.positions, axis=0) for seed in (*range(8), 0)])
    assert 1.5 < sizes[:, 2].min() < sizes[:, 2].max() - 0.2 < 1.8
    assert np.ptp(sizes[:, 1] / sizes[:, 2]) > 0.02
    assert (sizes[0] == sizes[-1]).all()


def test_the_set_has_the_paper_s_size_and_the_fallen_lie_on_the_floor():
    settings = PostureExperiments()
    assert len(sets.poses(range(settings.bodies))) * settings.turns * len(sets.PLACES) == 32_200
    for cast in (sets.standing_and_fallen(range(1)), sets.quadrupeds(range(1))):
        up, down = ([f.points[:, 2].mean() for f, label in cast if label == n] for n in (0, 1))
        assert max(down) < min(up)
        assert all(figure.points[:, 2].min() == 0 for figure, _ in cast)


def test_the_picture_does_not_depend_on_the_lens_or_where_it_points():
    first, second = (picture(clean(PERSON, room), room) for room in (sets.ROOM, TILTED))
    assert first.shape == (SIDE, SIDE)
    assert (first & second).sum() / (first | second).sum() > 0.85
    dip = np.degrees(np.arctan2(3 - 1.1, np.hypot(2.2, 0.7)))
    assert first[:, 0].mean() * 90 == pytest.approx(dip, abs=4)


def test_a_reduced_mask_gives_the_same_picture():
    whole = clean(PERSON, TILTED)
    mask = cv2.resize(whole.mask, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_NEAREST)
    halved = Silhouette(mask, whole.corner // 2, 2.0)
    first, second = picture(whole, TILTED), picture(halved, TILTED)
    assert (first & second).sum() / (first | second).sum() > 0.85


def test_a_cap_of_the_sphere_has_one_moment_wherever_it_lies():
    """Low in a fisheye's picture it is an oval, which only the geodesic correction undoes."""
    v, u = np.mgrid[:960:2, :960:2]
    sights = sets.ROOM.sights(np.column_stack([u.ravel(), v.ravel()]) + 0.5)
    for angle in (0, 1.2):
        cap = sights @ (np.sin(angle), 0, -np.cos(angle)) > np.cos(0.15)
        silhouette = replace(Silhouette.cut(cap.reshape(u.shape).astype(np.uint8) * 255), step=2)
        moments = zernike(silhouette, sets.ROOM)
        assert moments[0] == pytest.approx(1, abs=0.05)
        assert moments[[1, 3]].max() < 0.01  # Repetitions 1 and 2: offset and elongation.


def test_zernike_moments_ignore_the_camera_but_tell_poses_apart():
    first, second = (zernike(clean(PERSON, room), room) for room in (sets.ROOM, TILTED))
    assert np.linalg.norm(first - second) < 0.15 * np.linalg.norm(first)
    samples = list(sets.on_grid(sets.poses(range(1)), 10, most=400))
    moments = np.array([zernike(s.silhouette, s.room) for s in samples])
    labels = np.array([s.label for s in samples])
    assert fit_zernike(moments[:300], labels[:300]).score(moments[300:], labels[300:]) > 0.8


def test_faults_add_and_take_away():
    rng, area = np.random.default_rng(0), np.count_nonzero(clean(PERSON, sets.ROOM).mask)
    shares = [np.count_nonzero(spoiled(PERSON, sets.ROOM, rng).mask) / area for _ in range(60)]
    assert min(shares) < 0.7 < 1.2 < max(shares)


@pytest.mark.parametrize("calibrated", [False, True])
def test_the_shipped_networks_know_bodies_that_they_never_saw(calibrated):
    lying = Classifier().lying
    right = [(lying(s.silhouette, s.room) > 0.5) == s.label % 2 for s in scenes(200, calibrated, 5)]
    assert np.mean(right) > 0.9


def test_training_and_the_experiments_run_through(tmp_path):
    pytest.importorskip("torch", reason="needs PyTorch: pip install '.[train]'")
    models, results = tmp_path / "models", tmp_path / "results"
    assert main(f"posture train --out {models} --samples 200 --steps 3".split()) == 0
    assert 0 <= Classifier(models).lying(clean(PERSON, sets.ROOM), sets.ROOM) <= 1
    assert main(f"posture experiments --out {results} --bodies 1 --turns 1 --steps 3".split()) == 0
    assert "Table 2, Zernike" in (results / "poses.md").read_text()
    assert "CNN, with faults" in (results / "quadruped.md").read_text()
    assert cv2.imread(str(results / "figure5.png")) is not None
