"""Actions that a keeper has taught: an optional head that is asked before the built-in ones."""

import numpy as np

from cascade_node.descriptors import HOG_LENGTH, describe_gait
from cascade_node.linear import Linear, softmax
from zoo_ar.values import ACTIONS, Array

TAUGHT = "taught"
SPEED_SCALE = 0.2
"""Weighs the logarithms of speeds against appearance features of unit length."""


def describe_taught(channels: Array, growth: float, appearance: Array) -> Array:
    """How the animal looks, and how fast its parts move."""
    speeds = describe_gait(channels, growth)[HOG_LENGTH:]
    return np.concatenate([appearance, SPEED_SCALE * speeds], dtype=np.float32)


def action_names(head: Linear | None) -> tuple[str, ...]:
    return tuple(dict.fromkeys(ACTIONS + (head.classes if head else ())))


def blend(head: Linear, built_in: Array, described: Array) -> Array:
    """The probabilities of `action_names`. The built-in ones share what the head leaves."""
    rest, *claimed = softmax(np.append(0, head.margins(described)))
    names = action_names(head)
    chances = np.pad(rest * built_in, (0, len(names) - len(built_in)))
    chances[[names.index(name) for name in head.classes]] += claimed
    return chances
