from dataclasses import replace

import cv2
import numpy as np
import pytest

from cascade_node.stereo import StereoRanger
from zoo_ar.camera import Camera
from zoo_ar.images import read_image
from zoo_ar.pose import Pose
from zoo_ar.values import Frame
from zoo_bodies import Resident, Step, Zoo, ZooRenderer

LEFT, RIGHT = Camera.pinhole(640, 480, 550), Camera.pinhole(640, 480, 550, 0.06)
BOX = np.array([240.0, 170, 400, 310])
ROWS, COLUMNS = np.mgrid[:480, :640]
BODY = (COLUMNS >= 240) & (COLUMNS < 400) & (ROWS >= 170) & (ROWS < 310)
EVERYWHERE = np.ones_like(BODY)


def texture(seed):
    noise = np.random.default_rng(seed).normal(128, 130, (480, 640)).astype(np.float32)
    return cv2.GaussianBlur(noise, (0, 0), 1.3)


def pair(*layers):
    """Both eyes' views of flat layers of (depth, mask, texture), from far to near."""
    eyes = np.zeros((2, 480, 640), np.float32)
    for depth, mask, paint in layers:
        for eye, shift in zip(eyes, (0, 33 / depth), strict=True):
            cover, colour = (
                cv2.warpAffine(
                    plane.astype(np.float32),
                    np.array([[1.0, 0, -shift], [0, 1, 0]]),
                    (640, 480),
                    flags=cv2.INTER_CUBIC,
                    borderMode=cv2.BORDER_REPLICATE,
                )
                for plane in (mask, paint)
            )
            eye += cover * (colour - eye)
    return [cv2.cvtColor(eye.clip(0, 255).astype(np.uint8), cv2.COLOR_GRAY2BGR) for eye in eyes]


def scene(depth, mask=BODY, behind=25.0):
    return pair((behind, EVERYWHERE, texture(0)), (depth, mask, texture(1)))


def measure(images, box=BOX, cameras=(LEFT, RIGHT), turn=None, delay=0.0, flow=None):
    return StereoRanger().update(Frame(0, *images, delay), *cameras, {7: box}, turn, flow).get(7)


def through(image, camera, turn):
    """An ideal image as `camera` sees it, where `turn` takes its rays to the ideal camera's."""
    rays = camera.rays(np.column_stack([COLUMNS.ravel(), ROWS.ravel()])) @ turn.T
    where = LEFT.project(rays).reshape(480, 640, 2).astype(np.float32)
    return cv2.remap(image, where, None, cv2.INTER_CUBIC)


@pytest.mark.parametrize("depth", [1.5, 3.0, 6.0, 9.4, 13.0])
def test_range_and_an_honest_sigma(depth):
    found = measure(scene(depth))
    assert found.position == pytest.approx((0, 0, depth), abs=0.04 * depth)
    assert abs(found.position[2] - depth) < 2 * found.sigma < 0.15 * depth


def test_background_that_fills_most_of_the_box_is_ignored():
    neck = BODY & ((np.abs(COLUMNS - 255) < 15) | ((ROWS > 255) & (ROWS < 280)))
    assert measure(scene(8, neck, behind=16)).position[2] == pytest.approx(8, rel=0.06)


@pytest.mark.parametrize("bars", [COLUMNS % 45 < 10, ROWS % 45 < 10])
def test_bars_in_front_are_ignored(bars):
    images = pair((25, EVERYWHERE, texture(0)), (7, BODY, texture(1)), (2, bars, texture(2) - 60))
    assert measure(images).position[2] == pytest.approx(7, rel=0.06)


def test_an_animal_against_a_wall_has_a_range():
    assert measure(scene(5, behind=5.2)).position[2] == pytest.approx(5, rel=0.04)


def test_noise_and_a_darker_eye():
    rng = np.random.default_rng(0)
    images = [
        (image * gain + rng.normal(0, 4, image.shape)).clip(0, 255).astype(np.uint8)
        for image, gain in zip(scene(9), (1, 0.7), strict=True)
    ]
    assert measure(images).position[2] == pytest.approx(9, rel=0.05)


