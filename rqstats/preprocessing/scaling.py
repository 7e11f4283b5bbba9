"""Steps that put each spectrum on another scale."""

import numpy as np

from rqstats.core import gaps
from rqstats.core.arrays import Bools, Floats
from rqstats.core.errors import InputError
from rqstats.preprocessing.registry import built_in

ROUNDING = 1e-10  # of a spectrum's largest size


def is_constant(x: Floats) -> Bools:
    """Which rows vary only by rounding."""
    high = x.max(axis=1)
    low = x.min(axis=1)
    return np.asarray(high - low <= ROUNDING * np.maximum(high, -low))


@built_in(undefined_when="it is constant")
def snv(x: Floats, wavenumber: Floats) -> Floats:
    """The standard normal variate: centred, over its standard deviation.

    >>> snv(np.array([[1.0, 5.0]]), np.arange(2))
    array([[-1.,  1.]])
    """
    spread = np.where(is_constant(x), np.nan, x.std(axis=1))
    return np.asarray((x - x.mean(axis=1, keepdims=True)) / spread[:, None])


@built_in(undefined_when="what it would be divided by is not above 0")
def normalise(x: Floats, wavenumber: Floats, by: str | float = "length") -> Floats:
    """Over its Euclidean `length`, the `area` or `max` of its size, or its height at a wavenumber.

    >>> normalise(np.array([[3.0, 4.0]]), np.arange(2))
    array([[0.6, 0.8]])
    """
    coverage = gaps.stretch_ends(wavenumber)
    is_number = isinstance(by, int | float) and not isinstance(by, bool)
    if by == "length":
        size = np.linalg.norm(x, axis=1)
    elif by == "area":
        parts = gaps.stretches(wavenumber)
        size = np.sum(
            [np.trapezoid(np.abs(x[:, part]), wavenumber[part]) for part in parts], axis=0
        )
    elif by == "max":
        size = np.abs(x).max(axis=1)
    elif is_number and gaps.covers(coverage, np.array([by])).all():
        size = np.array([np.interp(float(by), wavenumber, row) for row in x])
        size[size <= ROUNDING * np.abs(x).max(axis=1)] = 0
    else:
        raise InputError(
            f'`by` must be "length", "area", "max" or a wavenumber from {gaps.in_words(coverage)}, '
            f"not {by!r}."
        )
    return np.asarray(x / np.where(size > 0, size, np.nan)[:, None])


@built_in()
def sqrt(x: Floats, wavenumber: Floats) -> Floats:
    """The root of its positive part, which evens out shot noise.

    >>> sqrt(np.array([[9.0, -1.0]]), np.arange(2))
    array([[3., 0.]])
    """
    return np.sqrt(np.maximum(x, 0))
