"""The measures that need no peaks."""

import math
from functools import lru_cache

import numpy as np

from rqstats.arrays import Floats, compiled
from rqstats.measures.median import median
from rqstats.spectrum import Spectrum, per_array

_MAD_OF_NORMAL = 0.6744897501960817


def mse(clean: Spectrum, perturbed: Spectrum) -> float:
    return _compare(clean, perturbed)[0] / len(clean.intensity)


def rmse(clean: Spectrum, perturbed: Spectrum) -> float:
    return math.sqrt(mse(clean, perturbed))


def mae(clean: Spectrum, perturbed: Spectrum) -> float:
    return _compare(clean, perturbed)[1] / len(clean.intensity)


def nmse(clean: Spectrum, perturbed: Spectrum) -> float:
    squares, _, norm = _compare(clean, perturbed)
    return squares / norm if norm else math.nan


def sam(clean: Spectrum, perturbed: Spectrum) -> float:
    return _angle(clean.intensity, perturbed.intensity)


def pearson(clean: Spectrum, perturbed: Spectrum) -> float:
    return _correlation(clean.intensity, perturbed.intensity)


def w1(clean: Spectrum, perturbed: Spectrum) -> float:
    if perturbed.wavenumber is clean.wavenumber:
        return _area_on_one_axis(clean.wavenumber, _cdf(clean), _cdf(perturbed))
    return _area_between(clean.wavenumber, _cdf(clean), perturbed.wavenumber, _cdf(perturbed))


def snr(clean: Spectrum, perturbed: Spectrum) -> float:
    return _signal_to_noise(perturbed.intensity)


@lru_cache(2)
def _compare(clean: Spectrum, perturbed: Spectrum) -> tuple[float, float, float]:
    return _difference_sums(clean.intensity, perturbed.intensity)


@compiled(reorder_sums=True)
def _difference_sums(s: Floats, t: Floats) -> tuple[float, float, float]:
    """The sums of d^2, abs d and s^2."""
    squares = absolute = norm = 0.0
    for i in range(len(s)):
        squares += (t[i] - s[i]) ** 2
        absolute += abs(t[i] - s[i])
        norm += s[i] ** 2
    return squares, absolute, norm


@compiled(reorder_sums=True)
def _angle(s: Floats, t: Floats) -> float:
    """From the parts of t along s and across it; an arc cosine loses small angles."""
    along = norm = other_norm = across = 0.0
    for i in range(len(s)):
        along += s[i] * (t[i] - s[i])
        norm += s[i] ** 2
        other_norm += t[i] ** 2
    if norm == 0 or other_norm == 0:
        return math.nan
    along /= norm
    for i in range(len(s)):
        across += (t[i] - s[i] - along * s[i]) ** 2
    return math.atan2(math.sqrt(across / norm), 1 + along)


@compiled(reorder_sums=True)
def _centred_sums(s: Floats, t: Floats) -> tuple[float, float, float]:
    """The sums of s^2, t^2 and s t about their means; exactly 0 for a constant vector."""
    s_mean = t_mean = ss = tt = st = 0.0
    for i in range(len(s)):
        s_mean += s[i]
        t_mean += t[i]
    s_mean, t_mean = s_mean / len(s), t_mean / len(t)
    s_varies = t_varies = False
    for i in range(len(s)):
        ss += (s[i] - s_mean) ** 2
        tt += (t[i] - t_mean) ** 2
        st += (s[i] - s_mean) * (t[i] - t_mean)
        s_varies |= s[i] != s[0]
        t_varies |= t[i] != t[0]
    return ss * s_varies, tt * t_varies, st


def _correlation(s: Floats, t: Floats) -> float:
    ss, tt, st = _centred_sums(s, t)
    return st / (math.sqrt(ss) * math.sqrt(tt)) if ss and tt else math.nan


@lru_cache(2)
def _cdf(spectrum: Spectrum) -> Floats:
    return _cumulative_mass(spectrum.wavenumber, spectrum.intensity)


@compiled()
def _cumulative_mass(axis: Floats, intensity: Floats) -> Floats:
    """The share of the mass that lies before each point, and then 1; NaN without mass."""
    last = len(axis) - 1
    mass = np.zeros(last + 2)
    total = 0.0
    for i in range(last + 1):
        total += max(intensity[i], 0.0) * (axis[min(i + 1, last)] - axis[max(i - 1, 0)])
        mass[i + 1] = total
    return mass / total


@compiled(reorder_sums=True)
def _area_on_one_axis(axis: Floats, u_cdf: Floats, v_cdf: Floats) -> float:
    area = 0.0
    for i in range(len(axis) - 1):
        area += abs(u_cdf[i + 1] - v_cdf[i + 1]) * (axis[i + 1] - axis[i])
    return area


@compiled()
def _area_between(u: Floats, u_cdf: Floats, v: Floats, v_cdf: Floats) -> float:
    """The area between two step functions, by walking both axes in order."""
    i = j = 0
    area, position = 0.0, min(u[0], v[0])
    while i < len(u) or j < len(v):
        next_u = u[i] if i < len(u) else math.inf
        next_v = v[j] if j < len(v) else math.inf
        following = min(next_u, next_v)
        area += abs(u_cdf[i] - v_cdf[j]) * (following - position)
        position = following
        if next_u <= next_v:
            i += 1
        if next_v <= next_u:
            j += 1
    return area


@per_array(32)
@compiled()
def _signal_to_noise(intensity: Floats) -> float:
    steps = np.diff(intensity)
    noise = median(np.abs(steps - median(steps))) / _MAD_OF_NORMAL / math.sqrt(2)
    signal = math.sqrt(_centred_sums(intensity, intensity)[0] / len(intensity))
    return signal / noise if signal and noise else math.nan
