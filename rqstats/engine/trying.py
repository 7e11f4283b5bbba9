"""The pieces of work that read a model's signs under damage, and that look at standards."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rqstats.core.arrays import Arrays, Ints
from rqstats.engine.fitting import training_routes
from rqstats.engine.shared_inputs import SharedInputs
from rqstats.models.inputs import TaskInputs
from rqstats.models.kept import read_inputs
from rqstats.models.remedies import MAPPINGS
from rqstats.models.signs import INPUTS_A_BLOCK, Familiar, Readings
from rqstats.models.standards import Standards, group_means, kennard_stone, shares_groups
from rqstats.models.training import Training
from rqstats.perturbations.conditions import Condition
from rqstats.tasks.task import Task

_MOST_ORDERED = 2_000
_STANDARDS_SHOWN = 5


class Asked(NamedTuple):
    """Some test spectra, each in all of some conditions."""

    rows: Ints
    conditions: Sequence[Condition]


def read_split(task: Task, training: Training, number: int, asked: Sequence[Asked]) -> list[Arrays]:
    """Fit a split, and give `Readings` and `failed`, with the conditions changing fastest."""
    split = task.splits[number]
    inputs = SharedInputs(task, training_routes(training), np.union1d(split.train, split.new_train))
    [fit] = training.fit(inputs, [split])
    familiar = Familiar.of(training.familiar_inputs(inputs, fit.model.steps, split), task.grid)
    by_question = []
    for rows, conditions in asked:
        size = max(1, INPUTS_A_BLOCK // (len(task.grid) * len(conditions)))
        blocks = []
        for start in range(0, len(rows), size):
            spectra = (task.spectra[row] for row in rows[start : start + size])
            x, failures = fit.model.attempt(
                [condition(clean) for clean in spectra for condition in conditions]
            )
            readings = read_inputs(fit.model, familiar, x, failures, task.kind == "regression")
            blocks.append((*readings, np.isin(np.arange(len(x)), list(failures))))
        columns = map(np.concatenate, zip(*blocks, strict=True))
        by_question.append(dict(zip((*Readings._fields, "failed"), columns, strict=bool(blocks))))
    return by_question


def look_at_standards(task: Task, training: Training, mappings: Sequence[str]) -> list[Arrays]:
    """The `order` in which to measure the home groups, and the first standards' mean inputs.

    Those are at `home`, in the `new` setup, and `after` a mapping that all standards teach.
    """
    inputs = TaskInputs(task)
    steps = inputs.fit_steps(training.steps, training.examples, task.whole)
    picks = kennard_stone(group_means(inputs, steps, task.home_rows), _MOST_ORDERED)
    order: Arrays = {"order": np.unique(task.groups[task.home_rows])[picks]}
    if not shares_groups(task):
        return [order for _ in mappings]
    standards = Standards.of(inputs, steps, task.whole, _MOST_ORDERED)
    new = standards.new[:_STANDARDS_SHOWN]
    shown = order | {"home": standards.home[:_STANDARDS_SHOWN], "new": new}
    return [shown | {"after": MAPPINGS[name](standards).transform(new)} for name in mappings]
