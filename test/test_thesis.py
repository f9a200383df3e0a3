"""The thesis's recipe: its parts, its shipped model and the pipeline that runs it."""

import csv
import json
import shutil
from collections import Counter
from dataclasses import replace
from itertools import islice

import cv2
import numpy as np
import pytest

from cascade_node.cascade import Cascade
from cascade_node.debug import motion_picture
from cascade_node.linear import Linear
from cascade_node.settings import CascadeSettings
from cascade_node.thesis.detector import SlidingDetector, pyramid
from cascade_node.thesis.hog import Hog, cut
from cascade_node.thesis.models import load_thesis
from cascade_node.thesis.search_areas import PATIENCE, SearchAreas
from cascade_node.thesis.stage2 import STILL, MultiMotionMap, flow_scale, mirror, motion_map
from flow_node.flow import FlowEstimator
from flow_node.settings import FlowSettings
from zoo_ar.camera import Camera
from zoo_ar.errors import ZooError
from zoo_ar.files import shipped
from zoo_ar.values import Flow, Frame
from zoo_ar.video import Footage
from zoo_tools.cli import main
from zoo_tools.graph import plan

THESIS = CascadeSettings(recipe="thesis")


def texture(height, width, channels=3, seed=0):
    noise = np.random.default_rng(seed).random((height // 4, width // 4, channels))
    return (cv2.resize(noise, (width, height)) * 255).astype(np.uint8)


@pytest.mark.parametrize(
    ("hog", "length"),
    [(Hog(mix="appearance"), 3528), (Hog(mix="both"), 10584), (Hog(48, signed=False), 1800)],
)
def test_descriptors_are_as_long_as_the_thesis_computes(hog, length):
    side = hog.window
    assert len(hog.describe(texture(side, side), texture(side, side, 2))) == hog.length == length


@pytest.mark.parametrize("signed", [True, False])
def test_only_signed_bins_tell_opposite_motions_apart(signed):
    hog, motion = Hog(signed=signed), texture(64, 64, 2)
    same = np.allclose(hog.describe(None, motion), hog.describe(None, 255 - motion), atol=1e-3)
    assert same != signed


def test_sliding_equals_scoring_each_window():
    hog, image = Hog(mix="both"), texture(96, 128)
    levels = list(pyramid(hog, image, texture(48, 64, 2), 384))
    weights = np.random.default_rng(0).normal(size=(2, hog.length))
    margins = levels[0].margins(weights)
    for place in np.ndindex(margins.shape[:2]):
        assert margins[place] == pytest.approx(weights @ levels[0].descriptor(*place))
    tried = sum(level.margins(weights)[..., 0].size for level in levels)
    assert SlidingDetector(load_thesis(), 384).windows(image) == tried


@pytest.mark.parametrize("region", [(-30, -30, 10, 10), (50, 50, 90, 90), (-90, 0, -50, 40)])
def test_a_window_may_leave_the_picture(region):
    assert (cut(np.full((20, 20, 2), 7, np.uint8), np.array(region), 16) == 7).all()


def test_flow_is_clamped_at_two_standard_deviations():
    image, field = texture(8, 640), np.random.default_rng(0).normal(0, 30, (200, 200, 2))
    grey = motion_map(field, image, flow_scale([field], 640))
    assert grey.mean() == pytest.approx(STILL, abs=1)
    assert np.isin(grey, (0, 255)).mean() == pytest.approx(0.046, abs=0.005)


def test_the_map_is_the_mean_of_the_last_crops():
    maps, image = MultiMotionMap(frames=3, window=16), texture(40, 40)
    for grey, mean in ((10, 10), (20, 15), (30, 20), (100, 50)):
        maps.add(image, np.full((20, 20, 2), grey, np.uint8), np.array([5, 5, 30, 30]))
        assert (maps.mean()[1] == mean).all()
    assert (mirror(*maps.mean())[1] == [2 * STILL - 50, 50]).all()


def test_the_mean_vector_is_taken_for_the_camera():
    ground, patch = texture(192, 300), texture(48, 48, seed=1)
    flow = FlowEstimator(FlowSettings(recipe="thesis"))
    for step in (0, 1):
        image = ground[:, 4 * step :][:, :256].copy()
        image[72:120, 100 + step :][:, :48] = patch
        found = flow.update(step / 10, image, Camera.assumed(256, 192))
    assert found.field.mean((0, 1)) == pytest.approx([0, 0], abs=0.01)
    assert found.camera_motion[0, 2] == pytest.approx(-4, abs=0.5)
    assert found.field[96, 124] == pytest.approx([48, 0], abs=5)


def test_search_areas_follow_wait_and_expire():
    areas, nothing = SearchAreas(), np.zeros((0, 6))

    def ids(left, kind=0):
        return [a.id for a in areas.update(0, np.array([[left, 0, left + 100, 80, 0.9, kind]]))]

    assert ids(0) == ids(15) == [1]
    assert ids(15, kind=1) == [2]
    assert ids(300) == [3]
    assert areas.update(0, nothing) == []
    assert ids(20) == [1]
    for _ in range(PATIENCE + 1):
        areas.update(0, nothing)
    assert ids(20) == [4]


@pytest.mark.parametrize(("speed", "direction"), [(-40, "left"), (40, "right"), (0, "")])
def test_the_shipped_model_reads_direction_on_proposed_boxes(speed, direction):
    cascade, camera, image = Cascade(THESIS), Camera.assumed(320, 240), texture(240, 320)
    field = np.zeros((120, 160, 2), np.float32)
    cv2.ellipse(field, (80, 60), (38, 30), 0, 0, 360, (speed, 0), -1)
    flow = Flow(cv2.blur(field, (15, 15)), np.eye(3))
    for step in range(3):
        frame, proposals = Frame(step / 10, image), np.array([[80, 55, 240, 185, 0.9]])
        [animal] = cascade.update(frame, camera, flow, proposals=proposals)
    assert (animal.track_id, animal.species, animal.direction) == (1, "elephant", direction)
    picture = motion_picture(image, [animal], cascade.subjects)
    assert (picture[120, 160] > image[120, 160] // 3).any() or not speed


def test_each_species_has_its_own_detector_and_actions(data):
    models = load_thesis()
    weights = np.vstack([models.species.weights * 0, models.species.weights])
    species = Linear(("lion", "zebra"), weights, np.array([-1, *models.species.bias]))
    cascade = Cascade(THESIS, replace(models, species=species, shapes=models.shapes[[0, 0]]))
    [frame] = islice(Footage(data / "clips/elephant_marsh.mp4"), 50, 51)
    found = cascade.update(frame, Camera.assumed(640, 360), None)
    assert {animal.label for animal in found} == {"Zebra"}
    assert [a.box for a in cascade.recognise_still(frame.left)] == [a.box for a in found]


@pytest.mark.parametrize("shape", [(1, 1), (20, 900), (33, 33)])
def test_any_size_of_photo_is_searched(shape):
    assert Cascade(THESIS).recognise_still(np.zeros((*shape, 3), np.uint8)) == []


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 2}, "has format 2"),
        ({"settings": {"stage2": "both"}}, "does not describe"),
        ({"shapes": "wide"}, "missing or damaged"),
        ({"shapes": [[float("nan"), 1]]}, "missing or damaged"),
        ({"actions": ["zebra"]}, "zebra_actions.npz: missing"),
    ],
)
def test_a_damaged_model_is_refused(tmp_path, change, message):
    path = shutil.copytree(shipped("models") / "thesis", tmp_path / "thesis") / "model.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(ZooError, match=message):
        load_thesis(tmp_path)


