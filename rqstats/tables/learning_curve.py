"""The learning curve: the model's error when it is fitted on fewer groups."""

from dataclasses import replace

import numpy as np

from rqstats.core.arrays import Floats, Ints, Row
from rqstats.inference.rankings import error_columns
from rqstats.tasks.task import TRAIN, UNUSED, Task

SHARES = (0.25, 0.5)


def with_fewer_groups(task: Task, share: float, seed: int) -> Task:
    """Each split with that share of its train groups, drawn within classes. Shares are nested."""
    roles = task.roles.copy()
    classes = task.targets.values if task.targets.classes else np.zeros(len(task.groups))
    for number, split in enumerate(task.splits):
        rng = np.random.default_rng([seed, 3, number])
        kept = []
        for label in np.unique(classes[split.train]):
            groups = np.unique(task.groups[split.train[classes[split.train] == label]])
            kept += list(rng.permutation(groups)[: max(1, round(share * len(groups)))])
        roles[number, (roles[number] == TRAIN) & ~np.isin(task.groups, kept)] = UNUSED
    return replace(task, roles=roles)


def curve_row(task: Task, predicted: Floats | Ints) -> Row:
    """A row of the table `learning_curve`."""
    groups = np.mean([len(np.unique(task.groups[split.train])) for split in task.splits])
    errors = error_columns(task.cluster_scores(predicted), task.kind == "regression")
    return {"task": task.name, "groups": round(groups), **errors}
