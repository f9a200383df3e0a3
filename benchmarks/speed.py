"""Our speed beside the peer's: ZOO_AR_DATA=... python benchmarks/speed.py --peer PYTHON

PYTHON belongs to the environment that peer.py describes. Run it on a quiet machine.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from live import measure

from cascade_node.cascade import Cascade
from cascade_node.settings import CascadeSettings
from zoo_ar.calibration import write_calibration
from zoo_ar.camera import Camera
from zoo_ar.images import shrink
from zoo_ar.values import Array, Frame
from zoo_ar.video import Footage, VideoWriter
from zoo_tools.pipeline import Pipeline

CLIPS = ("horse_paddock", "elephant_herd-line", "sheep_farm", "lion_pride-track")
TILED, HERD = "davis_rhino", (5, 4)
"""One animal, and in how many columns and rows its clip is repeated to make a herd."""
FRAMES, SIZE, SECONDS = 75, (640, 480), 12
ZOO_AR = [sys.executable, "-m", "zoo_tools"]
AVX2 = {
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "OPENCV_CPU_DISABLE": "AVX512F,AVX512-COMMON,AVX512-SKX,AVX512-ICL",
    "OPENBLAS_CORETYPE": "Haswell",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
}


def frames_of(name: str, size: tuple[int, int] = SIZE, count: int = FRAMES) -> list[Array]:
    clip = Footage(Path(os.environ["ZOO_AR_DATA"], "clips", f"{name}.mp4"))
    return [shrink(frame.left, size) for frame in islice(clip, count)]


def cost(clips: list[list[Array]], recipe: str = "default") -> tuple[float, float]:
    """Mean milliseconds of CPU for a frame at 30 Hz, and the mean number of animals."""
    pipeline, counts = Pipeline(Cascade(CascadeSettings(recipe=recipe))), []
    pipeline.update(Frame(0, clips[0][0]))
    start = time.process_time()
    for clip in clips:
        pipeline.reset()
        counts += [len(pipeline.update(Frame(n / 30, image))) for n, image in enumerate(clip)]
    return 1000 * (time.process_time() - start) / len(counts), float(np.mean(counts))


def row(measure: str, figure: str, note: str = "") -> None:
    print(f"| {measure} | {figure} | {note} |", flush=True)


def per_frame(folder: Path, peer: str) -> None:
    clips = [frames_of(name) for name in CLIPS]
    ours, animals = cost(clips)
    row("zoo_ar, everything", f"{ours:.1f} ms", f"{animals:.1f} animals")
    if peer:
        np.save(folder / "frames.npy", np.concatenate(clips))
        command = [peer, str(Path(__file__).with_name("peer.py")), str(folder / "frames.npy")]
        answer = subprocess.run(command, capture_output=True, text=True)
        theirs = json.loads(answer.stdout or sys.exit(answer.stderr))
        ways = {"ships": "PyTorch", "best": "OpenVINO", "small": "OpenVINO at 384×288"}
        for key, way in ways.items():
            name = f"YOLO26n and BoT-SORT {theirs['version']}, {way}"
            row(name, f"{theirs[key]:.1f} ms", f"{theirs[key] / ours:.1f} times ours")
    thesis = cost([clip[:15] for clip in clips], "thesis")[0]
    row("Thesis recipe", f"{thesis:.1f} ms", f"{thesis / ours:.1f} times ours")
    tiles = frames_of(TILED, (SIZE[0] // HERD[0], SIZE[1] // HERD[1]), 90)
    one, herd = (
        cost([clip] * 3)
        for clip in (frames_of(TILED, count=90), [np.tile(t, (*HERD[::-1], 1)) for t in tiles])
    )
    row(f"{one[1]:.1f} animals", f"{one[0]:.1f} ms")
    row(f"{herd[1]:.1f} animals", f"{herd[0]:.1f} ms", f"{herd[0] / one[0]:.1f} times that")
    large = cost([frames_of(name, (1920, 1080)) for name in CLIPS])[0]
    row("The first row at 1920×1080", f"{large:.1f} ms", f"{large / ours:.1f} times that")


def film(folder: Path, size: tuple[int, int], fps: int, stereo: bool, seconds: int) -> Path:
    """Real footage. The right eye is the left one shifted, so that ranges are measured too."""
    path = folder / f"{size[1]}-{fps}-{stereo}.mp4"
    video = VideoWriter(path, (size[0] * (1 + stereo), size[1]), fps)
    clip = frames_of(CLIPS[1], SIZE, 300)
    for n, image in enumerate(islice((clip + clip[::-1]) * seconds, fps * seconds)):
        left = cv2.resize(image, size)
        video.write(n / fps, np.hstack([left, np.roll(left, -size[0] // 128, 1)][: 1 + stereo]))
    video.close()
    eyes = (Camera.pinhole(*size, 0.86 * size[0], offset) for offset in (0, 0.06))
    write_calibration(path.with_suffix(""), *eyes)
    return path


def first_log_line(video: Path) -> float:
    command = [*ZOO_AR, "launch", "display:=none", f"source:={video}", "loop:=true", "duration:=1"]
    start = time.perf_counter()
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as launch:
        times = [time.perf_counter() - start for line in launch.stderr or () if "#1 " in line]
    return times[0]


def graph(folder: Path) -> None:
    for size, fps in ((SIZE, 30), (SIZE, 60), ((1280, 720), 30), ((1920, 1080), 30)):
        video = film(folder, size, fps, True, SECONDS)
        run = measure([f"source:={video}", f"calibration:={video.with_suffix('')}"])
        sent, name = len(run.sent) / (fps * SECONDS), f"Live, {size[0]}×{size[1]} at {fps} Hz"
        drawn, found = sent * run.share("overlay_node"), len(run.arrivals) / (fps * SECONDS)
        pace = (run.sent[-1] - run.sent[0]) / SECONDS
        note = f"{run.cores():.1f} cores, {run.usage[-2][2]:.0f} MB, {pace:.2f} of its length"
        row(f"{name}: frames drawn, recognised", f"{drawn:.1%}, {found:.1%}", note)
        delays = f"{run.reports['overlay_node']['latency_p95_ms']}, {run.delay(95):.1f} ms"
        row("  p95 from stamp to drawing, to detections", delays)
        if (size, fps) == (SIZE, 30):
            row("  Launch to first animal", f"{run.first_animal:.1f} s", "with the lead-in")
            row("  The same with loop:=true, by the log", f"{first_log_line(video):.1f} s")
    row("Idle graph", f"{measure(['source:=none', 'duration:=25']).cores():.1%} of a core")


def commands(folder: Path) -> None:
    def seconds(*words: str) -> float:
        start = time.perf_counter()
        subprocess.run([*ZOO_AR, *words], check=True, capture_output=True)
        return time.perf_counter() - start

    taken = seconds("analyze", str(film(folder, SIZE, 30, False, 60)), "--out", str(folder / "out"))
    row("analyze, a minute of 640×480 at 30 Hz", f"{taken:.1f} s", f"{60 / taken:.1f} × real time")
    row("zoo-ar --help", f"{np.median([seconds('--help') for _ in range(5)]):.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", default="", help="The Python that has ultralytics.")
    parser.add_argument("--avx2", action="store_true", help="Switch AVX-512 and bfloat16 off.")
    parser.add_argument("--only", choices=("frame", "graph", "commands"))
    options = parser.parse_args()
    wanted = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", **(AVX2 if options.avx2 else {})}
    if not wanted.items() <= os.environ.items():  # The libraries read these as they load.
        os.execve(sys.executable, [sys.executable, *sys.argv], os.environ | wanted)
    cv2.setNumThreads(1)
    print("| Measure | Figure | |\n|---|---|---|")
    with TemporaryDirectory() as folder:
        if options.only in (None, "frame"):
            per_frame(Path(folder), options.peer)
        if options.only in (None, "graph"):
            graph(Path(folder))
        if options.only in (None, "commands"):
            commands(Path(folder))


if __name__ == "__main__":
    main()
