"""Exact leave-one-cluster-out predictions, without a refit per cluster.

Points that an isotonic fit of a stretch pools stay pooled in the fit of any longer stretch. So
the stretches of 1, 2, 4, ... levels are fitted once, and the fit without a cluster is put
together from the few stretches that lie between that cluster's points.
"""

import numpy as np

from rqstats.arrays import Floats, Ints, compiled
from rqstats.stats.isotonic import Curve, level_totals, push


def held_out(curve: Curve, clusters: int) -> Floats:
    """Predict each of the curve's observations from the other clusters."""
    counts, totals = level_totals(curve)
    before = np.r_[0.0, np.cumsum(counts)]
    ends, block_sums = _fit_stretches(before, totals, len(counts).bit_length())
    members = np.argsort(curve.cluster, kind="stable").reshape(clusters, -1)
    return _predict(members, curve.level, curve.y, before, ends, block_sums)


@compiled()
def _fit_stretches(before: Floats, totals: Floats, depths: int) -> tuple[Ints, Floats]:
    """For aligned stretches of 2**depth levels: each block's end and sum, at its first level."""
    levels = len(totals)
    ends = np.empty((depths, levels), np.int32)
    block_sums = np.empty((depths, levels))
    weights, sums = np.empty(levels), np.empty(levels)
    starts = np.empty(levels + 1, np.int64)
    for level in range(levels):
        ends[0, level], block_sums[0, level] = level + 1, totals[level]
    for depth in range(1, depths):
        for first in range(0, levels - (1 << depth) + 1, 1 << depth):
            size, at = 0, first
            while at < first + (1 << depth):
                end = ends[depth - 1, at]
                starts[size] = at
                size = push(
                    weights, sums, size, before[end] - before[at], block_sums[depth - 1, at]
                )
                at = end
            starts[size] = at
            for block in range(size):
                ends[depth, starts[block]] = starts[block + 1]
                block_sums[depth, starts[block]] = sums[block]
    return ends, block_sums


@compiled()
def _predict(
    members: Ints, level: Ints, y: Floats, before: Floats, ends: Ints, block_sums: Floats
) -> Floats:
    levels = len(before) - 1
    weights, sums = np.empty(levels), np.empty(levels)
    starts = np.empty(levels + 1, np.int64)
    predicted = np.empty(len(y))
    for points in members:
        size = at = member = 0
        while at < levels:
            stop = level[points[member]] if member < len(points) else levels
            if at == stop:  # a level that loses points
                weight, total = before[at + 1] - before[at], block_sums[0, at]
                while member < len(points) and level[points[member]] == at:
                    weight -= 1
                    total -= y[points[member]]
                    member += 1
                if weight > 0:
                    starts[size] = at
                    size = push(weights, sums, size, weight, total)
                at += 1
                continue
            depth = 0
            while at & ((2 << depth) - 1) == 0 and at + (2 << depth) <= stop:
                depth += 1
            stop = at + (1 << depth)
            while at < stop:
                end = ends[depth, at]
                starts[size] = at
                size = push(weights, sums, size, before[end] - before[at], block_sums[depth, at])
                at = end
        block = 0
        for point in points:
            while block + 1 < size and starts[block + 1] <= level[point]:
                block += 1
            predicted[point] = sums[block] / weights[block]
    return predicted
