"""The error of a set of clusters: the mean of their mean scores, and for regression its root."""

from typing import NamedTuple

import numpy as np

from rqstats.core.arrays import Floats, Ints
from rqstats.stats.intervals import jackknife_interval, log_interval, share_interval, sums_without


class Estimate(NamedTuple):
    """A figure with its 95% interval."""

    estimate: float
    conf_low: float
    conf_high: float


def cluster_sums(values: Floats, cluster: Ints) -> Floats:
    """Each cluster's sum of `values`. `cluster` numbers each row's cluster from 0."""
    order = np.argsort(cluster, kind="stable")
    sizes = np.bincount(cluster)
    return np.asarray(np.add.reduceat(values[order], np.cumsum(sizes) - sizes))


def cluster_means(values: Floats, cluster: Ints) -> Floats:
    """As `cluster_sums`, over each cluster's number of pairs."""
    return np.asarray((cluster_sums(values, cluster).T / np.bincount(cluster)).T)


def error(mean_score: Floats, regression: bool) -> Floats:
    """From a mean over clusters of their mean score: an error rate, or an RMSE in `loss_scale`."""
    return np.sqrt(mean_score) if regression else mean_score


def error_estimate(scores: Floats, regression: bool) -> Estimate:
    """The error, from each cluster's mean score."""
    value = float(error(scores.mean(), regression))
    if regression:
        return Estimate(value, *log_interval(value, _errors_without(scores, regression)))
    return Estimate(value, *share_interval(scores, np.ones(len(scores)), value))


def error_excess(scores: Floats, other: Floats, regression: bool) -> Estimate:
    """How much higher the first error is than the other, in the same clusters."""
    value = float(error(scores.mean(), regression) - error(other.mean(), regression))
    left_out = _errors_without(scores, regression) - _errors_without(other, regression)
    return Estimate(value, *jackknife_interval(value, left_out))


def _errors_without(scores: Floats, regression: bool) -> Floats:
    """The error without each cluster in turn."""
    return error(sums_without(scores) / max(len(scores) - 1, 1), regression)


def first_lowest(values: Floats) -> Ints:
    """The place of the lowest along the last axis, NaN aside. Rounding breaks no tie."""
    lowest = np.nanmin(values, axis=-1, keepdims=True)
    return np.asarray((values <= lowest + 1e-12 * np.abs(lowest)).argmax(axis=-1))
