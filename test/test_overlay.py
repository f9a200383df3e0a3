"""What reaches the eyes, checked on rendered pixels."""

import itertools
import os
import shutil
import subprocess

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from cascade_node.appearance import BACKGROUND
from cascade_node.models import load_models
from overlay_node.guide import Guide
from overlay_node.layout import Layout, Request
from overlay_node.overlay import Overlay
from overlay_node.settings import OverlaySettings
from overlay_node.text import COLOURS, Typesetter
from zoo_ar import boxes
from zoo_ar.camera import Camera
from zoo_ar.errors import ZooError
from zoo_ar.gl import OffscreenContext
from zoo_ar.pose import Pose
from zoo_ar.values import Animal, Frame, Range

LEFT, RIGHT = Camera.pinhole(640, 480, 550), Camera.pinhole(640, 480, 550, 0.06)
RED, BLUE = (0, 0, 200), (200, 0, 0)
NEAR = Range((0, 0, 2.2), 0.1)
ELEPHANT = Animal(
    1, (219.5, 139.5, 419.5, 339.5), 0.9, "elephant", 0.9, "walking", "left", 0.9, NEAR
)


@pytest.fixture(autouse=True)
def context():
    return OffscreenContext()


def discs():
    """A red disc for the left eye and a blue one for the right, 200 pixels across."""
    images = [np.full((480, 640, 3), 60, np.uint8) for _ in range(2)]
    return [cv2.circle(i, (320, 240), 100, c, -1) for i, c in zip(images, (RED, BLUE), strict=True)]


def draw(overlay, time=0.0, animals=None):
    if animals is not None:
        overlay.follower.add_animals(time, animals, LEFT)
    overlay.draw(Frame(time, *discs()), LEFT, RIGHT, time)
    return np.hsplit(overlay.canvas.read(), 2)


def extent(image, bgr):
    """x, y, width, height of the pixels of one colour."""
    return cv2.boundingRect((np.abs(image.astype(int) - bgr).max(2) < 12).astype(np.uint8))


def make(**settings):
    return Overlay(OverlaySettings(**settings), (1024, 768))


@pytest.mark.parametrize(("stretched", "size"), [(False, (160, 160)), (True, (160, 320))])
def test_each_eye_gets_its_own_picture_in_proportion(stretched, size):
    left, right = draw(make(stretched=stretched))
    assert extent(left, RED)[2:] == pytest.approx(size, abs=2)
    assert extent(right, BLUE) == extent(left, RED)
    assert extent(left, BLUE)[2] == extent(right, RED)[2] == 0


def test_box_and_label_sit_at_the_animals_depth():
    left, right = draw(make(), animals=[ELEPHANT])
    (x, y, width, height), other = (extent(eye, COLOURS[0][::-1]) for eye in (left, right))
    assert (x, y + height) == pytest.approx((176, 464), abs=1)
    assert y < 304 - 10 and width > 170  # The label stands above the box, and is wider.
    assert other == (x - round(0.8 * 550 * 0.06 / 2.2), y, width, height)
    assert len(np.unique(left[y:300, x : x + width, 2])) > 50  # Anti-aliased.


def test_see_through_draws_on_black_with_the_displays_own_geometry():
    left, right = draw(
        make(see_through=True, display_fov=50, eye_distance=0.07), animals=[ELEPHANT]
    )
    focal = 256 / np.tan(np.radians(25))
    for eye, position in ((left, -0.005), (right, 0.065)):
        assert extent(eye, RED)[2] == extent(eye, BLUE)[2] == 0
        assert not eye[384, 256].any()
        edge = np.flatnonzero(eye[384].any(1))[0]
        assert edge == pytest.approx(256 + focal * (-100 / 550 - position / 2.2), abs=1.5)


def test_a_label_moves_with_the_head_between_results_and_goes_when_they_stop():
    overlay = make()
    for time in np.arange(6) / 100:
        turn = Rotation.from_euler("z", 60 * time, degrees=True).as_matrix()
        overlay.follower.prior.poses.add(time, Pose(turn))
    before, after = draw(overlay, 0.0, [ELEPHANT])[0], draw(overlay, 0.05)[0]
    moved = extent(after, COLOURS[0][::-1])[0] - extent(before, COLOURS[0][::-1])[0]
    assert moved == pytest.approx(0.8 * 550 * np.tan(np.radians(3)), abs=1.5)
    assert extent(draw(overlay, 1.5)[0], COLOURS[0][::-1])[2] == 0


@pytest.mark.parametrize(("box", "opens"), [(ELEPHANT.box, True), ((20, 140, 200, 340), False)])
def test_looking_at_an_animal_for_a_second_opens_its_card(box, opens):
    overlay, animal = make(), Animal(1, box, 0.9, "zebra", range=NEAR)
    cards = [[eye[600:].any() for eye in draw(overlay, n / 5, [animal])] for n in range(7)]
    assert cards[4] == [False, False]
    assert cards[6] == [opens, opens]