def test_one_launch_argument_reaches_both_nodes():
    nodes = plan({"recipe": "thesis"}).nodes
    told = {name for name, words in nodes.items() if 'recipe:="thesis"' in words}
    assert told == {"flow_node", "cascade_node"}


@pytest.fixture
def marsh(data, tmp_path):
    """Two seconds of a scene that the shipped model never learned from."""
    (tmp_path / "marsh").mkdir()
    for index, frame in enumerate(islice(Footage(data / "clips/elephant_marsh.mp4"), 50, 100)):
        cv2.imwrite(str(tmp_path / "marsh" / f"{index}.jpg"), frame.left)
    return tmp_path / "marsh"


def test_analyze_sees_an_elephant_walk_left(marsh, tmp_path):
    assert main(["analyze", str(marsh), "--out", str(tmp_path / "out"), "--recipe", "thesis"]) == 0
    with (tmp_path / "out/marsh/detections.csv").open() as file:
        rows = list(csv.DictReader(file))
    labels = Counter((r["track_id"], r["species"], r["action"], r["direction"]) for r in rows)
    assert labels["1", "elephant", "walking", "left"] >= 40


def test_the_graph_sees_an_elephant_walk_left(graph, marsh):
    from vision_msgs.msg import Detection2DArray

    actions = graph.listen(Detection2DArray, "animals/actions")
    graph.launch(f"source:={marsh}", "recipe:=thesis", "loop:=true", "overlay_node:=false")

    def named():
        return Counter(d.results[0].hypothesis.class_id for m in actions for d in m.detections)

    graph.until(lambda: named()["walking_left"] >= 5)
    assert named()["walking_right"] < named()["walking_left"]
