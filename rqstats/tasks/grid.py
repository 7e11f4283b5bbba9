"""The task grid, which every spectrum must cover in every condition."""

import math

import numpy as np

from rqstats.core import limits
from rqstats.core.arrays import Floats
from rqstats.core.errors import InputError, some
from rqstats.core.limits import check_limit
from rqstats.core.spectrum import SpectrumSet


def task_grid(
    spectra: SpectrumSet, lows: Floats, highs: Floats, given: tuple[float, float, float] | None
) -> Floats:
    """`lows` and `highs` bound the range that each spectrum covers in all conditions."""
    low, high = float(lows.max()), float(highs.min())
    if given is not None:
        grid = _even(*given)
        if len(short := np.flatnonzero((lows > grid[0]) | (highs < grid[-1]))):
            spans = (f"{spectra.ids[at]!r} ({lows[at]:g} to {highs[at]:g})" for at in short)
            raise InputError(
                f"the task grid, {grid[0]:g} to {grid[-1]:g} cm-1, is not covered in every "
                f"condition by {some(spans, len(short))}. Nothing is extrapolated: narrow "
                "task_grid, or leave those spectra out."
            )
    elif len(spectra.axes) == 1:
        grid = spectra.axes[0][(spectra.axes[0] >= low) & (spectra.axes[0] <= high)]
    else:
        steps = np.array([np.median(np.diff(axis)) for axis in spectra.axes])
        grid = _even(low, high, float(np.median(steps[spectra.axis_of])))
    if len(grid) < 3:
        raise InputError(
            "the task grid has under three points: in some condition "
            f"{spectra.ids[lows.argmax()]!r} starts at {low:g} cm-1, and "
            f"{spectra.ids[highs.argmin()]!r} ends at {high:g}. "
            "Use spectra that overlap, smaller alphas or a finer task_grid."
        )
    return grid


def _even(start: float, stop: float, step: float) -> Floats:
    points = math.floor(min((stop - start) / step, 1e18) + 1e-9) + 1
    check_limit(points, limits.POINTS, "points on the task grid")
    return np.minimum(start + step * np.arange(points, dtype=np.float64), stop)
