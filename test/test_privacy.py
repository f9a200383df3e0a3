"""By default nothing leaves the machine. Each test has two network namespaces, joined by a wire."""

import json
import os
import pkgutil
import signal
import subprocess
import sys

import cv2
import pytest
from films import film, frames
from graph import ZOO_AR, children

from zoo_tools import commands

FIRST, SECOND = "10.77.0.1", "10.77.0.2"
WATCHED = """
import json, socket, subprocess, sys
from contextlib import suppress
from pathlib import Path

def sent():
    "Packets on the wire, to which every address is routed, and IPv6 ones that found no route."
    wire = Path("/proc/net/dev").read_text().partition("wire:")[2].split()
    ipv6 = Path("/proc/net/snmp6")
    counts = ipv6.read_text().partition("Ip6OutNoRoutes")[2] if ipv6.exists() else "0"
    return int(wire[9]) + int(counts.split()[0])

with suppress(FileNotFoundError):  # The kernel would announce itself.
    Path("/proc/sys/net/ipv6/conf/wire/disable_ipv6").write_text("1")
before, seen = sent(), {}
from zoo_tools.cli import main
for line in sys.argv[1:]:
    if line.startswith("record"):  # It needs something to record.
        player = subprocess.Popen([sys.executable, "-m", "zoo_tools", "play", "bag", "--loop"])
    seen[line] = [main(line.split()), sent() - before]
player.terminate()
player.wait()
with suppress(OSError):
    socket.getaddrinfo("control.invalid", 80)
Path("seen.json").write_text(json.dumps([seen, sent() - before]))
"""
FINISHED = [
    "doctor",
    "analyze zebra.mp4 --out out --video --export bag",
    "evaluate --results out/zebra/detections.csv --truth out/zebra/detections.csv --out scores",
    "launch source:=zebra.mp4 display:=none posture_node:=true record:=bag",
    "play bag --rate 4",
    "posture analyze zebra.mp4 --out postures",
    "record again --duration 0.2",
]
REFUSED = [  # For want of data, once their libraries are loaded.
    "teach species okapi photos --out taught",
    "calibrate photos --board 9x6 --square 0.02 --out lens",
    "train photos --out trained",
    "thesis train photos --out trained",
]
PEEK = """
import rclpy, sys, time
rclpy.init()
node, deadline = rclpy.create_node("peek"), time.monotonic() + float(sys.argv[1])
while time.monotonic() < deadline and "hmd_driver" not in node.get_node_names():
    rclpy.spin_once(node, timeout_sec=0.1)
print("hmd_driver" in node.get_node_names())
node.destroy_node()
rclpy.shutdown()
"""


@pytest.fixture
def untouched(tmp_path):
    """A new user's environment. Some libraries keep quiet where CI is set."""
    kept = ("PATH", "PYTHONPATH", "LD_LIBRARY_PATH", "AMENT_PREFIX_PATH", "ROS_DISTRO")
    return {name: os.environ[name] for name in kept if name in os.environ} | {"HOME": str(tmp_path)}


def test_no_command_sends_a_packet(hosts, untouched, tmp_path):
    names = {module.name for module in pkgutil.iter_modules(commands.__path__)}
    assert {line.split()[0] for line in FINISHED + REFUSED} == names
    film("zebra", tmp_path)
    (tmp_path / "photos").mkdir()
    cv2.imwrite(str(tmp_path / "photos/a.png"), frames("zebra")[0][0])
    (tmp_path / "resolv.conf").write_text(f"nameserver {SECOND}\noptions timeout:1 attempts:1\n")
    resolver = ["sh", "-c", 'mount --bind resolv.conf /etc/resolv.conf && exec "$@"', "-"]
    command = [*hosts[0], *resolver, sys.executable, "-c", WATCHED, *REFUSED, *FINISHED]
    subprocess.run(command, cwd=tmp_path, env=untouched, check=True, timeout=300)
    seen, with_a_lookup = json.loads((tmp_path / "seen.json").read_text())
    assert seen == {line: [2 * (line in REFUSED), 0] for line in FINISHED + REFUSED}
    assert with_a_lookup > 0


def test_another_host_sees_the_graph_only_once_it_is_opened(hosts, untouched, graph, tmp_path):
    def sees(host, seconds):
        searching = {"ROS_STATIC_PEERS": FIRST} if host in hosts else {}
        command = [*host, sys.executable, "-c", PEEK, str(seconds)]
        return b"True" in subprocess.check_output(command, env=untouched | searching)

    graph.environment = untouched
    words = [*hosts[0], *ZOO_AR, "launch", f"source:={film('zebra', tmp_path)}", "loop:=true"]
    words += [f"{name}_node:=false" for name in ("flow", "cascade", "overlay")]
    private = graph.start(words)
    graph.until(lambda: "hmd_driver" in children(private))
    assert sees(["nsenter", "--net", "--mount", f"--target={private.pid}"], 60)
    assert not sees(hosts[1], 4)
    os.killpg(private.pid, signal.SIGINT)
    assert graph.finish(private) == 0
    graph.start([*words, "network:=true"])
    assert sees(hosts[1], 60)
