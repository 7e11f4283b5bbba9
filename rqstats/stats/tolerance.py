"""How much damage a task can take. A row of an array is one curve, with a value for each alpha."""

import numpy as np
from scipy.special import ndtr

from rqstats.core.arrays import Floats
from rqstats.stats.bootstrap import ratio
from rqstats.stats.intervals import student


def worsening(errors: Floats, regression: bool) -> Floats:
    """The share by which RMSE has risen, or accuracy has fallen, from the clean error in column 0.

    >>> worsening(np.array([[0.2, 0.4, 0.6]]), regression=False).round(9)
    array([[0.25, 0.5 ]])
    """
    clean = errors[:, :1]
    return ratio(errors[:, 1:] - clean, clean if regression else 1 - clean)


def first_crossing(alphas: Floats, curves: Floats, level: float) -> Floats:
    """The alpha at which each curve, joined linearly from (0, 0), first reaches `level`.

    It is infinite if the curve never does, and NaN if the curve is.

    >>> first_crossing(np.array([1, 2]), np.array([[0.2, 0], [0, 0.4], [0, 0]]), 0.1)
    array([0.5 , 1.25,  inf])
    """
    x = np.r_[0, alphas]
    y = np.pad(curves, ((0, 0), (1, 0)))
    reached = y >= level * (1 - 1e-12)  # accuracies often fall by exactly the level
    rows = np.arange(len(y))
    after = np.maximum(reached.argmax(axis=1), 1)
    part = np.minimum(ratio(level - y[rows, after - 1], y[rows, after] - y[rows, after - 1]), 1)
    crossing = np.where(reached.any(axis=1), x[after - 1] * (1 - part) + x[after] * part, np.inf)
    return np.where(np.isnan(curves[:, 0]), np.nan, crossing)


def read_at(alphas: Floats, curves: Floats, where: Floats) -> Floats:
    """Each curve, joined linearly from (0, 0), at its own alpha; not finite where that is not.

    >>> read_at(np.array([1, 2]), np.array([[4, 6], [4, 6]]), np.array([1.5, np.inf]))
    array([ 5., inf])
    """
    x = np.r_[0, alphas]
    y = np.pad(curves, ((0, 0), (1, 0)))
    inside = np.where(np.isfinite(where), where, 0)
    rows = np.arange(len(y))
    after = np.clip(x.searchsorted(inside), 1, len(alphas))
    part = (inside - x[after - 1]) / (x[after] - x[after - 1])
    return np.where(
        np.isfinite(where), y[rows, after - 1] * (1 - part) + y[rows, after] * part, where
    )


def with_interval(values: Floats, clusters: int) -> Floats:
    """The first value, and the ends of its interval from the draws that follow; NaN if not finite.

    The quantiles lie further out than 2.5% and 97.5%, which cover too seldom.
    """
    draws = values[1:][~np.isnan(values[1:])]
    tail = ndtr(-np.sqrt(1.5) * student(clusters))
    ends = (
        np.quantile(draws, [tail, 1 - tail], method="inverted_cdf") if len(draws) else [np.nan] * 2
    )
    figures = np.r_[values[0], ends]
    return np.where(np.isfinite(figures) & ~np.isnan(values[0]), figures, np.nan)
