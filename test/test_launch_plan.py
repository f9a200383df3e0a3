from pathlib import Path
from xml.etree import ElementTree

import pytest

from zoo_ar.errors import ZooError
from zoo_ar.files import shipped
from zoo_ar.ros.dds import UDP_TOPICS, fitted
from zoo_tools.environment import RANGE, node_environment
from zoo_tools.graph import plan
from zoo_tools.reference import reference

PROFILE = "FASTRTPS_DEFAULT_PROFILES_FILE"


@pytest.mark.parametrize(
    "profile", sorted({p.stem for p in shipped("config").glob("*.yaml")} - {"guide"})
)
def test_every_shipped_profile_is_valid(profile):
    assert len(plan({"params_file": profile}).nodes) == 4


def test_arguments_win_over_the_file_and_a_node_over_the_wildcard(tmp_path):
    path = tmp_path / "mine.yaml"
    path.write_text(
        "zoo:\n  hmd_driver:\n    ros__parameters: {fps: 30, source: a.mp4}\n"
        "/**:\n  ros__parameters: {fps: 5, species: [zebra, lion], theirs: 1}\n"
        "rviz:\n  ros__parameters: {anything: 1}\n"
    )
    nodes = plan({"params_file": str(path), "source": "0", "overlay_node": "False"}).nodes
    assert {"fps:=30.0", 'source:="0"'} <= set(nodes["hmd_driver"])
    assert 'species:="zebra,lion"' in nodes["cascade_node"]
    assert "overlay_node" not in nodes


@pytest.mark.parametrize(
    ("arguments", "text", "cause"),
    [
        ({"fps": "fast"}, "", "fps must be a number from 0 to 500"),
        ({"display": "big"}, "", "one of auto, window"),
        ({"namespace": "my zoo"}, "", "not a ROS name"),
        ({}, "hmd_driver: {ros__parameters: {sorce: a}}", "did you mean 'source'"),
        ({}, "hmd_drivr: {ros__parameters: {source: a}}", "did you mean 'hmd_driver'"),
        ({}, "hmd_driver: {source: a}", "ros__parameters"),
        ({}, "a: [", "not valid YAML"),
    ],
)
def test_a_slip_is_named(tmp_path, arguments, text, cause):
    (tmp_path / "p.yaml").write_text(text)
    with pytest.raises(ZooError, match=cause):
        plan({"params_file": str(tmp_path / "p.yaml"), **arguments})


@pytest.mark.parametrize(
    ("current", "network", "profile", "reach"),
    [
        ({}, False, "local.xml", "SYSTEM_DEFAULT"),
        ({"ROS_DISTRO": "jazzy", RANGE: "SUBNET"}, False, "local.xml", "SYSTEM_DEFAULT"),
        ({}, True, "network.xml", "SUBNET"),
        ({RANGE: "SUBNET"}, False, "network.xml", "SUBNET"),
        ({"ROS_STATIC_PEERS": "headset"}, False, "network.xml", None),
        ({"RMW_IMPLEMENTATION": "rmw_cyclonedds_cpp"}, False, "", "LOCALHOST"),
        ({PROFILE: "mine.xml"}, False, "mine.xml", "LOCALHOST"),
    ],
)
def test_the_graph_is_local_unless_the_user_says_otherwise(current, network, profile, reach):
    environment = current | node_environment(current, network)
    assert environment.get(PROFILE, "").rpartition("/")[2] == profile
    assert environment.get(RANGE) == reach


def test_only_another_drivers_topics_are_read_over_udp():
    theirs = {"namespace": "zoo", "left_image": "/cam/left", "right_image": "eye/image/compressed"}
    assert UDP_TOPICS not in plan(theirs).environment
    assert not plan({"source": "none"}).environment[UDP_TOPICS]
    assert plan(theirs | {"source": "none"}).environment[UDP_TOPICS].split() == [
        *("/cam/camera_info", "/cam/left", "/cam/left/compressed"),
        *("/zoo/eye/camera_info", "/zoo/eye/image/compressed"),
    ]


@pytest.mark.parametrize("distro", ["humble", "jazzy", "lyrical"])
def test_only_jazzys_fast_dds_is_given_a_throughput_limit(distro):
    root = ElementTree.fromstring(fitted(shipped("config/dds/local.xml"), distro, ["/cam/left"]))
    assert len(root.findall(".//{*}throughputController")) == (distro == "jazzy")
    assert {address.text for address in root.findall(".//{*}address")} == {"127.0.0.1"}


def test_a_video_is_never_written_over(tmp_path):
    graph = plan({"video": str(tmp_path / "a.mp4")})
    for name in ("a.mp4", "a-2.mp4", "a-3.mp4"):
        assert graph.arguments("overlay_node")[-1] == f'video:="{tmp_path / name}"'
        (tmp_path / name).touch()
    with pytest.raises(ZooError, match=r"a\.mp4 exists already"):
        plan({"video": str(tmp_path / "a.mp4")})


def test_the_reference_page_is_current():
    assert (Path(__file__).parents[1] / "docs/reference.md").read_text() == reference() + "\n"
