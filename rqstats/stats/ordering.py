"""Ordering concordance (OC)."""

from dataclasses import dataclass

import numpy as np

from rqstats.core.arrays import Floats, Ints, compiled
from rqstats.stats.bootstrap import drawn_means
from rqstats.stats.statistic import Bootstrapped


def ordering_concordance(x: Floats, y: Floats, kind: Ints) -> float:
    """OC: how often metric harm and task harm order two conditions alike. Higher is better.

    In a cluster, each pair of conditions from different perturbations scores 1 if x and y order
    it alike, 0 if oppositely, and 0.5 if either ties. OC is the mean over pairs, then clusters.

    >>> x, y = np.array([[1, 2, 3], [1, 3, 3]]), np.array([[2, 1, 3], [4, 1, 2]])
    >>> ordering_concordance(x, y, kind=np.array([0, 0, 1]))
    0.625
    """
    i, j = np.nonzero(kind[:, None] < kind)
    agreement = np.sign(x[:, i] - x[:, j]) * np.sign(y[:, i] - y[:, j])
    return float((1 + np.nanmean(agreement, axis=1).mean()) / 2)


@dataclass(frozen=True)
class Ordering:
    """One measure's OC, and the pairs behind it."""

    oc: Bootstrapped
    # [a, b] for perturbations a < b: the counts of concordant, discordant and tied pairs
    pair_counts: Ints


def ordering(ranks: Ints, y: Floats, kind: Ints, weights: Floats) -> Ordering:
    """OC in the sample and in each draw, for a measure with these ranks."""
    kinds = int(kind.max()) + 1
    counts = np.zeros((len(y), 3), np.int64), np.zeros((kinds, kinds, 3), np.int64)
    _count_pairs(ranks, y, kind, *counts)
    concordant, _, tied = counts[0].T
    pairs = counts[0].sum(axis=1)
    # In half points of the fullest cluster, sums are whole and so exact if no cell is missing.
    most = pairs.max()
    half_points = (2 * concordant + tied) * (most / pairs)
    draws = drawn_means(weights, half_points) / (2 * most)
    return Ordering(Bootstrapped(half_points / (2 * most * len(y)), draws), counts[1])


@compiled()
def _count_pairs(ranks: Ints, y: Floats, kind: Ints, by_cluster: Ints, by_kinds: Ints) -> None:
    """Count the concordant, discordant and tied pairs."""
    clusters, conditions = y.shape
    for cluster in range(clusters):
        for i in range(conditions):
            for j in range(conditions):
                change = (ranks[cluster, i] - ranks[cluster, j]) * (y[cluster, i] - y[cluster, j])
                if kind[i] < kind[j] and change == change:  # NaN if a cell is missing
                    outcome = (change < 0) + 2 * (change == 0)
                    by_cluster[cluster, outcome] += 1
                    by_kinds[kind[i], kind[j], outcome] += 1
