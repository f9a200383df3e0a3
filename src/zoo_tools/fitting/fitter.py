"""Follows one body from frame to frame, and searches for it at the start or when it is lost."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from posture_node.room import Room
from zoo_ar.values import Array
from zoo_tools.fitting.annealing import anneal
from zoo_tools.fitting.likelihood import Likelihood
from zoo_tools.fitting.rig import ANGLES, HEADING, LEAN, PLACE, SHAPE, SIZE, Rig
from zoo_tools.fitting.settings import FitSettings

MOMENTUM = 0.7
"""The share of a joint's speed that is expected to last into the next frame."""
STIFFNESS = 0.002
"""The cost of a joint that is one radian from rest. It settles what no view can see."""
HOVERING = 2.0
"""With one view, the cost of a body that is its own height above or below the floor."""
LOST = 0.12
"""A cost this far above the usual one starts a search."""
LONGEST_GAP = 0.5
"""Seconds between frames over which a pose is followed, and the least between two searches."""
REACHING = 0.15
"""Alpha in a limb's search. At 0.5 a limb that half misses would rather hide in the trunk."""
KNOCKOUT = (8, 4, 2, 2)
"""How many guesses each round of a search keeps."""


@dataclass(frozen=True)
class Fit:
    state: Array
    pose: Array
    """Each bone's transform into the room."""
    cost: float


class Fitter:
    def __init__(self, views: Sequence[Room], settings: FitSettings) -> None:
        self.rig = rig = Rig(settings.body)
        self.likelihood = Likelihood(rig.body, views, settings.alpha)
        self._views, self._settings = views, settings
        if settings.height or len(views) == 1:  # One view cannot tell size from distance.
            rig.fix_height(settings.height or rig.height)
        self._loose = 2 * rig.steps
        self._loose[HEADING], self._loose[SHAPE] = 0.2, 0.02
        self._momentum = np.full_like(rig.steps, MOMENTUM)
        self._momentum[PLACE], self._momentum[SHAPE] = 1, 0
        self.reset()

    def reset(self) -> None:
        self._rng = np.random.default_rng(self._settings.seed)
        self._time = self._searched = -np.inf
        self._state, self._speed = np.zeros((2, len(self.rig.steps)))
        self._usual: deque[float] = deque(maxlen=30)

    def update(self, time: float, silhouettes: Sequence[Array]) -> Fit:
        """The fit to one boolean silhouette for each view. At least one must not be empty."""
        self.likelihood.observe(silhouettes)
        elapsed = time - self._time
        fit = self._follow(elapsed) if elapsed <= LONGEST_GAP else None
        may_search = time - self._searched > LONGEST_GAP
        if fit is None or (may_search and fit.cost > np.median(self._usual) + LOST):
            found, self._searched = self._search(silhouettes), time
            if fit is None or found.cost < fit.cost:
                fit, self._speed = found, np.zeros_like(self._speed)
        self._state, self._time = fit.state, time
        self._usual.append(fit.cost)
        return fit

    def _follow(self, elapsed: float) -> Fit:
        forecast = self._state + self._speed * elapsed
        spread = self.rig.steps * np.clip(30 * elapsed, 0.7, 4)
        state = self._anneal(forecast, spread, self._settings.layers)
        self._speed = self._momentum * (state - self._state) / elapsed
        return self._fit(state)

    def _search(self, silhouettes: Sequence[Array]) -> Fit:
        guesses = self._guesses(silhouettes)
        for kept in KNOCKOUT:
            guesses = np.array([self._improve(guess) for guess in self._best(guesses, kept)])
        return self._fit(self._anneal(self._best(guesses)[0], self._loose / 2, 10))

    def _guesses(self, silhouettes: Sequence[Array]) -> Array:
        """The body at rest at eight headings, upright and fallen, placed and sized to match."""
        rig = self.rig
        turns = list(product(np.arange(8) * np.pi / 4, rig.leans))
        states = np.zeros((len(turns), len(rig.steps)))
        states[:, HEADING], states[:, LEAN] = zip(*turns, strict=True)
        heights = np.where(states[:, LEAN].any(1), 0.15, 1) * rig.body.skeleton.pivots[0, 2]
        states[:, PLACE] = _centres(self._views, silhouettes, heights)
        observed = sum(np.count_nonzero(silhouette) for silhouette in silhouettes)
        drawn = self.likelihood.areas(rig.poses(states))[0].sum(1)
        states[:, SIZE] = np.log(observed / np.maximum(drawn, 1)) / 2
        return np.clip(states, rig.low, rig.high)

    def _improve(self, state: Array) -> Array:
        """Search widely for one limb after another, and then nearby for everything."""
        rig = self.rig
        self.likelihood.alpha = min(REACHING, self._settings.alpha)
        for limb in dict.fromkeys(rig.limbs[rig.limbs != "trunk"]):
            own = rig.limbs == limb
            tries = np.tile(state, (self._settings.particles // 2, 1))
            anywhere = self._rng.uniform(rig.low[own], rig.high[own], tries[1:, own].shape)
            tries[1:, own] = anywhere * np.sqrt(self._rng.random((len(anywhere), 1)))
            state = self._best(tries)[0]
            polished = self._anneal(state, own * self._loose, 2, 0.16)
            state = self._best(np.array([state, polished]))[0]
        self.likelihood.alpha = self._settings.alpha
        return self._anneal(state, self._loose, 4, 0.4)

    def _anneal(self, state: Array, spread: Array, layers: int, share: float = 1) -> Array:
        """`share` is the part of the usual number of particles to use."""
        noise = self._rng.normal(size=(round(share * self._settings.particles), len(state)))
        return anneal(self.rig, self._costs, state + spread * noise, layers, self._rng)

    def _best(self, states: Array, count: int = 1) -> Array:
        return states[np.argsort(self._costs(states))[:count]]

    def _costs(self, states: Array) -> Array:
        poses = self.rig.poses(states)
        costs = self.likelihood.costs(poses) + STIFFNESS * np.sum(states[:, ANGLES] ** 2, axis=1)
        if len(self._views) == 1:
            lowest = np.array([self.rig.body.hull(pose)[:, 2].min() for pose in poses])
            costs += HOVERING * (lowest / self.rig.height) ** 2
        return costs

    def _fit(self, state: Array) -> Fit:
        poses = self.rig.poses(state[None])
        return Fit(state, poses[0], float(self.likelihood.costs(poses)[0]))


def _centres(views: Sequence[Room], silhouettes: Sequence[Array], heights: Array) -> Array:
    """The point nearest to the rays through the silhouettes' centres, for each of some heights.

    The height matters only where the rays do not cross.
    """
    weight = 1e-3
    normal, targets = np.diag([1e-9, 1e-9, weight]), np.outer(heights, (0, 0, weight))
    for view, silhouette in zip(views, silhouettes, strict=True):
        moments = cv2.moments(silhouette.astype(np.uint8))
        if moments["m00"]:
            pixel = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
            ray = view.sights(pixel[None])[0]
            across = np.eye(3) - np.outer(ray, ray)
            normal += across
            targets += across @ view.position
    return np.linalg.solve(normal, targets.T).T
