"""pybaselines' reweighted Whittaker smoothers, for many spectra at a time."""

from collections.abc import Callable

import numpy as np

from rqstats.core.arrays import Floats
from rqstats.preprocessing import kernels

_ROWS = 16  # few enough to stay in the cache


def asls(x: Floats, lam: float, p: float, max_iter: int, tol: float) -> Floats:
    """Each spectrum's baseline by pybaselines' asls."""
    return _reweighted(x, lam, max_iter, tol, lambda residual: np.where(residual > 0, p, 1 - p))


def arpls(x: Floats, lam: float, max_iter: int, tol: float) -> Floats:
    """Each spectrum's baseline by pybaselines' arpls."""

    def weights(residual: Floats) -> Floats:
        exponent = kernels.arpls_exponent(residual)
        return np.reciprocal(np.add(np.exp(exponent, out=exponent), 1, out=exponent), out=exponent)

    return _reweighted(x, lam, max_iter, tol, weights)


def _reweighted(
    x: Floats, lam: float, max_iter: int, tol: float, weights_of: Callable[[Floats], Floats]
) -> Floats:
    """Smooth each spectrum, and take new weights from its residual, until they settle."""
    # A spectrum is done when its weights settle or are NaN, and the next one takes its place.
    x = np.ascontiguousarray(x)
    baselines = np.empty(x.shape)
    ones = np.ones(x.shape[1] - 2)
    bands = np.zeros((3, x.shape[1]))  # of the penalty on second differences
    for band, products in zip(bands, ([1, 4, 1], [-2, -2], [1]), strict=True):
        band[: len(ones) + len(products) - 1] = lam * np.convolve(ones, products)
    weights = np.ones(x.shape)
    rounds = np.zeros(len(x))
    waiting = np.arange(len(x))
    while len(rows := waiting[:_ROWS]):
        new = weights_of(kernels.whittaker(x, weights, rows, bands, baselines))
        rounds[rows] += 1
        goes_on = (kernels.replace_rows(weights, rows, new) >= tol) & (rounds[rows] <= max_iter)
        waiting = np.r_[rows[goes_on], waiting[_ROWS:]]
    return baselines
