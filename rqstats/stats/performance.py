"""How well a task is done, from the scores and predictions of (split, test spectrum) pairs."""

from typing import NamedTuple

import numpy as np

from rqstats.core.arrays import Bools, Floats, Ints
from rqstats.stats.bootstrap import percentile_intervals, ratio


def cluster_sums(values: Floats, cluster: Ints) -> Floats:
    """`values` has a row for each pair, and `cluster` numbers each pair's cluster from 0."""
    order, sizes = np.argsort(cluster, kind="stable"), np.bincount(cluster)
    return np.asarray(np.add.reduceat(values[order], np.cumsum(sizes) - sizes))


def cluster_means(values: Floats, cluster: Ints) -> Floats:
    return np.asarray((cluster_sums(values, cluster).T / np.bincount(cluster)).T)


def error(mean_score: Floats, regression: bool) -> Floats:
    """From a mean over clusters of their mean score: an error rate, or an RMSE in `loss_scale`."""
    return np.sqrt(mean_score) if regression else mean_score


class Figure(NamedTuple):
    statistic: str
    target: int | None  # the number of a target or a class
    estimate: float
    conf_low: float
    conf_high: float


class Resampled:
    """Totals over pairs, in all clusters (row 0) and then in each draw of them."""

    def __init__(self, cluster: Ints, weights: Floats) -> None:
        self.cluster = cluster
        self._weights = np.vstack([np.ones(weights.shape[1]), weights]).T.copy()

    def sums(self, values: Floats) -> Floats:
        return np.asarray(self._weights.T @ cluster_sums(values, self.cluster))

    def counts(self, pairs: Bools, label: Ints, labels: int) -> Floats:
        """How many of these pairs have each label. Sparse, for hundreds of classes."""
        from scipy.sparse import csr_array

        table = (np.ones(pairs.sum()), (label[pairs], self.cluster[pairs]))
        return np.asarray(csr_array(table, (labels, len(self._weights))) @ self._weights).T

    def share(self, clusters: Bools) -> Floats:
        return np.asarray(clusters @ self._weights / len(clusters))


def _figures(statistic: str, values: Floats, has_interval: Bools | bool = True) -> list[Figure]:
    """`values` has `Resampled`'s rows, and a column for each target if it has any."""
    table = values.reshape(len(values), -1)
    ends = np.where(has_interval, percentile_intervals(table[1:]), np.nan)
    return [
        Figure(statistic, at if values.ndim > 1 else None, *row)
        for at, row in enumerate(np.vstack([table[:1], ends]).T.tolist())
    ]


def regression_figures(observed: Floats, predicted: Floats, draws: Resampled) -> list[Figure]:
    """Each target's RMSE, bias (predicted minus observed) and R2, every pair counting once.

    >>> y, draws = np.array([[0.0], [4.0]]), Resampled(np.array([0, 1]), np.ones((1, 2)))
    >>> [(one.statistic, one.estimate) for one in regression_figures(y, y - 1, draws)]
    [('rmse', 1.0), ('bias', -1.0), ('r2', 0.75)]
    """
    miss, centred = predicted - observed, observed - observed.mean(axis=0)
    columns = np.hstack([np.ones_like(miss), miss, miss**2, centred, centred**2])
    n, misses, squares, total, total_squares = np.split(draws.sums(columns), 5, axis=1)
    spread = total_squares - total**2 / n
    spread[spread <= 1e-12 * total_squares] = 0  # the target is constant, but for rounding
    return [
        *_figures("rmse", np.sqrt(squares / n)),
        *_figures("bias", misses / n),
        *_figures("r2", 1 - ratio(squares, spread)),
    ]


def class_figures(
    observed: Ints, predicted: Ints, classes: int, draws: Resampled, each_class: bool
) -> list[Figure]:
    """Accuracy, and the mean sensitivity of the classes present. Classes are numbered from 0.

    >>> y, draws = np.array([0, 1, 1, 1]), Resampled(np.array([0, 0, 1, 1]), np.ones((1, 2)))
    >>> [(one.statistic, one.estimate) for one in class_figures(y, y | 1, 2, draws, False)]
    [('accuracy', 0.75), ('balanced_accuracy', 0.5)]
    """
    right = predicted == observed
    size, hits = (draws.counts(one, observed, classes) for one in (np.ones_like(right), right))
    n, sensitivity = size.sum(axis=1), ratio(hits, size)
    figures = _figures("accuracy", hits.sum(axis=1) / n)
    figures += _figures("balanced_accuracy", np.nanmean(sensitivity, axis=1))
    holds = np.zeros((draws.cluster.max() + 1, classes), bool)
    holds[draws.cluster, observed] = True
    if holds.sum() == len(holds) > holds.any(axis=0).sum():  # as with patients
        votes = np.zeros(holds.shape)
        np.add.at(votes, (draws.cluster, predicted), 1)
        wins = votes[holds] > np.where(holds, 0, votes).max(axis=1)
        figures += _figures("cluster_accuracy", draws.share(wins))
    if each_class:
        specificity = 1 - ratio(draws.counts(~right, predicted, classes), n[:, None] - size)
        holds_others = holds.sum(axis=1, keepdims=True) > holds
        figures += _figures("sensitivity", sensitivity, holds.sum(axis=0) > 1)
        figures += _figures("specificity", specificity, holds_others.sum(axis=0) > 1)
    return figures
