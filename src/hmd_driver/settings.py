"""hmd_driver's parameters."""

from dataclasses import dataclass
from pathlib import Path

from zoo_ar.bags.files import is_bag
from zoo_ar.settings import setting


@dataclass(frozen=True)
class InputSettings:
    """How pictures are read, live or offline."""

    image_topic: str = setting("", "A bag's left or only image topic. Empty finds it.")
    right_topic: str = setting("", "A bag's right image topic, or none. Empty finds it.")
    pose_topic: str = setting(
        "", "A bag's pose topic, or none; empty finds it. For tracker:=topic, empty is 'pose'."
    )
    calibration: str = setting("", "A folder with left.yaml and, for stereo, right.yaml.")
    layout: str = setting(
        "auto",
        "auto takes a picture at least 2.5 times as wide as high for two eyes.",
        choices=("auto", "mono", "side_by_side"),
    )
    swap_eyes: bool = setting(False, "Exchange the left and the right picture.")
    fps: float = setting(
        0.0,
        "Frames a second. 0 is a camera's own rate, 30 for a folder, 15 for sim.",
        within=(0, 500),
    )


@dataclass(frozen=True)
class ReplaySettings:
    loop: bool = setting(False, "Start a video, folder or bag again when it ends.")
    duration: float = setting(0.0, "End after this many seconds; 0 never does.", within=(0, 1e7))
    rate: float = setting(1.0, "How many times as fast a bag is played.", within=(0.01, 100))
    start_offset: float = setting(0.0, "Seconds of a bag that are skipped.", within=(0, 1e7))
    clock: bool = setting(True, "Publish a bag's time on /clock.")
    recorded_results: bool = setting(False, "Also play the results that a bag holds.")
    lead_in: float = setting(
        3.3,
        "The least seconds from the start to the first frame of a file that plays once. "
        "Fast DDS can take 3 s to find a subscriber, which would miss those frames.",
        within=(0, 600),
    )
    wait_for: tuple[str, ...] = setting(
        (), "Nodes that must listen before a file or sim starts. The launcher fills it in."
    )


@dataclass(frozen=True)
class DriverSettings(ReplaySettings, InputSettings):
    source: str = setting(
        "sim",
        "sim, a video, an image folder, a bag, a camera, or none if other nodes publish images.",
    )
    right_source: str = setting("", "The right eye's camera, if it is a device of its own.")
    width: int = setting(0, "The camera's picture width; 0 is its own.", within=(0, 8192))
    height: int = setting(0, "The camera's picture height; 0 is its own.", within=(0, 8192))
    pixel_format: str = setting("", "The camera's format: YUYV or MJPG. Empty is its own.")
    tracker: str = setting(
        "auto",
        "Where the pose comes from. auto is the source's own pose, or else the image.",
        choices=("auto", "image", "opentrack", "xrlinuxdriver", "wrap920", "topic", "none"),
    )
    tracker_host: str = setting("127.0.0.1", "The address that OpenTrack packets are taken on.")
    tracker_port: int = setting(4242, "The UDP port for OpenTrack packets.", within=(1, 65535))
    tracker_device: str = setting("", "The Wrap 920's hidraw device. Empty finds it.")
    tracker_calibration: str = setting("", "The Wrap 920's own calibration file.")
    virtual_yaw: float = setting(
        0.0, "Degrees that a virtual head swings sideways.", within=(0, 20)
    )
    virtual_pitch: float = setting(0.0, "Degrees that it nods.", within=(0, 20))
    virtual_roll: float = setting(0.0, "Degrees that it tilts.", within=(0, 20))
    virtual_rate: float = setting(30.0, "Its top speed in degrees a second.", within=(1, 300))
    virtual_tremor: float = setting(0.1, "Degrees of tremor on top of a swing.", within=(0, 2))

    @property
    def plays_bag(self) -> bool:
        return self.source not in ("sim", "none") and is_bag(Path(self.source).expanduser())

    @property
    def swing(self) -> tuple[float, float, float]:
        return self.virtual_yaw, self.virtual_pitch, self.virtual_roll
