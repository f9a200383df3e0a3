"""`zoo-ar posture fit --demo`: writes a synthetic walk as a user's files, and fits those."""

import csv
from pathlib import Path

import cv2
import numpy as np

from posture_node.room import write_room
from zoo_ar.files import claim, whole
from zoo_tools.fitting.likelihood import Likelihood
from zoo_tools.fitting.rig import joints
from zoo_tools.fitting.run import FILES, fit
from zoo_tools.fitting.settings import FitSettings
from zoo_tools.fitting.views import write_views
from zoo_tools.fitting.walk import four_views, walk

FRAMES, WIDTH = 30, 640


def fit_demo(out: Path, settings: FitSettings, overwrite: bool, frames: int = FRAMES) -> str:
    """Two pinhole and two fisheye cameras watch an individual that the fit does not know."""
    folder = out / "demo"
    claim([folder, *(out / name for name in FILES)], overwrite)
    body, poses = walk(settings.body, settings.seed + 1, frames)
    views = four_views("pinhole", body, WIDTH)[:2] + four_views("fisheye", body, WIDTH)[2:]
    names = [(f"camera{number}", f"silhouettes{number}") for number in (1, 2, 3, 4)]
    renderer = Likelihood(body, views)
    for frame, pose in enumerate(poses):
        for (_, name), silhouette in zip(names, renderer.silhouettes(pose), strict=True):
            with whole(folder / name / f"{frame:03}.png") as draft:
                draft.write_bytes(cv2.imencode(".png", silhouette * np.uint8(255))[1].tobytes())
    for (name, _), view in zip(names, views, strict=True):
        write_room(folder / name, view)
    write_views(folder / "views.yaml", names)

    summary = fit(folder / "views.yaml", out, settings, overwrite)
    with (out / "joints.csv").open(newline="") as file:
        found = np.array([[float(row[axis]) for axis in "xyz"] for row in csv.DictReader(file)])
    truth = np.vstack([joints(body.skeleton.pivots, pose) for pose in poses])
    error = 100 * np.linalg.norm(found - truth, axis=1).mean()
    return f"Input:        {folder / 'views.yaml'}\n{summary}\nJoint error:  {error:.1f} cm"
