"""Gaps in an axis, and the stretches between them.

A gap is a step of over five times the axis's median step, and over 10 cm-1. What a spectrum covers
is an array with a row (start, stop) for each of its stretches.
"""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from rqstats.core.arrays import Bools, Floats, Ints

_MEDIAN_STEPS = 5
_LEAST_GAP = 10  # cm-1


def stretch_bounds(axis: Floats) -> Ints:
    """The index at which each stretch of an ascending axis starts, and then the axis's length."""
    steps = np.diff(axis)
    if steps.max(initial=0) <= _LEAST_GAP:  # as nearly always, and the median takes time
        return np.array([0, len(axis)])
    is_gap = steps > max(_LEAST_GAP, _MEDIAN_STEPS * float(np.median(steps)))
    return np.concatenate([[0], np.flatnonzero(is_gap) + 1, [len(axis)]])


def stretches(axis: Floats) -> list[slice]:
    """The points of each stretch."""
    return [slice(start, stop) for start, stop in pairwise(stretch_bounds(axis).tolist())]


def end_points(axis: Floats) -> Ints:
    """The indices of the first and the last point of each stretch."""
    bounds = stretch_bounds(axis)
    return np.column_stack([bounds[:-1], bounds[1:] - 1])


def stretch_ends(axis: Floats) -> Floats:
    """What a spectrum on this axis covers."""
    return axis[end_points(axis)]


def covers(coverage: Floats, points: Floats, slack: float = 0) -> Bools:
    """Which points lie within one of the stretches."""
    starts = coverage[:, :1] - slack
    stops = coverage[:, 1:] + slack
    return np.asarray(((points >= starts) & (points <= stops)).any(axis=0))


def covered_by_all(coverages: Iterable[Floats], points: Floats, slack: float = 0) -> Floats:
    """The points that lie within every one of the coverages, of which many may be alike."""
    distinct = {coverage.tobytes(): coverage for coverage in coverages}
    for coverage in distinct.values():
        points = points[covers(coverage, points, slack)]
    return points


def nearly_covers(coverage: Floats, grid: Floats) -> bool:
    """Whether all of the grid is covered, but for the rounding of a saved axis."""
    return bool(covers(coverage, grid, slack=np.diff(grid).min() / 100).all())


def in_words(coverage: Floats) -> str:
    """Such as `400 to 1800 and 2800 to 3100`."""
    said = [f"{start:g} to {stop:g}" for start, stop in coverage]
    return " and ".join(said if len(said) < 5 else [*said[:2], "others", said[-1]])
