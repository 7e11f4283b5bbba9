"""The peaks that both `scipy.signal.find_peaks_cwt` and `find_peaks` return, compiled.

This follows SciPy's rules for `min_snr=2` and `noise_perc=10` with at most four widths, where a
ridge line of any length counts. The tests compare it with SciPy.
"""

import math
from functools import lru_cache

import numpy as np

from rqstats.arrays import Bools, Floats, Ints, compiled

_MIN_SNR = 2.0
_NOISE_QUANTILE = 0.1
_NEAR_TIE = 1e-12
_TAPS = 10  # of a wavelet, applied in one pass


def find_peaks(intensity: Floats, widths: tuple[int, ...]) -> Ints:
    wavelets, lengths, points = _wavelets(widths, len(intensity))
    transform, near_tie = _transform(intensity, wavelets, lengths)
    if near_tie:  # rounding decides which neighbour is higher, so it must be SciPy's rounding
        from scipy.signal import convolve

        for row, length in enumerate(lengths):
            transform[row] = convolve(intensity, wavelets[row, :length][::-1], mode="same")
    return _peaks(intensity, transform, points)


@lru_cache(16)
def _wavelets(widths: tuple[int, ...], size: int) -> tuple[Floats, Ints, Ints]:
    """Ricker wavelets, one a row, with their lengths and widths."""
    lengths = np.minimum(10 * np.array(widths), size)
    wavelets = np.zeros((len(widths), lengths.max() + _TAPS))
    for wavelet, width, length in zip(wavelets, widths, lengths, strict=True):
        squares = (np.arange(length) - (length - 1.0) / 2) ** 2
        height = 2 / (np.sqrt(3 * width) * np.pi**0.25)
        wavelet[:length] = height * (1 - squares / width**2) * np.exp(-squares / (2 * width**2))
    return wavelets, lengths, np.array(widths)


@compiled(reorder_sums=True)
def _transform(intensity: Floats, wavelets: Floats, lengths: Ints) -> tuple[Floats, bool]:
    """The wavelet transform, and whether any neighbours in it differ only by rounding."""
    size, margin = len(intensity), wavelets.shape[1]
    padded = np.zeros(size + 2 * margin)
    energy = 0.0
    for i in range(size):
        padded[margin + i] = intensity[i]
        energy += intensity[i] ** 2
    gap, near_tie = _NEAR_TIE * math.sqrt(energy), False
    transform = np.zeros((len(lengths), size))
    for row, length in enumerate(lengths):
        out, centre = transform[row], margin + (length - 1) // 2
        for tap in range(0, length, _TAPS):
            weights, near = wavelets[row, tap:], padded[centre - tap - _TAPS + 1 :]
            for i in range(size):
                total = out[i]
                for k in range(_TAPS):
                    total += weights[k] * near[i + _TAPS - 1 - k]
                out[i] = total
        following = out[1:]
        for i in range(size - 1):
            near_tie |= abs(following[i] - out[i]) <= gap
    return transform, near_tie


@compiled()
def _peaks(intensity: Floats, transform: Floats, widths: Ints) -> Ints:
    summits = _summits(intensity)
    kept = np.zeros(len(intensity), np.bool_)
    rows, columns = _ridge_ends(transform, widths)
    for row, column in zip(rows, columns):  # noqa: B905 (numba's zip takes no keyword)
        if summits[column] and not kept[column]:
            kept[column] = _above_noise(transform[row, column], transform[0], column)
    return np.flatnonzero(kept)


@compiled(inline=True)
def _summits(intensity: Floats) -> Bools:
    """Local maxima; a flat one counts at its middle."""
    size = len(intensity)
    summits = np.zeros(size, np.bool_)
    for i in range(1, size - 1):
        rises = intensity[i - 1] < intensity[i]
        summits[i] |= rises & (intensity[i + 1] < intensity[i])
        if rises & (intensity[i + 1] == intensity[i]):
            end = i + 1
            while end < size - 1 and intensity[end] == intensity[i]:
                end += 1
            if intensity[end] < intensity[i]:
                summits[(i + end - 1) // 2] = True
    return summits


@compiled()
def _ridge_ends(transform: Floats, widths: Ints) -> tuple[Ints, Ints]:
    """Follow local maxima from the widest wavelet down; give each ridge line's last point."""
    size = transform.shape[1]
    none = len(widths) * size
    rows, columns = np.empty(none, np.int64), np.empty(none, np.int64)
    maxima = np.empty(size, np.int64)
    margin = widths[-1] // 4
    line_at = np.empty(size + 2 * margin, np.int64)
    lines = 0
    for row in range(len(widths) - 1, -1, -1):
        values, found = transform[row], 0
        for i in range(1, size - 1):
            maxima[found] = i
            found += (values[i] > values[i - 1]) & (values[i] > values[i + 1])
        line_at[:] = none
        for line in range(lines - 1, -1, -1):  # of two lines in one place, the older wins
            if rows[line] - row - 1 <= widths[0]:  # a longer gap has ended the line
                line_at[margin + columns[line]] = line
        for column in maxima[:found]:
            line = none
            for distance in range(widths[row] // 4, -1, -1):
                near = min(line_at[margin + column - distance], line_at[margin + column + distance])
                line = near if near < none else line
            line = min(line, lines)
            lines += line == lines
            rows[line], columns[line] = row, column
    return rows[:lines], columns[:lines]


@compiled()
def _above_noise(value: float, narrowest: Floats, column: int) -> bool:
    """Noise is a quantile of the narrowest wavelet's nearby values. Counts mostly settle it."""
    span = -(-len(narrowest) // 20)
    window = narrowest[max(column - span // 2, 0) : column + span // 2 + span % 2]
    position = _NOISE_QUANTILE * (len(window) - 1)
    below, bound = int(position), abs(value) / _MIN_SNR
    under = within = 0
    for i in range(len(window)):
        under += window[i] < -bound
        within += window[i] <= bound
    if under >= below + 2 or within <= below:
        return False
    if under <= below and within >= below + 2:
        return True
    ordered = np.sort(window)
    noise = ordered[below]
    if position > below:
        noise = noise * (below + 1 - position) + ordered[below + 1] * (position - below)
    return not abs(value / noise) < _MIN_SNR
