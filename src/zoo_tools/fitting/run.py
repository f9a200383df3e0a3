"""`zoo-ar posture fit`: from a views file to tables and pictures."""

import csv
import json
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from zoo_ar.files import claim, whole
from zoo_ar.video import VideoWriter
from zoo_tools.fitting.fitter import Fitter
from zoo_tools.fitting.picture import draw_fit, picture_size
from zoo_tools.fitting.rig import joints
from zoo_tools.fitting.settings import FitSettings
from zoo_tools.fitting.views import Recording, moments, read_views

FORMAT = 1
FILES = ("angles.csv", "joints.csv", "fit.mp4", "fit.png", "fit.json")
POOR = 0.3
"""A cost above which a fit is not to be trusted."""


def fit(views_file: Path, out: Path, settings: FitSettings, overwrite: bool = False) -> str:
    """Write FILES into `out`, and return a summary."""
    claim([out / name for name in FILES], overwrite)
    recordings = read_views(views_file, settings.fps)
    views = [recording.view for recording in recordings]
    fitter = Fitter(views, settings)
    rig, skeleton = fitter.rig, fitter.rig.body.skeleton
    costs, heights = [], []
    with ExitStack() as stack:
        *tables, film, still, record = (stack.enter_context(whole(out / name)) for name in FILES)
        angles, places = (csv.writer(stack.enter_context(t.open("w", newline=""))) for t in tables)
        angles.writerow(["frame", "time_s", "cost", *rig.columns])
        places.writerow(["frame", "joint", "x", "y", "z"])
        video = VideoWriter(film, picture_size(len(views)), recordings[0].footage.fps)
        stack.enter_context(closing(video))
        frames = tqdm(moments(recordings), "Fitting", len(recordings[0].empty), False, disable=None)
        for frame, (time, silhouettes) in enumerate(frames):
            if all(recording.empty[frame] for recording in recordings):
                continue
            found = fitter.update(time, silhouettes)
            row = rig.row(found.state)
            angles.writerow([frame, *np.round([time, found.cost, *row], 4)])
            points = joints(skeleton.pivots, found.pose)
            places.writerows(
                [frame, name, *point.round(4)]
                for name, point in zip(skeleton.names, points, strict=True)
            )
            bones = np.stack([points[list(skeleton.parents[1:])], points[1:]], axis=1)
            picture = draw_fit(views, silhouettes, fitter.likelihood.silhouettes(found.pose), bones)
            video.write(time, picture)
            costs.append(found.cost)
            heights.append(row[rig.columns.index("height")])
        still.write_bytes(cv2.imencode(".png", picture)[1].tobytes())
        names = skeleton.names
        parents = {names[bone]: names[up] for bone, up in enumerate(skeleton.parents) if bone}
        content = {"format": FORMAT, "settings": asdict(settings), "parents": parents}
        record.write_text(json.dumps(content, indent=2) + "\n")
    lines = [
        f"Fitted:       {len(costs)} of {len(recordings[0].empty)} frames",
        f"Median cost:  {np.median(costs):.3f} (0 is a perfect match, 1 is none)",
        f"Height:       {np.median(heights):.2f} m",
        f"Written to:   {out}; check the fit in fit.mp4 or fit.png",
        *_warnings(recordings, costs),
    ]
    return "\n".join(lines)


def _warnings(recordings: Sequence[Recording], costs: Sequence[float]) -> list[str]:
    lines = [
        f"{recording.footage.path}: the silhouette is empty in {sum(recording.empty)} of its "
        f"frames, first in frame {recording.empty.index(True)}; the view was left out there"
        for recording in recordings
        if any(recording.empty)
    ]
    if poor := sum(cost > POOR for cost in costs):
        lines.append(
            f"the fit is poor in {poor} of {len(costs)} frames; check --body, and that the "
            "views show one subject, at the same moments, with the right calibrations"
        )
    if len(recordings) == 1:
        lines.append("one view cannot show depth, so limbs toward or away from it are guesses")
    return [f"warning: {line}" for line in lines]
