"""The 95% intervals of shares, errors and gains, from the clusters' totals.

Plain bootstrap quantiles are too narrow for these, and have no width for a perfect score.
Each function returns the two ends, which are NaN where there is no interval.
"""

import numpy as np
from scipy.special import betaincinv, stdtrit

from rqstats.core.arrays import Floats

Ends = tuple[float, float]
NO_INTERVAL = (np.nan, np.nan)


def student(clusters: int) -> float:
    """The 97.5% point of Student's t for that many clusters."""
    return float(stdtrit(clusters - 1, 0.975))


def share_interval(hits: Floats, sizes: Floats, estimate: float) -> Ends:
    """A Beta interval for the share of hits, from each cluster's hits and size.

    >>> np.round(share_interval(np.full(10, 5.0), np.full(10, 5.0), estimate=1), 3)
    array([0.773, 1.   ])
    """
    if np.count_nonzero(sizes) < 2:
        return NO_INTERVAL
    return _beta_interval(*_smoothed_share(hits, sizes, prior_weight=1), estimate)


def mean_share_interval(hits: Floats, sizes: Floats, estimate: float) -> Ends:
    """The interval of the mean over classes of their shares. Each class has a column."""
    if np.count_nonzero(sizes.sum(axis=1)) < 2:
        return NO_INTERVAL
    classes = sizes.shape[1]
    shares, variances = np.transpose(
        [
            _smoothed_share(hits[:, column], sizes[:, column], 1 / classes)
            for column in range(classes)
        ]
    )
    clusters = np.count_nonzero(sizes, axis=0)
    variance = (variances * clusters / np.maximum(clusters - 1, 1)).sum() / classes**2
    return _beta_interval(shares.mean(), variance, estimate)


def _smoothed_share(hits: Floats, sizes: Floats, prior_weight: float) -> tuple[float, float]:
    """The share and its variance, with half a typical cluster of hits added, and half of misses."""
    typical = (sizes**2).sum() / sizes.sum()
    total = sizes.sum() + prior_weight * typical
    share = (hits.sum() + prior_weight * typical / 2) / total
    added = prior_weight * typical**2 * (share**2 + (1 - share) ** 2) / 2
    return share, (((hits - share * sizes) ** 2).sum() + added) / total**2


def _beta_interval(share: float, variance: float, estimate: float) -> Ends:
    """The quantiles of the Beta with that mean and variance, out to the estimate."""
    size = max(share * (1 - share) / variance - 1, 0.5)
    low, high = betaincinv(share * size, (1 - share) * size, [0.025, 0.975])
    return min(float(low), estimate), max(float(high), estimate)


def jackknife_interval(estimate: float, left_out: Floats, inflation: float = 1) -> Ends:
    """Student's interval, from the estimates that leave out each cluster in turn."""
    if len(left_out) < 2 or not np.isfinite(left_out).all():
        return NO_INTERVAL
    variance = (len(left_out) - 1) * left_out.var()
    margin = student(len(left_out)) * float(np.sqrt(inflation * variance))
    return estimate - margin, estimate + margin


def log_interval(estimate: float, left_out: Floats) -> Ends:
    """For an RMSE, or for 1 - R2: on the log scale, with the variance doubled for heavy tails."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        ends = np.exp(jackknife_interval(np.log(estimate), np.log(left_out), inflation=2))
    return (float(ends[0]), float(ends[1])) if np.isfinite(ends).all() else NO_INTERVAL


def sums_without(totals: Floats) -> Floats:
    """For each cluster, the sum of the others' totals, without the rounding of a subtraction."""
    zero = np.zeros_like(totals[:1])
    before = np.concatenate([zero, np.cumsum(totals[:-1], axis=0)])
    after = np.concatenate([np.cumsum(totals[:0:-1], axis=0)[::-1], zero])
    return np.asarray(before + after)
