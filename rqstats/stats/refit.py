"""Refit one isotonic curve in every bootstrap draw, a draw being a set of cluster weights.

The fit is the slope of the convex minorant of the running sums (weight, weight * y), and few
points are corners of it. So the sorted points are cut into short runs, and:

1. each run is summed for many draws side by side, in SIMD lanes;
2. per draw, a coarse fit pools whole runs. The true minorant lies on or below the coarse one;
3. only runs that might dip below it are walked point by point.

The result is exact. benchmarks/baseline.py has the plain version, on really resampled rows.
"""

import numpy as np

from rqstats.arrays import Floats, Ints, compiled
from rqstats.stats.isotonic import Curve, fit, push

LANES = 64
WEIGHT, SUM, DIP = 0, 1, 2


def in_lanes(weights: Floats) -> Floats:
    """Rearrange (draws, clusters) weights as (batches, clusters, LANES)."""
    padded = np.pad(weights, ((0, -len(weights) % LANES), (0, 0)), mode="edge")
    return np.ascontiguousarray(padded.reshape(-1, LANES, weights.shape[1]).transpose(0, 2, 1))


def explained_squares(curve: Curve, lanes: Floats, means: Floats) -> Floats:
    """Per draw, the weighted sum of (fitted value - the draw's mean) squared."""
    ends_level = np.r_[np.diff(curve.level) > 0, True]
    # Longer runs make step 2 cheaper and step 3 dearer; the cube root balances them.
    edges = _cut_runs(np.flatnonzero(ends_level) + 1, max(4, round(len(curve.y) ** (1 / 3))))
    guesses = fit(curve)[(edges[:-1] + edges[1:]) // 2]
    cluster = curve.cluster.astype(np.uint32)
    return _refit(cluster, curve.y, curve.level, edges, guesses, lanes, means)


@compiled()
def _cut_runs(level_ends: Ints, length: int) -> Ints:
    """Edges of runs of about `length` points. No level is split, and a long one stands alone."""
    edges = np.zeros(len(level_ends) + 1, np.int64)
    runs = previous = 0
    for end in level_ends:
        if end - previous >= length and previous > edges[runs]:
            runs += 1
            edges[runs] = previous
        if end - edges[runs] >= length or end == level_ends[-1]:
            runs += 1
            edges[runs] = end
        previous = end
    return edges[: runs + 1]


@compiled()
def _sum_runs(
    cluster: Ints, y: Floats, edges: Ints, guesses: Floats, lanes: Floats, runs: Floats
) -> None:
    """Per lane and run: its weight, its sum, and how far it dips below the slope guessed for it."""
    width = lanes.shape[1]
    weight, excess, dip = np.empty(width), np.empty(width), np.empty(width)
    for run in range(len(guesses)):
        for lane in range(width):
            weight[lane] = excess[lane] = dip[lane] = 0.0
        for point in range(edges[run], edges[run + 1]):
            residual, row = y[point] - guesses[run], cluster[point]
            for lane in range(width):
                drawn = np.float64(lanes[row, lane])
                running = excess[lane] + drawn * residual
                weight[lane] += drawn
                excess[lane] = running
                dip[lane] = running if running < dip[lane] else dip[lane]
        for lane in range(width):
            runs[lane, run, WEIGHT] = weight[lane]
            runs[lane, run, SUM] = excess[lane] + guesses[run] * weight[lane]
            runs[lane, run, DIP] = dip[lane]


@compiled()
def _refit(
    cluster: Ints,
    y: Floats,
    level: Ints,
    edges: Ints,
    guesses: Floats,
    lanes: Floats,
    means: Floats,
) -> Floats:
    run_count = len(guesses)
    lane_runs = np.empty((LANES, run_count, 3))
    coarse_weights, coarse_sums = np.empty(run_count), np.empty(run_count)
    starts = np.empty(run_count + 1, np.int64)
    weights, sums = np.empty(len(y)), np.empty(len(y))
    explained = np.zeros(len(means))
    for draw in range(len(means)):
        batch, lane = divmod(draw, LANES)
        if lane == 0:
            _sum_runs(cluster, y, edges, guesses, lanes[batch], lane_runs)
        runs, drawn = lane_runs[lane], lanes[batch, :, lane]

        blocks = 0
        for run in range(run_count):
            if runs[run, WEIGHT] > 0:
                starts[blocks] = run
                blocks = push(
                    coarse_weights, coarse_sums, blocks, runs[run, WEIGHT], runs[run, SUM]
                )
        starts[blocks] = run_count

        size = 0
        for block in range(blocks):
            slope = coarse_sums[block] / coarse_weights[block]
            weight = total = 0.0  # since the block began
            pushed_weight = pushed_total = 0.0
            for run in range(starts[block], starts[block + 1]):
                first, last = edges[run], edges[run + 1] - 1
                lowest = runs[run, DIP] - max(slope - guesses[run], 0.0) * runs[run, WEIGHT]
                if total - slope * weight + lowest < 0 and level[first] != level[last]:
                    inner_weight, inner_total = weight, total
                    for point in range(first, last):
                        inner_weight += drawn[cluster[point]]
                        inner_total += drawn[cluster[point]] * y[point]
                        if (
                            (inner_total < slope * inner_weight)
                            & (level[point] != level[point + 1])
                            & (pushed_weight < inner_weight < coarse_weights[block])
                        ):
                            step = inner_weight - pushed_weight
                            size = push(weights, sums, size, step, inner_total - pushed_total)
                            pushed_weight, pushed_total = inner_weight, inner_total
                weight += runs[run, WEIGHT]
                total += runs[run, SUM]
            size = push(weights, sums, size, weight - pushed_weight, total - pushed_total)

        for block in range(size):
            explained[draw] += weights[block] * (sums[block] / weights[block] - means[draw]) ** 2
    return explained
