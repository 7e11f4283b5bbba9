"""The fast loops behind the measures."""

import math

import numpy as np

from rqstats.core.arrays import Floats, Ints, compiled

_MATCHING_CM = 2.0
_NONE = -1
_TAKEN = -2


@compiled(reorder_sums=True)
def pair_sums(s: Floats, t: Floats) -> tuple[float, float, float, float, float, float, float]:
    """For d = t - s: the sums of d^2, abs d and s^2; the angle; the centred sums of s^2, t^2, s t.

    The angle is from the parts of t along s and across it, since an arc cosine loses small ones.
    """
    squares = absolute = norm = other_norm = along = s_mean = t_mean = 0.0
    for i in range(len(s)):
        d = t[i] - s[i]
        squares += d * d
        absolute += abs(d)
        norm += s[i] * s[i]
        other_norm += t[i] * t[i]
        along += s[i] * d
        s_mean += s[i] - s[0]  # so that a constant vector's centred sum is exactly 0
        t_mean += t[i] - t[0]
    along = along / norm
    s_mean = s[0] + s_mean / len(s)
    t_mean = t[0] + t_mean / len(s)
    across = ss = tt = st = 0.0
    for i in range(len(s)):
        off = t[i] - s[i] - along * s[i]
        a = s[i] - s_mean
        b = t[i] - t_mean
        across += off * off
        ss += a * a
        tt += b * b
        st += a * b
    angle = math.atan2(math.sqrt(across / norm), 1 + along) if norm and other_norm else math.nan
    return squares, absolute, norm, angle, ss, tt, st


@compiled()
def cumulative_mass(axis: Floats, intensity: Floats, mass: Floats) -> None:
    """Fill in the share of the mass that lies before each point, and then 1; NaN without mass."""
    before = axis[0]
    after = axis[1:]
    points = len(axis)
    total = mass[0] = 0.0
    for i in range(points):
        width = (after[i] if i < points - 1 else axis[i]) - before
        total += intensity[i] * width if intensity[i] > 0 else 0.0
        mass[i + 1] = total
        before = axis[i]
    scale = 1 / total
    for i in range(points + 1):
        mass[i] *= scale


@compiled(reorder_sums=True)
def area_on_one_axis(axis: Floats, u_cdf: Floats, v_cdf: Floats) -> float:
    """The area between two step functions that share their axis."""
    area = 0.0
    for i in range(len(axis) - 1):
        area += abs(u_cdf[i + 1] - v_cdf[i + 1]) * (axis[i + 1] - axis[i])
    return area


@compiled()
def area_between(u: Floats, u_cdf: Floats, v: Floats, v_cdf: Floats) -> float:
    """The area between two step functions, by walking both axes in order."""
    j = np.uint64(0)
    one = np.uint64(1)
    area = 0.0
    position = u[0] if u[0] < v[0] else v[0]
    for i in range(len(u) + 1):
        step = u[i] if i < len(u) else math.inf
        while j < np.uint64(len(v)) and v[j] < step:
            area += abs(u_cdf[i] - v_cdf[j]) * (v[j] - position)
            position = v[j]
            j += one
        if i < len(u):
            area += abs(u_cdf[i] - v_cdf[j]) * (step - position)
            position = step
    return area


def count_matches(before: Floats, after: Floats) -> int:
    """Match one to one, greedily by distance, then by position. Both arrays ascend."""
    return _match(before, after, np.empty((2, max(len(before), len(after))), np.int64))


@compiled()
def _match(before: Floats, after: Floats, choices: Ints) -> int:
    """Count the matches. `choices` is room to work in."""
    # Peaks that are each other's first choice are a greedy match, so nothing needs sorting.
    forward = choices[0]
    back = choices[1]
    for i in range(len(forward)):
        forward[i] = back[i] = _NONE
    matches = 0
    disappointed = True
    while disappointed:
        first = 0
        disappointed = False
        for i in range(len(before)):
            if forward[i] == _TAKEN:
                continue
            while first < len(after) and before[i] - after[first] > _MATCHING_CM:
                first += 1
            j = first
            nearest = math.inf
            forward[i] = _NONE
            while j < len(after) and after[j] - before[i] <= _MATCHING_CM:
                distance = abs(after[j] - before[i])
                rival = back[j]
                if rival != _TAKEN:
                    if distance < nearest:
                        nearest = distance
                        forward[i] = j
                    if (
                        rival < 0
                        or forward[rival] == _TAKEN
                        or distance < abs(after[j] - before[rival])
                    ):
                        back[j] = i
                j += 1
        for i in range(len(before)):
            if forward[i] >= 0 and back[forward[i]] == i:
                back[forward[i]] = _TAKEN
                forward[i] = _TAKEN
                matches += 1
            disappointed |= forward[i] >= 0
    return matches
