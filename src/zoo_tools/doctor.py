"""The checks of `zoo-ar doctor`. Each has a process of its own, as a bad driver can crash one."""

import importlib.util
import os
import platform
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path

from zoo_ar.errors import USER_FAULT, ZooError
from zoo_tools.environment import missing_ros, node_environment

OK, NOTE, FAULT = "ok", "note", "FAULT"
Findings = Iterator[tuple[str, str]]
PATIENCE, FIRST_MESSAGE = 120, 10
"""Seconds for a whole check, and for a camera or a topic to deliver."""
SHARED_MEMORY = 256 << 20
"""What a graph of six nodes takes with the shipped Fast DDS profiles."""
LIBRARIES = {
    **{name: name for name in ("numpy", "glfw", "imufusion", "jinja2", "joblib", "matplotlib")},
    **{name: name for name in ("mcap", "openvino", "rosbags", "scipy", "tqdm", "zstandard")},
    "opencv-python-headless": "cv2",
    "pillow": "PIL.Image",
    "pyopengl": "OpenGL",
    "pyyaml": "yaml",
    "scikit-learn": "sklearn",
}
"""The module of each package of setup.py."""
GUIDE = "docs/install.md has the steps"


def examine(arguments: Mapping[str, Sequence[str]]) -> int:
    """Print each check's findings. Returns the exit status, which notes leave at 0."""
    environment, faults = os.environ | node_environment(os.environ, network=False), 0
    for name in CHECKS:
        for verdict, text in _apart(name, arguments.get(name, ()), environment):
            print(f"{verdict:6} {name:10} {text}", flush=True)
            faults += verdict == FAULT
    return USER_FAULT if faults else 0


def _apart(name: str, arguments: Sequence[str], environment: dict[str, str]) -> Findings:
    command = [sys.executable, "-m", __name__, name, *arguments]
    try:
        done = subprocess.run(
            command, env=environment, capture_output=True, errors="replace", timeout=PATIENCE
        )
    except subprocess.TimeoutExpired:
        yield FAULT, f"no answer in {PATIENCE} s; {CHECKS[name][1]}"
        return
    for verdict, _, text in (line.partition("\t") for line in done.stdout.splitlines()):
        if verdict in (OK, NOTE, FAULT):
            yield verdict, text
    if done.returncode:
        said = done.stderr.strip().rpartition("\n")[2]
        cause = said if done.returncode > 0 else f"it crashed with signal {-done.returncode}"
        yield FAULT, f"{cause}; {CHECKS[name][1]}"


def libraries() -> Findings:
    import numpy

    pin, faults = f"numpy=={numpy.__version__}", []
    for package, module in LIBRARIES.items():
        try:
            # The inference module is what keeps OpenVINO from reporting its import.
            importlib.import_module("zoo_ar.inference" if module == "openvino" else module)
        except Exception as error:  # A binary for another NumPy fails in many ways.
            cause = str(error).strip().partition("\n")[0]
            faults.append(f"{package}: {cause}; run: pip install --upgrade {package} {pin}")
    yield from ((FAULT, fault) for fault in faults)
    if not faults:
        import cv2

        if not cv2.__version__.startswith("4."):
            yield FAULT, f"OpenCV is not 4; run: pip install 'opencv-python-headless<5' {pin}"
        versions = (platform.python_version(), numpy.__version__, cv2.__version__)
        yield OK, "Python {}, NumPy {}, OpenCV {}".format(*versions)


def models(folder: str) -> Findings:
    from cascade_node.models import load_models
    from overlay_node.guide import Guide
    from zoo_ar.files import shipped

    try:
        loaded = load_models(folder or shipped("models"))
        Guide()
        shipped("config/fonts/DejaVuSans.ttf")
    except ZooError as error:
        raise ZooError(f"{error}; {CHECKS['models'][1]}") from None
    yield OK, f"the networks in {loaded.folder} run, and fit their SVMs"


