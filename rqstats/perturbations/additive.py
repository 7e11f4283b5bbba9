"""Perturbations that give s + alpha r shape, for intensities s of RMS r and a random shape."""

import math

import numpy as np
from numpy.polynomial.legendre import legvander
from numpy.random import Generator

from rqstats.core.arrays import Floats
from rqstats.core.spectrum import Spectrum, per_array
from rqstats.perturbations.axis import along
from rqstats.perturbations.registry import Pair, Shape, register_perturbation
from rqstats.perturbations.smoothing import smoothed


def _legendre_shape(axis: Floats, rng: Generator) -> Floats:
    """The shape of `baseline`."""
    degree = int(rng.integers(2, 5))
    return _standardised(rng.standard_normal(degree - 1) @ _legendre(axis)[2 : degree + 1])


def _independent_shape(axis: Floats, rng: Generator) -> Floats:
    """The shape of `independent_noise`."""
    return rng.standard_normal(len(axis))


def _correlated_shape(axis: Floats, rng: Generator) -> Floats:
    """The shape of `correlated_noise`."""
    return _standardised(smoothed(axis, rng.standard_normal(len(axis)), 20.0))


@register_perturbation(
    "baseline", moves_axis=False, factor=100, unit="% of RMS", _shape=_legendre_shape
)
def baseline(spectrum: Spectrum, alpha: float, rng: Generator) -> Pair:
    """The shape has normal coefficients of the Legendre orders from 2 to 2, 3 or 4, standardised.

    >>> baseline(Spectrum.of([2, 2, 2]), 0.5, np.random.default_rng(1))[1].round(2)
    array([2.13, 0.72, 3.16])
    """
    return _add(_legendre_shape, spectrum, alpha, rng)


@register_perturbation(
    "independent_noise", moves_axis=False, factor=100, unit="% of RMS", _shape=_independent_shape
)
def independent_noise(spectrum: Spectrum, alpha: float, rng: Generator) -> Pair:
    """The shape is standard normal at each point, left as drawn.

    >>> independent_noise(Spectrum.of([2, 2, 2]), 0.5, np.random.default_rng(1))[1].round(2)
    array([2.35, 2.82, 2.33])
    """
    return _add(_independent_shape, spectrum, alpha, rng)


@register_perturbation(
    "correlated_noise", moves_axis=False, factor=100, unit="% of RMS", _shape=_correlated_shape
)
def correlated_noise(spectrum: Spectrum, alpha: float, rng: Generator) -> Pair:
    """The shape is standard normal, smoothed by a Gaussian of sigma 20 cm-1, and standardised.

    >>> _, noisy = correlated_noise(Spectrum.of([2] * 99), 0.5, np.random.default_rng(1))
    >>> print(noisy.mean().round(9), noisy.std().round(9))
    2.0 1.0
    """
    return _add(_correlated_shape, spectrum, alpha, rng)


def _add(draw: Shape, spectrum: Spectrum, alpha: float, rng: Generator) -> Pair:
    """The axis, and s + alpha r times a shape that is drawn now."""
    axis = spectrum.wavenumber
    s = spectrum.intensity
    return axis, s + alpha * rms(s) * draw(axis, rng)


def rms(values: Floats) -> float:
    """The root of the mean square."""
    return math.sqrt(values @ values / len(values))


def _standardised(values: Floats) -> Floats:
    """With a mean of 0 and an RMS of 1."""
    centred: Floats = values - values.sum() / len(values)
    return centred / rms(centred)


@per_array(2)
def _legendre(axis: Floats) -> Floats:
    """The Legendre polynomials of orders 0 to 4 along the axis, one a row."""
    return np.ascontiguousarray(legvander(2 * along(axis) - 1, 4).T)