def test_labels_stay_in_view_apart_and_calm():
    rng, layout, rows = np.random.default_rng(0), Layout(), []
    corners = np.array([[-40, -30], [470, 700], [200, 300], [210, 305], [215, 290], [60, 300]])
    for _ in range(60):
        requests = [
            Request(key, np.tile(corner + rng.normal(0, 1.5, 2), 2), (150, 24), 3 * key)
            for key, corner in enumerate(corners)
        ]
        placed = np.array(
            [pair for _, pair in sorted(layout.place(requests, 512, 768, []).items())]
        )
        assert len(placed) == len(corners)
        assert placed.min() >= 0 and (placed[..., 2:] <= [512, 768]).all()
        for first, second in itertools.combinations(placed, 2):
            assert not np.diag(boxes.intersections(first, second)).any()
        rows.append(placed[:, 0, 1])
    assert (np.abs(np.diff(rows, axis=0)) > 12).sum(0).max() <= 2


def test_text_in_other_scripts_is_drawn_and_wrapped():
    setter = Typesetter("", 16, 120, 1.0, True)
    pictures = [setter.picture(word, (), COLOURS[0]) for word in ("Слон", "Жаба", "Ж" * 30)]
    assert pictures[0].tobytes() != pictures[1].tobytes()
    assert pictures[2].shape[1] <= 121 and pictures[2].shape[0] > 60


def test_every_species_has_facts():
    for species in set(load_models().species.classes) - {BACKGROUND, "animal"}:
        assert len(Guide().card(Animal(1, (0, 0, 1, 1), 1, species), None)[1]) >= 2, species


def test_a_zoo_can_translate_the_guide(tmp_path):
    path = tmp_path / "guide.yaml"
    path.write_text(
        "words: {walking: geht, left: nach links, distance: 'in {} m'}\n"
        "species: {Elephant: {name: Elefant, facts: [Größtes Landtier.]}}\n",
        encoding="utf-8-sig",
    )
    guide = Guide(str(path))
    assert guide.label(ELEPHANT) == "Elefant · geht nach links"
    assert guide.card(ELEPHANT, 7) == ("Elefant · in 7 m", ("• Größtes Landtier.",))
    path.write_text("species: {elephant: {fact: [x]}}")
    with pytest.raises(ZooError, match="did you mean 'facts'"):
        Guide(str(path))


@pytest.fixture
def screen():
    if not (shutil.which("Xvfb") and shutil.which("xwd")):
        pytest.skip("needs Xvfb and xwd")
    reader, writer = os.pipe()
    command = ["Xvfb", "-displayfd", str(writer), "-screen", "0", "1024x768x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, pass_fds=[writer]) as server, os.fdopen(reader) as number:
        os.close(writer)
        yield f":{number.readline().strip()}"
        server.terminate()


@pytest.mark.parametrize("display", ["window", "fullscreen"])
def test_a_real_window_shows_both_eyes(screen, graph, display):
    from sensor_msgs.msg import Image
    from vision_msgs.msg import Detection2DArray

    from zoo_ar.ros.animals import detections_message
    from zoo_ar.ros.sensors import image_message, make_header

    graph.environment["DISPLAY"] = screen
    left, right = (graph.node.create_publisher(Image, f"/rig/{eye}/image_rect", 2) for eye in "lr")
    results = graph.node.create_publisher(Detection2DArray, "animals/detections", 2)
    graph.launch(
        *("source:=none", "left_image:=/rig/l/image_rect", "right_image:=/rig/r/image_rect"),
        *(f"display:={display}", "flow_node:=false", "cascade_node:=false", "cards:=false"),
    )
    eyes = []

    def feed():
        header = make_header(graph.node.get_clock().now().nanoseconds / 1e9, "rig")
        for publisher, image in zip((right, left), discs()[::-1], strict=True):
            publisher.publish(image_message(image, header))
        results.publish(detections_message([ELEPHANT], header))
        dump = subprocess.run(["xwd", "-root", "-display", screen], capture_output=True).stdout
        pixels = np.frombuffer(dump[-1024 * 768 * 4 :], np.uint8).reshape(768, 1024, 4)
        eyes[:] = np.hsplit(pixels[..., :3], 2)

    graph.until(lambda: eyes and all(extent(eyes[1], c)[2] for c in (COLOURS[0][::-1], BLUE)), feed)
    for eye, colour in zip(eyes, (RED, BLUE), strict=True):
        assert extent(eye, colour) == pytest.approx((178, 306, 156, 156), abs=3)
        assert (
            extent(eye, COLOURS[0][::-1])[1] < 295
        )  # The label is above the box: not upside down.
