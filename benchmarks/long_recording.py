"""Wall time and peak memory of `zoo-ar analyze`, from bag to report, for two lengths of bag.

The bags hold 640×480 JPEG images of looped footage. The default footage is the simulated zoo in
stereo, with calibration and pose. Ten minutes of it need about 3 GB of temporary disk.
"""

import argparse
import itertools
import re
import sys
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2
import psutil
from scipy.spatial.transform import Rotation

from hmd_driver.sources import SIM_SIZE, View, simulated
from zoo_ar.bags.messages import SECOND, Message, Topic, bag_message, encode
from zoo_ar.bags.writer import BagWriter
from zoo_ar.camera import Camera
from zoo_ar.ros import topics
from zoo_ar.ros.sensors import exact_header
from zoo_ar.values import Frame
from zoo_ar.video import Footage

EPOCH = 1_700_000_000 * SECOND


def views(footage: Path | None, fps: float) -> Iterator[View]:
    if footage is None:
        return simulated(fps)
    camera = Camera.assumed(*SIM_SIZE)
    return (View(Frame(0, cv2.resize(f.left, SIM_SIZE)), camera, camera) for f in Footage(footage))


def messages_of(view: View) -> dict[str, Any]:
    """By topic, with empty headers."""
    messages = {}
    eyes = (topics.LEFT, view.frame.left, view.left), (topics.RIGHT, view.frame.right, view.right)
    if view.pose:
        messages[topics.POSE] = message = bag_message("geometry_msgs/msg/PoseStamped")
        at, turn = message.pose.position, message.pose.orientation
        at.x, at.y, at.z = view.pose.position
        turn.x, turn.y, turn.z, turn.w = Rotation.from_matrix(view.pose.rotation).as_quat()
    for topic, image, camera in eyes:
        if camera.calibrated:
            messages[topics.info_topic(topic)] = bag_message(
                "sensor_msgs/msg/CameraInfo",
                width=camera.width,
                height=camera.height,
                distortion_model=camera.model,
                d=camera.distortion.ravel(),
                k=camera.matrix.ravel(),
                r=camera.rectification.ravel(),
                p=camera.projection.ravel(),
            )
        if image is not None:
            jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].ravel()
            messages[topic + topics.COMPRESSED] = bag_message(
                "sensor_msgs/msg/CompressedImage", format="jpeg", data=jpeg
            )
    return messages


def write_bag(path: Path, loop: list[dict[str, Any]], frames: int, fps: float) -> None:
    with closing(BagWriter(path)) as bag:
        for index, messages in zip(range(frames), itertools.cycle(loop)):
            stamp = EPOCH + round(index * SECOND / fps)
            for name, message in messages.items():
                message.header = exact_header(stamp, topics.LEFT_FRAME, bag_message)
                bag.write(Message(Topic(f"/{name}", message.__msgtype__), stamp, encode(message)))


def measure(bag: Path, out: Path) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds, and the sum of the peak megabytes of the command's processes."""
    began, before, peaks = time.monotonic(), psutil.Process().cpu_times(), {}
    run = psutil.Popen([sys.executable, "-m", "zoo_tools", "analyze", bag, "--out", out])
    while run.poll() is None:
        with suppress(psutil.Error, OSError):
            for process in (run, *run.children()):
                status = Path(f"/proc/{process.pid}/status").read_text()
                if peak := re.search(r"VmHWM:\s*(\d+)", status):
                    peaks[process.pid] = int(peak[1]) / 1024
        time.sleep(0.05)
    if run.returncode:
        sys.exit(run.returncode)
    cpu = sum(psutil.Process().cpu_times()[2:4]) - sum(before[2:4])
    return time.monotonic() - began, cpu, sum(peaks.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--footage", type=Path, help="A video to use, as mono.")
    parser.add_argument("--fps", type=float, default=30.0)
    parser.add_argument("--loop", type=float, default=12.0, help="Seconds of footage to repeat.")
    parser.add_argument("--seconds", type=float, nargs="+", default=[60, 600], help="Bag lengths.")
    options = parser.parse_args()
    source = views(options.footage, options.fps)
    loop = list(map(messages_of, itertools.islice(source, round(options.loop * options.fps))))
    rows = []
    for seconds in options.seconds:
        with TemporaryDirectory() as folder:
            bag, out = Path(folder, "bag"), Path(folder, "out")
            write_bag(bag, loop, round(seconds * options.fps), options.fps)
            rows.append((seconds, *measure(bag, out), (out / "bag/report.html").stat().st_size))
    print("| Recording | Wall time | Of its length | CPU time | Peak memory | Report |")
    print("|---|---|---|---|---|---|")
    for seconds, wall, cpu, memory, size in rows:
        print(
            f"| {seconds:g} s | {wall:.1f} s | {wall / seconds:.0%} | {cpu:.1f} s "
            f"| {memory:.0f} MB ({memory / rows[0][3] - 1:+.1%}) | {size / 1024:.0f} kB |"
        )


if __name__ == "__main__":
    main()
