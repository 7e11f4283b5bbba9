"""What the detector and the sample add to intensities s of RMS r."""

import numpy as np
from numpy.random import Generator

from rqstats.core.spectrum import Spectrum
from rqstats.perturbations.additive import rms
from rqstats.perturbations.axis import along
from rqstats.perturbations.registry import PERTURBATIONS, Pair, register_perturbation


@PERTURBATIONS.opt_in
@register_perturbation("shot_noise", moves_axis=False, factor=100, unit="% of RMS")
def shot_noise(spectrum: Spectrum, alpha: float, rng: Generator) -> Pair:
    """s + alpha sqrt(r max(s, 0)) times a standard normal at each point.

    >>> shot_noise(Spectrum.of([2, -2, 2]), 0.5, np.random.default_rng(1))[1].round(2)
    array([ 2.35, -2.  ,  2.33])
    """
    s = spectrum.intensity
    spread = alpha * np.sqrt(rms(s) * np.maximum(s, 0))
    return spectrum.wavenumber, s + spread * rng.standard_normal(len(s))


@PERTURBATIONS.opt_in
@register_perturbation("cosmic_rays", moves_axis=False, factor=10, unit="x RMS")
def cosmic_rays(spectrum: Spectrum, alpha: float, rng: Generator) -> Pair:
    """10 alpha r is added at three points.

    >>> np.sort(cosmic_rays(Spectrum.of([2] * 5), 0.5, np.random.default_rng(1))[1])
    array([ 2.,  2., 12., 12., 12.])
    """
    s = spectrum.intensity.copy()
    s[rng.choice(len(s), 3, replace=False)] += 10 * alpha * rms(spectrum.intensity)
    return spectrum.wavenumber, s


@PERTURBATIONS.opt_in
@register_perturbation("fluorescence", moves_axis=False, factor=10, unit="x RMS")
def fluorescence(spectrum: Spectrum, alpha: float, rng: Generator) -> Pair:
    """s + 10 alpha r exp(-((u - c) / w)^2 / 2), where u runs from 0 to 1 along the axis.

    c is uniform from 0 to 1, and w from 0.3 to 0.8.

    >>> fluorescence(Spectrum.of([1, 1, 1]), 0.1, np.random.default_rng(1))[1].round(1)
    array([1.8, 2. , 1.8])
    """
    centre = rng.uniform(0, 1)
    width = rng.uniform(0.3, 0.8)
    hump = np.exp(-(((along(spectrum.wavenumber) - centre) / width) ** 2) / 2)
    return spectrum.wavenumber, spectrum.intensity + 10 * alpha * rms(spectrum.intensity) * hump
