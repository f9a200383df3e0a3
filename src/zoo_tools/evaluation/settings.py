"""The options of `zoo-ar evaluate`."""

from dataclasses import dataclass

from zoo_ar.settings import setting

PARTS = ("photos", "davis", "empty", "species", "clips", "sim")
QUICK = {"max_fps": 10, "max_seconds": 4, "baseline": "false"}


@dataclass(frozen=True)
class EvaluateSettings:
    only: tuple[str, ...] = setting(
        (), f"Some of {', '.join(PARTS)}. Empty means all that DATA has files for."
    )
    peer: str = setting("none", "A detector to measure beside ours.", choices=("none", "detr"))
    folds: int = setting(
        5,
        "Groups of scenes to cross-validate actions on. 1 scores the models as they are, "
        "which is right only for clips that they never learned from.",
        within=(1, 1000),
    )
    baseline: bool = setting(True, "Also cross-validate the thesis's stage 2 on the same boxes.")
    jobs: int = setting(0, "Processes to use. 0 means one for each core.", within=(0, 1024))
    max_fps: float = setting(
        0.0, "Recognise no more frames a second than this. 0 means all.", within=(0, 1000)
    )
    max_seconds: float = setting(
        0.0, "Use only this much of each labelled segment. 0 means all.", within=(0, 1e6)
    )
    match: tuple[str, ...] = setting(
        (), "Use only the videos and photos whose names fit one of these patterns, such as kabr_*."
    )

    @property
    def shortcuts(self) -> list[str]:
        """In words, what makes this less than the full measurement."""
        taken = [
            (self.max_fps, f"at most {self.max_fps:g} frames a second"),
            (self.max_seconds, f"the first {self.max_seconds:g} s of each segment"),
            (self.match, f"only files named {', '.join(self.match)}"),
        ]
        return [words for value, words in taken if value]


@dataclass(frozen=True)
class BagResultsSettings:
    results_topic: str = setting("", "The Detection2DArray topic to score. Empty finds it.")
    frames_from: str = setting("", "The bag with the images, if the results are in another.")
    image_topic: str = setting("", "The images that number the frames. Empty finds them.")
    results_fps: float = setting(
        0.0, "Number a bag's frames by time, at this rate. 0 counts them.", within=(0, 1000)
    )
