"""The shipped posture networks on real silhouettes and real video, and their CPU time.

Run with ZOO_AR_DATA set to the data folder. Add `video` to go on to Weizmann's and KTH's videos.
"""

import csv
import os
import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from posture_node.classifier import Classifier
from posture_node.settings import PostureSettings
from posture_node.watch import Watch
from zoo_ar.video import Footage
from zoo_tools.posture import real, sets
from zoo_tools.posture.analyze import POSTURES, analyze
from zoo_tools.posture.scenes import Sample


def classify(name: str, samples: list[Sample]) -> None:
    labels = np.array([sample.label for sample in samples])
    answers = {"aspect ratio": [real.aspect_rule(sample) for sample in samples]}
    for subjects in ("any", "people"):
        classifier, start = Classifier(subjects=subjects), time.process_time()
        answers[subjects] = [classifier.lying(s.silhouette, s.room) > 0.5 for s in samples]
        each = (time.process_time() - start) / len(samples)
    scores = ", ".join(f"{key} {np.mean(given == labels):.2%}" for key, given in answers.items())
    print(f"{name} ({len(samples)}): {scores}; {1000 * each:.2f} ms each", flush=True)


def frame_time() -> None:
    floor = np.random.default_rng(0).integers(120, 160, (960, 960, 3), np.uint8)
    watch, images = Watch(PostureSettings()), []
    for sample in sets.on_grid(sets.poses(range(1)), 10, most=40):
        images.append(floor.copy())
        images[-1][sample.silhouette.window][sample.silhouette.mask > 0] = 40
    start = time.process_time()
    for index, image in enumerate([floor, *images]):
        watch.update(index / 15, image, sets.ROOM.camera)
    print(f"A 960×960 frame with one subject: {1000 * (time.process_time() - start) / 41:.1f} ms")


def watch_videos(name: str, videos: list[Path]) -> None:
    """Everybody in them is upright, so each `lying` row and each event is false."""
    counts: Counter[str] = Counter()
    with TemporaryDirectory() as out:
        for video in videos:
            counts["events"] += len(analyze(video, Path(out), PostureSettings()))
            with Path(out, video.stem, POSTURES).open() as file:
                rows = list(csv.DictReader(file))
            counts.update(row["posture"] for row in rows)
            counts.update(seen=len({row["frame"] for row in rows}), frames=Footage(video).count)
    lying = counts["lying"] / (counts["lying"] + counts["standing"])
    print(
        f"{name}, {len(videos)} videos: a subject in {counts['seen'] / counts['frames']:.1%} of "
        f"{counts['frames']} frames, {lying:.2%} of rows lying, {counts['events']} down events"
    )


def main() -> None:
    cv2.setNumThreads(1)
    data = Path(os.environ["ZOO_AR_DATA"])
    classify("silhouettes/, standing and lying", real.photographed(data))
    classify("silhouettes/, sitting and bending", real.photographed(data, ("sitting", "bending")))
    classify("Weizmann's masks", real.weizmann(data))
    for name, samples in real.warped_sets(data).items():
        classify(name, samples)
    frame_time()
    if "video" in sys.argv:
        watch_videos("Weizmann", sorted(data.glob("weizmann/*/*.avi")))
        watch_videos("KTH, person 1", sorted(data.glob("kth/*/person01_*")))


if __name__ == "__main__":
    main()
