"""Times the real graph from outside: python benchmarks/live.py [name:=value ...]

The arguments go to `zoo-ar launch`, and must make it end. Run it on a quiet machine.
"""

import os
import subprocess
import sys
import time
from collections import Counter

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import CameraInfo
from vision_msgs.msg import Detection2DArray

from zoo_ar.ros.sensors import seconds

os.environ.setdefault("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
rclpy.init()
node = rclpy.create_node("benchmark")
sent: list[float] = []
found: dict[float, tuple[float, Detection2DArray]] = {}
doing: dict[float, Detection2DArray] = {}
reports: list[DiagnosticArray] = []


def take(message: Detection2DArray) -> None:
    found[seconds(message.header)] = (time.time(), message)


def label(stamp: float) -> str:
    """The id, species and action of a frame's largest animal."""
    if stamp not in found or stamp not in doing:
        return "frame dropped"
    pairs = zip(found[stamp][1].detections, doing[stamp].detections, strict=True)
    best = max(pairs, key=lambda pair: pair[0].bbox.size_x * pair[0].bbox.size_y, default=())
    return (
        " ".join([f"#{best[0].id}", *(d.results[0].hypothesis.class_id for d in best)])
        if best
        else "none"
    )


node.create_subscription(
    CameraInfo, "hmd/left/camera_info", lambda m: sent.append(seconds(m.header)), 99
)
node.create_subscription(Detection2DArray, "animals/detections", take, 99)
node.create_subscription(
    Detection2DArray, "animals/actions", lambda m: doing.update({seconds(m.header): m}), 99
)
node.create_subscription(DiagnosticArray, "/diagnostics", reports.append, 99)
began, executor = time.time(), rclpy.get_global_executor()
executor.add_node(node)
command = [sys.executable, "-m", "zoo_tools", "launch", "display:=none", "log_level:=warn"]
with subprocess.Popen([*command, *sys.argv[1:]]) as graph:
    while graph.poll() is None:
        executor.spin_once(timeout_sec=0.2)

settled = [stamp for stamp in sent if stamp >= sent[0] + 1]
delays = [1000 * (arrival - stamp) for stamp, (arrival, _) in found.items()]
print(f"launch to first result: {min(found.values(), key=lambda f: f[0])[0] - began:.1f} s")
print(
    f"{len(found)} of {len(sent)} frames recognised, at {len(sent) / (sent[-1] - sent[0]):.1f} Hz"
)
print("stamp to detections: p50 {:.1f} ms, p95 {:.1f} ms".format(*np.percentile(delays, [50, 95])))
for text, count in Counter(map(label, settled)).most_common(4):
    print(f"  {count / len(settled):6.1%} of the frames after the first second: {text}")
for name in sorted({report.status[0].name for report in reports}):
    rows = [[v.value for v in r.status[0].values] for r in reports if r.status[0].name == name]
    rate, delay = np.median([[float(row[0]), float(row[1])] for row in rows if row[1]], axis=0)
    print(f"{name}: {rate:.1f} Hz, typical p95 {delay:.1f} ms, {rows[-1][2]} dropped")
