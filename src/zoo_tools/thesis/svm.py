"""The thesis's classifier (section 5.4): one linear SVM for each class, against the rest."""

from collections.abc import Sequence

import numpy as np
from sklearn.svm import LinearSVC

from cascade_node.linear import Linear
from zoo_ar.values import Array


def fit_svms(descriptors: Array | Sequence[Array], labels: Sequence[str], seed: int = 0) -> Linear:
    """Hinge loss, at SVMlight's default cost: one over the descriptors' mean squared length."""
    features = np.asarray(descriptors, np.float32)
    cost = len(features) / max(float(np.einsum("ij,ij->", features, features)), 1e-6)
    mean = features.mean(0)  # Centred, since liblinear penalises the bias and SVMlight does not.
    svm = LinearSVC(C=cost, loss="hinge", dual=True, tol=0.1, max_iter=5000, random_state=seed)
    svm.fit(features - mean, labels)
    signs = np.array([-1, 1]) if len(svm.classes_) == 2 else np.ones(1)
    weights = (svm.coef_ * signs[:, None]).astype(np.float32)
    return Linear(tuple(svm.classes_.tolist()), weights, svm.intercept_ * signs - weights @ mean)
