"""Training material from random simulated zoos. None of them is the demo's."""

from collections.abc import Iterator

import numpy as np

from hmd_driver.sources import SIM_BASELINE, SIM_FOCAL, SIM_SIZE
from zoo_ar.camera import Camera
from zoo_ar.values import Frame
from zoo_bodies import Sighting, Zoo, ZooRenderer, head_pose
from zoo_tools.train.photos import Photo

CAMERA = Camera.pinhole(*SIM_SIZE, SIM_FOCAL)
FEWEST_PIXELS = 150
Scene = Iterator[tuple[Frame, list[Sighting]]]


def scenes(seeds: range, times: list[float]) -> Iterator[tuple[int, Scene]]:
    """For each seed, what a moving head sees at these times."""
    renderer = ZooRenderer(Zoo.random(seeds[0]), CAMERA, SIM_BASELINE)

    def scene(seed: int) -> Scene:
        renderer.zoo = Zoo.random(seed)
        for time in times:
            pose = head_pose(time + 7.0 * seed)
            seen = [s for s in renderer.truth(time, pose).animals if s.mask.sum() >= FEWEST_PIXELS]
            yield Frame(time, renderer.render(time, pose)[0]), seen

    return ((seed, scene(seed)) for seed in seeds)


def rendered_photos(count: int) -> list[tuple[Photo, list[Sighting]]]:
    """Two moments of each of `count` zoos."""
    photos = []
    for seed, scene in scenes(range(count), [0.6, 2.4]):
        for frame, seen in scene:
            found = np.array([animal.box for animal in seen], float).reshape(-1, 4)
            species = tuple(animal.species for animal in seen)
            photos.append((Photo(f"render-{seed}", frame.left, found, species=species), seen))
    return photos
