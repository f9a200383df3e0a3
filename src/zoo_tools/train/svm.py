"""Fits a linear SVM and turns its margins into probabilities."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.svm import LinearSVC

from cascade_node.linear import Linear
from zoo_ar.errors import ZooError
from zoo_ar.values import Array


@dataclass(frozen=True)
class Sample:
    features: Array
    label: str
    group: str
    """Samples of one group, such as a scene, never stand on both sides of a split."""
    weight: float = 1.0


def fit_head(
    samples: list[Sample],
    cost: float,
    scale: Array | float = 1.0,
    folds: int = 4,
    balance: float = 1.0,
) -> Linear:
    """An SVM on the features times `scale`, with a temperature fitted on held-out groups.

    A `balance` of 1 gives every class the same total weight, and 0 leaves the weights as given.
    """
    features = np.array([sample.features for sample in samples], np.float64)
    classes, labels = np.unique([sample.label for sample in samples], return_inverse=True)
    groups, weights = [s.group for s in samples], np.array([s.weight for s in samples])
    for index, name in enumerate(classes):
        if len({group for group, label in zip(groups, labels, strict=True) if label == index}) < 2:
            raise ZooError(f"'{name}' needs examples from at least two photos or scenes")
    totals = np.bincount(labels, weights)
    weights *= (totals.mean() / totals[labels]) ** balance
    mean = np.average(features, 0, weights)
    features = (features - mean) * scale

    def fit(rows: Array) -> tuple[Array, Array]:
        svm = LinearSVC(C=cost, dual="auto", tol=1e-2, max_iter=5000, random_state=0)
        svm.fit(features[rows], labels[rows], weights[rows])
        slopes, bias = np.zeros((len(classes), len(mean))), np.full(len(classes), -1.0)
        signs = np.array([-1, 1]) if len(svm.classes_) == 2 else np.ones(1)
        slopes[svm.classes_], bias[svm.classes_] = (
            svm.coef_ * signs[:, None],
            svm.intercept_ * signs,
        )
        return slopes, bias

    splits = list(StratifiedGroupKFold(min(4, len(set(groups)))).split(features, labels, groups))[
        :folds
    ]
    held = np.concatenate([test for _, test in splits])
    margins = np.vstack(
        [
            features[test] @ slopes.T + bias
            for train, test in splits
            for slopes, bias in [fit(train)]
        ]
    )

    def surprise(temperature: float) -> float:
        chosen = log_softmax(margins * temperature, 1)[np.arange(len(held)), labels[held]]
        return float(-chosen @ weights[held])

    temperature = minimize_scalar(surprise, bounds=(0.3, 30), method="bounded").x
    slopes, bias = fit(np.arange(len(labels)))
    slopes = slopes * scale * temperature
    return Linear(tuple(classes.tolist()), slopes, bias * temperature - slopes @ mean)
