"""Ordering concordance (OC)."""

from dataclasses import dataclass

import numpy as np

from rqstats.arrays import Floats, Ints, compiled
from rqstats.stats.bootstrap import drawn_sums
from rqstats.stats.statistic import Statistic


@dataclass(frozen=True)
class Ordering:
    oc: Statistic
    # [a, b] for perturbations a < b: the counts of concordant, discordant and tied pairs
    pair_counts: Ints


def ordering(ranks: Ints, y: Floats, kind: Ints, weights: Floats) -> Ordering:
    balance, counts = _count_pairs(ranks, y, kind, int(kind.max()) + 1)
    pairs = counts.sum()
    # Sums of whole numbers are exact, so measures that tie on OC tie in every draw.
    half_points = (pairs // len(y) + balance).astype(np.float64)
    draws = drawn_sums(weights, half_points) / (2 * pairs)
    return Ordering(Statistic(half_points / (2 * pairs), draws), counts)


@compiled()
def _count_pairs(ranks: Ints, y: Floats, kind: Ints, kinds: int) -> tuple[Ints, Ints]:
    """Concordant minus discordant pairs per cluster, and the counts per pair of perturbations."""
    clusters, conditions = y.shape
    balance = np.zeros(clusters, np.int64)
    counts = np.zeros((kinds, kinds, 3), np.int64)
    for cluster in range(clusters):
        for i in range(conditions):
            for j in range(conditions):
                if kind[i] < kind[j]:
                    agreement = np.sign(ranks[cluster, i] - ranks[cluster, j]) * int(
                        np.sign(y[cluster, i] - y[cluster, j])
                    )
                    balance[cluster] += agreement
                    counts[kind[i], kind[j], 0] += agreement > 0
                    counts[kind[i], kind[j], 1] += agreement < 0
                    counts[kind[i], kind[j], 2] += agreement == 0
    return balance, counts
