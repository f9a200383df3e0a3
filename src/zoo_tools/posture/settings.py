"""The options of `zoo-ar posture train` and `experiments`."""

from dataclasses import dataclass

from zoo_ar.settings import setting

PARTS = ("poses", "fallen", "quadruped")


@dataclass(frozen=True)
class PostureTraining:
    samples: int = setting(80_000, "Silhouettes drawn for each network.", within=(200, 5e6))
    steps: int = setting(12_000, "Training steps of each network.", within=(1, 1e7))
    seed: int = setting(0, "The seed of everything random.", within=(0, 1e6))


@dataclass(frozen=True)
class PostureExperiments:
    parts: tuple[str, ...] = setting(PARTS, "What to run.")
    bodies: int = setting(7, "Bodies in each synthetic set.", within=(1, 50))
    turns: int = setting(10, "Headings at each place of the grid.", within=(1, 36))
    steps: int = setting(1500, "Training steps of each network.", within=(1, 1e7))
