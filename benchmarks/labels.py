"""How well labels stay on animals, and ranges, in the simulator: python benchmarks/labels.py

The head sweeps to and fro at 60 degrees a second. The overlay gets each result 50 ms late, and
each frame's camera motion only after it has drawn that frame.
"""

from collections import defaultdict, deque

import numpy as np

from cascade_node.cascade import Cascade
from cascade_node.settings import CascadeSettings
from hmd_driver.sources import SIM_BASELINE, SIM_FOCAL, SIM_SIZE
from overlay_node.follower import Follower
from zoo_ar import boxes
from zoo_ar.camera import Camera
from zoo_ar.pose import Pose, from_angles
from zoo_ar.values import Animal, Array, Frame
from zoo_bodies import Sighting, Zoo, ZooRenderer, head_pose
from zoo_tools.pipeline import Pipeline

FPS, DELAY, RATE, SWEEP, SECONDS = 40, 0.05, 60.0, 15.0, 2.0
SEEDS = range(5000, 5016)
"""Zoos that no model has learned from."""
LEFT, RIGHT = (Camera.pinhole(*SIM_SIZE, SIM_FOCAL, offset) for offset in (0, SIM_BASELINE))


def sweeping(time: float) -> Pose:
    """Full speed for most of the way, and a quick turn-round at each end."""
    phase = time * RATE / SWEEP * np.pi / 2
    yaw = SWEEP * 2 / np.pi * np.arcsin(0.98 * np.sin(phase)) / 0.98
    base = head_pose(time)
    return Pose(from_angles(np.array([yaw, 0, 0])) @ base.rotation, base.position)


def degrees_off(box: Array, true: Sighting) -> float:
    rays = LEFT.rays(boxes.centres(np.array([box, true.box])))
    return float(
        np.degrees(np.arccos(min(rays[0] @ rays[1] / np.linalg.norm(rays, axis=1).prod(), 1)))
    )


def main() -> None:
    pipeline = Pipeline(Cascade(CascadeSettings()))
    renderer = ZooRenderer(Zoo.default(), LEFT, SIM_BASELINE)
    errors: dict[str, list[float]] = defaultdict(list)
    ranges: list[float] = []
    for seed in SEEDS:
        renderer.zoo = Zoo.random(seed)
        pipeline.reset()
        followers = {"with the pose": Follower(), "with no tracker": Follower()}
        pending: deque[tuple[float, list[Animal]]] = deque()
        shown: list[Animal] = []
        for time in (np.arange(SECONDS * FPS) / FPS).tolist():
            pose = sweeping(time)
            frame = Frame(time, *renderer.render(time, pose))
            pipeline.add_pose(time, pose)
            followers["with the pose"].prior.poses.add(time, pose)
            while pending and pending[0][0] <= time - DELAY + 1e-6:
                stamp, shown = pending.popleft()
                for follower in followers.values():
                    follower.add_animals(stamp, shown, LEFT)
            drawn = {
                name: [boxes.from_side_middles(LEFT.project(p.outline)) for p in f.at(time, LEFT)]
                for name, f in followers.items()
            }
            flow = pipeline.skip(frame, LEFT)
            animals = pipeline.recognise(frame, flow, LEFT, RIGHT)
            pending.append((time, animals))
            for follower in followers.values():
                follower.add_motion(time, flow.camera_motion, LEFT)
            drawn["not moved"] = [np.array(animal.box) for animal in shown]
            drawn["no delay"] = [np.array(animal.box) for animal in animals]
            for true in renderer.truth(time, pose).animals if time > 0.4 else ():
                if min(true.box) == 0 or true.box[2] == LEFT.width or true.box[3] == LEFT.height:
                    continue  # Cut by the picture's edge, so its middle is not the animal's.
                [overlaps] = boxes.iou(np.array([true.box]), np.reshape(drawn["no delay"], (-1, 4)))
                if overlaps.max(initial=0) < 0.5:
                    continue
                for name, found in drawn.items():
                    errors[name].append(min((degrees_off(box, true) for box in found), default=90))
                if true.range <= 10:
                    located = animals[overlaps.argmax()].range
                    metres = np.linalg.norm(located.position) if located else np.nan
                    ranges.append(abs(metres / true.range - 1))
    for name, values in errors.items():
        median, worst = np.percentile(values, [50, 90])
        print(
            f"{name}: median {median:.2f}°, 90th percentile {worst:.2f}° ({len(values)} sightings)"
        )
    given, error = np.isfinite(ranges).mean(), np.nanmedian(ranges)
    print(f"range out to 10 m: median error {error:.1%}, given for {given:.0%} of {len(ranges)}")


if __name__ == "__main__":
    main()
