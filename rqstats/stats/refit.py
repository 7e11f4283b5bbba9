"""Refit one isotonic curve in every bootstrap draw, a draw being a set of cluster weights.

The fit is the slope of the convex minorant of the running sums (weight, weight * y), and few
points are corners of it. So the sorted points are cut into short runs, and:

1. each run is summed for many draws side by side, in SIMD lanes;
2. per draw, a coarse fit pools whole runs. The true minorant lies on or below the coarse one;
3. only runs that might dip below it are walked point by point.

The result is exact. benchmarks/baseline.py has the plain version, on really resampled rows.
"""

import numpy as np

from rqstats.core.arrays import Bools, Floats, Ints, compiled
from rqstats.stats.isotonic import Curve, fit, push

LANES = 64
WEIGHT = 0
SUM = 1
DIP = 2


def in_lanes(weights: Floats) -> list[tuple[Floats, Floats]]:
    """(draws, clusters) weights in batches, each also with its clusters first."""
    batches = np.split(np.ascontiguousarray(weights), range(LANES, len(weights), LANES))
    return [(batch, batch.T.copy()) for batch in batches]


def explained_squares(curve: Curve, batches: list[tuple[Floats, Floats]], means: Floats) -> Floats:
    """Per draw, the weighted sum of (fitted value - the draw's mean) squared."""
    corners = _possible_corners(curve)
    # Longer runs make step 2 cheaper and step 3 dearer; this length balances them.
    edges = _cut_runs(np.flatnonzero(corners) + 1, max(4, round(1.3 * len(curve.y) ** (1 / 3))))
    guesses = fit(curve)[(edges[:-1] + edges[1:]) // 2]
    parted = np.add.reduceat(corners, edges[:-1], dtype=np.int64) > 1
    points = curve.cluster.astype(np.uint32), curve.y, edges.astype(np.uint32), guesses
    runs = np.empty((LANES, len(guesses), 3))
    explained = np.empty(len(means))
    stacks = np.empty((6, len(curve.y) + LANES))
    starts = np.empty(len(edges), np.int64)
    for start, (draws, lanes) in zip(range(0, len(means), LANES), batches, strict=True):
        batch = slice(start, start + LANES)
        _sum_runs(*points, lanes, stacks, runs)
        _refit(
            *points, corners, parted, draws, runs, stacks, starts, means[batch], explained[batch]
        )
    return explained


def _possible_corners(curve: Curve) -> Bools:
    """The points that a block may end with. Whatever the weights, y must be able to rise there."""
    starts = np.flatnonzero(np.r_[True, np.diff(curve.level) > 0])
    rises = np.minimum.reduceat(curve.y, starts)[:-1] < np.maximum.reduceat(curve.y, starts)[1:]
    corners = np.zeros(len(curve.y), bool)
    corners[starts[1:][rises] - 1] = corners[-1] = True
    return corners


def _cut_runs(corners: Ints, length: int) -> Ints:
    """Edges of runs of about `length` points. A long stretch without a corner stands alone."""
    edges = np.r_[0, corners]
    alone = np.diff(edges) >= length
    cut = np.r_[True, np.diff(edges // length) > 0] | np.r_[alone, True]
    return np.asarray(edges[cut])


@compiled(reorder_sums=True)
def _sum_runs(
    cluster: Ints,
    y: Floats,
    edges: Ints,
    guesses: Floats,
    lanes: Floats,
    room: Floats,
    runs: Floats,
) -> None:
    """Per run and lane: its weight, its sum, and how far it dips below the slope guessed for it."""
    weight = room[0, : lanes.shape[1]]
    excess = room[1]
    dip = room[2]
    for run in range(len(guesses)):
        guess = guesses[run]
        stop = edges[run + 1]
        for lane in range(len(weight)):
            weight[lane] = excess[lane] = dip[lane] = 0.0
        for point in range(edges[run], stop, 2):
            second = point + (point + 1 < stop)  # two at a time halves the loads and stores
            a = lanes[cluster[point]]
            b = lanes[cluster[second]]
            counts = np.float32(second - point)
            first_step = y[point] - guess
            second_step = (y[second] - guess) * counts
            for lane in range(len(weight)):
                middle = excess[lane] + a[lane] * first_step
                excess[lane] = running = middle + b[lane] * second_step
                weight[lane] += a[lane] + counts * b[lane]
                lowest = running if running < middle else middle
                dip[lane] = lowest if lowest < dip[lane] else dip[lane]
        for lane in range(len(weight)):
            runs[lane, run, WEIGHT] = weight[lane]
            runs[lane, run, DIP] = dip[lane]
            runs[lane, run, SUM] = excess[lane] + guess * weight[lane]


@compiled(reorder_sums=True)
def _refit(
    cluster: Ints,
    y: Floats,
    edges: Ints,
    guesses: Floats,
    corners: Bools,
    parted: Bools,
    draws: Floats,
    draw_runs: Floats,
    stacks: Floats,
    starts: Ints,
    means: Floats,
    explained: Floats,
) -> None:
    """Steps 2 and 3 for a batch of draws, which fill in `explained`."""
    coarse_weights = stacks[0]
    coarse_sums = stacks[1]
    weights = stacks[2]
    sums = stacks[3]
    places = stacks[4]
    depths = stacks[5]
    for draw in range(len(means)):
        runs = draw_runs[draw]
        drawn = draws[draw]

        blocks = 0
        for run in range(len(guesses)):
            if runs[run, WEIGHT] > 0:
                starts[blocks] = run
                blocks = push(
                    coarse_weights, coarse_sums, blocks, runs[run, WEIGHT], runs[run, SUM]
                )
        starts[blocks] = len(guesses)

        size = 0
        for block in range(blocks):
            slope = coarse_sums[block] / coarse_weights[block]
            weight = height = 0.0  # since the block began, and above its line
            below = np.uint64(0)
            for run in range(np.uint32(starts[block]), np.uint32(starts[block + 1])):
                steeper = slope - guesses[run] if slope > guesses[run] else 0.0
                if (height + runs[run, DIP] < steeper * runs[run, WEIGHT]) & parted[run]:
                    place = weight
                    depth = height
                    for point in range(edges[run], edges[run + 1]):
                        place += drawn[cluster[point]]
                        depth += drawn[cluster[point]] * (y[point] - slope)
                        places[below] = place
                        depths[below] = depth
                        below += np.uint64((depth < 0) & corners[point])
                weight += runs[run, WEIGHT]
                height += runs[run, SUM] - slope * runs[run, WEIGHT]
            place = depth = 0.0
            for corner in range(below):
                if place < places[corner] < weight:
                    step = places[corner] - place
                    size = push(weights, sums, size, step, depths[corner] - depth + slope * step)
                    place = places[corner]
                    depth = depths[corner]
            size = push(weights, sums, size, weight - place, slope * (weight - place) - depth)

        squares = 0.0
        for block in range(size):
            off = sums[block] / weights[block] - means[draw]
            squares += weights[block] * off * off
        explained[draw] = squares
