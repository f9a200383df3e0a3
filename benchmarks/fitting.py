"""Fitting a body to silhouettes: the likelihood's speed, and joint error on synthetic walks.

    python benchmarks/fitting.py speed [BODY]
    python benchmarks/fitting.py accuracy [CASE ...]

LP_NUM_THREADS=0 keeps Mesa's software GL on one core, as the OpenCV rasteriser is.
"""

import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from posture_node.room import Room
from zoo_ar.gl import GL
from zoo_ar.values import Array
from zoo_bodies.body import Mesh
from zoo_tools.fitting.fitter import Fitter
from zoo_tools.fitting.likelihood import Likelihood, cost
from zoo_tools.fitting.rig import joints
from zoo_tools.fitting.settings import FitSettings
from zoo_tools.fitting.walk import FPS, four_views, walk

REPEATS = 3


def opencv_costs(
    mesh: Mesh, views: Sequence[Room], silhouettes: Sequence[Array], cull: bool, poses: Array
) -> Array:
    """One particle at a time. cv2.fillPoly cannot draw a mesh: it leaves overlaps unfilled."""
    masks = [silhouette.astype(np.uint8) for silhouette in silhouettes]
    drawn, overlap = np.zeros((2, len(poses), len(views)))
    for particle, pose in enumerate(poses):
        vertices = mesh.skin(pose)
        for number, (view, mask) in enumerate(zip(views, masks, strict=True)):
            triangles = np.rint(16 * view.project(vertices)).astype(np.int32)[mesh.triangles]
            if cull:
                a, b = triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]
                triangles = triangles[a[:, 0] * b[:, 1] < a[:, 1] * b[:, 0]]
            image = np.zeros(mask.shape, np.uint8)
            for triangle in triangles:
                cv2.fillConvexPoly(image, triangle, (1,), cv2.LINE_8, 4)
            drawn[particle, number] = cv2.countNonZero(image)
            overlap[particle, number] = cv2.countNonZero(image & mask)
    return cost(drawn, np.array([cv2.countNonZero(mask) for mask in masks]), overlap, 0.5)


def speed(kind: str = "human") -> None:
    """Every side scores the same 5 layers of 200 particles, spread as between two frames."""
    body, (truth,) = walk(kind, 1, 1)
    views = four_views("pinhole", body)
    silhouettes = Likelihood(body, views).silhouettes(truth)
    fitter = Fitter(views, FitSettings(body=kind))
    rig, likelihood = fitter.rig, fitter.likelihood
    state = fitter.update(0, silhouettes).state
    noise = np.random.default_rng(0).normal(size=(5, 200, len(state)))
    layers = [rig.poses(np.clip(state + rig.steps * layer, rig.low, rig.high)) for layer in noise]

    def opengl() -> Array:
        likelihood.observe(silhouettes)
        return np.concatenate([likelihood.costs(poses) for poses in layers])

    opencv = partial(opencv_costs, rig.body.mesh, views, silhouettes)
    sides: dict[str, Callable[[], Array]] = {
        "OpenGL": opengl,
        "OpenCV, every triangle": partial(opencv, False, np.concatenate(layers)),
        "OpenCV, front faces only": partial(opencv, True, np.concatenate(layers)),
    }
    seconds, costs = np.zeros((REPEATS, len(sides), 2)), {}
    for repeat in seconds:
        for spent, (name, side) in zip(repeat, sides.items(), strict=True):
            spent -= time.perf_counter(), time.process_time()
            costs[name] = side()
            spent += time.perf_counter(), time.process_time()
    medians = np.median(seconds, axis=0)
    print(f"{GL.glGetString(GL.GL_RENDERER).decode()}, {len(rig.body.mesh.triangles)} triangles")
    print("| Rasteriser | Wall s | CPU s | Over OpenGL: wall | CPU | Largest difference in cost |")
    print("|---|---|---|---|---|---|")
    for name, spent in zip(sides, medians, strict=True):
        numbers = " | ".join(f"{number:.2f}" for number in (*spent, *spent / medians[0]))
        print(f"| {name} | {numbers} | {np.abs(costs[name] - costs['OpenGL']).max():.3f} |")


def damaged(silhouette: Array, rng: np.random.Generator) -> Array:
    """Edges moved by about 2 pixels, three holes, and a blob of shadow at the bottom."""
    mask = silhouette.astype(np.uint8)
    x, y, width, height = cv2.boundingRect(mask)
    rows, columns = np.nonzero(mask)
    for hole in rng.choice(len(rows), 3):
        cv2.circle(mask, (int(columns[hole]), int(rows[hole])), height // 25, (0,), -1)
    axes = (height // 8, height // 40)
    cv2.ellipse(mask, (x + width // 2, y + height), axes, rng.uniform(-30, 30), 0, 360, (1,), -1)
    ripple = cv2.resize(rng.normal(0, 3, (90, 160, 2)), mask.shape[::-1])
    grid = np.moveaxis(np.indices(mask.shape)[::-1], 0, 2) + ripple
    return (
        cv2.remap(mask, np.ascontiguousarray(grid, np.float32), np.empty(0), cv2.INTER_NEAREST) > 0
    )


@dataclass(frozen=True)
class Case:
    seeds: tuple[int, ...]
    """An individual for each. The filter was tuned on seeds from 100 up."""
    frames: int = 35
    """A person's stride takes 33."""
    body: str = "human"
    lens: str = "pinhole"
    views: int = 4
    damage: bool = False


CASES = {
    "pinhole": Case((2, 3, 4)),
    "fisheye": Case((5,), lens="fisheye"),
    "damaged": Case((6,), damage=True),
    "two_views": Case((7,), views=2),
    "one_view": Case((8,), views=1),
    "zebra": Case((1,), 15, "zebra"),
    "giraffe": Case((1,), 15, "giraffe"),
    "elephant": Case((1,), 15, "elephant"),
}


def errors(case: Case, seed: int) -> Array:
    """Frames x joints, in centimetres. The fit is given silhouettes and cameras, nothing else."""
    body, poses = walk(case.body, seed, case.frames)
    views, rng = four_views(case.lens, body)[: case.views], np.random.default_rng(seed)
    renderer, fitter = Likelihood(body, views), Fitter(views, FitSettings(body=case.body))
    misses = []
    for frame, pose in enumerate(poses):
        seen = [damaged(s, rng) if case.damage else s for s in renderer.silhouettes(pose)]
        found = joints(fitter.rig.body.skeleton.pivots, fitter.update(frame / FPS, seen).pose)
        misses.append(found - joints(body.skeleton.pivots, pose))
    return 100 * np.linalg.norm(misses, axis=2)


def accuracy(*names: str) -> None:
    print("| Case | Frames | Mean error, cm | By individual | Worst frame | CPU s |")
    print("|---|---|---|---|---|---|")
    for name in names or CASES:
        start = time.process_time()
        frames = np.array([errors(CASES[name], seed) for seed in CASES[name].seeds]).mean(2)
        each = ", ".join(f"{error:.1f}" for error in frames.mean(1))
        print(
            f"| {name} | {frames.size} | {frames.mean():.1f} | {each} | {frames.max():.1f} "
            f"| {time.process_time() - start:.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    cv2.setNumThreads(1)
    task, *words = sys.argv[1:] or ["speed"]
    accuracy(*words) if task == "accuracy" else speed(*words)
