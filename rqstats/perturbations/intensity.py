"""Perturbations that add a random shape, scaled by alpha and the spectrum's RMS."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.polynomial.legendre import legvander
from numpy.random import Generator

from rqstats.arrays import Floats, Ints, compiled
from rqstats.spectrum import Spectrum, per_array

Shape = Callable[[Floats, Generator], Floats]

_LENGTH_CM = 20.0
_REACH_CM = 160.0  # weights further away are below 2e-14
_KERNEL_CELLS = 2**22


def baseline(spectrum: Spectrum, alpha: float, rng: Generator) -> tuple[Floats, Floats]:
    return _add(_legendre_shape, spectrum, alpha, rng)


def independent_noise(spectrum: Spectrum, alpha: float, rng: Generator) -> tuple[Floats, Floats]:
    return _add(_independent_shape, spectrum, alpha, rng)


def correlated_noise(spectrum: Spectrum, alpha: float, rng: Generator) -> tuple[Floats, Floats]:
    return _add(_correlated_shape, spectrum, alpha, rng)


def _add(draw: Shape, spectrum: Spectrum, alpha: float, rng: Generator) -> tuple[Floats, Floats]:
    rms, shape = _drawn_once(draw, spectrum, rng)
    return spectrum.wavenumber, spectrum.intensity + alpha * rms * shape


@lru_cache(4)
def _drawn_once(draw: Shape, spectrum: Spectrum, rng: Generator) -> tuple[float, Floats]:
    return _rms(spectrum.intensity), draw(spectrum.wavenumber, rng)


def _rms(values: Floats) -> float:
    return float(np.sqrt(values @ values / len(values)))


def _standardised(values: Floats) -> Floats:
    centred: Floats = values - values.mean()
    return centred / _rms(centred)


def _legendre_shape(axis: Floats, rng: Generator) -> Floats:
    degree = int(rng.integers(2, 5))
    return _standardised(rng.standard_normal(degree - 1) @ _legendre(axis)[2 : degree + 1])


@per_array(2)
def _legendre(axis: Floats) -> Floats:
    return np.ascontiguousarray(legvander(2 * (axis - axis[0]) / (axis[-1] - axis[0]) - 1, 4).T)


def _independent_shape(axis: Floats, rng: Generator) -> Floats:
    return rng.standard_normal(len(axis))


def _correlated_shape(axis: Floats, rng: Generator) -> Floats:
    noise = rng.standard_normal(len(axis))
    # A band of the kernel, a block of rows at a time: the whole can take gigabytes.
    first, stop, rows = _band(axis)
    blocks = [
        _apply(_kernel(axis, at), first[at : at + rows], stop[at : at + rows], noise)
        for at in range(0, len(axis), rows)
    ]
    return _standardised(np.concatenate(blocks))


@per_array(2)
def _band(axis: Floats) -> tuple[Ints, Ints, int]:
    first = np.searchsorted(axis, axis - _REACH_CM)
    stop = np.searchsorted(axis, axis + _REACH_CM, side="right")
    return first, stop, max(1, _KERNEL_CELLS // int((stop - first).max()))


@per_array(2)
def _kernel(axis: Floats, at: int) -> Floats:
    first, stop, rows = _band(axis)
    return _weights(axis, at, first[at : at + rows], stop[at : at + rows])


@compiled()
def _weights(axis: Floats, at: int, first: Ints, stop: Ints) -> Floats:
    """Each row's weights, one row after another."""
    weights = np.empty((stop - first).sum())
    end = 0
    for row in range(len(first)):
        start, total = end, 0.0
        for point in range(first[row], stop[row]):
            weights[end] = np.exp(-(((axis[point] - axis[at + row]) / _LENGTH_CM) ** 2) / 2)
            total += weights[end]
            end += 1
        weights[start:end] /= total
    return weights


@compiled(reorder_sums=True)
def _apply(weights: Floats, first: Ints, stop: Ints, noise: Floats) -> Floats:
    smooth = np.empty(len(first))
    start = 0
    for row in range(len(first)):
        near, own = noise[first[row] : stop[row]], weights[start:]
        total = 0.0
        for point in range(len(near)):
            total += own[point] * near[point]
        smooth[row] = total
        start += len(near)
    return smooth
