"""The environment that the nodes run in: private, fast, and not fighting over cores."""

import importlib.util
from collections.abc import Mapping

from zoo_ar.files import shipped
from zoo_ar.ros.dds import PROFILES

RANGE, LOCALHOST_ONLY = "ROS_AUTOMATIC_DISCOVERY_RANGE", "ROS_LOCALHOST_ONLY"
SET_BY_ROS = {RANGE: "SUBNET", LOCALHOST_ONLY: "0"}
"""What sourcing a ROS install sets. There, these values say nothing of the user's wish."""
TUNING = {
    "MALLOC_MMAP_THRESHOLD_": "33554432",  # Keeps image buffers from being mapped anew each frame.
    "MALLOC_TRIM_THRESHOLD_": "134217728",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "LP_NUM_THREADS": "0",
    "PYTHONUNBUFFERED": "1",
}

ROS_PACKAGES = (
    *("rclpy", "diagnostic_msgs", "geometry_msgs", "rosgraph_msgs", "sensor_msgs", "std_srvs"),
    *("tf2_msgs", "vision_msgs", "visualization_msgs"),
)


def missing_ros(current: Mapping[str, str]) -> str:
    """What the live graph lacks and how to get it, or nothing."""
    missing = [name for name in ROS_PACKAGES if not importlib.util.find_spec(name)]
    if not missing:
        return ""
    remedy = "source a ROS 2 install, or run 'pip install ./standalone' in zoo_ar's folder"
    if distro := current.get("ROS_DISTRO"):
        packages = (f"ros-{distro}-{name.replace('_', '-')}" for name in missing)
        remedy = f"run 'sudo apt install {' '.join(packages)}', and use the Python that ROS uses"
    needs = "ROS 2" if "rclpy" in missing else ", ".join(missing)
    return f"the live graph needs {needs}: {remedy}"


def node_environment(current: Mapping[str, str], network: bool) -> dict[str, str]:
    """The variables to add to `current`. The user's own choice of discovery is kept."""
    added = {name: value for name, value in TUNING.items() if name not in current}
    distro = current.get("ROS_DISTRO", "")
    chosen = {
        name: value
        for name in (RANGE, LOCALHOST_ONLY, "ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER")
        if (value := current.get(name)) and not (distro and value == SET_BY_ROS.get(name))
    }
    local = not network and chosen.items() <= {(RANGE, "LOCALHOST"), (LOCALHOST_ONLY, "1")}
    fast_dds = "fastrtps" in (current.get("RMW_IMPLEMENTATION") or "fastrtps")
    ours = fast_dds and not any(current.get(name) for name in PROFILES)
    if ours:
        profile = shipped(f"config/dds/{'local' if local else 'network'}.xml")
        added[PROFILES[distro not in ("", "humble", "iron", "jazzy")]] = str(profile)
    if network:
        added |= {RANGE: "SUBNET", LOCALHOST_ONLY: ""}
    elif local and ours:
        # The profile binds to loopback. ROS's LOCALHOST would add sockets on every interface.
        added |= {RANGE: "SYSTEM_DEFAULT", LOCALHOST_ONLY: ""}
    elif local:
        added |= {LOCALHOST_ONLY: "1"} if distro == "humble" else {RANGE: "LOCALHOST"}
    return added
