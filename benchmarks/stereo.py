"""Stereo range against the simulator's truth, and against dense matching on KITTI.

Run with ZOO_AR_DATA set to the data folder; without it, KITTI is left out.
"""

import math
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np

from cascade_node.stereo import StereoRanger
from flow_node.flow import FlowEstimator
from flow_node.settings import FlowSettings
from zoo_ar.boxes import sizes
from zoo_ar.camera import Camera
from zoo_ar.images import list_images, read_image
from zoo_ar.pose import Pose
from zoo_ar.values import Array, Frame
from zoo_bodies import Zoo, ZooRenderer, head_pose

LEFT, RIGHT = Camera.pinhole(640, 480, 550), Camera.pinhole(640, 480, 550, 0.06)
SEEDS = range(60)
TURN = cv2.Rodrigues(np.radians([0.1, 0.2, 1.5]))[0]
"""What a head at 60 degrees a second does in the 25 ms between two free-running cameras."""
DELAY, PERIOD = 0.008, 1 / 30
"""Seconds by which the right eye is late while head and animals move, and between two frames."""

Row = tuple[float, float, float, float]
"""The true range, the measured one and its sigma (NaN if none is given), and CPU seconds."""


def measure(
    frame: Frame,
    cameras: tuple[Camera, Camera],
    boxes: list[Array],
    truths: list[float],
    turn: Array | None = None,
    flow: Array | None = None,
) -> Iterator[Row]:
    """One frame alone, so without smoothing."""
    ranger, start = StereoRanger(), time.process_time()
    ranges = ranger.update(frame, *cameras, dict(enumerate(boxes)), turn, flow)
    spent = time.process_time() - start
    for index, truth in enumerate(truths):
        found = ranges.get(index)
        metres, sigma = (math.hypot(*found.position), found.sigma) if found else (np.nan, np.nan)
        yield truth, metres, sigma, spent / len(boxes)


def simulated(seeds: range) -> dict[str, list[Row]]:
    rng, renderer = np.random.default_rng(0), ZooRenderer(Zoo([]), LEFT, RIGHT.baseline)

    def noisy(image: Array, gain: float) -> Array:
        return np.clip(image * gain + rng.normal(0, 4, image.shape), 0, 255).astype(np.uint8)

    rows: dict[str, list[Row]] = {}
    for seed in seeds:
        renderer.zoo = Zoo.random(seed)
        for moment in (0.5, 2.5):
            before, pose, after = (head_pose(seed + moment + dt) for dt in (-PERIOD, 0, DELAY))
            animals = renderer.truth(moment, pose).animals
            boxes = np.array([animal.box for animal in animals], float).reshape(-1, 4)
            boxes += rng.normal(0, 0.04, boxes.shape) * np.tile(sizes(boxes), 2)
            left, right = renderer.render(moment, pose)
            estimator = FlowEstimator(FlowSettings())
            estimator.update(0, renderer.render(moment - PERIOD, before)[0], LEFT)
            turned = Pose(pose.rotation @ TURN, pose.position)
            cases = {
                "clean": (Frame(0, left, right), None, None),
                "noise 4, gain 0.8": (Frame(0, noisy(left, 1), noisy(right, 0.8)), None, None),
                "right eye 1.5° late": (
                    Frame(0, left, renderer.render(moment, turned)[1]),
                    turned.optical.T @ pose.optical,
                    None,
                ),
                "right eye 8 ms late": (
                    Frame(0, left, renderer.render(moment + DELAY, after)[1], DELAY),
                    after.optical.T @ pose.optical,
                    estimator.update(PERIOD, left, LEFT, boxes).field,
                ),
            }
            truths = [animal.range for animal in animals]
            for name, (frame, turn, flow) in cases.items():
                found = measure(frame, (LEFT, RIGHT), list(boxes), truths, turn, flow)
                rows.setdefault(name, []).extend(found)
    return rows


def kitti(folder: Path) -> Iterator[Row]:
    """Tiles in which full-resolution semi-global matching sees mostly one surface."""
    projections = np.loadtxt(folder / "calib.txt").reshape(2, 3, 4)
    dense = cv2.StereoSGBM.create(0, 96, 5, 200, 800, 1, 63, 10, 100, 2)
    for paths in zip(list_images(folder / "left"), list_images(folder / "right"), strict=True):
        left, right = map(read_image, paths)
        height, width = left.shape[:2]
        first, second = (Camera(width, height, p[:, :3], p) for p in projections)
        disparities = dense.compute(left, right) / 16
        for y in range(20, height - 80, 70):
            for x in range(120, width - 100, 90):
                tile = disparities[y : y + 60, x : x + 80]
                middle = np.median(tile)
                if middle > 1 and np.mean(np.abs(tile - middle) < 0.1 * middle) > 0.7:
                    slant = np.linalg.norm(first.rays(np.array([[x + 40, y + 30]])))
                    truth = -second.projection[0, 3] / middle * slant
                    box = np.array([x, y, x + 80, y + 60], float)
                    yield from measure(Frame(0, left, right), (first, second), [box], [truth])


def report(name: str, rows: list[Row], where: Callable[[Array], Array] = np.isfinite) -> None:
    table = np.array(rows)
    truth, found, sigma, spent = table[where(table[:, 0])].T
    given = np.isfinite(found)
    miss = np.abs(found - truth)[given]
    median, worst = np.percentile(miss / truth[given], [50, 90]) if given.any() else [np.nan] * 2
    covered = np.mean(miss <= 2 * sigma[given]) if given.any() else np.nan
    print(
        f"| {name} | {len(truth)} | {given.mean():.0%} | {median:.1%} | {worst:.1%} "
        f"| {covered:.0%} | {1000 * np.median(spent):.2f} |"
    )


def main() -> None:
    cv2.setNumThreads(1)
    print("| Case | Boxes | Ranged | Median error | 90th percentile | Within 2 sigma | ms a box |")
    print("|---|---|---|---|---|---|---|")
    for name, rows in simulated(SEEDS).items():
        report(f"Simulator to 10 m, {name}", rows, lambda truth: truth <= 10)
        report(f"Simulator beyond 10 m, {name}", rows, lambda truth: truth > 10)
    if data := os.environ.get("ZOO_AR_DATA"):
        report("KITTI against SGBM", list(kitti(Path(data) / "kitti")))


if __name__ == "__main__":
    main()
