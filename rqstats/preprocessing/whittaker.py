"""pybaselines' reweighted Whittaker smoothers, for several spectra side by side.

Each point of a solve waits for the last, so only spectra in lanes can use the processor's vectors.
The kernels' arrays have a row for each point and a column for each lane. No lane affects another.
"""

import math
from collections.abc import Callable

import numpy as np

from rqstats.core.arrays import Floats, compiled

_LANES = 16
_TAYLOR = tuple(1 / math.factorial(power) for power in range(13, -1, -1))

# From the spectra and their smooths, it renews the weights, and gives each lane's relative change.
Reweigh = Callable[[Floats, Floats, Floats], Floats]


def asls(x: Floats, lam: float, p: float, max_iter: int, tol: float) -> Floats:
    """Each spectrum's baseline by pybaselines' asls."""

    def reweigh(x: Floats, smooth: Floats, weights: Floats) -> Floats:
        new = np.where(x > smooth, p, 1 - p)
        change = np.linalg.norm(new - weights, axis=0) / np.linalg.norm(weights, axis=0)
        weights[:] = new
        return np.asarray(change)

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
    baselines = np.empty(x.shape)
    lanes, weights = np.ones((2, points, _LANES))
    near, far, solution = np.zeros((3, points + 4, _LANES))
    smooth = solution[2:-2]
    row_of: dict[int, int] = {}
    rounds = np.zeros(_LANES)
    free = list(range(_LANES))
    waiting = iter(range(len(x)))
    while True:
        for lane, row in zip(free, waiting, strict=False):
            row_of[lane] = row
            lanes[:, lane] = x[row]
            weights[:, lane] = 1
            solution[:, lane] = near[:, lane] = far[:, lane] = rounds[lane] = 0
        if not row_of:
            return baselines
        _solve(lanes, weights, bands, near, far, solution)
        rounds += 1
        goes_on = ((reweigh(lanes, smooth, weights) >= tol) & (rounds <= max_iter)).tolist()
        free = [lane for lane in row_of if not goes_on[lane]]
        for lane in free:
            baselines[row_of.pop(lane)] = smooth[:, lane]


@compiled(allocates=True)
def _solve(x: Floats, weights: Floats, bands: Floats, near: Floats, far: Floats, z: Floats) -> None:
    """(W + penalty) z = W x, by LDL' factors. Those and z have two spare rows at each end."""
    points = len(x)
    e = np.zeros(_LANES)
    u1 = np.zeros(_LANES)
    u2 = np.zeros(_LANES)
    for i in range(points):
        a = bands[0, i]
        b = bands[1, i]
        c = bands[2, i]
        before = bands[2, max(i - 2, 0)]
        for lane in range(_LANES):
            l1 = near[i + 1, lane]
            l2 = far[i, lane]
            inverse = 1 / (a + weights[i, lane] - l1 * e[lane] - l2 * before)
            e[lane] = b - far[i + 1, lane] * e[lane]
            u = weights[i, lane] * x[i, lane] - l1 * u1[lane] - l2 * u2[lane]
            u2[lane] = u1[lane]
            u1[lane] = u
            near[i + 2, lane] = e[lane] * inverse
            far[i + 2, lane] = c * inverse
            z[i + 2, lane] = u * inverse
    for i in range(points + 1, 1, -1):
        for lane in range(_LANES):
            z[i, lane] -= near[i, lane] * z[i + 1, lane] + far[i, lane] * z[i + 2, lane]


@compiled(reorder_sums=True, allocates=True)
def _arpls_weights(x: Floats, smooth: Floats, weights: Floats) -> Floats:
    """1 / (1 + exp(2 (r - 2 s + m) / s)), with m and s of the negative residuals r."""
    count = np.zeros(_LANES)
    total = np.zeros(_LANES)
    squares = np.zeros(_LANES)
    for i in range(len(x)):
        for lane in range(_LANES):
            r = x[i, lane] - smooth[i, lane]
            below = r if r < 0 else 0.0
            count[lane] += 1.0 if r < 0 else 0.0
            total[lane] += below
            squares[lane] += below * below
    slope = np.empty(_LANES)
    middle = np.empty(_LANES)
    for lane in range(_LANES):
        mean = total[lane] / count[lane]
        variance = max(squares[lane] - mean * total[lane], 0) / (count[lane] - 1)
        spread = max(np.sqrt(variance), 1e-300) if count[lane] > 1 else np.nan
        slope[lane] = 2 / spread / 128
        middle[lane] = 2 * spread - mean
    change = np.zeros(_LANES)
    size = np.zeros(_LANES)
    for i in range(len(x)):
        for lane in range(_LANES):
            # exp(y) is exp(y / 128) squared seven times. Beyond 50, no weight could matter.
            y = slope[lane] * (x[i, lane] - smooth[i, lane] - middle[lane])
            y = 0.4 if y > 0.4 else y
            y = -0.4 if y < -0.4 else y
            power = 0.0
            for term in range(len(_TAYLOR)):
                power = power * y + _TAYLOR[term]
            for _ in range(7):
                power *= power
            new = 1 / (1 + power)
            change[lane] += (new - weights[i, lane]) ** 2
            size[lane] += weights[i, lane] ** 2
            weights[i, lane] = new
    for lane in range(_LANES):
        change[lane] = np.sqrt(change[lane] / size[lane])
    return change