def test_a_turn_between_the_exposures_is_undone_and_widens_sigma():
    left, right = scene(6)
    turn = cv2.Rodrigues(np.radians([0.5, -1.2, 0.4]))[0]
    found = measure((left, through(right, RIGHT, turn.T)), turn=turn)
    assert found.position[2] == pytest.approx(6, rel=0.04)
    assert found.sigma > measure((left, right)).sigma


def striding(depth, speed, delay):
    """The eyes' views of a body that goes right at `speed` metres a second, and its flow."""
    stride = speed * delay / 0.06  # As a share of the disparity.
    flow = np.zeros((480, 640, 2), np.float32)
    flow[BODY, 0] = 550 * speed / depth
    return scene(depth / (1 - stride), behind=200), flow[::4, ::4]


@pytest.mark.parametrize(("speed", "delay"), [(2.5, 0.008), (-2.5, 0.008), (2.5, -0.008)])
def test_an_animals_stride_between_the_exposures_is_undone_and_widens_sigma(speed, delay):
    images, flow = striding(12, speed, delay)
    found = measure(images, delay=delay, flow=flow)
    assert found.position[2] == pytest.approx(12, rel=0.05)
    assert found.sigma > 2 * measure(scene(12)).sigma


def test_no_range_when_the_stride_is_too_long_or_not_known():
    images, flow = striding(12, -6, 0.008)
    assert measure(images, delay=0.008, flow=flow) is None
    assert measure(striding(12, 2.5, 0.008)[0], delay=0.008) is None
    assert measure(scene(12), delay=0.0002).position[2] == pytest.approx(12, rel=0.05)


@pytest.mark.parametrize(
    ("box", "depth", "ranged"),
    [((330, 180, 410, 250), 14, False), ((360, 200, 470, 305), 5.2, True)],
    ids=["hidden", "side by side"],
)
def test_an_animal_does_not_get_the_range_of_one_that_hides_it(box, depth, ranged):
    other = np.zeros_like(BODY)
    other[box[1] : box[3], box[0] : box[2]] = True
    images = pair((25, EVERYWHERE, texture(0)), (depth, other, texture(2)), (5, BODY, texture(1)))
    boxes = {1: BOX, 2: np.array(box, float)}
    assert measure(images, boxes[2]).position[2] == pytest.approx(5, rel=0.1)
    found = StereoRanger().update(Frame(0, *images), LEFT, RIGHT, boxes)
    assert set(found) == ({1, 2} if ranged else {1})


@pytest.mark.parametrize(
    ("model", "distortion"),
    [("plumb_bob", [-0.2, 0.05, 0.001, 0, 0]), ("equidistant", [-0.03, 0.01, 0, 0])],
)
def test_raw_images_give_a_position_in_the_raw_left_frame(model, distortion):
    turns = [cv2.Rodrigues(np.radians(angles))[0] for angles in ([1.0, 4, 2], [-2.0, -3, 1])]
    cameras = [
        replace(eye, model=model, distortion=np.array(distortion, float), rectification=turn)
        for eye, turn in zip((LEFT, RIGHT), turns, strict=True)
    ]
    images = [through(*parts) for parts in zip(scene(5), cameras, turns, strict=True)]
    box = cameras[0].project(LEFT.rays(BOX.reshape(2, 2)) @ turns[0]).ravel()
    found = measure(images, box, cameras)
    assert found.position == pytest.approx(np.array([0, 0, 5]) @ turns[0], abs=0.15)


def test_no_range_when_too_far():
    assert measure(scene(80, behind=500)) is None


@pytest.mark.parametrize("noise", [0, 4])
def test_no_range_without_texture(noise):
    images = np.random.default_rng(0).normal(128, noise, (2, 480, 640, 3)).astype(np.uint8)
    assert measure(images) is None


@pytest.mark.parametrize("noise", [0, 2, 6])
@pytest.mark.parametrize("period", [4.5, 6, 9.3, 14, 19, 27])
def test_no_wrong_range_from_even_stripes(period, noise):
    images = np.array(pair((3, EVERYWHERE, 128 + 90 * np.sin(2 * np.pi * COLUMNS / period))))
    images = images + np.random.default_rng(0).normal(0, noise, images.shape)
    found = measure(images.clip(0, 255).astype(np.uint8))
    assert found is None or found.position[2] == pytest.approx(3, rel=0.1)


