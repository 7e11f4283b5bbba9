"""Harms that differ only by rounding count as equal."""

import numpy as np

from rqstats.core.arrays import Floats, Ints

RELATIVE_GAP = 1e-9
TASK_HARM_GAP = 1e-12


def tie_metric_harm(x: Floats) -> Floats:
    """x with near neighbours made equal, by a relative gap."""
    # No absolute gap here: x can span twelve decades.
    return _chain(x, 0.0)


def tie_task_harm(y: Floats) -> Floats:
    """y with near neighbours made equal, by a relative or an absolute gap."""
    return _chain(y, TASK_HARM_GAP * float(np.nanmax(np.abs(y))))


def _chain(values: Floats, absolute_gap: float) -> Floats:
    """Give each chain of near neighbours its smallest value. NaN stays."""
    levels, level = np.unique(values, return_inverse=True)
    larger = np.maximum(np.abs(levels[1:]), np.abs(levels[:-1]))
    starts = np.r_[True, ~(np.diff(levels) <= np.maximum(RELATIVE_GAP * larger, absolute_gap))]
    tied: Floats = levels[starts][np.cumsum(starts) - 1][level]
    return tied


def dense_ranks(x: Floats) -> Ints:
    """All that AG and OC may know of a measure, so that its unit cannot matter."""
    return np.unique(x, return_inverse=True)[1]
