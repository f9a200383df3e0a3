"""Files past the limits of docs/limits.md are refused with little memory and processor time."""

import json
import shutil
import struct
import subprocess
import sys
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pytest
from bags import camera_rows, write_bag
from PIL import Image

from zoo_ar.files import DEEPEST_YAML, read_yaml
from zoo_ar.images import LONGEST_SIDE, read_image

CAPPED = """
import json, resource, sys
from pathlib import Path
from cascade_node.models import load_head, load_models
from zoo_ar.bags.reader import Bag
from zoo_ar.encodings import to_bgr
from zoo_ar.errors import ZooError
from zoo_ar.files import read_yaml
from zoo_ar.video import Footage
from zoo_tools.evaluation.tracks import read_tracks
from zoo_tools.train.layouts import find_photos

used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + (400 << 20), -1))
resource.setrlimit(resource.RLIMIT_CPU, (30, -1))
readers = {
    ".yaml": read_yaml,
    ".csv": read_tracks,
    ".npz": lambda path: load_head(path.parent, path.stem),
    ".bag": lambda path: to_bgr(next(Bag(path).messages()).decode()),
    ".models": load_models,
    ".photos": lambda path: find_photos(path, "train"),
}
said = {}
for path in Path(sys.argv[1]).iterdir():
    try:
        readers.get(path.suffix, lambda path: list(Footage(path)))(path)
    except ZooError as error:
        said[path.name] = str(error)
print(json.dumps(said))
"""
CAUSES = {
    "large.png": "17000×17000 is past the limit of 16384 pixels a side",
    "vast.png": "past the limit of 16384 pixels a side",
    "too_wide.mov": "16400×2 is past the limit",
    "topic.bag": "over 8192 pixels a side (16000×16000)",
    "deep.yaml": "nested past the limit of 32 levels",
    "deeper.yaml": "nested past the limit of 32 levels",
    "endless.yaml": "nested past the limit of 32 levels",
    "aliases.yaml": "past the limit of 1,000,000 bytes",
    "long.yaml": "past the limit of 1,000,000 bytes",
    "line.csv": "past the limit of 100,000 characters",
    "zeros.csv": "not UTF-8 text",
    "crowd.csv": "line 2001: this frame is past the limit of 2,000 boxes",
    "packed.npz": "past the limit of 256,000,000 bytes",
    "claims.npz": "missing or damaged",
    "deep.models": "no readable model.json",
    "deep.photos": "not COCO annotations",
}


def claiming(path, side):
    """A PNG whose header states this size."""
    Image.new("RGB", (1, 1)).save(path)
    data, head = path.read_bytes(), b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    path.write_bytes(data[:12] + head + struct.pack(">I", zlib.crc32(head)) + data[33:])


@pytest.fixture(scope="module")
def refusals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    claiming(folder / "large.png", 17000)
    claiming(folder / "vast.png", 1 << 20)
    ((topic, time, message),) = camera_rows(count=1, compressed=True)
    claiming(folder / "topic.png", 16000)
    message.data = np.fromfile(folder / "topic.png", np.uint8)
    (folder / "topic.png").unlink()
    write_bag(folder / "topic.bag", [(topic, time, message)])
    shutil.copy(Path(__file__).parent / "media/too_wide.mov", folder)
    tenfold = (f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]" for n in range(12))
    for name, text in {
        "deep.yaml": "a: " + "[" * 40 + "]" * 40,
        "deeper.yaml": "a: " + "[" * 500_000,
        "endless.yaml": "a: &a [*a]",
        "aliases.yaml": "\n".join(["a0: &a0 " + "word" * 9, *tenfold]),
        "line.csv": "1," * 100_000,
        "crowd.csv": "1,-1,1,1,5,5\n" * 3000,
        "deep.models/model.json": "[" * 500_000,
        "deep.photos/train.json": "[" * 500_000,
    }.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    for name in ("long.yaml", "zeros.csv"):
        with (folder / name).open("wb") as file:
            file.truncate(1 << 32)  # A hole, which takes no room.
    for name in ("packed.npz", "claims.npz"):
        with zipfile.ZipFile(folder / name, "w") as archive:
            with archive.open("classes.npy", "w") as file:
                header = {"descr": "<f4", "fortran_order": False, "shape": (1 << 29,)}
                np.lib.format.write_array_header_1_0(file, header)
            if name == "packed.npz":
                archive.infolist()[0].file_size = 1 << 30
    command = [sys.executable, "-c", CAPPED, folder]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


@pytest.mark.parametrize("name", CAUSES)
def test_past_a_limit(refusals, name):
    assert CAUSES[name] in refusals[name]


def test_at_the_limits(tmp_path):
    Image.new("L", (LONGEST_SIDE, 1)).save(tmp_path / "a.png")
    assert read_image(tmp_path / "a.png").shape == (1, LONGEST_SIDE, 3)
    (tmp_path / "a.yaml").write_text("{a: " * DEEPEST_YAML + "1" + "}" * DEEPEST_YAML)
    assert str(read_yaml(tmp_path / "a.yaml")).count("{") == DEEPEST_YAML
