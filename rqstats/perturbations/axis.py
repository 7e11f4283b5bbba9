"""Perturbations that move the axis and leave the intensities untouched."""

from numpy.random import Generator

from rqstats.core.arrays import Floats
from rqstats.core.spectrum import Spectrum
from rqstats.perturbations.registry import PERTURBATIONS, Pair, register_perturbation


@register_perturbation("shift", moves_axis=True, factor=4, unit="cm-1", _by_axis=True)
def shift(spectrum: Spectrum, alpha: float, rng: Generator) -> Pair:
    """The axis plus 4 alpha cm-1.

    >>> shift(Spectrum.of([5, 6, 7]), 0.5, None)[0]
    array([2., 3., 4.])
    """
    return spectrum.wavenumber + 4 * alpha, spectrum.intensity


@register_perturbation("warp", moves_axis=True, factor=4, unit="cm-1", _by_axis=True)
def warp(spectrum: Spectrum, alpha: float, rng: Generator) -> Pair:
    """The axis plus 4 alpha u^2 cm-1, where u runs from 0 to 1 along it.

    >>> warp(Spectrum.of([5, 6, 7]), 0.5, None)[0]
    array([0. , 1.5, 4. ])
    """
    return spectrum.wavenumber + 4 * alpha * along(spectrum.wavenumber) ** 2, spectrum.intensity


@PERTURBATIONS.opt_in
@register_perturbation("stretch", moves_axis=True, unit="%", _by_axis=True)
def stretch(spectrum: Spectrum, alpha: float, rng: Generator) -> Pair:
    """The axis times 1 + alpha / 100, as with a wrong scale factor of calculated spectra.

    >>> stretch(Spectrum.of([5, 6, 7], step=100), 0.5, None)[0].round(9)
    array([  0. , 100.5, 201. ])
    """
    return spectrum.wavenumber * (1 + alpha / 100), spectrum.intensity


def along(axis: Floats) -> Floats:
    """u: the axis mapped to [0, 1]."""
    u: Floats = (axis - axis[0]) / (axis[-1] - axis[0])
    return u
