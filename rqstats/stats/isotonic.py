"""Increasing isotonic regression by pooling adjacent violators."""

from typing import NamedTuple

import numpy as np

from rqstats.core.arrays import Floats, Ints, compiled


class Curve(NamedTuple):
    """The observations of one isotonic fit, sorted by x. A level is a set of equal x."""

    cell: Ints  # position in the flattened (clusters, conditions) array
    cluster: Ints
    y: Floats
    level: Ints


def sort_curves(ranks: Ints, y: Floats, kind: Ints) -> tuple[Curve, list[Curve]]:
    """The pooled curve and each perturbation's separate one, from a single sort."""
    order = np.argsort(ranks, axis=None, kind="stable")
    order = order[~np.isnan(y.ravel()[order])]
    conditions = len(kind)

    def curve(cell: Ints) -> Curve:
        level = np.r_[0, np.cumsum(np.diff(ranks.ravel()[cell]) > 0)]
        return Curve(cell, cell // conditions, y.ravel()[cell], level)

    sorted_kind = kind[order % conditions]
    return curve(order), [curve(order[sorted_kind == number]) for number in np.unique(kind)]


def fit(curve: Curve) -> Floats:
    """The fitted value of each of the curve's observations."""
    weights, sums = level_totals(curve)
    blocks = _pool(weights, sums)
    return np.repeat(sums[:blocks] / weights[:blocks], weights[:blocks].astype(np.int64))


def level_totals(curve: Curve) -> tuple[Floats, Floats]:
    """Each level's number of observations, and its sum of y."""
    return np.bincount(curve.level).astype(np.float64), np.asarray(
        np.bincount(curve.level, curve.y), np.float64
    )


@compiled(inline=True)
def push(weights: Floats, sums: Floats, size: int, weight: float, total: float) -> int:
    """Add a block to a stack of `size` blocks with rising means, and return the new size."""
    top = np.uint64(size)  # unsigned, which spares numba a test of the sign
    one = np.uint64(1)
    while top > 0 and sums[top - one] * weight >= total * weights[top - one]:
        top -= one
        weight += weights[top]
        total += sums[top]
    weights[top] = weight
    sums[top] = total
    return np.int64(top + one)  # type: ignore[return-value]


@compiled()
def _pool(weights: Floats, sums: Floats) -> int:
    """Pool levels into blocks, in place, and count the blocks."""
    size = 0
    for level in range(len(weights)):
        size = push(weights, sums, size, weights[level], sums[level])
    return size
