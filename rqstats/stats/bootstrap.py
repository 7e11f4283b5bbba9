"""The paired cluster bootstrap: its draws, and the intervals that they give."""

import numpy as np

from rqstats.core.arrays import Floats, Ints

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
    return np.concatenate(
        [weights[start : start + step] @ values for start in range(0, len(weights), step)]
    )


def ratio(numerator: Floats | Ints, denominator: Floats | Ints) -> Floats:
    """NaN where the denominator is 0."""
    quotient: Floats = numerator / np.where(denominator > 0, denominator, np.nan)
    return quotient


def drawn_means(weights: Floats, values: Floats) -> Floats:
    """Per draw, the mean of `values` (clusters first) over the drawn clusters that have one."""
    present = ~np.isnan(values)
    counted = np.ones((len(values), *[1] * (values.ndim - 1))) if present.all() else present + 0.0
    return ratio(drawn_sums(weights, np.where(present, values, 0)), drawn_sums(weights, counted))


def percentile_intervals(draws: Floats) -> Floats:
    """The 2.5% and 97.5% quantiles along the first axis, of the draws that are not NaN."""
    ordered = np.sort(draws, axis=0)
    last = np.maximum(np.sum(~np.isnan(draws), axis=0) - 1, 0)
    place = np.multiply.outer([0.025, 0.975], last)
    below = place.astype(np.int64)
    low, high = (
        np.take_along_axis(ordered, rank, 0) for rank in (below, np.minimum(below + 1, last))
    )
    return np.asarray(low + (high - low) * (place - below))


def mean_intervals(weights: Floats, values: Floats) -> Floats:
    """Rows of (mean over clusters, low, high), one for each column of `values`."""
    ends = percentile_intervals(drawn_means(weights, values))
    return np.column_stack([np.nanmean(values, axis=0), *ends])
