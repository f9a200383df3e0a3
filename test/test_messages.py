import json
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="needs ROS 2: run make setup")

from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import Image

from zoo_ar.camera import Camera
from zoo_ar.encodings import to_bgr, to_numbers
from zoo_ar.errors import ZooError
from zoo_ar.ros import animals, sensors
from zoo_ar.values import Animal, Range

HEADER = sensors.make_header(1.8e9 + 0.25, "eye")
HASHES = {
    "vision_msgs/Detection2DArray": "214274120007f4a683866481336b70310268cfa107aebe9d594a6acf75bda968",  # noqa: E501
    "vision_msgs/Detection3DArray": "793f5eab9595ac1c0da07873cc859db42eae51f0ee76056db8562515d830e018",  # noqa: E501
    "vision_msgs/LabelInfo": "3d37df4015cdf660cc851c51897f2acd957e1ca6205ba0a99aebffb9406b0783",
    "tf2_msgs/TFMessage": "e369d0f05a23ae52508854b66f6aa0437f3449d652e8cbf22d5abe85d020f087",
}  # fmt: skip
RANDOM = np.random.default_rng(0)
ARRAYS = {
    "pictures": RANDOM.integers(0, 256, (6, 10, 3), np.uint8)[:, ::2],
    "flow": RANDOM.random((4, 5, 2), np.float32),
    "camera motion": RANDOM.random((3, 3)),
}


def sent(message):
    return deserialize_message(serialize_message(message), type(message))


@pytest.mark.parametrize("name", HASHES)
def test_the_compiled_types_are_upstreams(name):
    package, kind = name.split("/")
    share = Path(import_module(package).__file__).parents[4] / "share" / package
    if not (share / f"msg/{kind}.json").exists():
        pytest.skip("this ROS distribution has no type hashes")
    hashes = json.loads((share / f"msg/{kind}.json").read_text())["type_hashes"]
    assert hashes[0]["hash_string"] == f"RIHS01_{HASHES[name]}"


@pytest.mark.parametrize("topic", ARRAYS)
def test_images_survive_the_wire(topic):
    message = sent(sensors.image_message(ARRAYS[topic], HEADER))
    read = to_bgr(message) if topic == "pictures" else to_numbers(message, message.encoding)
    assert np.array_equal(read.squeeze(), ARRAYS[topic])


@pytest.mark.parametrize("topic", ARRAYS)
def test_images_survive_cv_bridge(topic):
    bridge = pytest.importorskip("cv_bridge", exc_type=ImportError).CvBridge()
    message = sent(sensors.image_message(ARRAYS[topic], HEADER))
    read = bridge.imgmsg_to_cv2(message)
    assert np.array_equal(read, ARRAYS[topic])
    back = bridge.cv2_to_imgmsg(read, message.encoding)
    assert (back.step, bytes(back.data)) == (message.step, bytes(message.data))


def test_padded_rows_are_read_and_short_ones_refused():
    message = Image(width=5, height=2, step=16, encoding="rgb8", data=bytes(range(32)))
    assert to_bgr(message)[1, 0].tolist() == [18, 17, 16]
    message.step = 14
    with pytest.raises(ZooError, match="step of 14"):
        to_bgr(message)


def test_animals_survive_the_wire():
    given = [
        Animal(
            4, (10, 20, 50, 80), 0.8, "sea_lion", 0.5, "walking", "left", 0.7, Range((1, 0, 7), 0.3)
        ),
        Animal(9, (0, 0, 5, 5), 0.6),
    ]
    first, second = animals.read_animals(
        sent(animals.detections_message(given, HEADER)),
        sent(animals.actions_message(given, HEADER)),
        sent(animals.detections_3d_message(given, HEADER, Camera.pinhole(640, 480, 550))),
    )
    assert (first.track_id, first.box, first.label) == (4, given[0].box, "Sea lion · walking left")
    assert (first.range.position, first.range.sigma) == ((1, 0, 7), pytest.approx(0.3))
    assert (second.label, second.score, second.range) == ("Animal", 0.6, None)


def test_a_region_of_interest_moves_the_principal_point():
    info, lens = sensors.info_message(Camera.pinhole(65, 49, 55), HEADER), sensors.Lens("image")
    lens.store(info)
    info.roi.x_offset, info.roi.y_offset, info.roi.width, info.roi.height = 10, 4, 32, 24
    lens.store(sent(info))
    assert (lens.told.size, lens.told.matrix[:2, 2].tolist()) == ((32, 24), [22, 20])


def test_calibration_survives_the_wire_and_its_absence_is_marked():
    right = sensors.read_info(
        sent(sensors.info_message(Camera.pinhole(64, 48, 55, 0.06), HEADER)), False
    )
    assert right.baseline == pytest.approx(0.06)
    assert (
        sensors.read_info(sent(sensors.info_message(Camera.assumed(64, 48), HEADER)), False) is None
    )
