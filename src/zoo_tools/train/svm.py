"""Fits a linear SVM and turns its margins into probabilities."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp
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
    unknown: float = 0.0,
) -> Linear:
    """An SVM on the features times `scale`, with a temperature fitted on held-out groups.

    The groups are cut into four parts, and `folds` of them are held out in turn.
    A `balance` of 1 gives every class the same total weight, and 0 leaves the weights as given.
    If a share of what the head will see is `unknown`, a last, nameless class stands for that.
    """
    features = np.array([sample.features for sample in samples], np.float64)
    classes, labels = np.unique([sample.label for sample in samples], return_inverse=True)
    groups, weights = [s.group for s in samples], np.array([s.weight for s in samples])
    if len(classes) == 1:
        raise ZooError(f"all examples are of '{classes[0]}'; add some of another class")
    for index, name in enumerate(classes):
        if len({group for group, label in zip(groups, labels, strict=True) if label == index}) < 2:
            raise ZooError(f"'{name}' needs examples from at least two photos or scenes")
    totals = np.bincount(labels, weights)
    weights *= (totals.mean() / totals[labels]) ** balance
    mean = np.average(features, 0, weights)
    features = (features - mean) * scale

    def fit(rows: Array) -> tuple[Array, Array]:
        svm = LinearSVC(
            C=cost,
            dual=len(rows) < len(mean) or len(classes) > 10,
            tol=1e-2,
            max_iter=5000,
            random_state=0,
        )
        svm.fit(features[rows], labels[rows], weights[rows])
        slopes, bias = np.zeros((len(classes), len(mean))), np.full(len(classes), -1.0)
        signs = np.array([-1, 1]) if len(svm.classes_) == 2 else np.ones(1)
        slopes[svm.classes_] = svm.coef_ * signs[:, None]
        bias[svm.classes_] = svm.intercept_ * signs
        return slopes, bias

    splitter, margins = StratifiedGroupKFold(min(4, len(set(groups)))), []
    splits = list(splitter.split(features, labels, groups))[:folds]
    for train, test in splits:
        slopes, bias = fit(train)
        margins.append(features[test] @ slopes.T + bias)
    held = np.concatenate([test for _, test in splits])
    temperature, floor = _calibrate(np.vstack(margins), labels[held], weights[held], unknown)
    slopes, bias = fit(np.arange(len(labels)))
    slopes = slopes * scale * temperature
    names, bias = tuple(classes.tolist()), bias * temperature - slopes @ mean
    if unknown:
        return Linear((*names, ""), np.pad(slopes, ((0, 1), (0, 0))), np.append(bias, floor))
    return Linear(names, slopes, bias)


def _calibrate(
    margins: Array, labels: Array, weights: Array, unknown: float
) -> tuple[float, float]:
    """The temperature, and the constant margin of the unknown class, that surprise least.

    A sample with its own class taken away stands for one of a class that was never learned.
    """
    own = np.arange(margins.shape[1]) == labels[:, None]

    def surprise(guess: Array) -> float:
        scaled, floor = margins * guess[0], guess[0] * guess[1] if unknown else -1e3
        known = np.logaddexp(logsumexp(scaled, 1), floor) - scaled[own]
        strange = np.logaddexp(logsumexp(np.where(own, -np.inf, scaled), 1), floor) - floor
        return float(np.average((1 - unknown) * known + unknown * strange, weights=weights))

    temperature, floor = minimize(surprise, [3.0, -0.7], bounds=[(0.3, 30), (-3, 1)]).x
    return temperature, temperature * floor
