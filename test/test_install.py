"""An install outside the checkout and with no ROS, its lists of dependencies, and the doctor."""

import ast
import os
import re
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest
from films import film

from zoo_tools import doctor
from zoo_tools.cli import main
from zoo_tools.environment import ROS_PACKAGES

ROOT = Path(__file__).parents[1]
LEFT_OUT = re.compile(r"rclpy|ros_|rosidl|zoo_ar|.*(_msgs|_srvs|_interfaces|\.pth|\.egg-link)$")
ROSDEP = {
    "opencv-python-headless": "opencv",
    "pillow": "pil",
    "pyopengl": "opengl",
    "pyyaml": "yaml",
    "scikit-learn": "sklearn",
}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A new environment, with links to the libraries of this one, and zoo_ar from a wheel."""
    folder = tmp_path_factory.mktemp("install") / "zoo é"
    venv.create(folder, symlinks=True)
    (site,) = folder.glob("lib/*/site-packages")
    for place in (Path(entry) for entry in sys.path if entry.endswith("-packages")):
        for path in place.glob("*"):
            if not LEFT_OUT.match(path.name) and not (site / path.name).exists():
                (site / path.name).symlink_to(path)
    leftovers = shutil.ignore_patterns(".*", "build", "runs", "*.egg-info", "__pycache__")
    source = shutil.copytree(ROOT, folder / "source", ignore=leftovers)
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--no-compile"]
    assert run(folder, "python", "-m", "pip", "install", *offline, source).returncode == 0
    shutil.rmtree(source)
    return folder


def run(folder, program, *words):
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "OMP_NUM_THREADS": "1"}
    command = [folder / "bin" / program, *words]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    print(done.stdout, done.stderr)
    return done


def test_the_install_analyses_and_draws(installed):
    film("zebra", installed)
    words = ["analyze", "zebra.mp4", "--out", "out", "--video", "--export", "bag"]
    assert run(installed, "zoo-ar", *words).returncode == 0
    assert ",zebra," in (installed / "out/zebra/detections.csv").read_text()
    assert (installed / "out/zebra/annotated.mp4").exists()
    words = ["evaluate", "--results", "out/zebra/results", "--truth", "out/zebra/detections.csv"]
    assert "MOTA" in run(installed, "zoo-ar", *words).stdout
    refused = run(installed, "zoo-ar", "launch")
    assert refused.returncode == 2 and "pip install ./standalone" in refused.stderr


def test_the_doctor_names_each_fault_with_its_remedy(installed):
    (link,) = installed.glob("lib/*/site-packages/mcap")
    hidden = link.rename(installed / "hidden")
    try:
        done = run(installed, "zoo-ar", "doctor", "--camera", "unplugged")
    finally:
        hidden.rename(link)
    assert done.returncode == 2
    for line in (
        r"FAULT +libraries +mcap: .*pip install --upgrade mcap numpy==\d",
        rf"ok +models +the networks in {re.escape(str(installed))}/share/zoo_ar/models run",
        r"ok +opengl +\d",
        r"note +ros +the live graph needs ROS 2: source a ROS 2 install, or",
        r"FAULT +cameras +unplugged: no such camera; is it plugged in",
    ):
        assert re.search(line, done.stdout)


def test_the_doctor_outlives_a_broken_model_driver_and_middleware(tmp_path, monkeypatch, capsys):
    pytest.importorskip("rclpy", reason="needs ROS 2: run make setup")
    monkeypatch.delitem(doctor.CHECKS, "libraries")
    monkeypatch.setenv("__EGL_VENDOR_LIBRARY_DIRS", str(tmp_path))
    monkeypatch.setenv("RMW_IMPLEMENTATION", "rmw_absent")
    assert main(["doctor", "--models", str(tmp_path)]) == 2
    said = capsys.readouterr().out
    assert re.search("FAULT +models .*not a model folder.*copy the model folder again", said)
    assert re.search("FAULT +opengl .*apt install libegl1", said)
    assert re.search("FAULT +ros .*check RMW_IMPLEMENTATION", said)


def test_every_dependency_is_listed_for_a_system_ros():
    listed = re.search(r"install_requires=(\[.*?\])", (ROOT / "setup.py").read_text(), re.S)[1]
    needed = {re.match(r"[\w-]+", line)[0] for line in ast.literal_eval(listed)}
    manifest, page = (ROOT / "package.xml").read_text(), (ROOT / "docs/install.md").read_text()
    keys = set(re.findall("<exec_depend>(.*)</exec_depend>", manifest))
    by_pip = {name for name in needed if f"python3-{ROSDEP.get(name, name)}" not in keys}
    assert by_pip == set(re.search("rosdep lacks: (.*) -->", manifest)[1].split())
    assert by_pip <= set(re.search('pip install "numpy==.*', page)[0].split())
    assert needed == set(doctor.LIBRARIES) and keys >= set(ROS_PACKAGES)
