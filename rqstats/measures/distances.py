"""The measures that need no peaks. With s the clean intensities, d is the perturbed minus s."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rqstats.core.arrays import Floats, median
from rqstats.core.errors import InputError
from rqstats.core.spectrum import MAD_OF_NORMAL, Spectrum, per_array
from rqstats.measures import kernels
from rqstats.measures.registry import MEASURES, Pairs, paper_measure, register_measure
from rqstats.stats.bootstrap import ratio

_ZERO = "a spectrum is zero throughout"
_NO_NOISE = "most of a spectrum's steps are equal, as after a median filter or at saturation"


@paper_measure(better="lower")
def mse(pairs: Pairs) -> Floats:
    """The mean of d^2, index by index, whatever the axes are.

    >>> mse(Spectrum.of([1, 2, 3]), Spectrum.of([1, 2, 6]))
    3.0
    """
    return _sums(pairs).d_squared / len(pairs.clean.intensity)


@paper_measure(better="lower")
def rmse(pairs: Pairs) -> Floats:
    """The root of the mean of d^2.

    >>> rmse(Spectrum.of([1, 2, 3]), Spectrum.of([3, 0, 5]))
    2.0
    """
    return np.sqrt(_sums(pairs).d_squared / len(pairs.clean.intensity))


@paper_measure(better="lower")
def mae(pairs: Pairs) -> Floats:
    """The mean of |d|.

    >>> mae(Spectrum.of([1, 2, 3]), Spectrum.of([0, 2, 5]))
    1.0
    """
    return _sums(pairs).d_absolute / len(pairs.clean.intensity)


@paper_measure(better="lower", undefined_when=_ZERO)
def nmse(pairs: Pairs) -> Floats:
    """The sum of d^2 over the sum of s^2; NaN if that is 0.

    >>> nmse(Spectrum.of([0, 3, 4]), Spectrum.of([1, 3, 4]))
    0.04
    """
    return ratio(_sums(pairs).d_squared, _sums(pairs).s_squared)


@paper_measure(better="lower", undefined_when=_ZERO)
def sam(pairs: Pairs) -> Floats:
    """The angle between the two vectors, in radians; exactly 0 for equal ones.

    >>> round(math.degrees(sam(Spectrum.of([1, 0, 0]), Spectrum.of([2, 2, 0]))))
    45
    """
    return _sums(pairs).angle


@paper_measure(better="higher", undefined_when="a spectrum is constant")
def pearson(pairs: Pairs) -> Floats:
    """The correlation of the two vectors; NaN if one is constant.

    >>> round(pearson(Spectrum.of([1, 2, 3]), Spectrum.of([1, 3, 2])), 9)
    0.5
    """
    ss, tt, st = _sums(pairs)[-3:]
    return ratio(st, np.sqrt(ss) * np.sqrt(tt))


@MEASURES.opt_in
@register_measure("derivative_pearson", better="higher", undefined_when="a spectrum is constant")
def derivative_pearson(clean: Spectrum, perturbed: Spectrum) -> float:
    """The correlation of the first derivatives, by `gaussian_filter1d(sigma=2, order=1)`.

    >>> round(derivative_pearson(Spectrum.of([0, 1, 5, 2]), Spectrum.of([7, 9, 17, 11])), 9)
    1.0
    """
    both = _derivative(clean.intensity), _derivative(perturbed.intensity)
    *_, ss, tt, st = kernels.pair_sums(*both)
    return st / (math.sqrt(ss) * math.sqrt(tt)) if ss and tt else math.nan


@per_array(2)
def _derivative(intensity: Floats) -> Floats:
    """The smoothed first derivative, per point."""
    from scipy.ndimage import gaussian_filter1d

    return np.asarray(gaussian_filter1d(intensity, sigma=2, order=1))


@paper_measure(better="lower", undefined_when="a spectrum has no positive intensity")
def w1(pairs: Pairs) -> Floats:
    """The Wasserstein-1 distance in cm-1, each spectrum on its own axis.

    A point's mass is max(intensity, 0) times its trapezoid width, and the masses sum to 1.

    >>> w1(Spectrum.of([0, 1, 0, 0], step=5), Spectrum.of([0, 0, 7, 0], step=5))
    5.0
    """
    u = pairs.clean.wavenumber
    distances = []
    before, after = np.empty(
        (2, 1 + max(len(spectrum.wavenumber) for spectrum in (pairs.clean, *pairs.others)))
    )
    kernels.cumulative_mass(u, pairs.clean.intensity, before)
    for other in pairs.others:
        v = other.wavenumber
        kernels.cumulative_mass(v, other.intensity, after)
        distances.append(
            kernels.area_on_one_axis(u, before, after)
            if v is u
            else kernels.area_between(u, before, v, after)
        )
    return np.array(distances)


@paper_measure(better="higher", undefined_when=_NO_NOISE)
def snr(pairs: Pairs) -> Floats:
    """Of the perturbed spectrum alone: its centred RMS over its noise; NaN if either is 0.

    The noise is MAD(first differences) / 0.67449 / sqrt(2).

    >>> zigzag = Spectrum.of([0, 1, 0, 1, 0])
    >>> round(snr(zigzag, zigzag), 4)
    0.4673
    """
    rows, row_of = pairs.intensities
    signal = np.sqrt(_sums(pairs).centred_tt / len(rows[0]))
    return ratio(np.where(signal > 0, signal, np.nan), noise_of(np.array(rows))[row_of])


def noise_of(intensities: Floats) -> Floats:
    """The noise of each spectrum, from the MAD of its first differences."""
    steps = intensities[..., 1:] - intensities[..., :-1]
    steps -= median(steps)[..., None]
    return median(np.abs(steps, out=steps)) / (MAD_OF_NORMAL * math.sqrt(2))


class _Sums(NamedTuple):
    """What `kernels.pair_sums` gives, with an entry for each pair."""

    d_squared: Floats
    d_absolute: Floats
    s_squared: Floats
    angle: Floats
    centred_ss: Floats
    centred_tt: Floats
    centred_st: Floats


@lru_cache(1)
def _sums(pairs: Pairs) -> _Sums:
    """The sums that several measures share, from one pass over each pair."""
    rows, row_of = pairs.intensities
    if len(rows[0]) != len(pairs.clean.intensity):
        raise InputError("The two spectra must have the same number of points.")
    return _Sums(*np.array([kernels.pair_sums(pairs.clean.intensity, t) for t in rows])[row_of].T)
