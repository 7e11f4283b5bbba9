"""The paired cluster bootstrap: its draws, and the intervals and best sets that they give."""

import numpy as np

from rqstats.arrays import Bools, Floats, Ints

_BLOCK_CELLS = 2**20


def draw_clusters(clusters: int, draws: int, seed: int) -> Ints:
    """Each row lists the clusters of one draw, numbered from 0 in text order."""
    return np.random.default_rng(seed).integers(0, clusters, (draws, clusters), dtype=np.int32)


def draw_weights(clusters: int, draws: int, seed: int) -> Floats:
    """How often each draw holds each cluster."""
    weights = np.empty((draws, clusters), np.float32)
    for row, drawn in zip(weights, draw_clusters(clusters, draws, seed), strict=True):
        row[:] = np.bincount(drawn, minlength=clusters)
    return weights


def drawn_sums(weights: Floats, values: Floats) -> Floats:
    """Per draw, the sum of `values` (clusters first) over the drawn clusters."""
    step = max(1, _BLOCK_CELLS // weights.shape[1])  # the product widens the weights it is given
    return np.concatenate([weights[at : at + step] @ values for at in range(0, len(weights), step)])


def drawn_ratio(weights: Floats, numerator: Floats, denominator: Floats) -> Floats:
    """Per draw, a ratio of sums over clusters; NaN where the denominator is 0."""
    above, below = drawn_sums(weights, np.column_stack([numerator, denominator])).T
    ratio: Floats = above / np.where(below > 0, below, np.nan)
    return ratio


def percentile_interval(draws: Floats) -> tuple[float, float]:
    """The 95% interval of the draws in which the statistic is defined."""
    defined = draws[~np.isnan(draws)]
    if not len(defined):
        return np.nan, np.nan
    low, high = np.quantile(defined, [0.025, 0.975])
    return float(low), float(high)


def mean_intervals(weights: Floats, values: Floats) -> Floats:
    """Rows of (mean over clusters, low, high), one for each column of `values`."""
    ends = np.quantile(drawn_sums(weights, values) / len(values), [0.025, 0.975], axis=0)
    return np.column_stack([values.mean(axis=0), *ends])


def best_set(estimates: Floats, draws: Floats) -> Bools:
    """Which measures cannot be told from the best. `draws` has shape (measures, draws)."""
    z = draws[:, ~np.isnan(draws).any(axis=0)] - estimates[:, None]
    if not z.size:
        return np.ones(len(estimates), bool)
    margin = np.quantile(z.max(axis=0) - z, 0.95, axis=1)
    kept: Bools = estimates.max() - estimates <= margin + 1e-12
    return kept
