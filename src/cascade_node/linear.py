"""A trained linear SVM as plain arrays, with calibrated probabilities."""

from dataclasses import dataclass

import numpy as np

from zoo_ar.values import Array


@dataclass(frozen=True)
class Linear:
    """Scaling and calibration are folded into the weights, so the margins are log-odds."""

    classes: tuple[str, ...]
    weights: Array
    """Classes x features."""
    bias: Array

    def margins(self, features: Array) -> Array:
        return features @ self.weights.T + self.bias

    def probabilities(self, features: Array) -> Array:
        return softmax(self.margins(features))


def softmax(margins: Array) -> Array:
    odds = np.exp(margins - margins.max(-1, keepdims=True))
    return odds / odds.sum(-1, keepdims=True)
