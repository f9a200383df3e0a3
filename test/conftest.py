import os
import shutil
import subprocess
from pathlib import Path

import pytest


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "graph" in item.fixturenames or item.path.stem.endswith("_live"):
            item.add_marker("live")


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("ZOO_AR_DATA"):
        pytest.skip("needs the real data: set ZOO_AR_DATA")
    return Path(os.environ["ZOO_AR_DATA"])


@pytest.fixture
def graph():
    from graph import running_graph

    with running_graph() as running:
        yield running


@pytest.fixture(scope="session")
def zoo_video(tmp_path_factory):
    """Three seconds, side by side, of a simulated elephant that walks left before a moving head."""
    import numpy as np

    from zoo_ar.camera import Camera
    from zoo_ar.video import VideoWriter
    from zoo_bodies import Resident, Step, Zoo, ZooRenderer, head_pose

    zoo = Zoo([Resident("elephant", (10, -2), 90, [Step("walking", 20)], seed=5)])
    renderer = ZooRenderer(zoo, Camera.pinhole(640, 480, 550), 0.06)
    path = tmp_path_factory.mktemp("video") / "zoo é.mp4"
    video = VideoWriter(path, (1280, 480), 15)
    for time in np.arange(45) / 15:
        video.write(time, np.hstack(renderer.render(time, head_pose(time))))
    video.close()
    return path


@pytest.fixture
def hosts():
    """Command prefixes for two wired network namespaces, each with its own /dev/shm."""
    if os.geteuid() or not shutil.which("ip"):
        pytest.skip("needs root and iproute2")
    names = [f"zoo{os.getpid()}{side}" for side in "ab"]
    try:
        steps = [f"netns add {name}" for name in names]
        steps.append(f"link add wire netns {names[0]} type veth peer name wire netns {names[1]}")
        for number, name in enumerate(names, 1):
            setup = ("link set lo up", "link set wire up", f"addr add 10.77.0.{number}/24 dev wire")
            steps += [f"-n {name} {step}" for step in (*setup, "route add default dev wire")]
        for step in steps:
            if subprocess.run(["ip", *step.split()]).returncode:
                pytest.skip("network namespaces are not allowed here")
        own_memory = ["sh", "-c", 'mount -t tmpfs none /dev/shm && exec "$@"', "-"]
        yield [["ip", "netns", "exec", name, *own_memory] for name in names]
    finally:
        for name in names:
            subprocess.run(["ip", "netns", "delete", name])
