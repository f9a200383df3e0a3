"""Times YOLO26n with BoT-SORT, which is what yolo_ros computes. speed.py runs this file.

It needs an environment of its own: pip install ultralytics lap openvino. The weights are random,
so it finds nothing and its tracker has only the camera's motion to estimate. That favours it.
"""

import contextlib
import json
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

frames_file = Path(sys.argv[1])
os.chdir(frames_file.parent)
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
os.environ.update(YOLO_OFFLINE="1", YOLO_AUTOINSTALL="0", YOLO_CONFIG_DIR=str(frames_file.parent))
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
WARM_UP = 5


def milliseconds(track: Callable[..., Any], size: int | tuple[int, int]) -> float:
    costs = []
    for frame in np.load(frames_file):
        start = time.process_time()
        track(frame, persist=True, tracker="botsort.yaml", imgsz=size, device="cpu", verbose=False)
        costs.append(time.process_time() - start)
    return 1000 * float(np.mean(costs[WARM_UP:]))


with contextlib.redirect_stdout(sys.stderr):
    import cv2
    import openvino
    import torch
    import ultralytics
    from ultralytics import YOLO

    if "ONEDNN_MAX_CPU_ISA" in os.environ:  # OpenVINO would still choose bfloat16, and fail.
        core = openvino.Core()
        core.set_property("CPU", {"INFERENCE_PRECISION_HINT": "f32"})
        vars(openvino)["Core"] = lambda: core
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    results = {"ships": milliseconds(YOLO("yolo26n.yaml").track, 640)}
    for name, size in (("best", (480, 640)), ("small", (288, 384))):
        exported = YOLO("yolo26n.yaml").export(format="openvino", imgsz=size, verbose=False)
        results[name] = milliseconds(YOLO(exported, task="detect").track, size)
print(json.dumps({"version": ultralytics.__version__, **results}))
