"""The five measures that count matched peaks."""

import math
from functools import lru_cache

import numpy as np

from rqstats.arrays import Floats, compiled
from rqstats.measures.detector import find_peaks
from rqstats.measures.median import median
from rqstats.spectrum import Spectrum, per_array

_WIDTHS_CM = (1, 2, 4, 8)
_TOLERANCE_CM = 2.0


def peak_precision(clean: Spectrum, perturbed: Spectrum) -> float:
    _, n1, m = _counts(clean, perturbed)
    return m / n1 if n1 else 1.0


def peak_recall(clean: Spectrum, perturbed: Spectrum) -> float:
    n0, _, m = _counts(clean, perturbed)
    return m / n0 if n0 else 1.0


def peak_f1(clean: Spectrum, perturbed: Spectrum) -> float:
    n0, n1, m = _counts(clean, perturbed)
    return 2 * m / (n0 + n1) if n0 + n1 else 1.0


def artifact_ratio(clean: Spectrum, perturbed: Spectrum) -> float:
    _, n1, m = _counts(clean, perturbed)
    return (n1 - m) / n1 if n1 else 0.0


def missing_ratio(clean: Spectrum, perturbed: Spectrum) -> float:
    n0, _, m = _counts(clean, perturbed)
    return (n0 - m) / n0 if n0 else 0.0


@per_array(64)
def widths_in_points(axis: Floats) -> tuple[int, ...]:
    step = median(np.diff(axis))
    return tuple(sorted({math.floor(width / step + 0.5) for width in _WIDTHS_CM} - {0}))


_indices = per_array(32)(find_peaks)


@lru_cache(2)
def _positions(spectrum: Spectrum) -> Floats | None:
    widths = widths_in_points(spectrum.wavenumber)
    return spectrum.wavenumber[_indices(spectrum.intensity, widths)] if len(widths) > 1 else None


@lru_cache(2)
def _counts(clean: Spectrum, perturbed: Spectrum) -> tuple[float, float, float]:
    """The numbers of unperturbed, perturbed and matched peaks."""
    before, after = _positions(clean), _positions(perturbed)
    if before is None or after is None:
        return math.nan, math.nan, math.nan
    return len(before), len(after), count_matches(before, after)


@compiled()
def count_matches(before: Floats, after: Floats) -> int:
    """Match one to one, greedily by distance, then by position. Both arrays ascend."""
    pairs = []
    first = matches = 0
    for i in range(len(before)):
        while first < len(after) and before[i] - after[first] > _TOLERANCE_CM:
            first += 1
        j = first
        while j < len(after) and after[j] - before[i] <= _TOLERANCE_CM:
            pairs.append((abs(after[j] - before[i]), i, j))
            j += 1
    # Most pairs have no rival for either peak, and need no sorting.
    rivals_before, rivals_after = np.zeros(len(before), np.int64), np.zeros(len(after), np.int64)
    for _, i, j in pairs:
        rivals_before[i] += 1
        rivals_after[j] += 1
    contested = [pair for pair in pairs if rivals_before[pair[1]] + rivals_after[pair[2]] > 2]
    for _, i, j in sorted(contested):
        if rivals_before[i] and rivals_after[j]:
            rivals_before[i] = rivals_after[j] = 0
            matches += 1
    return matches + len(pairs) - len(contested)
