"""Every offline command on a small and a large input: ZOO_AR_DATA=... python benchmarks/commands.py

Times are of the wall clock and include the start. Run it on a quiet machine.
"""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from speed import ZOO_AR, film

DATA = Path(os.environ["ZOO_AR_DATA"]).resolve()
LIBRARY = "import sys, zoo_tools; zoo_tools.analyze(sys.argv[1], sys.argv[3])"
SIMULATOR = "import hmd_driver.sources as s; [0 for _ in zip(range(150), s.simulated(15))]"


def cases(folder: Path) -> dict[str, Sequence[object]]:
    small, long = DATA / "clips/kabr_ZG0217-Trot.mp4", DATA / "clips/elephant_cctv-night-herd.mp4"
    large, photos = film(folder, (1920, 1080), 30, False, 10), DATA / "species/val/zebra"
    board = [DATA / "fisheye_board", "--board", "10x7", "--square", 0.025, "--model", "fisheye"]
    grazing = sorted(DATA.glob("clips/kabr_*Graze.mp4"))
    commands: dict[str, list[object]] = {
        "analyze: 3 s of a small video": ["analyze", small],
        "analyze: a night herd, about 35 s": ["analyze", long],
        "  with --video": ["analyze", long, "--video"],
        "analyze: 10 s of 1920×1080": ["analyze", large],
        "  with --video too": ["analyze", large, "--video"],
        "analyze: one photo": ["analyze", next(photos.iterdir())],
        "analyze: 222 photos": ["analyze", DATA / "photos/images/val_wildlife", "--stills"],
        "analyze: a tiny bag": ["analyze", DATA / "bags/tiny_images"],
        "analyze: 17 videos": ["analyze", *sorted(DATA.glob("no_animals/*.mp4"))],
        "teach species: 42 photos": ["teach", "species", "okapi", DATA / "species/train/okapi"],
        "teach action: 3 clips": ["teach", "action", "grazing", *grazing],
        "calibrate: 20 fisheye pairs": ["calibrate", *board],
        "posture analyze: 3 s of 180×144": [
            "posture",
            "analyze",
            min(DATA.glob("weizmann/*/*.avi")),
        ],
        "posture analyze: 10 s of 1920×1080": ["posture", "analyze", large],
    }
    return {
        **{name: [*ZOO_AR, *words] for name, words in commands.items()},
        "zoo_tools.analyze(): the night herd": [sys.executable, "-c", LIBRARY, long],
        "The simulator: 10 s of stereo at 15 Hz": [sys.executable, "-c", SIMULATOR],
    }


if __name__ == "__main__":
    print("| Command | Seconds |\n|---|---|")
    with TemporaryDirectory() as scratch:
        for number, (name, words) in enumerate(cases(Path(scratch)).items()):
            start, command = time.perf_counter(), [*map(str, words), "--out", f"{scratch}/{number}"]
            ran = subprocess.run(command, capture_output=True, text=True)
            took = ran.stderr.strip() if ran.returncode else f"{time.perf_counter() - start:.1f}"
            print(f"| {name} | {took} |", flush=True)
