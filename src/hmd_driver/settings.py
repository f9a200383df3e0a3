"""hmd_driver's parameters."""

from dataclasses import dataclass

from zoo_ar.settings import setting


@dataclass(frozen=True)
class DriverSettings:
    source: str = setting(
        "sim", "sim, a video, an image folder, a camera, or none if other nodes publish the images."
    )
    right_source: str = setting("", "The right eye's camera, if it is a device of its own.")
    layout: str = setting(
        "auto",
        "auto takes a picture at least 2.5 times as wide as high for two eyes.",
        choices=("auto", "mono", "side_by_side"),
    )
    swap_eyes: bool = setting(False, "Exchange the left and the right picture.")
    loop: bool = setting(False, "Start a video or folder again when it ends.")
    duration: float = setting(0.0, "End after this many seconds; 0 never does.", within=(0, 1e7))
    fps: float = setting(
        0.0,
        "Frames a second. 0 is a camera's own rate, 30 for a folder, 15 for sim.",
        within=(0, 500),
    )
    width: int = setting(0, "The camera's picture width; 0 is its own.", within=(0, 8192))
    height: int = setting(0, "The camera's picture height; 0 is its own.", within=(0, 8192))
    pixel_format: str = setting("", "The camera's format: YUYV or MJPG. Empty is its own.")
    calibration: str = setting("", "A folder with left.yaml and, for stereo, right.yaml.")
    tracker: str = setting(
        "auto",
        "Where the pose comes from. auto is the source's own pose, or else the image.",
        choices=("auto", "image", "opentrack", "xrlinuxdriver", "wrap920", "topic", "none"),
    )
    tracker_host: str = setting("127.0.0.1", "The address that OpenTrack packets are taken on.")
    tracker_port: int = setting(4242, "The UDP port for OpenTrack packets.", within=(1, 65535))
    tracker_device: str = setting("", "The Wrap 920's hidraw device. Empty finds it.")
    tracker_calibration: str = setting("", "The Wrap 920's own calibration file.")
    pose_topic: str = setting("pose", "The PoseStamped topic for tracker:=topic.")
    virtual_yaw: float = setting(
        0.0, "Degrees that a virtual head swings sideways.", within=(0, 20)
    )
    virtual_pitch: float = setting(0.0, "Degrees that it nods.", within=(0, 20))
    virtual_roll: float = setting(0.0, "Degrees that it tilts.", within=(0, 20))
    virtual_rate: float = setting(30.0, "Its top speed in degrees a second.", within=(1, 300))
    virtual_tremor: float = setting(0.1, "Degrees of tremor on top of a swing.", within=(0, 2))
    wait_for: tuple[str, ...] = setting(
        (), "Nodes that must listen before a file or sim starts. The launcher fills it in."
    )
