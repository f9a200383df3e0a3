"""The launch file under ROS's own launcher. Needs `ros2`, and a sourced colcon build of zoo_ar."""

import os
import shutil
import signal

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("ros2"), reason="needs ros2 on the path")
LAUNCH = ["ros2", "launch", "zoo_ar", "hmd.launch.py", "display:=none"]


@pytest.fixture
def detections(graph):
    from vision_msgs.msg import Detection2DArray

    return graph.listen(Detection2DArray, "/zoo/animals/detections")


def test_a_video_is_recognised_and_the_graph_ends_with_it(graph, detections, zoo_video):
    assert graph.finish(graph.start([*LAUNCH, f"source:={zoo_video}", "namespace:=zoo"])) == 0
    assert detections[-1].detections[0].results[0].hypothesis.class_id == "elephant"
    assert graph.output.count("process has finished cleanly") == 4


def test_ctrl_c_leaves_no_traceback(graph, detections):
    launcher = graph.start([*LAUNCH, "namespace:=/zoo"])
    graph.until(lambda: detections)
    os.killpg(launcher.pid, signal.SIGINT)
    graph.finish(launcher)
    assert "Traceback" not in graph.output
    assert graph.output.count("process has finished cleanly") == 4


def test_a_missing_file_fails_the_launch(graph):
    assert graph.finish(graph.start([*LAUNCH, "source:=absent.mp4"])) != 0
    assert "absent.mp4: no such file" in graph.output
    assert "Traceback" not in graph.output
