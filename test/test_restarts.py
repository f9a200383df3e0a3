"""Nodes that start again in the middle of another driver's frames, or that get stuck."""

import os
import signal
import sys

import faults
import numpy as np
from graph import children

from zoo_tools.graph import should_restart

# isort: split
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import Image

from zoo_ar.ros.sensors import make_header

SPINNER = """
from flow_node.node import FlowNode
from zoo_ar.ros.process import run

class Spinner(FlowNode):
    def __init__(self):
        super().__init__()
        self.create_timer(0.1, lambda: sum(range(10**15)))

run("__main__:Spinner")
"""


def test_a_node_returns_in_the_middle_of_large_frames(graph):
    """The kept history makes the writer send each new reader a gap over its half-heard frame."""
    kept = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    camera = graph.node.create_publisher(Image, "/cam/image", kept)
    picture = faults.raw(np.zeros((720, 1280, 3), np.uint8), "bgr8")
    frame = faults.to_ros(picture, make_header(1, ""))
    motion = graph.listen(Image, "/flow/camera_motion")
    off = [f"{name}:=false" for name in ("hmd_driver", "overlay_node")]
    launcher = graph.launch("source:=none", "left_image:=/cam/image", *off)

    def send():
        for _ in range(10):
            frame.header = make_header(graph.node.get_clock().now().nanoseconds * 1e-9, "")
            camera.publish(frame)

    for _ in range(8):
        motion.clear()
        graph.until(lambda: len(motion) > 10, send)
        os.kill(children(launcher)["flow_node"], signal.SIGKILL)
        for _ in range(20):
            graph.executor.spin_once(timeout_sec=0.005)
    assert f"signal {signal.SIGVTALRM.value}" not in graph.output


def test_a_node_that_spins_is_ended_for_a_restart(graph):
    status = graph.finish(graph.start([sys.executable, "-c", SPINNER]))
    assert status == -signal.SIGVTALRM
    assert should_restart(status, lived=0)
