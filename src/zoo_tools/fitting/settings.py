"""What `zoo-ar posture fit` can be told."""

from dataclasses import dataclass

from zoo_ar.settings import setting


@dataclass(frozen=True)
class FitSettings:
    body: str = setting(
        "human", "What the silhouettes show.", choices=("human", "zebra", "giraffe", "elephant")
    )
    height: float = setting(
        0.0, "Metres from sole to crown when standing. 0 measures it.", within=(0, 10)
    )
    particles: int = setting(200, "Poses tried in each layer.", within=(16, 5000))
    layers: int = setting(5, "Rounds of annealing for each frame.", within=(1, 100))
    alpha: float = setting(
        0.5,
        "The weight of body outside the silhouette. Silhouette that is left bare has the rest.",
        within=(0.05, 0.95),
    )
    fps: float = setting(30.0, "The rate of image folders.", within=(0.1, 1000))
    seed: int = setting(0, "Starts the random numbers.", within=(0, 1e9))
