"""Spectra as tasks see them: interpolated onto the task grid, and rounded to float32."""

import numpy as np

from rqstats.core.arrays import Floats, compiled
from rqstats.core.spectrum import Spectrum


def interpolated(spectrum: Spectrum, grid: Floats, out: Floats | None = None) -> Floats:
    """The intensities on the grid. Beyond the axis, they are those of its ends."""
    out = np.empty(len(grid), np.float32) if out is None else out
    _interpolate(grid, spectrum.wavenumber, spectrum.intensity, out)
    return out


def on_grid(spectrum: Spectrum, grid: Floats) -> Spectrum:
    """The spectrum as a task sees it."""
    return Spectrum(spectrum.id, grid, interpolated(spectrum, grid).astype(np.float64))


@compiled()
def _interpolate(grid: Floats, axis: Floats, intensity: Floats, out: Floats) -> None:
    """`np.interp` in one walk along an axis that covers the ascending grid."""
    at, one, last = np.uint64(0), np.uint64(1), np.uint64(len(axis) - 1)  # unsigned is faster
    while at < last and axis[at + one] <= grid[0]:
        at += one
    places = axis[at:]
    values = intensity[at:]
    same = 0
    for point in range(min(len(grid), len(places))):
        out[point] = values[point]
        same += places[point] == grid[point]
    if same == len(grid):  # a grid cut from this axis, which is the usual case
        return
    for point in range(len(grid)):
        while at < last and axis[at + one] <= grid[point]:
            at += one
        value = intensity[at]
        if at < last and axis[at] < grid[point]:
            slope = (intensity[at + one] - value) / (axis[at + one] - axis[at])
            value += slope * (grid[point] - axis[at])
        out[point] = value
