"""Simulated harm tables with a known structure."""

import numpy as np
import polars as pl

from rqstats.core.arrays import Floats

ALPHAS = np.array([0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8])
PERTURBATIONS = np.array(["baseline", "correlated_noise", "independent_noise", "shift", "warp"])
KIND = np.repeat(np.arange(5), len(ALPHAS))
HARMS = {"accuracy-like": 0.5, "heavy-tailed": 0.8}  # the spread of the clusters

_AMPLITUDE = np.array([1, 0.35, 0.7, 0.25, 0.15])[KIND]
_POWER = np.array([1.5, 2, 1.5, 1, 1.2])[KIND]
_BIAS = np.array([-1, 1, 0, 0.5, -0.5])[KIND]
_GROWTH = _AMPLITUDE * (np.tile(ALPHAS, 5) / 0.8) ** _POWER


class Simulated:
    """Task harm `y` of shape (clusters, conditions), and any number of measures of it."""

    def __init__(self, harm: str, clusters: int, rng: np.random.Generator) -> None:
        self.rng = rng
        self.size = np.exp(HARMS[harm] * rng.standard_normal((clusters, 1)))
        h = self.size * _GROWTH * np.exp(0.3 * rng.standard_normal((clusters, 5)))[:, KIND]
        if harm == "accuracy-like":
            right = rng.binomial(50, 0.85, (clusters, 1))
            q = 1 - np.exp(-h)
            self.y: Floats = (rng.binomial(right, q) - rng.binomial(50 - right, 0.2 * q)) / 50
        else:
            self.y = h * np.exp(0.3 * rng.standard_normal(h.shape)) + 0.02 * rng.standard_t(
                3, h.shape
            )

    def measure(self, bias: float, tied: bool = False) -> Floats:
        noise = 0.3 * self.rng.standard_normal(self.size.shape)
        noise = noise + 0.2 * self.rng.standard_normal(self.y.shape)
        x: Floats = np.sqrt(self.size) * _GROWTH * np.exp(noise + bias * _BIAS)
        return np.digitize(np.log(x), [-3, -2, -1]).astype(np.float64) if tied else x


def as_table(y: Floats, measures: dict[str, Floats]) -> pl.DataFrame:
    clusters = len(y)
    cells = pl.DataFrame(
        {
            "cluster": np.repeat([f"{number:05d}" for number in range(clusters)], len(KIND)),
            "perturbation": np.tile(PERTURBATIONS[KIND], clusters),
            "alpha": np.tile(ALPHAS, 5 * clusters),
            "task_harm": y.ravel(),
        }
    )
    return pl.concat(
        cells.with_columns(measure=pl.lit(name), metric_harm=x.ravel())
        for name, x in measures.items()
    )
