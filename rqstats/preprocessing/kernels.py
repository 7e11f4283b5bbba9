"""The steps' loops, compiled. No row's result depends on the rows beside it."""

import numpy as np

from rqstats.core.arrays import Floats, compiled


def modpoly(x: Floats, basis: Floats, tol: float, max_iter: int) -> Floats:
    """Each spectrum's baseline by pybaselines' modpoly. The rows of `basis` are orthonormal."""
    return _modpoly(x, np.pad(basis, ((0, -len(basis) % 3), (0, 0))), tol, max_iter)


@compiled(reorder_sums=True, allocates=True)
def _modpoly(x: Floats, basis: Floats, tol: float, max_iter: int) -> Floats:
    """It takes three rows of the basis in each pass, since reading is most of the work."""
    baselines = np.empty(x.shape)
    points = x.shape[1]
    for row in range(len(x)):
        y = x[row].copy()
        fit = baselines[row]
        old = np.zeros(len(basis))
        for turn in range(max_iter + 1):
            change = size = 0.0  # the squared lengths of fits are those of their coefficients
            for k in range(0, len(basis), 3):
                u, v, w = basis[k], basis[k + 1], basis[k + 2]
                a = b = c = 0.0
                for i in range(points):
                    a, b, c = a + u[i] * y[i], b + v[i] * y[i], c + w[i] * y[i]
                for i in range(points):
                    fit[i] = (fit[i] if k else 0.0) + a * u[i] + b * v[i] + c * w[i]
                for place, coefficient in enumerate((a, b, c), k):
                    change += (coefficient - old[place]) ** 2
                    size += old[place] ** 2
                    old[place] = coefficient
            if turn and change < tol**2 * size:
                break
            for i in range(points):
                y[i] = min(y[i], fit[i])
    return baselines


@compiled(allocates=True)
def snip(x: Floats, reach: int, decreasing: bool) -> Floats:
    """Each spectrum's baseline by pybaselines' snip."""
    # Each end is first extended by the line through its `reach` points.
    baselines = np.empty(x.shape)
    points = x.shape[1]
    y = np.empty(points + 2 * reach)
    clipped = np.empty(points + 2 * reach)
    middle = (reach - 1) / 2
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
            left = y[: -2 * half]
            centre = y[half:-half]
            right = y[2 * half :]
            for i in range(len(centre)):
                clipped[i] = min(centre[i], (left[i] + right[i]) / 2)
            for i in range(len(centre)):
                centre[i] = clipped[i]
        for i in range(points):
            baselines[row, i] = y[reach + i]
    return baselines


@compiled(allocates=True)
def without_spikes(x: Floats, noises: Floats, threshold: float, width: int, narrow: int) -> Floats:
    """The spectra with each spike replaced by a line, as `despike` defines it."""
    # At an end of the spectrum, the one neighbour stands for both.
    despiked = x.copy()
    points = x.shape[1]
    for row in range(len(x)):
        s = despiked[row]
        noise = noises[row]
        for start in range(points):
            if start and s[start] - s[start - 1] <= threshold * noise:
                continue
            for stop in range(min(start + width, points), start, -1):
                if not start and stop == points:
                    continue
                left = s[start - 1 if start else stop]
                right = s[stop if stop < points else start - 1]
                height = np.inf
                tallest = 0.0
                shoulder = 0.0
                for i in range(start, stop):
                    height = min(height, s[i] - max(left, right))
                    tallest = max(tallest, s[i] - max(left, right))
                if start > 1:
                    shoulder = left - s[start - 2]
                if stop < points - 1:
                    shoulder = max(shoulder, right - s[stop + 1])
                is_sheer = stop - start <= narrow or height > tallest / 4
                has_shoulder = shoulder >= max(height / 10, 3 * noise)
                if height > threshold * noise and is_sheer and not has_shoulder:
                    for i in range(start, stop):
                        s[i] = left + (right - left) * (i - start + 1) / (stop - start + 1)
                    break
    return despiked
