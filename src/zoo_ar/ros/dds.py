"""Fits the shipped Fast DDS profile to this ROS version, and to the graph's camera."""

import os
import socket
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from importlib.metadata import distributions
from pathlib import Path
from tempfile import NamedTemporaryFile

from zoo_ar.errors import ZooError
from zoo_ar.files import shipped

PROFILES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
UDP_TOPICS = "ZOO_AR_UDP_TOPICS"
"""The variable that names, with spaces between them, the topics to be read over UDP.

Fast DDS never frees what it has put in shared memory for a reader that was then killed. A few
kills clog another driver's default 512 KB, and its images then reach nobody.
"""
UDP_READER = """<data_reader profile_name="{topic}">
<unicastLocatorList><locator><udpv4>{address}</udpv4></locator></unicastLocatorList>
</data_reader>"""
OWN_PORTS = range(61000, 65536)
"""Above those that Linux hands out. Behind a firewall, only DDS's usual ports may be open."""
LATE_GREETING = """<throughputController>
<bytesPerPeriod>2000000000</bytesPerPeriod><periodMillisecs>1000</periodMillisecs>
</throughputController>"""
"""Jazzy's Fast DDS greets its peers before it listens, and a missed answer costs 3 s.

This limit, which is never reached, moves the greeting to a thread that starts later.
Fast DDS 3 would refuse the element, and with it the whole profile.
"""


def udp_topics() -> list[str]:
    return os.environ.get(UDP_TOPICS, "").split()


def fitted(profile: Path, distro: str, topics: Sequence[str]) -> str:
    address = ""
    if topics and profile.stem == "local":
        address = f"<address>127.0.0.1</address><port>{_own_port()}</port>"
    readers = "".join(UDP_READER.format(topic=topic, address=address) for topic in topics)
    text = profile.read_text().replace("</profiles>", readers + "</profiles>")
    return text.replace("</rtps>", LATE_GREETING + "</rtps>") if distro == "jazzy" else text


@contextmanager
def fitted_profile() -> Iterator[None]:
    """A node that is made in this block reads the fitted profile. The user's own is left alone."""
    with ExitStack() as stack:
        for name in PROFILES:
            profile = Path(os.environ.get(name, ""))
            if profile.parent == shipped("config/dds"):
                file = stack.enter_context(NamedTemporaryFile("w", suffix=".xml"))
                file.write(fitted(profile, _distro(), udp_topics()))
                file.flush()
                os.environ[name] = file.name
                stack.callback(os.environ.update, {name: str(profile)})
        yield


def _own_port() -> int:
    """A port at which nothing arrives that was meant for a killed node.

    A reliable reader that first hears the tail of someone else's frame can spin for ever.
    """
    for index in range(os.getpid(), os.getpid() + len(OWN_PORTS)):
        with suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as probe:
            probe.bind(("127.0.0.1", port := OWN_PORTS[index % len(OWN_PORTS)]))
            return port
    raise ZooError("no UDP port can be opened on 127.0.0.1; is the loopback interface up?")


def _distro() -> str:
    """ROS from PyPI names none, and `standalone/` pins it to Jazzy."""
    if any(distributions(name="zoo-ar-standalone")):
        return "jazzy"
    return os.environ.get("ROS_DISTRO", "")
