"""Weights that make a weighted sum of band energies predict task harm."""

import numpy as np

from rqstats.core.arrays import Bools, Floats, Ints

FOLDS = 5


def fit_weights(energies: Floats, y: Floats) -> Floats:
    """Minimise the sum of ((A w - b) / (|b| + 0.1 mean |b|))^2 over w >= 0; NaN if b is all 0.

    A and b are the means over clusters of `energies` (clusters, conditions, bands) and of `y`.

    >>> fit_weights(np.array([[[1.0, 0, 0], [0, 4, 0]]]), np.array([[3.0, 2]])).round(9)
    array([3. , 0.5, 0. ])
    """
    from scipy.optimize import nnls

    a = energies.mean(axis=0)
    b = y.mean(axis=0)
    if np.isnan(a).any() or np.abs(b).max() <= 1e-12 * np.abs(y).max():
        return np.full(a.shape[1], np.nan)
    size = np.abs(b) + 0.1 * np.abs(b).mean()
    largest = np.where(a.any(axis=0), a.max(axis=0), 1)
    unit = size.mean()  # keeps the solver's tolerances free of the unit of y
    scaled_energies = a / largest * (unit / size)[:, None]
    scaled_weights, _ = nnls(scaled_energies, b / size, maxiter=100 * a.shape[1])
    return np.asarray(scaled_weights * unit / largest)


def held_out(
    energies: Floats, y: Floats, kind: Ints, fitted_on: Bools | None = None
) -> tuple[Floats, Floats]:
    """The harms of `tuned` and `tuned_unseen`, from weights that have not seen their clusters.

    Clusters are dealt into folds in turn. The weights of `tuned_unseen` have not seen the
    perturbation either. Only the conditions `fitted_on` enter any weights; by default, all.
    """
    tuned, unseen = np.empty((2, *y.shape))
    usable = np.ones(len(kind), bool) if fitted_on is None else fitted_on

    def weights(clusters: Bools, conditions: Bools) -> Floats:
        return fit_weights(energies[clusters][:, conditions], y[clusters][:, conditions])

    for fold in range(FOLDS):
        in_fold = np.arange(len(y)) % FOLDS == fold
        tuned[in_fold] = energies[in_fold] @ weights(~in_fold, usable)
        for perturbation in np.unique(kind):
            cells = np.ix_(in_fold, kind == perturbation)
            unseen[cells] = energies[cells] @ weights(~in_fold, usable & (kind != perturbation))
    return tuned, unseen
