"""The plain SciPy and scikit-learn calls: the benchmark's baseline, and the tests' oracles."""

from collections.abc import Callable
from functools import reduce
from itertools import product

import numpy as np
from pybaselines import Baseline
from scipy import signal, stats
from sklearn.cross_decomposition import PLSRegression
from sklearn.isotonic import IsotonicRegression

from rqstats.core.arrays import Floats, Ints

Step = Callable[[Floats], Floats]


def ag_shares(x: Floats, y: Floats, kind: Ints) -> Floats:
    """Each observation's share of AG, from one pooled fit and one for each perturbation."""

    def squared_residuals(x: Floats, y: Floats) -> Floats:
        fitted: Floats = IsotonicRegression().fit_transform(x.ravel(), y.ravel())
        return (y - fitted.reshape(y.shape)) ** 2

    gain = squared_residuals(x, y)
    for number in np.unique(kind):
        gain[:, kind == number] -= squared_residuals(x[:, kind == number], y[:, kind == number])
    return np.asarray(gain / ((y - y.mean()) ** 2).sum())


def drawn_ag(x: Floats, y: Floats, kind: Ints, draws: Ints) -> Floats:
    return np.array([ag_shares(x[d], y[d], kind).sum() if np.ptp(y[d]) else np.nan for d in draws])


def peaks(axis: Floats, intensity: Floats) -> Ints:
    widths = np.unique(np.floor(np.array([1, 2, 4, 8]) / np.median(np.diff(axis)) + 0.5))
    by_wavelet = signal.find_peaks_cwt(intensity, widths[widths > 0], min_snr=2, noise_perc=10)
    return np.intersect1d(by_wavelet, signal.find_peaks(intensity)[0]).astype(np.int64)


def matches(before: Floats, after: Floats) -> int:
    distances = np.abs(before[:, None] - after)
    taken: tuple[set[int], set[int]] = (set(), set())
    for _, i, j in sorted((distances[i, j], i, j) for i, j in np.argwhere(distances <= 2)):
        if i not in taken[0] and j not in taken[1]:
            taken[0].add(i)
            taken[1].add(j)
    return len(taken[0])


def measures(u: Floats, s: Floats, v: Floats, t: Floats, clean_peaks: Ints) -> dict[str, float]:
    """All thirteen, for the clean spectrum s on the axis u, and the perturbed t on v."""

    def mass(axis: Floats, intensity: Floats) -> Floats:
        steps = np.diff(axis)
        return np.asarray(np.maximum(intensity, 0) * (np.r_[0, steps] + np.r_[steps, 0]) / 2)

    before = u[clean_peaks]
    after = v[peaks(v, t)]
    n0 = len(before)
    n1 = len(after)
    m = matches(before, after)
    a = s / np.linalg.norm(s)
    b = t / np.linalg.norm(t)
    noise = stats.median_abs_deviation(np.diff(t), scale="normal") / np.sqrt(2)
    return {
        "mse": float(np.mean((t - s) ** 2)),
        "rmse": float(np.sqrt(np.mean((t - s) ** 2))),
        "mae": float(np.mean(np.abs(t - s))),
        "nmse": float(np.sum((t - s) ** 2) / np.sum(s**2)),
        "sam": float(2 * np.arctan2(np.linalg.norm(a - b), np.linalg.norm(a + b))),
        "pearson": float(np.corrcoef(s, t)[0, 1]),
        "w1": stats.wasserstein_distance(u, v, mass(u, s), mass(v, t)),
        "snr": float(np.std(t) / noise) if noise else np.nan,
        "peak_precision": m / n1 if n1 else 1,
        "peak_recall": m / n0 if n0 else 1,
        "peak_f1": 2 * m / (n0 + n1) if n0 + n1 else 1,
        "artifact_ratio": (n1 - m) / n1 if n1 else 0,
        "missing_ratio": (n0 - m) / n0 if n0 else 0,
    }


def pls_predictions(
    x: Floats,
    y: Floats,
    roles: Ints,
    counts: list[int],
    scale: Floats | float,
    scaled: bool = False,
) -> Floats:
    """Fit each count on role 0, choose on role 1, and predict role 2."""
    spread = y[roles == 0].std(axis=0, ddof=1)
    train = x[roles == 0], y[roles == 0] / spread
    fits = [PLSRegression(count, scale=scaled).fit(*train) for count in counts]
    errors = [fit.predict(x[roles == 1]) * spread - y[roles == 1] for fit in fits]
    best = np.argmin([np.mean(np.sqrt((error**2).mean(axis=0)) / scale) for error in errors])
    return np.asarray(fits[best].predict(x[roles == 2]) * spread)


def forty(axis: Floats) -> list[list[Step]]:
    """The standard candidates. Despiking has no library call, so a median filter stands in."""
    fitter = Baseline(axis)
    baselines: list[Step] = [
        lambda s: s - fitter.arpls(s, lam=1e5)[0],
        lambda s: s - fitter.snip(s, max_half_window=20)[0],
        lambda s: s - fitter.modpoly(s, poly_order=5)[0],
        lambda s: signal.savgol_filter(s, 11, 3, deriv=1),
    ]
    stages: list[list[Step]] = [
        [lambda s: signal.medfilt(s, 5)],
        [lambda s: signal.savgol_filter(s, 9, 3)],
        baselines,
        [lambda s: (s - s.mean()) / s.std()],
    ]
    return [list(filter(None, choice)) for choice in product(*([None, *steps] for steps in stages))]


def processed(x: Floats, candidates: list[list[Step]]) -> list[Floats]:
    return [reduce(lambda s, step: step(s), steps, row) for steps in candidates for row in x]
