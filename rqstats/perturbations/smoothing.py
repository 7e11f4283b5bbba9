"""Gaussian smoothing by distance, on an axis that may be uneven."""

import numpy as np

from rqstats.core.arrays import Floats, Ints, compiled
from rqstats.core.spectrum import per_array

_REACH = 8  # standard deviations; weights further away are below 2e-14
_KERNEL_CELLS = 2**20


def smoothed(axis: Floats, values: Floats, sigma: float) -> Floats:
    """Averaged with weights exp(-(distance / sigma)^2 / 2), each point's summing to 1."""
    return np.asarray(_weighted_sums(axis, values, sigma) / _totals(axis, sigma))


@per_array(16)
def _totals(axis: Floats, sigma: float) -> Floats:
    """The sum of each point's weights."""
    return _weighted_sums(axis, np.ones(len(axis)), sigma)


def _weighted_sums(axis: Floats, values: Floats, sigma: float) -> Floats:
    """For each point, the sum of the values times their weights."""
    # The kernel's band above its diagonal, a block of rows at a time: the whole can take gigabytes.
    stop, rows = _band(axis, sigma)
    unsmoothed = np.array(values)
    sums = np.array(values)
    for first_row in range(0, len(axis), rows):
        _apply(
            _kernel(axis, sigma, first_row),
            stop[first_row : first_row + rows],
            first_row,
            unsmoothed,
            sums,
        )
    return sums


@per_array(16)
def _band(axis: Floats, sigma: float) -> tuple[Ints, int]:
    """Where each point's weights stop, and how many rows of them make a block."""
    stop = np.searchsorted(axis, axis + _REACH * sigma, side="right")
    return stop, max(1, _KERNEL_CELLS // int((stop - np.arange(len(axis))).max()))


@per_array(16)
def _kernel(axis: Floats, sigma: float, first_row: int) -> Floats:
    """Each row's weights, one row after another."""
    stop, rows = _band(axis, sigma)
    row = np.arange(first_row, min(first_row + rows, len(axis)))
    sizes = stop[row] - row - 1
    columns = np.arange(sizes.sum()) + np.repeat(stop[row] - np.cumsum(sizes), sizes)
    return np.asarray(np.exp(((axis[columns] - np.repeat(axis[row], sizes)) / sigma) ** 2 / -2))


@compiled(reorder_sums=True)
def _apply(weights: Floats, stop: Ints, first_row: int, values: Floats, sums: Floats) -> None:
    """Add a block's weighted values to `sums`. Each weight serves both of its points."""
    start = 0
    for row in range(first_row, first_row + len(stop)):
        near = values[row + 1 : stop[row - first_row]]
        theirs = sums[row + 1 :]
        here = weights[start:]
        total = 0.0
        value = values[row]
        for point in range(len(near)):
            total += here[point] * near[point]
            theirs[point] += here[point] * value
        sums[row] += total
        start += len(near)
