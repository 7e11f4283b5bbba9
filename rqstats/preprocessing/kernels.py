"""The steps' loops, compiled. No row's result depends on the rows beside it."""

import numpy as np

from rqstats.core.arrays import Floats, Ints, compiled

_LANES = 8


@compiled(allocates=True)
def whittaker(x: Floats, weights: Floats, rows: Ints, bands: Floats, smooth: Floats) -> Floats:
    """Solve (W + penalty) z = W x into those rows of `smooth`, and return their residuals.

    Each point of the LDL' factors waits for the last, so several spectra go side by side.
    """
    points = x.shape[1]
    residuals = np.empty((len(rows), points))
    near, far = np.zeros((points + 2, _LANES)), np.zeros((points + 2, _LANES))
    z = np.zeros((points + 4, _LANES))
    for start in range(0, len(rows), _LANES):
        used = min(_LANES, len(rows) - start)
        for lane in range(_LANES):
            row = rows[start + min(lane, used - 1)]
            for i in range(points):
                near[i + 2, lane], z[i + 2, lane] = weights[row, i], weights[row, i] * x[row, i]
        e, u1, u2 = np.zeros(_LANES), np.zeros(_LANES), np.zeros(_LANES)
        for i in range(points):
            a, b, c, before = bands[0, i], bands[1, i], bands[2, i], bands[2, max(i - 2, 0)]
            for lane in range(_LANES):
                l1, l2 = near[i + 1, lane], far[i, lane]
                inverse = 1 / (a + near[i + 2, lane] - l1 * e[lane] - l2 * before)
                e[lane] = b - far[i + 1, lane] * e[lane]
                u = z[i + 2, lane] - l1 * u1[lane] - l2 * u2[lane]
                u2[lane], u1[lane] = u1[lane], u
                near[i + 2, lane], far[i + 2, lane] = e[lane] * inverse, c * inverse
                z[i + 2, lane] = u * inverse
        for i in range(points + 1, 1, -1):
            for lane in range(_LANES):
                z[i, lane] -= near[i, lane] * z[i + 1, lane] + far[i, lane] * z[i + 2, lane]
        for lane in range(used):
            row = rows[start + lane]
            for i in range(points):
                smooth[row, i] = z[i + 2, lane]
                residuals[start + lane, i] = x[row, i] - z[i + 2, lane]
    return residuals


@compiled(reorder_sums=True, allocates=True)
def arpls_exponent(residuals: Floats) -> Floats:
    """In place: 2 (r - 2 s + m) / s, with m and s of the negative r; NaN if under two are."""
    for r in residuals:
        count = total = squares = 0.0
        for i in range(len(r)):
            count += r[i] < 0
            total += min(r[i], 0.0)
        mean = total / count
        for i in range(len(r)):
            squares += (r[i] < 0) * (r[i] - mean) ** 2
        spread = max(np.sqrt(squares / (count - 1)), 1e-300) if count > 1 else np.nan
        slope, middle = 2 / spread, 2 * spread - mean
        for i in range(len(r)):
            exponent = slope * (r[i] - middle)
            r[i] = 700.0 if exponent > 700 else exponent
    return residuals


@compiled(reorder_sums=True, allocates=True)
def replace_rows(table: Floats, rows: Ints, new: Floats) -> Floats:
    """Return the length of each row's change, relative to its old length."""
    changes = np.empty(len(rows))
    for at in range(len(rows)):
        old, change, size = table[rows[at]], 0.0, 0.0
        for i in range(len(old)):
            change += (new[at, i] - old[i]) ** 2
            size += old[i] ** 2
            old[i] = new[at, i]
        changes[at] = np.sqrt(change / size)
    return changes


@compiled(reorder_sums=True, allocates=True)
def modpoly(x: Floats, basis: Floats, tol: float, max_iter: int) -> Floats:
    """`basis` is orthonormal, so lengths of fits are those of their coefficients."""
    baselines, points = np.empty(x.shape), x.shape[1]
    for row in range(len(x)):
        y, fit, old = x[row].copy(), baselines[row], np.zeros(len(basis))
        for turn in range(max_iter + 1):
            change = size = 0.0
            fit[:] = 0
            for k in range(len(basis)):
                basis_row, coefficient = basis[k], 0.0
                for i in range(points):
                    coefficient += basis_row[i] * y[i]
                for i in range(points):
                    fit[i] += coefficient * basis_row[i]
                change, size = change + (coefficient - old[k]) ** 2, size + old[k] ** 2
                old[k] = coefficient
            if turn and change < tol**2 * size:
                break
            for i in range(points):
                y[i] = min(y[i], fit[i])
    return baselines


@compiled(allocates=True)
def snip(x: Floats, reach: int, decreasing: bool) -> Floats:
    """Each end is first extended by the line through its `reach` points."""
    baselines, points = np.empty(x.shape), x.shape[1]
    y, clipped, middle = np.empty(points + 2 * reach), np.empty(points + 2 * reach), (reach - 1) / 2
    for row in range(len(x)):
        for i in range(points):
            y[reach + i] = x[row, i]
        for end, inward in ((reach, 1), (reach + points - 1, -1)):
            mean = product = squares = 0.0
            for i in range(reach):
                mean += y[end + inward * i] / reach
                product += y[end + inward * i] * (i - middle)
                squares += (i - middle) ** 2
            for i in range(1, reach + 1):
                y[end - inward * i] = mean - (product / squares if squares else 0) * (i + middle)
        for turn in range(reach):
            half = reach - turn if decreasing else turn + 1
            left, own, right = y[: -2 * half], y[half:-half], y[2 * half :]
            for i in range(len(own)):
                clipped[i] = min(own[i], (left[i] + right[i]) / 2)
            for i in range(len(own)):
                own[i] = clipped[i]
        for i in range(points):
            baselines[row, i] = y[reach + i]
    return baselines


@compiled(allocates=True)
def without_spikes(x: Floats, noises: Floats, threshold: float, width: int) -> Floats:
    """At an end of the spectrum, the one neighbour stands for both."""
    done, points = x.copy(), x.shape[1]
    for row in range(len(x)):
        s, noise = done[row], noises[row]
        for start in range(points):
            if start and s[start] - s[start - 1] <= threshold * noise:
                continue
            for stop in range(min(start + width, points), start, -1):
                if not start and stop == points:
                    continue
                left, right = (
                    s[start - 1 if start else stop],
                    s[stop if stop < points else start - 1],
                )
                height, shoulder = np.inf, 0.0
                for i in range(start, stop):
                    height = min(height, s[i] - max(left, right))
                if start > 1:
                    shoulder = left - s[start - 2]
                if stop < points - 1:
                    shoulder = max(shoulder, right - s[stop + 1])
                if height > threshold * noise and shoulder < max(height / 10, 3 * noise):
                    for i in range(start, stop):
                        s[i] = left + (right - left) * (i - start + 1) / (stop - start + 1)
                    break
    return done
