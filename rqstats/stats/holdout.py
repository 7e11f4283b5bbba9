"""Exact leave-one-cluster-out predictions, without a refit per cluster.

Points that an isotonic fit of a stretch pools stay pooled in the fit of any longer stretch. So
the stretches of 1, 2, 4, ... levels are fitted once, and the fit without a cluster is put
together from the few stretches that lie between that cluster's points.
"""

import numpy as np

from rqstats.core.arrays import Floats, Ints, compiled
from rqstats.stats.isotonic import Curve, level_totals, push


def held_out(curve: Curve, clusters: int) -> Floats:
    """Predict each of the curve's observations from the other clusters."""
    counts, totals = level_totals(curve)
    before = np.r_[0.0, np.cumsum(counts)]
    shape = len(counts).bit_length(), len(counts)
    stretches = before, np.empty(shape, np.int32), np.empty(shape)
    stack = np.empty(len(counts)), np.empty(len(counts)), np.empty(len(counts) + 1, np.int64)
    _fit_stretches(totals, *stretches, *stack)
    members = np.argsort(curve.cluster, kind="stable")
    predicted = np.empty(len(curve.y))
    edges = np.r_[0, np.cumsum(np.bincount(curve.cluster, minlength=clusters))]
    _predict(members, edges, curve.level, curve.y, *stretches, *stack, predicted)
    return predicted


@compiled()
def _fit_stretches(
    totals: Floats,
    before: Floats,
    ends: Ints,
    block_sums: Floats,
    weights: Floats,
    sums: Floats,
    starts: Ints,
) -> None:
    """For aligned stretches of 2**depth levels: each block's end and sum, at its first level."""
    depths, levels = ends.shape
    for level in range(levels):
        ends[0, level] = level + 1
        block_sums[0, level] = totals[level]
    for depth in range(1, depths):
        for first in range(0, levels - (1 << depth) + 1, 1 << depth):
            size = 0
            position = first
            while position < first + (1 << depth):
                end = ends[depth - 1, position]
                starts[size] = position
                size = push(
                    weights,
                    sums,
                    size,
                    before[end] - before[position],
                    block_sums[depth - 1, position],
                )
                position = end
            starts[size] = position
            for block in range(size):
                ends[depth, starts[block]] = starts[block + 1]
                block_sums[depth, starts[block]] = sums[block]


@compiled()
def _predict(
    members: Ints,
    edges: Ints,
    level: Ints,
    y: Floats,
    before: Floats,
    ends: Ints,
    block_sums: Floats,
    weights: Floats,
    sums: Floats,
    starts: Ints,
    predicted: Floats,
) -> None:
    """Fill in `predicted`: for each cluster, fit the curve without it, and read its points."""
    levels = len(before) - 1
    for cluster in range(len(edges) - 1):
        points = members[edges[cluster] : edges[cluster + 1]]
        size = position = member = 0
        while position < levels:
            stop = level[points[member]] if member < len(points) else levels
            if position == stop:  # a level that loses points
                weight = before[position + 1] - before[position]
                total = block_sums[0, position]
                while member < len(points) and level[points[member]] == position:
                    weight -= 1
                    total -= y[points[member]]
                    member += 1
                if weight > 0:
                    starts[size] = position
                    size = push(weights, sums, size, weight, total)
                position += 1
                continue
            depth = 0
            while position & ((2 << depth) - 1) == 0 and position + (2 << depth) <= stop:
                depth += 1
            stop = position + (1 << depth)
            while position < stop:
                end = ends[depth, position]
                starts[size] = position
                size = push(
                    weights, sums, size, before[end] - before[position], block_sums[depth, position]
                )
                position = end
        block = 0
        for point in points:
            while block + 1 < size and starts[block + 1] <= level[point]:
                block += 1
            predicted[point] = sums[block] / weights[block]
