"""Gaussian smoothing by distance, on an axis that may be uneven."""

import numpy as np

from rqstats.core.arrays import Floats, Ints, compiled
from rqstats.core.spectrum import per_array
from rqstats.core.vectors import use_widest_vectors

_REACH = 8  # standard deviations; weights further away are below 2e-14
_KERNEL_CELLS = 2**20


def smoothed(axis: Floats, values: Floats, sigma: float) -> Floats:
    """Averaged with weights exp(-(distance / sigma)^2 / 2), each point's summing to 1."""
    return np.asarray(_weighted_sums(axis, values, sigma) / _totals(axis, sigma))


@per_array(16)
def _totals(axis: Floats, sigma: float) -> Floats:
    return _weighted_sums(axis, np.ones(len(axis)), sigma)


def _weighted_sums(axis: Floats, values: Floats, sigma: float) -> Floats:
    # The kernel's band above its diagonal, a block of rows at a time: the whole can take gigabytes.
    stop, rows = _band(axis, sigma)
    centre_weights = np.array(values)
    sums = np.array(values)
    for at in range(0, len(axis), rows):
        _apply(_kernel(axis, sigma, at), stop[at : at + rows], at, centre_weights, sums)
    return sums


@per_array(16)
def _band(axis: Floats, sigma: float) -> tuple[Ints, int]:
    stop = np.searchsorted(axis, axis + _REACH * sigma, side="right")
    return stop, max(1, _KERNEL_CELLS // int((stop - np.arange(len(axis))).max()))


@per_array(16)
def _kernel(axis: Floats, sigma: float, at: int) -> Floats:
    """Each row's weights, one row after another."""
    stop, rows = _band(axis, sigma)
    row = np.arange(at, min(at + rows, len(axis)))
    sizes = stop[row] - row - 1
    columns = np.arange(sizes.sum()) + np.repeat(stop[row] - np.cumsum(sizes), sizes)
    return np.asarray(np.exp(((axis[columns] - np.repeat(axis[row], sizes)) / sigma) ** 2 / -2))


@compiled(reorder_sums=True)
def _apply(weights: Floats, stop: Ints, at: int, values: Floats, sums: Floats) -> None:
    use_widest_vectors()
    start = 0
    for row in range(at, at + len(stop)):
        near = values[row + 1 : stop[row - at]]
        theirs = sums[row + 1 :]
        here = weights[start:]
        total = 0.0
        value = values[row]
        for point in range(len(near)):
            total += here[point] * near[point]
            theirs[point] += here[point] * value
        sums[row] += total
        start += len(near)
