"""Gamma regression with the identity link and no negative weight."""

import numpy as np

from rqstats.core.arrays import Floats

_ROUNDS = 10
_ROUNDING = 1e-14


def gamma_weights(signs: Floats, y: Floats) -> Floats:
    """The w >= 0 for which y is about signs @ w, where the scatter of y grows as its mean.

    >>> signs = np.array([[1.0, 0, 0], [1, 1e9, 0], [1, 3e9, 0]])
    >>> (gamma_weights(signs, np.array([2.0, 3, 5])) * [1, 1e9, 1]).round(6)
    array([2., 1., 0.])
    """
    means = signs.mean(axis=0)
    used = means > 0
    all_weights = np.zeros(len(means))
    if not y.any():
        return all_weights
    scaled = signs[:, used] / means[used]
    weights = np.full(used.sum(), 1 / used.sum())
    for _ in range(_ROUNDS):
        fit = np.maximum(scaled @ weights, _ROUNDING)
        weights = _nnls(scaled / fit[:, None], y / y.mean() / fit)
    all_weights[used] = weights * y.mean() / means[used]
    return all_weights


def _nnls(a: Floats, b: Floats) -> Floats:
    """SciPy's, on a square system with the same normal equations: many rows would take long."""
    from scipy.optimize import nnls

    gram = a.T @ a
    lengths = np.sqrt(gram.diagonal())
    values, vectors = np.linalg.eigh(gram / np.outer(lengths, lengths))
    roots = np.sqrt(np.maximum(values, _ROUNDING))
    right = vectors.T @ (b @ a / lengths) / roots
    return np.asarray(nnls(roots[:, None] * vectors.T, right, maxiter=100 * len(gram))[0] / lengths)
