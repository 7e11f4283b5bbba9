"""The learning curve: the model's error when it is fitted on fewer groups."""

from typing import NamedTuple

import numpy as np

from rqstats.core.arrays import Floats, Ints, Row
from rqstats.core.options import Options
from rqstats.tables.rankings import error_columns, tested_gain
from rqstats.tasks.task import Task

SHARES = (0.25, 0.5)


class Point(NamedTuple):
    """The test predictions of models that were fitted on that many groups, on average."""

    groups: int
    predicted: Floats


def fewer_groups(task: Task, number: int, share: float, seed: int) -> Ints:
    """That share of the groups that a split learns from, drawn within classes. Shares nest."""
    train = task.splits[number].merged.train
    classes = task.targets.values[train] if task.targets.classes else np.zeros(len(train))
    rng = np.random.default_rng([seed, 3, number])
    kept = []
    for label in np.unique(classes):
        groups = np.unique(task.groups[train[classes == label]])
        kept += list(rng.permutation(groups)[: max(1, round(share * len(groups)))])
    return np.unique(kept)


def learning_curve(
    task: Task, on_fewer: list[Point], predicted: Floats, options: Options
) -> tuple[list[Row], Row | None]:
    """The rows of `learning_curve`, and what all groups gain on the most that were fewer."""
    every = round(
        np.mean([len(np.unique(task.groups[split.merged.train])) for split in task.splits])
    )
    points = {point.groups: point.predicted for point in on_fewer if point.groups < every}
    scores = {
        groups: task.cluster_scores(each) for groups, each in (points | {every: predicted}).items()
    }
    rows = [
        {"task": task.name, "groups": groups, **error_columns(its_scores, task.regression)}
        for groups, its_scores in scores.items()
    ]
    return rows, tested_gain(
        scores[max(points)], scores[every], task.regression, options
    ) if points else None
