"""The ground and the sky: one painted panorama, draped over a flat disc and a far wall.

The panorama's rows are slopes as the visitor sees them, so the ground stays sharp up to the horizon
without anisotropic filtering, which software rendering cannot afford.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from zoo_ar.values import Array
from zoo_bodies.paint import mix, noise, ramp, to_bytes

EYE_HEIGHT = 1.6
HORIZON = 150.0
"""Metres to the wall that carries the sky."""
ACROSS, UPWARD = np.radians(60), 0.66
"""The panorama spans this angle left and right, and this slope up and down. Then it mirrors."""
WIDTH, ROWS = 1216, 368

Rgb = tuple[float, float, float]


@dataclass(frozen=True)
class Landscape:
    seed: int = 0
    sun: Rgb = (-0.45, 0.35, 0.82)
    """A unit vector towards the sun."""
    sunlight: Rgb = (0.7, 0.65, 0.55)
    ambient: Rgb = (0.56, 0.58, 0.63)
    sky: Rgb = (0.33, 0.54, 0.86)
    haze: Rgb = (0.8, 0.86, 0.92)
    clouds: float = 0.55
    grass: Rgb = (0.42, 0.5, 0.2)
    soil: Rgb = (0.7, 0.6, 0.43)
    bare: float = 0.36
    """Roughly the share of the ground without grass."""
    trees: int = 36

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Landscape":
        def between(a: Rgb, b: Rgb, share: float, spread: float = 0.03) -> Rgb:
            red, green, blue = mix(a, b, np.array(share)) + rng.uniform(-spread, spread, 3)
            return red, green, blue

        bearing, height, dull = rng.uniform(0, 2 * np.pi), rng.uniform(0.5, 1.3), rng.random() ** 2
        return cls(
            int(rng.integers(1, 2**31)),
            (np.cos(bearing) * np.cos(height), np.sin(bearing) * np.cos(height), np.sin(height)),
            between((0.8, 0.72, 0.6), (0.2, 0.2, 0.2), dull),
            between((0.5, 0.52, 0.56), (0.72, 0.72, 0.74), dull),
            between((0.3, 0.52, 0.88), (0.68, 0.71, 0.76), dull),
            between((0.78, 0.86, 0.94), (0.88, 0.85, 0.8), rng.random(), 0.01),
            rng.random(),
            between((0.26, 0.44, 0.15), (0.68, 0.6, 0.32), rng.random()),
            between((0.5, 0.36, 0.25), (0.78, 0.72, 0.6), rng.random()),
            rng.random(),
            int(rng.integers(4, 70)),
        )

    @property
    def daylight(self) -> Array:
        """The light on level ground."""
        return np.add(self.ambient, np.multiply(self.sunlight, self.sun[2]))

    @property
    def shadow(self) -> float:
        """The share of that light which a shadow takes."""
        return float(1.1 * (1 - np.mean(self.ambient / self.daylight)))

    def panorama(self) -> Array:
        """RGB bytes, with the ground's nearest row first and the top of the sky last."""
        rng = np.random.default_rng(self.seed)
        bearing = np.linspace(-ACROSS, ACROSS, WIDTH, dtype=np.float32)[None]
        slope = ((np.arange(ROWS) + 0.5) * UPWARD / ROWS).astype(np.float32)[:, None]
        ground, sky = self._ground(rng, bearing, slope), self._sky(rng, bearing, slope)
        return np.vstack([ground[::-1], sky])

    def _ground(self, rng: np.random.Generator, bearing: Array, dip: Array) -> Array:
        distance = np.minimum(EYE_HEIGHT / dip, HORIZON)
        x, y = distance * np.cos(bearing), distance * np.sin(bearing)
        # Blades stand upright, so they are painted in view angles, finer with distance.
        near, far = (noise(rng, bearing * k, dip * k * 0.4) for k in (260, 380))
        blades = near * ramp(8, 3, distance) + far * ramp(2, 6, distance) * ramp(25, 7, distance)
        clumps = noise(rng, bearing * 45, np.log(distance) * 22, 2) * ramp(70, 10, distance)
        grain = noise(rng, bearing * 300, dip * 300)
        cover = noise(rng, x * 0.22, y * 0.22, 4) + 0.3 * clumps + 0.25 * blades + 0.2 * grain
        grassy = ramp(-0.9, 0.9, cover + 4 * (0.5 - self.bare))
        dry = ramp(-2, 2.5, noise(rng, x * 0.6, y * 0.6, 2) + 0.4 * blades)
        grass = mix(np.multiply(self.grass, 0.85), np.multiply(self.grass, (1.4, 1.15, 1.3)), dry)
        detail = 0.055 * grain + 0.04 * noise(rng, x * 3, y * 3, 3) * ramp(40, 8, distance)
        detail += grassy * (0.08 * blades + 0.055 * clumps)
        colour = mix(self.soil, grass, grassy) * (1 + detail)[..., None]
        colour *= (0.92 * self.daylight).astype(np.float32)
        return to_bytes(mix(colour, self.haze, haze(distance)))

    def _sky(self, rng: np.random.Generator, bearing: Array, rise: Array) -> Array:
        reach = 1 / (rise[::2] + 0.14)
        puffs = noise(
            rng, reach * np.cos(bearing[:, ::2]), reach * np.sin(bearing[:, ::2]) * 1.5, 5
        )
        cloud = mix((0.98, 0.98, 0.98), (0.76, 0.79, 0.85), ramp(1, 3.5, puffs + 2 * self.clouds))
        sky = mix(self.sky, cloud, ramp(1.2, 2.8, puffs + 2.6 * self.clouds))
        sky = cv2.resize(mix(sky, self.haze, np.exp(-rise[::2] * 7)), (WIDTH, ROWS))
        low = rise[: ROWS // 4]
        leaves = noise(rng, bearing * 110, low * 150, 2)
        hills = 0.045 + 0.014 * noise(rng, bearing * 5, 0 * bearing, 4)
        woods = 0.02 + 0.006 * noise(rng, bearing * 28, 0 * bearing, 3) + 0.0015 * leaves
        slope = mix((0.3, 0.4, 0.45), self.haze, 0.6 + 0.012 * leaves)
        band = mix(sky[: len(low)], slope, ramp(0.002, -0.002, low - hills))
        forest = mix((0.18, 0.27, 0.13), self.haze, 0.33 + 0.05 * leaves)
        sky[: len(low)] = mix(band, forest, ramp(0.002, -0.002, low - woods))
        return to_bytes(sky)


def haze(distance: Array | float) -> Array:
    """The share of haze in the colour of something this many metres away."""
    return 1 - np.exp(-np.asarray(distance) / 330)


def dome() -> tuple[Array, Array]:
    """Vertices (x, y, z, u q, v q, q) and triangles. On the ground q is the distance."""
    near, top = EYE_HEIGHT / UPWARD, EYE_HEIGHT + HORIZON * UPWARD
    rings = [
        (0, 0, 0.3, near),
        (near, 0, 0, near),
        (HORIZON, 0, 0.5 - near / HORIZON / 2, HORIZON),
        (HORIZON, EYE_HEIGHT, 0.5, HORIZON),
        (HORIZON, top, 1, HORIZON),
        (0, top, 0.7, HORIZON),
    ]
    radius, height, v, q = np.array(rings).T
    bearing = np.linspace(-np.pi, np.pi, 37)[:, None]
    x, y = radius * np.cos(bearing), radius * np.sin(bearing)
    u = 0.5 + np.arcsin(np.sin(np.pi / 2 * bearing / ACROSS)) / np.pi
    vertices = np.stack(np.broadcast_arrays(x, y, height, u * q, v * q, q), axis=-1)
    i = np.arange(x.size).reshape(x.shape)
    corners = [i[:-1, :-1], i[:-1, 1:], i[1:, 1:], i[:-1, :-1], i[1:, 1:], i[1:, :-1]]
    return vertices.reshape(-1, 6), np.stack(corners, axis=-1).reshape(-1, 3)
