"""SciPy's Gaussian filter with `mode="nearest"`, on each stretch between gaps, and faster."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from rqstats.core.arrays import Floats, compiled

_TAPS_A_PASS = 4


def gaussian_filtered(x: Floats, stretches: Sequence[slice], sigma: float, order: int) -> Floats:
    """The rows in float64, filtered or differentiated. `sigma` counts points."""
    weights, reach = gaussian_weights(sigma, order)
    x = np.ascontiguousarray(x, np.float64)
    filtered = np.empty(x.shape)
    padded = np.empty(x.shape[1] + len(weights))
    for part in stretches:
        _correlate(x, part.start, part.stop, weights, reach, padded, filtered)
    return filtered


@cache
def gaussian_weights(sigma: float, order: int) -> tuple[Floats, int]:
    """SciPy's weights with zeros after them, and how many points they reach to each side."""
    from scipy.ndimage import gaussian_filter1d

    reach = int(4 * sigma + 0.5)
    pulse = np.eye(2 * reach + 1)[reach]
    weights = gaussian_filter1d(pulse, sigma, order=order, mode="constant")[::-1]
    return np.pad(weights, (0, -len(weights) % _TAPS_A_PASS)), reach


@compiled(reorder_sums=True)
def _correlate(
    x: Floats, start: int, stop: int, weights: Floats, reach: int, padded: Floats, out: Floats
) -> None:
    """Filter the points from `start` to `stop` of each row into `out`."""
    for row in range(len(x)):
        values = x[row, start:stop]
        sums = out[row, start:stop]
        for point in range(len(values) + len(weights)):
            padded[point] = values[min(max(point - reach, 0), len(values) - 1)]
        for point in range(len(sums)):
            sums[point] = 0
        for tap in range(0, len(weights), _TAPS_A_PASS):
            a, b, c, d = weights[tap], weights[tap + 1], weights[tap + 2], weights[tap + 3]
            near = padded[tap:]
            for i in range(len(sums)):
                sums[i] += a * near[i] + b * near[i + 1] + c * near[i + 2] + d * near[i + 3]


def standardised(x: Floats) -> Floats:
    """Each row's `snv`; 0 for a constant row."""
    centred = x - x.mean(axis=1, keepdims=True)
    spreads = np.sqrt(np.einsum("ij,ij->i", centred, centred) / x.shape[1])
    centred /= np.where(spreads > 1e-12 * np.abs(x[:, 0]), spreads, np.inf)[:, None]
    return np.asarray(centred)
