"""bag_recorder's parameters."""

from dataclasses import dataclass

from zoo_ar.settings import setting


@dataclass(frozen=True)
class RecorderSettings:
    record: str = setting("", "A new folder to record a bag into. Empty records nothing.")
    record_images: str = setting(
        "compressed",
        "compressed is JPEG; lossless keeps the images as they were published.",
        choices=("compressed", "lossless", "none"),
    )
    record_storage: str = setting(
        "mcap", "sqlite3 is the form that Humble opens as it comes.", choices=("mcap", "sqlite3")
    )
    record_topics: tuple[str, ...] = setting(
        (), "Topics to record beside the headset's and the results."
    )
    record_duration: float = setting(
        0.0, "End this many seconds after the first message; 0 never does.", within=(0, 1e7)
    )
