"""A statistic as a sum of per-cluster contributions."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from rqstats.arrays import Floats
from rqstats.stats.bootstrap import percentile_interval


@dataclass(frozen=True)
class Statistic:
    contributions: Floats
    draws: Floats | None = None
    # Each cluster's share of the denominator. Where it is given, the interval is Student's.
    denominator: Floats | None = None

    @property
    def estimate(self) -> float:
        return float(self.contributions.sum())

    def interval(self) -> tuple[float, float]:
        if self.denominator is None:
            assert self.draws is not None
            return percentile_interval(self.draws)
        clusters, estimate = len(self.contributions), self.estimate
        squares = np.sum((self.contributions - estimate * self.denominator) ** 2)
        margin = float(stdtrit(clusters - 1, 0.975) * np.sqrt(clusters / (clusters - 1) * squares))
        return estimate - margin, estimate + margin

    def __sub__(self, other: "Statistic") -> "Statistic":
        """The paired difference: the same clusters, draws and denominator on both sides."""
        draws = None if self.draws is None or other.draws is None else self.draws - other.draws
        return Statistic(self.contributions - other.contributions, draws, self.denominator)