def opengl() -> Findings:
    from zoo_ar.gl import GL, INSTALL_MESA, Framebuffer, OffscreenContext

    OffscreenContext()
    target = Framebuffer(1, 1)
    GL.glClearColor(1, 1, 1, 1)
    GL.glClear(GL.GL_COLOR_BUFFER_BIT)
    if not target.read().all():
        raise ZooError(f"OpenGL draws nothing; run: {INSTALL_MESA}")
    yield OK, " on ".join(GL.glGetString(key).decode() for key in (GL.GL_VERSION, GL.GL_RENDERER))
    if not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        yield NOTE, "no screen, so no window; set DISPLAY, or launch with video:=FILE.mp4"


def ros() -> Findings:
    distro = os.environ.get("ROS_DISTRO")
    if remedy := missing_ros(os.environ):
        yield FAULT if distro or importlib.util.find_spec("rclpy") else NOTE, remedy
        return
    if distro and importlib.util.find_spec("ros_wheels_bootstrapper"):
        raise ZooError("a sourced ROS meets the ROS wheels of `make setup`; use a fresh shell")
    import rclpy
    from vision_msgs.msg import Detection2DArray

    rclpy.init()
    node, heard = rclpy.create_node(f"zoo_ar_doctor_{os.getpid()}"), list[object]()
    node.create_subscription(Detection2DArray, "~/check", heard.append, 1)
    publisher = node.create_publisher(Detection2DArray, "~/check", 1)
    deadline = time.monotonic() + FIRST_MESSAGE
    while not heard and time.monotonic() < deadline:
        publisher.publish(Detection2DArray())
        rclpy.spin_once(node, timeout_sec=0.1)
    middleware = rclpy.get_rmw_implementation_identifier()
    node.destroy_node()
    rclpy.shutdown()
    if not heard:
        raise ZooError(f"{middleware} delivers no messages; {CHECKS['ros'][1]}")
    yield OK, f"{distro or 'ROS 2 from PyPI'}: {middleware} delivers a detection"
    if (free := shutil.disk_usage("/dev/shm").free) < SHARED_MEMORY:
        remedy = "run 'fastdds shm clean', or start the container with --shm-size=512m"
        yield FAULT, f"/dev/shm has only {free >> 20} MB free, so frames get lost; {remedy}"


def cameras(source: str) -> Findings:
    """Only a camera that is asked for is switched on."""
    if source:
        yield _picture(source)
        return
    devices = sorted(Path("/dev").glob("video*"))
    if not devices:
        yield NOTE, "none found; plug one in, or launch with source:=sim, a video or a bag"
    for path in devices:
        if os.access(path, os.R_OK | os.W_OK):
            yield OK, f"{path} may be opened; try it with --camera {path}"
        else:
            yield (
                FAULT,
                f"{path}: no permission; run 'sudo usermod -aG video $USER' and log in anew",
            )


def _picture(source: str) -> tuple[str, str]:
    from hmd_driver.cameras import LiveCameras

    deadline = time.monotonic() + FIRST_MESSAGE
    with closing(LiveCameras([source], 0, 0, 0, "", lambda _: None)) as camera:
        while time.monotonic() < deadline:
            if frame := camera.read(timeout=0.1):
                return OK, f"{source} gives {frame.left.shape[1]}×{frame.left.shape[0]}"
    return FAULT, f"{source} opens but gives no picture; {CHECKS['cameras'][1]}"


CHECKS: dict[str, tuple[Callable[..., Findings], str]] = {
    "libraries": (libraries, f"install the libraries again: {GUIDE}"),
    "models": (models, "copy the model folder again, or install zoo_ar again"),
    "opengl": (opengl, "update the graphics driver, or set LIBGL_ALWAYS_SOFTWARE=1"),
    "ros": (ros, "check RMW_IMPLEMENTATION and ROS_DOMAIN_ID, and that loopback is up"),
    "cameras": (cameras, "plug it straight into another USB port"),
}
"""Each check, with what to try when it fails for no cause that it knows."""

if __name__ == "__main__":
    try:
        for finding in CHECKS[sys.argv[1]][0](*sys.argv[2:]):
            print(*finding, sep="\t", flush=True)
    except ZooError as error:
        print(FAULT, error, sep="\t")
    except ModuleNotFoundError as error:
        print(FAULT, f"{error}; {CHECKS['libraries'][1]}", sep="\t")
