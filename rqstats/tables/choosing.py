"""Choose among candidates in each split, by the validation spectra alone."""

from collections.abc import Sequence

import numpy as np

from rqstats.core.arrays import Floats, Ints
from rqstats.stats.errors import cluster_means
from rqstats.tasks.task import Task


def merits(task: Task, values: Floats, among: Sequence[int]) -> Floats | None:
    """What a chooser minimises: in each split, the mean over clusters of their mean value.

    `values` has a row for each of the task's checks, and a column for each candidate. The result
    has a row for each split, and is NaN outside `among`. It is None if no choice can be made.
    """
    by_split = merits_where_checked(task, values, among)
    return None if np.isnan(by_split[:, among]).any() else by_split


def merits_where_checked(task: Task, values: Floats, among: Sequence[int]) -> Floats:
    """As `merits`, with NaN for a split that has no checks."""
    splits = task.checks.split
    clusters = np.array(task.clusters)[task.checks.row]
    by_split = np.full((len(task.roles), values.shape[1]), np.nan)
    for number in np.unique(splits):
        in_split = splits == number
        cluster = np.unique(clusters[in_split], return_inverse=True)[1]
        by_split[number, among] = cluster_means(values[in_split], cluster).mean(axis=0)[among]
    return by_split


def picked(task: Task, predictions: Sequence[Floats | Ints], picks: Sequence[int]) -> Floats | Ints:
    """Each split's test predictions, from the candidate that it picked."""
    splits = task.pairs.split
    return np.concatenate(
        [predictions[pick][splits == number] for number, pick in enumerate(picks)]
    )
