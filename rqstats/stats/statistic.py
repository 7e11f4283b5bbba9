"""Statistics as sums of per-cluster contributions, each with its kind of interval.

Subtracting two gives their paired difference: the same clusters, draws and denominator.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rqstats.core.arrays import Floats
from rqstats.stats.bootstrap import percentile_intervals
from rqstats.stats.intervals import student


@dataclass(frozen=True)
class Bootstrapped:
    """A statistic with its value in each bootstrap draw."""

    contributions: Floats
    draws: Floats

    def interval(self) -> tuple[float, float]:
        """The 2.5% and 97.5% quantiles of the draws."""
        low, high = percentile_intervals(self.draws)
        return float(low), float(high)

    def __sub__(self, other: Self) -> "Bootstrapped":
        return Bootstrapped(self.contributions - other.contributions, self.draws - other.draws)


@dataclass(frozen=True)
class Ratio:
    """A ratio of sums over clusters, with Student's interval."""

    contributions: Floats
    denominator: Floats  # each cluster's share of it

    def interval(self) -> tuple[float, float]:
        """Student's interval, from the ratio's linearised variance."""
        clusters = len(self.contributions)
        estimate = float(self.contributions.sum())
        squares = np.sum((self.contributions - estimate * self.denominator) ** 2)
        margin = _margin(clusters, clusters / (clusters - 1) * squares)
        return estimate - margin, estimate + margin

    def __sub__(self, other: Self) -> "Ratio":
        return Ratio(self.contributions - other.contributions, self.denominator)


@dataclass(frozen=True)
class CorrectedGap:
    """AG from its in-sample and held-out shares, weighted 1 to 2.

    A held-out weight of 1/2 is unbiased for a tied measure, and 3/4 for a continuous one. The
    interval spans both, with a jackknife margin on either side.
    """

    in_sample: Floats
    held_out: Floats
    inflation: Floats  # SST over the other clusters' SST; NaN where that is 0
    is_contrast: bool = False

    @property
    def contributions(self) -> Floats:
        """Each cluster's part of the corrected AG."""
        return (self.in_sample + 2 * self.held_out) / 3

    def interval(self) -> tuple[float, float]:
        """The span between both weightings, with a jackknife margin on either side."""
        parts = self.contributions
        a = float(self.in_sample.sum())
        h = float(self.held_out.sum())
        left_out = (parts.sum() - parts) * self.inflation
        margin = _margin(len(parts), (len(parts) - 1) * left_out.var())
        low, high = sorted([(a + h) / 2, (a + 3 * h) / 4])
        if not self.is_contrast:  # near 0, the estimate's spread is skewed upward
            high += margin**2 / (4 * a) if margin < 4 * a else margin
        return low - margin, high + margin

    def __sub__(self, other: Self) -> Self:
        in_sample = self.in_sample - other.in_sample
        held_out = self.held_out - other.held_out
        return replace(self, in_sample=in_sample, held_out=held_out, is_contrast=True)


Statistic = Bootstrapped | Ratio | CorrectedGap


def _margin(clusters: int, variance: float) -> float:
    """Half of Student's 95% interval."""
    return student(clusters) * float(np.sqrt(variance))
