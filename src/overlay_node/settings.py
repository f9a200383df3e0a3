"""overlay_node's parameters."""

from dataclasses import dataclass

from zoo_ar.settings import setting


@dataclass(frozen=True)
class OverlaySettings:
    display: str = setting(
        "auto",
        "Where to draw. auto is a window if there is a screen; none draws off screen.",
        choices=("auto", "window", "fullscreen", "none"),
    )
    monitor: str = setting("", "The full-screen monitor's name or number. Empty is the primary.")
    display_width: int = setting(1024, "Both eyes' width, unless full screen.", within=(128, 8192))
    display_height: int = setting(768, "The height, unless full screen.", within=(96, 8192))
    eyes: str = setting("side_by_side", "Both eyes, or the left.", choices=("side_by_side", "mono"))
    stretched: bool = setting(False, "The headset stretches each half to the full width.")
    see_through: bool = setting(False, "Draw labels on black, for optical see-through glasses.")
    display_fov: float = setting(
        40.0, "See-through: one eye's horizontal field of view, in degrees.", within=(10, 140)
    )
    eye_distance: float = setting(
        0.063, "See-through: metres between the wearer's eyes.", within=(0, 0.1)
    )
    cards: bool = setting(True, "Open a card of facts on the animal that is looked at.")
    guide: str = setting("", "A YAML file of names, words and facts, over the shipped guide.")
    font: str = setting("", "A TrueType or OpenType font, in place of DejaVu Sans.")
    video: str = setting("", "Also save the overlay to this new .mp4 file.")
