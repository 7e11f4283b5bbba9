"""Spectra as tasks see them: interpolated onto the task grid, and rounded to float32."""

import numpy as np

from rqstats.arrays import Floats, compiled
from rqstats.spectrum import Spectrum


def features(spectrum: Spectrum, grid: Floats) -> Floats:
    return _interpolate(grid, spectrum.wavenumber, spectrum.intensity)


def on_grid(spectrum: Spectrum, grid: Floats) -> Spectrum:
    return Spectrum(spectrum.id, grid, features(spectrum, grid).astype(np.float64))


@compiled()
def _interpolate(grid: Floats, axis: Floats, intensity: Floats) -> Floats:
    """`np.interp` in one walk along an axis that covers the ascending grid."""
    values, at, last = np.empty(len(grid), np.float32), 0, len(axis) - 1
    for point in range(len(grid)):
        while at < last and axis[at + 1] <= grid[point]:
            at += 1
        value = intensity[at]
        if at < last and axis[at] < grid[point]:
            slope = (intensity[at + 1] - value) / (axis[at + 1] - axis[at])
            value += slope * (grid[point] - axis[at])
        values[point] = value
    return values
