"""Fits one class against the rest, and tries it on examples that it has not seen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from zoo_ar.values import Array
from zoo_tools.train.svm import Sample

FOLDS = 5


def fit_margin(
    features: Array, positive: Array, weights: Array, ridge: float, offsets: Array | float = 0.0
) -> tuple[Array, float]:
    """Logistic regression whose log-odds are features @ slopes + bias + `offsets`."""
    mean, signs = features.mean(0), np.where(positive, 1.0, -1.0)
    centred = features - mean

    def loss(line: Array) -> tuple[float, Array]:
        slopes = line[:-1]
        margins = signs * (centred @ slopes.astype(np.float32) + line[-1] + offsets)
        pull = -weights * signs * expit(-margins)
        gradient = np.append(pull.astype(np.float32) @ centred + ridge * slopes, pull.sum())
        return weights @ np.logaddexp(0, -margins) + ridge / 2 * slopes @ slopes, gradient

    start, options = np.zeros(len(mean) + 1), {"maxiter": 100}
    line = minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x
    return line[:-1], float(line[-1] - line[:-1] @ mean)


@dataclass(frozen=True)
class Trial:
    """Whether each sample went to the taught class, while its photo or scene was held out."""

    fresh: Array
    remembered: Array


def hold_out(
    fresh: Sequence[Sample],
    memory: Sequence[Sample],
    learn: Callable[[list[Sample], list[Sample]], Callable[[Sequence[Sample]], Array]],
) -> Trial:
    """`learn` takes fresh and remembered samples, and returns what claims samples for the class."""
    both, claimed = [*fresh, *memory], np.zeros(len(fresh) + len(memory), bool)
    count = min(FOLDS, len({s.group for s in fresh if s.label == fresh[0].label}))
    groups = dict.fromkeys(sample.group for sample in both)
    folds = {group: index % count for index, group in enumerate(groups)}
    for fold in range(count):
        claims = learn(*([s for s in part if folds[s.group] != fold] for part in (fresh, memory)))
        held = [index for index, sample in enumerate(both) if folds[sample.group] == fold]
        claimed[held] = claims([both[index] for index in held])
    return Trial(claimed[: len(fresh)], claimed[len(fresh) :])
