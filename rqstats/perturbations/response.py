"""Another instrument's response: its resolution, gain and tilt. s is the intensities."""

import math

from numpy.random import Generator

from rqstats.core.arrays import Floats
from rqstats.core.spectrum import Spectrum, per_array
from rqstats.perturbations.axis import along
from rqstats.perturbations.registry import PERTURBATIONS, Pair, register_perturbation
from rqstats.perturbations.smoothing import smoothed

_FWHM_IN_SIGMAS = math.sqrt(8 * math.log(2))


@PERTURBATIONS.opt_in
@register_perturbation("broadening", moves_axis=False, factor=20, unit="cm-1 FWHM")
def broadening(spectrum: Spectrum, alpha: float, rng: Generator) -> Pair:
    """s averaged by distance with Gaussian weights of FWHM 20 alpha cm-1, which sum to 1.

    >>> broadening(Spectrum.of([0, 2, 0]), 0.1, None)[1].round(2)
    array([0.64, 1.  , 0.64])
    """
    axis = spectrum.wavenumber
    s = spectrum.intensity
    return axis, smoothed(axis, s, 20 * alpha / _FWHM_IN_SIGMAS) if alpha else s


@PERTURBATIONS.opt_in
@register_perturbation("gain", moves_axis=False, factor=100, unit="%")
def gain(spectrum: Spectrum, alpha: float, rng: Generator) -> Pair:
    """s (1 + alpha)^z, where z is -1 or 1.

    >>> from numpy.random import default_rng
    >>> gain(Spectrum.of([2, 4, 6]), 0.5, default_rng(0))[1]
    array([3., 6., 9.])
    """
    return spectrum.wavenumber, spectrum.intensity * (1.0 + alpha) ** _sign(rng)


@PERTURBATIONS.opt_in
@register_perturbation("tilt", moves_axis=False, factor=100, unit="%")
def tilt(spectrum: Spectrum, alpha: float, rng: Generator) -> Pair:
    """s (1 + alpha)^(z (2u - 1)), where z is -1 or 1 and u runs from 0 to 1 along the axis.

    >>> from numpy.random import default_rng
    >>> tilt(Spectrum.of([4, 4, 4]), 1, default_rng(0))[1]
    array([2., 4., 8.])
    """
    return spectrum.wavenumber, spectrum.intensity * _tilted(spectrum.wavenumber, alpha, _sign(rng))


@per_array(16)
def _tilted(axis: Floats, alpha: float, sign: int) -> Floats:
    """The gain at each point."""
    gains: Floats = (1 + alpha) ** (sign * (2 * along(axis) - 1))
    return gains


def _sign(rng: Generator) -> int:
    """The draw of `rng.choice([-1, 1])`, in a fraction of its time."""
    return 2 * int(rng.integers(2)) - 1
