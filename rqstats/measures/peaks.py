"""The five measures that count peaks: n0 clean, n1 perturbed and m matched.

Peaks are the local maxima that SciPy's `find_peaks_cwt` finds at widths of 1, 2, 4 and 8 cm-1.
Pairs at most 2 cm-1 apart are matched one to one, nearest first.
"""

import math
from functools import lru_cache

import numpy as np

from rqstats.core.arrays import Floats, median
from rqstats.core.spectrum import Spectrum, per_array
from rqstats.measures.detector import find_peaks
from rqstats.measures.kernels import count_matches
from rqstats.measures.registry import Pairs, paper_measure

_WIDTHS_CM = (1, 2, 4, 8)
_COARSE = "the axis is too coarse for two peak widths (over about 5 cm-1 a point)"


@paper_measure(better="higher", undefined_when=_COARSE)
def peak_precision(pairs: Pairs) -> Floats:
    """m / n1; 1 without perturbed peaks.

    >>> peak = np.pad([4, 9, 2], (23, 24))
    >>> four, one = Spectrum.of(np.tile(peak, 4)), Spectrum.of(np.pad(peak, (0, 150)))
    >>> peak_precision(four, one)
    1.0
    """
    _, n1, m = _counts(pairs)
    return np.where(n1 == 0, 1, m / n1)


@paper_measure(better="higher", undefined_when=_COARSE)
def peak_recall(pairs: Pairs) -> Floats:
    """m / n0; 1 without clean peaks.

    >>> peak = np.pad([4, 9, 2], (23, 24))
    >>> four, one = Spectrum.of(np.tile(peak, 4)), Spectrum.of(np.pad(peak, (0, 150)))
    >>> peak_recall(four, one)
    0.25
    """
    n0, _, m = _counts(pairs)
    return np.where(n0 == 0, 1, m / n0)


@paper_measure(better="higher", undefined_when=_COARSE)
def peak_f1(pairs: Pairs) -> Floats:
    """2 m / (n0 + n1); 1 without peaks.

    >>> peak = np.pad([4, 9, 2], (23, 24))
    >>> four, one = Spectrum.of(np.tile(peak, 4)), Spectrum.of(np.pad(peak, (0, 150)))
    >>> peak_f1(four, one)
    0.4
    """
    n0, n1, m = _counts(pairs)
    return np.where(n0 + n1 == 0, 1, 2 * m / (n0 + n1))


@paper_measure(better="lower", undefined_when=_COARSE)
def artifact_ratio(pairs: Pairs) -> Floats:
    """(n1 - m) / n1; 0 without perturbed peaks.

    >>> peak = np.pad([4, 9, 2], (23, 24))
    >>> four, one = Spectrum.of(np.tile(peak, 4)), Spectrum.of(np.pad(peak, (0, 150)))
    >>> artifact_ratio(four, one)
    0.0
    """
    _, n1, m = _counts(pairs)
    return np.where(n1 == 0, 0, (n1 - m) / n1)


@paper_measure(better="lower", undefined_when=_COARSE)
def missing_ratio(pairs: Pairs) -> Floats:
    """(n0 - m) / n0; 0 without clean peaks.

    >>> peak = np.pad([4, 9, 2], (23, 24))
    >>> four, one = Spectrum.of(np.tile(peak, 4)), Spectrum.of(np.pad(peak, (0, 150)))
    >>> missing_ratio(four, one)
    0.75
    """
    n0, _, m = _counts(pairs)
    return np.where(n0 == 0, 0, (n0 - m) / n0)


@per_array(64)
def widths_in_points(axis: Floats) -> tuple[int, ...]:
    """The distinct wavelet widths on this axis."""
    step = float(median(np.diff(axis)))
    return tuple(sorted({math.floor(width / step + 0.5) for width in _WIDTHS_CM} - {0}))


_indices = per_array(32)(find_peaks)


def _positions(spectrum: Spectrum) -> Floats | None:
    """The peaks in cm-1; None if the axis is too coarse."""
    widths = widths_in_points(spectrum.wavenumber)
    return spectrum.wavenumber[_indices(spectrum.intensity, widths)] if len(widths) > 1 else None


@lru_cache(1)
def _counts(pairs: Pairs) -> tuple[Floats, Floats, Floats]:
    """The numbers of unperturbed, perturbed and matched peaks."""
    before = _positions(pairs.clean)
    n0, n1, m = np.transpose(
        [
            (math.nan,) * 3
            if before is None or after is None
            else (len(before), len(after), count_matches(before, after))
            for after in map(_positions, pairs.others)
        ]
    )
    return n0, n1, m
