"""Names the system packages that `make setup` lacks, with the command that installs them."""

import ctypes.util
import importlib.util
import os
import platform
import shutil
import sys
import sysconfig
from pathlib import Path

if os.environ.get("ROS_DISTRO"):
    sys.exit("A ROS install is sourced. Build with colcon (docs/install.md), or use a fresh shell.")
if (sys.platform, platform.machine()) != ("linux", "x86_64"):
    sys.exit("The ROS 2 wheels need Linux on x86-64. See docs/install.md.")
if not (3, 10) <= sys.version_info[:2] <= (3, 14):
    sys.exit(
        f"The ROS 2 wheels are for Python 3.10 to 3.14, and this is {platform.python_version()}. "
        "Install python3.14, or name another: make setup PYTHON=python3.12"
    )

PRESENT = {
    "g++": shutil.which("g++"),
    "python3-dev": Path(sysconfig.get_paths()["include"], "Python.h").exists(),
    "python3-venv": importlib.util.find_spec("ensurepip"),
    "libegl1 libgl1-mesa-dri": ctypes.util.find_library("EGL"),
    "libgl1 libopengl0": ctypes.util.find_library("OpenGL"),
}
if missing := [package for package, present in PRESENT.items() if not present]:
    sys.exit(
        f"System packages are missing. Install them with: sudo apt install {' '.join(missing)}"
    )
