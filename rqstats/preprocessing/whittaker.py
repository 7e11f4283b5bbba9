"""pybaselines' reweighted Whittaker smoothers, for several spectra side by side.

Each point of a solve waits for the last, so only spectra in lanes can use the processor's vectors.
The kernels' arrays hold each point's lanes in turn, and are flat, since the compiler puts only one
long loop into vectors. No lane affects another.
"""

from collections.abc import Callable

import numpy as np

from rqstats.core.arrays import Floats, Ints, compiled

_LANES = 16
_STRIP = 16 * _LANES

# From the spectra and their smooths, it renews the weights, and gives each lane's relative change.
Reweigh = Callable[[Floats, Floats, Floats], Floats]


def asls(x: Floats, lam: float, p: float, max_iter: int, tol: float) -> Floats:
    """Each spectrum's baseline by pybaselines' asls."""

    def reweigh(x: Floats, smooth: Floats, weights: Floats) -> Floats:
        new = np.where(x > smooth, p, 1 - p)
        change, size = np.linalg.norm(np.reshape([new - weights, weights], (2, -1, _LANES)), axis=1)
        weights[:] = new
        return np.asarray(change / size)

    return _reweighted(x, lam, max_iter, tol, reweigh)


def arpls(x: Floats, lam: float, max_iter: int, tol: float) -> Floats:
    """Each spectrum's baseline by pybaselines' arpls."""
    return _reweighted(x, lam, max_iter, tol, _arpls_weights)


def _reweighted(x: Floats, lam: float, max_iter: int, tol: float, reweigh: Reweigh) -> Floats:
    """Smooth each spectrum, and take new weights from its residual, until they settle."""
    # A spectrum is done when its weights settle or are NaN, and the next one takes its lane.
    points = x.shape[1]
    ones = np.ones(points - 2)
    bands = np.zeros((3, points))  # of the penalty on second differences
    for band, products in zip(bands, ([1, 4, 1], [-2, -2], [1]), strict=True):
        band[: len(ones) + len(products) - 1] = lam * np.convolve(ones, products)
    runs = np.unique(np.clip([0, 1, 2, points - 2, points - 1, points], 0, points))
    baselines = np.empty(x.shape)
    lanes, weights = np.ones((2, points, _LANES))
    factors = np.zeros((3, points + 4, _LANES))
    smooth = factors[2, 2:-2]
    row_of: dict[int, int] = {}
    rounds = np.zeros(_LANES)
    free = list(range(_LANES))
    waiting = iter(range(len(x)))
    while True:
        for lane, row in zip(free, waiting, strict=False):
            row_of[lane] = row
            lanes[:, lane] = x[row]
            weights[:, lane] = 1
            rounds[lane] = 0
        if not row_of:
            return baselines
        _solve(lanes.ravel(), weights.ravel(), bands, runs, *factors.reshape(3, -1))
        rounds += 1
        change = reweigh(lanes.ravel(), smooth.ravel(), weights.ravel())
        goes_on = ((change >= tol) & (rounds <= max_iter)).tolist()
        free = [lane for lane in row_of if not goes_on[lane]]
        for lane in free:
            baselines[row_of.pop(lane)] = smooth[:, lane]


@compiled()
def _solve(
    x: Floats, weights: Floats, bands: Floats, runs: Ints, inverse: Floats, e: Floats, z: Floats
) -> None:
    """(W + penalty) z = W x, by LDL' factors. Those and z have two spare points at each end.

    The penalty is taken in `runs` of points along which its bands stay the same.
    """
    one = np.uint64(_LANES)
    two = np.uint64(2 * _LANES)
    for run in range(len(runs) - 1):
        a = bands[0, runs[run]]
        b = bands[1, runs[run]]
        c1 = bands[2, max(runs[run] - 1, 0)]
        c2 = bands[2, max(runs[run] - 2, 0)]
        for i in range(np.uint64(runs[run] * _LANES), np.uint64(runs[run + 1] * _LANES)):
            near = e[i + one] * inverse[i + one]
            far = c2 * inverse[i]
            pivot = a + weights[i] - near * e[i + one] - far * c2
            e[i + two] = b - c1 * inverse[i + one] * e[i + one]
            z[i + two] = weights[i] * x[i] - near * z[i + one] - far * z[i]
            inverse[i + two] = 1 / pivot
    for run in range(len(runs) - 2, -1, -1):
        c = bands[2, runs[run]]
        j = np.uint64((runs[run + 1] + 2) * _LANES)
        for _ in range((runs[run + 1] - runs[run]) * _LANES):
            j -= np.uint64(1)
            later = e[j] * inverse[j] * z[j + one] + c * inverse[j] * z[j + two]
            z[j] = z[j] * inverse[j] - later


@compiled(reorder_sums=True, allocates=True)
def _arpls_weights(x: Floats, smooth: Floats, weights: Floats) -> Floats:
    """1 / (1 + exp(2 (r - 2 s + m) / s)), with m and s of the negative residuals r."""
    # It goes by strips of several points' lanes, which are long enough for vectors.
    count = np.zeros(_STRIP)
    total = np.zeros(_STRIP)
    squares = np.zeros(_STRIP)
    slope = np.zeros(_STRIP)
    middle = np.zeros(_STRIP)
    change = np.zeros(_STRIP)
    size = np.zeros(_STRIP)
    for start in range(0, len(x), _STRIP):
        values = x[start : start + _STRIP]
        baseline = smooth[start:]
        for i in range(len(values)):
            r = values[i] - baseline[i]
            is_below = 1.0 if r < 0 else 0.0
            below = r * is_below
            count[i] += is_below
            total[i] += below
            squares[i] += below * below
    for i in range(_LANES, _STRIP):
        count[i % _LANES] += count[i]
        total[i % _LANES] += total[i]
        squares[i % _LANES] += squares[i]
    for i in range(_STRIP):
        lane = i % _LANES
        mean = total[lane] / count[lane]
        variance = max(squares[lane] - mean * total[lane], 0) / (count[lane] - 1)
        spread = max(np.sqrt(variance), 1e-300) if count[lane] > 1 else np.nan
        slope[i] = 2 / spread / 32
        middle[i] = 2 * spread - mean
    for start in range(0, len(x), _STRIP):
        values = x[start : start + _STRIP]
        baseline = smooth[start:]
        old = weights[start:]
        for i in range(len(values)):
            new = _falling(slope[i] * (values[i] - baseline[i] - middle[i]))
            change[i] += (new - old[i]) ** 2
            size[i] += old[i] ** 2
            old[i] = new
    for i in range(_LANES, _STRIP):
        change[i % _LANES] += change[i]
        size[i % _LANES] += size[i]
    for lane in range(_LANES):
        change[lane] = np.sqrt(change[lane] / size[lane])
    return change[:_LANES]


@compiled(reorder_sums=True, inline=True)
def _falling(y: float) -> float:
    """1 / (1 + exp(32 y)), by Pade's fraction of order six for exp(y), squared five times."""
    y = 1.6 if y > 1.6 else y  # beyond that, no weight could matter
    y = -1.6 if y < -1.6 else y
    square = y * y
    even = ((square + 840) * square + 75600) * square + 665280
    odd = ((42 * square + 10080) * square + 332640) * y
    above = even + odd
    below = even - odd
    for _ in range(5):
        above *= above
        below *= below
    return below / (below + above)
