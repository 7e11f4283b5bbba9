"""Steps that put each spectrum on another scale."""

import numpy as np

from rqstats.core.arrays import Bools, Floats
from rqstats.core.errors import InputError
from rqstats.preprocessing.registry import built_in

ROUNDING = 1e-10  # of a spectrum's largest size


def is_constant(x: Floats) -> Bools:
    high, low = x.max(axis=1), x.min(axis=1)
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
    """Over its Euclidean `length`, its `area`, its `max`, or its height at that wavenumber.

    >>> normalise(np.array([[3.0, 4.0]]), np.arange(2))
    array([[0.6, 0.8]])
    """
    least, (first, last) = ROUNDING * np.abs(x).max(axis=1), wavenumber[[0, -1]]
    if by == "length":
        size = np.linalg.norm(x, axis=1)
    elif by == "area":
        size, least = np.trapezoid(x, wavenumber), least * (last - first)
    elif by == "max":
        size = x.max(axis=1)
    elif isinstance(by, int | float) and not isinstance(by, bool) and first <= by <= last:
        size = np.array([np.interp(by, wavenumber, row) for row in x])
    else:
        raise InputError(
            f'`by` must be "length", "area", "max" or a wavenumber from {first:g} to {last:g}, '
            f"not {by!r}."
        )
    return np.asarray(x / np.where(size > least, size, np.nan)[:, None])


@built_in()
def sqrt(x: Floats, wavenumber: Floats) -> Floats:
    """The root of its positive part, which evens out shot noise.

    >>> sqrt(np.array([[9.0, -1.0]]), np.arange(2))
    array([[3., 0.]])
    """
    return np.sqrt(np.maximum(x, 0))
