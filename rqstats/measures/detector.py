"""The peaks that both `scipy.signal.find_peaks_cwt` and `find_peaks` return, compiled.

This follows SciPy's rules for `min_snr=2` and `noise_perc=10` with at most four widths, where a
ridge line of any length counts. The tests compare it with SciPy.
"""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from rqstats.core.arrays import Bools, Floats, Ints, compiled

_MIN_SNR = 2.0
_NOISE_QUANTILE = 0.1
_NEAR_TIE = 1e-12
_TAPS = 10  # of a wavelet, applied in one pass


def find_peaks(intensity: Floats, widths: tuple[int, ...]) -> Ints:
    """The indices of the peaks, for wavelets of these widths in points."""
    size = len(intensity)
    wavelets, lengths, points = _wavelets(widths, size)
    transform = np.empty((len(widths), size))
    padded = np.zeros(size + 2 * wavelets.shape[1])
    if _transform(intensity, wavelets, lengths, padded, transform):
        # Rounding decides which neighbour is higher, so it must be SciPy's rounding.
        from scipy.signal import convolve

        for row, length in enumerate(lengths):
            transform[row] = convolve(intensity, wavelets[row, :length][::-1], mode="same")
    ends = np.empty((3, transform.size), np.uint32)
    line_at = np.empty(size + widths[-1], np.uint32)
    lines = _ridge_ends(transform, points, ends, line_at)
    kept = np.zeros(size, np.bool_)
    _keep_peaks(intensity, transform, ends, lines, kept)
    return kept.nonzero()[0]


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
def _transform(
    intensity: Floats, wavelets: Floats, lengths: Ints, padded: Floats, transform: Floats
) -> bool:
    """Fill in the wavelet transform, and say if any neighbours in it differ only by rounding."""
    size = len(intensity)
    margin = wavelets.shape[1]
    inside = padded[margin:]
    energy = 0.0
    for i in range(size):
        inside[i] = intensity[i]
        energy += intensity[i] * intensity[i]
    gap = _NEAR_TIE * math.sqrt(energy)
    near_ties = 0
    for row in range(len(lengths)):
        out = transform[row]
        centre = margin + (lengths[row] - 1) // 2
        for i in range(size):
            out[i] = 0.0
        for tap in range(0, lengths[row], _TAPS):
            w0, w1, w2, w3, w4, w5, w6, w7, w8, w9 = wavelets[row, tap : tap + _TAPS]
            x = padded[centre - tap - _TAPS + 1 :]
            for i in range(size):
                out[i] += (
                    w9 * x[i] + w8 * x[i + 1] + w7 * x[i + 2] + w6 * x[i + 3] + w5 * x[i + 4]
                ) + (w4 * x[i + 5] + w3 * x[i + 6] + w2 * x[i + 7] + w1 * x[i + 8] + w0 * x[i + 9])
        for i in range(size - 1):
            near_ties += abs(out[i + 1] - out[i]) <= gap
    return near_ties > 0


@compiled()
def _ridge_ends(transform: Floats, widths: Ints, ends: Ints, line_at: Ints) -> int:
    """Follow local maxima from the widest wavelet down. Count the ridge lines, and note where
    each ends. Indices are unsigned, which spares numba a test of their sign."""
    rows = ends[0]
    columns = ends[1]
    maxima = ends[2]
    none = np.uint32(len(rows))
    margin = np.uint32(widths[-1] // 4)
    lines = np.uint32(0)
    for row in range(len(widths) - 1, -1, -1):
        values = transform[row]
        maxima_count = np.uint64(0)
        for i in range(len(values) - 2):
            maxima[maxima_count] = i + 1
            maxima_count += np.uint64((values[i + 1] > values[i]) & (values[i + 1] > values[i + 2]))
        for i in range(len(line_at)):
            line_at[i] = none
        for back in range(lines):  # of two lines in one place, the older wins
            line = np.uint32(lines - 1 - back)
            if rows[line] - row - 1 <= widths[0]:  # a longer gap has ended the line
                line_at[margin + columns[line]] = line
        for maximum in range(maxima_count):
            line = none
            place = margin + maxima[maximum]
            distance = widths[row] // 4
            while distance >= 0:
                left = line_at[np.uint32(place - distance)]
                right = line_at[np.uint32(place + distance)]
                near = left if left < right else right
                line = near if near < none else line
                distance -= 1
            line = line if line < lines else lines
            lines = np.uint32(lines + (line == lines))
            rows[line] = row
            columns[line] = maxima[maximum]
    return lines  # type: ignore[return-value]


@compiled()
def _keep_peaks(intensity: Floats, transform: Floats, ends: Ints, lines: int, kept: Bools) -> None:
    """Mark as `kept` the ends of ridge lines that are summits, and well above the noise."""
    narrowest = transform[0]
    span = (len(intensity) + 19) // 20
    for line in range(lines):
        row = ends[0, line]
        column = np.int64(ends[1, line])
        if not kept[column] and _is_summit(intensity, column):
            start = column - span // 2 if column > span // 2 else 0
            window = narrowest[start : column + span // 2 + span % 2]
            kept[column] = _above_noise(transform[row, column], window)


@compiled(inline=True)
def _is_summit(intensity: Floats, point: Any) -> bool:
    """Whether the point is a local maximum. A flat one counts at its middle."""
    first = point
    last = point
    top = intensity[point]
    while first > 1 and intensity[first - 1] == top:
        first -= 1
    while last < len(intensity) - 2 and intensity[last + 1] == top:
        last += 1
    falls = (intensity[first - 1] < top) & (intensity[last + 1] < top)
    return falls & (point == (first + last) // 2)  # type: ignore[no-any-return]


@compiled(inline=True)
def _above_noise(value: float, window: Floats) -> bool:
    """Whether the value is twice the noise, or more."""
    # Noise is a quantile of the narrowest wavelet's nearby values. Counts mostly settle it.
    position = _NOISE_QUANTILE * (len(window) - 1)
    below = int(position)
    bound = abs(value) / _MIN_SNR
    under = within = 0
    for i in range(len(window)):
        under += window[i] < -bound
    if under >= below + 2:
        return False
    for i in range(len(window)):
        within += window[i] <= bound
    if within <= below or (under <= below and within >= below + 2):
        return within > below
    # One of the two bounds parts the two values that the quantile lies between.
    low = -math.inf
    high = math.inf
    for i in range(len(window)):
        nearby = window[i]
        if nearby < -bound if under > below else nearby <= bound:
            low = nearby if nearby > low else low
        else:
            high = nearby if nearby < high else high
    noise = low * (below + 1 - position) + high * (position - below) if position > below else low
    return not abs(value / noise) < _MIN_SNR
