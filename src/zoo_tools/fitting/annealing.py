"""One layer after another of the annealed particle filter (Deutscher and Reid, 2005)."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import brentq

from zoo_ar.values import Array
from zoo_tools.fitting.rig import Rig

SURVIVAL = 0.15
"""The effective share of the particles that each layer's weights keep."""
DIFFUSION = 0.5
"""The noise added between layers, as a share of the survivors' own spread."""
CROSSOVER = 0.5
"""The chance that a limb comes from a second parent."""


def weigh(costs: Array, survival: float) -> Array:
    """Weights exp(-beta cost) that sum to 1, with the beta that keeps a share of the particles."""

    def weights(log_beta: float) -> Array:
        raw = np.exp(-np.exp(log_beta) * (costs - costs.min()))
        return raw / raw.sum()

    def excess(log_beta: float) -> float:
        return float(1 / np.sum(weights(log_beta) ** 2) - survival * len(costs))

    return weights(brentq(excess, -10, 20, xtol=0.01) if excess(20) < 0 else 20)


def anneal(
    rig: Rig, costs: Callable[[Array], Array], states: Array, layers: int, rng: np.random.Generator
) -> Array:
    """The weighted mean of the particles after some layers of selection and diffusion."""
    names, limb = np.unique(rig.limbs, return_inverse=True)
    count, numbers = states.shape
    for _ in range(layers):
        states = np.clip(states, rig.low, rig.high)
        weights = weigh(costs(states), SURVIVAL)
        mean = weights @ states
        first, second = rng.choice(count, (2, count, 1), p=weights)
        parents = np.where(rng.random((count, len(names))) < CROSSOVER, second, first)
        noise = rng.normal(size=(count, count)) @ (np.sqrt(weights)[:, None] * (states - mean))
        states = states[parents[:, limb], np.arange(numbers)] + DIFFUSION * noise
    return mean
