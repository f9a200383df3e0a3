"""Short videos of one simulated animal, with their true boxes."""

from contextlib import closing
from functools import cache

from zoo_ar.camera import Camera
from zoo_ar.video import VideoWriter
from zoo_bodies import Resident, Step, Zoo, ZooRenderer, head_pose

SIZE, FPS, FRAMES = (320, 240), 10, 20
CAST = {
    "zebra": ("zebra", "walking", (7, -1), 90),
    "giraffe": ("giraffe", "walking", (13, -1), 90),
    "elephant": ("elephant", "resting", (10, 0), 90),
    "calf": ("elephant", "resting", (11, 1), 70),
}


@cache
def _renderer():
    return ZooRenderer(Zoo([]), Camera.pinhole(*SIZE, 275.0), 0.06)


@cache
def frames(name):
    """Pairs of an image and the animal's box. One that walks goes to the left."""
    species, action, place, heading = CAST[name]
    renderer = _renderer()
    renderer.zoo = Zoo([Resident(species, place, heading, [Step(action, 4)])], seconds=3)
    moments = [(n / FPS, head_pose(n / FPS)) for n in range(FRAMES)]
    return [(renderer.render(*at)[0], renderer.truth(*at).animals[0].box) for at in moments]


def film(name, folder):
    folder.mkdir(parents=True, exist_ok=True)
    with closing(VideoWriter(folder / f"{name}.mp4", SIZE, FPS)) as video:
        for index, (image, _) in enumerate(frames(name)):
            video.write(index / FPS, image)
    return folder / f"{name}.mp4"
