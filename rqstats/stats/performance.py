"""How well a task is done, from the predictions of (split, test spectrum) pairs.

Every pair counts once. `cluster` numbers each pair's cluster from 0.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rqstats.core.arrays import Bools, Floats, Ints
from rqstats.stats.bootstrap import ratio
from rqstats.stats.errors import cluster_sums
from rqstats.stats.intervals import (
    jackknife_interval,
    log_interval,
    mean_share_interval,
    share_interval,
    sums_without,
)


class Figure(NamedTuple):
    """One statistic, with its 95% interval."""

    statistic: str
    target: int | None  # the number of a target or a class
    estimate: float
    conf_low: float
    conf_high: float


def regression_figures(observed: Floats, predicted: Floats, cluster: Ints) -> Iterator[Figure]:
    """Each target's RMSE, bias (predicted minus observed) and R2.

    >>> y = np.array([[0.0], [4.0]])
    >>> [(row.statistic, row.estimate) for row in regression_figures(y, y - 1, np.arange(2))]
    [('rmse', 1.0), ('bias', -1.0), ('r2', 0.75)]
    """
    miss = predicted - observed
    centred = observed - observed.mean(axis=0)
    columns = np.hstack([np.ones_like(miss), miss, miss**2, centred, centred**2])
    by_cluster = cluster_sums(columns, cluster)
    # The first row has all clusters, and the others each leave one out.
    sums = np.vstack([by_cluster.sum(axis=0), sums_without(by_cluster)])
    pairs, misses, squares, total, total_squares = np.split(sums, 5, axis=1)
    spread = total_squares - ratio(total**2, pairs)
    spread[spread <= 1e-12 * total_squares] = 0  # the target is constant, but for rounding
    for target, rmse in enumerate(np.sqrt(ratio(squares, pairs)).T):
        yield Figure("rmse", target, float(rmse[0]), *log_interval(rmse[0], rmse[1:]))
    for target, bias in enumerate(ratio(misses, pairs).T):
        yield Figure("bias", target, float(bias[0]), *jackknife_interval(bias[0], bias[1:]))
    for target, unexplained in enumerate(ratio(squares, spread).T):
        least, most = log_interval(unexplained[0], unexplained[1:])
        yield Figure("r2", target, float(1 - unexplained[0]), 1 - most, 1 - least)


def class_figures(
    observed: Ints, predicted: Ints, classes: int, cluster: Ints, each_class: bool
) -> Iterator[Figure]:
    """Accuracy, the mean sensitivity of the classes present, and perhaps each class's figures.

    Classes are numbered from 0.

    >>> y, cluster = np.array([0, 1, 1, 1]), np.array([0, 0, 1, 1])
    >>> [(row.statistic, row.estimate) for row in class_figures(y, y | 1, 2, cluster, False)]
    [('accuracy', 0.75), ('balanced_accuracy', 0.5)]
    """
    clusters = int(cluster.max()) + 1

    def counts(label: Ints, counted: Bools | None = None) -> Floats:
        """Of shape (clusters, classes): the pairs with that label, or those that are `counted`."""
        cells = np.bincount(cluster * classes + label, counted, clusters * classes)
        return cells.reshape(clusters, classes).astype(np.float64)

    right = predicted == observed
    sizes = counts(observed)
    hits = counts(observed, right)
    present = sizes.any(axis=0)
    one_class_each = np.count_nonzero(sizes) == clusters
    clusters_are_classes = one_class_each and present.sum() == clusters

    def share(statistic: str, target: int | None, k: Floats, n: Floats) -> Figure:
        """A share with its interval, from each cluster's k hits of n."""
        estimate = float(ratio(k.sum(), n.sum()))
        if clusters_are_classes:
            k = np.nan_to_num(ratio(k, n))
            n = np.sign(n)
        return Figure(statistic, target, estimate, *share_interval(k, n, estimate))

    yield share("accuracy", None, hits.sum(axis=1), sizes.sum(axis=1))
    balanced = float(np.mean(hits.sum(axis=0)[present] / sizes.sum(axis=0)[present]))
    if clusters_are_classes:
        ends = share_interval(hits.sum(axis=1) / sizes.sum(axis=1), np.ones(clusters), balanced)
    else:
        ends = mean_share_interval(hits[:, present], sizes[:, present], balanced)
    yield Figure("balanced_accuracy", None, balanced, *ends)
    if one_class_each and not clusters_are_classes:  # as with patients
        wins = hits.sum(axis=1) > counts(predicted, ~right).max(axis=1)
        yield share("cluster_accuracy", None, wins.astype(np.float64), np.ones(clusters))
    if each_class:
        others = sizes.sum(axis=1, keepdims=True) - sizes
        rejections = others - counts(predicted, ~right)
        for number in range(classes):
            yield share("sensitivity", number, hits[:, number], sizes[:, number])
        for number in range(classes):
            yield share("specificity", number, rejections[:, number], others[:, number])
