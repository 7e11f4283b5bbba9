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
    one = np.uint64(1)  # unsigned indices are faster
    below = np.uint64(0)
    last = np.uint64(len(axis) - 1)
    while below < last and axis[below + one] <= grid[0]:
        below += one
    places = axis[below:]
    values = intensity[below:]
    same = 0
    for point in range(min(len(grid), len(places))):
        out[point] = values[point]
        same += places[point] == grid[point]
    if same == len(grid):  # a grid cut from this axis, which is the usual case
        return
    for point in range(len(grid)):
        while below < last and axis[below + one] <= grid[point]:
            below += one
        value = intensity[below]
        if below < last and axis[below] < grid[point]:
            slope = (intensity[below + one] - value) / (axis[below + one] - axis[below])
            value += slope * (grid[point] - axis[below])
        out[point] = value
