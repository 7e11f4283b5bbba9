"""Increasing isotonic regression by pooling adjacent violators."""

from typing import NamedTuple

import numpy as np

from rqstats.arrays import Floats, Ints, compiled


class Curve(NamedTuple):
    """The observations of one isotonic fit, sorted by x. A level is a set of equal x."""

    cell: Ints  # position in the flattened (clusters, conditions) array
    cluster: Ints
    y: Floats
    level: Ints


def sort_curves(ranks: Ints, y: Floats, kind: Ints) -> tuple[Curve, list[Curve]]:
    """The pooled curve and each perturbation's separate one, from a single sort."""
    order = np.argsort(ranks, axis=None, kind="stable")
    conditions = len(kind)

    def curve(cell: Ints) -> Curve:
        level = np.r_[0, np.cumsum(np.diff(ranks.ravel()[cell]) > 0)]
        return Curve(cell, cell // conditions, y.ravel()[cell], level)

    sorted_kind = kind[order % conditions]
    return curve(order), [curve(order[sorted_kind == one]) for one in np.unique(kind)]


def fit(curve: Curve) -> Floats:
    """The fitted value of each of the curve's observations."""
    return _fit_levels(*level_totals(curve))[curve.level]


def level_totals(curve: Curve) -> tuple[Floats, Floats]:
    return np.bincount(curve.level).astype(np.float64), np.asarray(
        np.bincount(curve.level, curve.y), np.float64
    )


@compiled(inline=True)
def push(weights: Floats, sums: Floats, size: int, weight: float, total: float) -> int:
    """Add a block to a stack of `size` blocks with rising means, and return the new size."""
    while size > 0 and sums[size - 1] * weight >= total * weights[size - 1]:
        size -= 1
        weight += weights[size]
        total += sums[size]
    weights[size] = weight
    sums[size] = total
    return size + 1


@compiled()
def _fit_levels(counts: Floats, totals: Floats) -> Floats:
    levels = len(counts)
    weights, sums = np.empty(levels), np.empty(levels)
    starts = np.empty(levels + 1, np.int64)
    size = 0
    for level in range(levels):
        starts[size] = level
        size = push(weights, sums, size, counts[level], totals[level])
    starts[size] = levels
    fitted = np.empty(levels)
    for block in range(size):
        fitted[starts[block] : starts[block + 1]] = sums[block] / weights[block]
    return fitted