def test_no_range_outside_the_right_view():
    images = scene(1.2, (COLUMNS < 24) & BODY[:, 300:301], behind=8)
    assert measure(images, np.array([0.0, 170, 24, 310])) is None


def test_no_range_when_the_eyes_are_swapped_or_unrelated():
    left, right = scene(4)
    assert measure((right, left)) is None
    assert measure((left, right[::-1].copy())) is None


@pytest.mark.parametrize(
    "cameras",
    [
        (LEFT, LEFT),
        (Camera.assumed(640, 480), RIGHT),
        (LEFT, Camera.pinhole(640, 480, 550, -0.06)),
        (LEFT, Camera.pinhole(320, 240, 275, 0.06)),
    ],
)
def test_no_range_without_a_usable_calibration(cameras):
    assert measure(scene(4), cameras=cameras) is None


def test_odd_boxes_do_no_harm():
    images, rng = scene(4), np.random.default_rng(0)
    for box in ([0, 0, 0, 0], [700, 10, 800, 90], [np.nan, 0, 50, 50], [90, 90, 10, 10]):
        assert measure(images, np.array(box, float)) is None
    for box in ([0, 0, 640, 480], [0, 0, 8, 480], [0, 0, 640, 8], *rng.uniform(-99, 700, (99, 4))):
        found = measure(images, np.array(box, float))
        assert found is None or np.isfinite([*found.position, found.sigma]).all()


def test_one_odd_frame_is_smoothed_away_and_the_past_is_forgotten():
    ranger, near, far = StereoRanger(), scene(3), scene(6)

    def depth(images, time, track=1):
        return ranger.update(Frame(time, *images), LEFT, RIGHT, {track: BOX})[track].position[2]

    depths = [depth(images, step / 30) for step, images in enumerate([far, far, near, far])]
    assert depths == pytest.approx([6] * 4, rel=0.04)
    assert depth(near, 0.11, track=2) == pytest.approx(3, rel=0.04)
    assert depth(near, 1.0) == pytest.approx(3, rel=0.04)
    ranger.reset()
    assert depth(far, 1.03) == pytest.approx(6, rel=0.04)


def test_simulated_animals():
    places = {"zebra": (5, 1.5), "giraffe": (10, -3.5), "elephant": (10, -0.2)}
    zoo = Zoo([Resident(name, place, 90, [Step("standing", 5)]) for name, place in places.items()])
    renderer, pose = ZooRenderer(zoo, LEFT, 0.06), Pose(position=np.array([0, 0, 1.6]))
    images, animals = renderer.render(0, pose), renderer.truth(0, pose).animals
    assert len(animals) == 3
    found = [measure(images, np.array(animal.box, float)).position for animal in animals]
    errors = np.abs(np.linalg.norm(found, axis=1) / [animal.range for animal in animals] - 1)
    assert np.median(errors) < 0.1
    assert errors.max() < 0.2


def test_real_pairs_agree_with_dense_matching(data):
    images = [read_image(data / "kitti" / eye / "000000.jpg") for eye in ("left", "right")]
    projections = np.loadtxt(data / "kitti" / "calib.txt").reshape(2, 3, 4)
    cameras = [Camera(*images[0].shape[1::-1], p[:, :3], p) for p in projections]
    dense = cv2.StereoSGBM.create(0, 96, 5, 200, 800).compute(*images) / 16
    errors = []
    for y, x in np.mgrid[20:290:35, 120:1120:45].reshape(2, -1).T:
        tile = dense[y : y + 60, x : x + 80]
        middle = np.median(tile)
        flat = np.mean(np.abs(tile - middle) < 0.1 * middle) > 0.7
        if flat and (found := measure(images, np.array([x, y, x + 80.0, y + 60]), cameras)):
            errors.append(abs(found.position[2] * middle / -projections[1, 0, 3] - 1))
    assert len(errors) >= 8
    assert np.median(errors) < 0.05
