"""Perturbations that move the axis and leave the intensities untouched."""

from numpy.random import Generator

from rqstats.arrays import Floats
from rqstats.spectrum import Spectrum, per_array

_CM_PER_ALPHA = 4


def shift(spectrum: Spectrum, alpha: float, rng: Generator) -> tuple[Floats, Floats]:
    return _moved(spectrum.wavenumber, alpha, 0), spectrum.intensity


def warp(spectrum: Spectrum, alpha: float, rng: Generator) -> tuple[Floats, Floats]:
    return _moved(spectrum.wavenumber, alpha, 2), spectrum.intensity


@per_array(64)
def _moved(axis: Floats, alpha: float, power: int) -> Floats:
    u = (axis - axis[0]) / (axis[-1] - axis[0])
    moved: Floats = axis + _CM_PER_ALPHA * alpha * u**power
    return moved
