"""The measures that count the bands a person would mark: n0 clean, n1 perturbed and m matched.

Bands at most 2 cm-1 apart are matched one to one, nearest first.
"""

from functools import lru_cache

import numpy as np

from rqstats.core.arrays import Floats, median
from rqstats.core.spectrum import Spectrum
from rqstats.measures import kernels
from rqstats.measures.distances import noise_of
from rqstats.measures.registry import MEASURES, register_measure

_NOISES = 4
_OF_THE_TALLEST = 0.03
_REACH_CM = 100


@lru_cache(2)
def find_bands(spectrum: Spectrum) -> Floats:
    """The centres of the bands, in cm-1: the middle of each one's width at half its prominence.

    After smoothing by one point, a band's prominence within 100 cm-1 is at least four times the
    noise, and 3% of the largest.

    >>> find_bands(Spectrum.of([0] * 9 + [5, 5] + [0] * 9)).round(9)
    array([9.5])
    """
    from scipy.ndimage import gaussian_filter1d
    from scipy.signal import find_peaks

    axis = spectrum.wavenumber
    s = spectrum.intensity
    least = max(_NOISES * float(noise_of(s)), 1e-9 * np.abs(s).max())  # rounding makes no bands
    window = max(9, 2 * _REACH_CM / float(median(np.diff(axis))))
    _, peaks = find_peaks(gaussian_filter1d(s, 1), prominence=least, width=0, wlen=window)
    tall = peaks["prominences"] >= _OF_THE_TALLEST * peaks["prominences"].max(initial=0)
    middles = (peaks["left_ips"] + peaks["right_ips"])[tall] / 2
    return np.sort(np.interp(middles, np.arange(len(axis)), axis))


@MEASURES.opt_in
@register_measure("band_precision", better="higher")
def band_precision(clean: Spectrum, perturbed: Spectrum) -> float:
    """m / n1; 1 without perturbed bands.

    >>> band = [0] * 9 + [5] + [0] * 9
    >>> band_precision(Spectrum.of(band + [0] * 19), Spectrum.of(band * 2))
    0.5
    """
    _, n1, m = _counts(clean, perturbed)
    return m / n1 if n1 else 1.0


@MEASURES.opt_in
@register_measure("band_recall", better="higher")
def band_recall(clean: Spectrum, perturbed: Spectrum) -> float:
    """m / n0; 1 without clean bands.

    >>> band = [0] * 9 + [5] + [0] * 9
    >>> band_recall(Spectrum.of(band * 4), Spectrum.of(band + [0] * 57))
    0.25
    """
    n0, _, m = _counts(clean, perturbed)
    return m / n0 if n0 else 1.0


@MEASURES.opt_in
@register_measure("band_f1", better="higher")
def band_f1(clean: Spectrum, perturbed: Spectrum) -> float:
    """2 m / (n0 + n1); 1 without bands.

    >>> band = [0] * 9 + [5] + [0] * 9
    >>> band_f1(Spectrum.of(band * 4), Spectrum.of(band + [0] * 57))
    0.4
    """
    n0, n1, m = _counts(clean, perturbed)
    return 2 * m / (n0 + n1) if n0 + n1 else 1.0


def _counts(clean: Spectrum, perturbed: Spectrum) -> tuple[int, int, int]:
    """The numbers of clean, perturbed and matched bands."""
    before = find_bands(clean)
    after = find_bands(perturbed)
    return len(before), len(after), kernels.count_matches(before, after)
