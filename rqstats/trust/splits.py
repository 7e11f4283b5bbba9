"""The pieces of work of `fit`: each split's model, and the questions that are put to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rqstats.core.arrays import Arrays, Ints
from rqstats.core.errors import InputError
from rqstats.engine.shared_fits import training_routes
from rqstats.engine.shared_inputs import SharedInputs
from rqstats.models.checks import blaming, checked_predictions
from rqstats.models.inputs import TaskInputs
from rqstats.models.training import Fit, Training
from rqstats.perturbations.conditions import CLEAN, Condition
from rqstats.tasks.task import Split, Task
from rqstats.trust.kept_model import read_inputs
from rqstats.trust.signs import INPUTS_A_BLOCK, Familiar, Readings


@dataclass
class SplitModel:
    """One split's model, fitted on its train and validation spectra when it is first needed."""

    inputs: TaskInputs
    training: Training
    number: int

    @property
    def task(self) -> Task:
        return self.inputs.task

    @property
    def split(self) -> Split:
        """The spectra that it learns from."""
        return self.task.splits[self.number].merged

    @cached_property
    def fit(self) -> Fit:
        return self.training.refitted(self.inputs, self.task.splits[self.number])

    @cached_property
    def familiar(self) -> Familiar:
        return self.familiar_of(self.fit, self.split)

    def familiar_of(self, fit: Fit, split: Split) -> Familiar:
        inputs = self.training.familiar_inputs(self.inputs, fit.model.steps, split)
        return Familiar.of(self.task, fit, inputs)

    def again(self, split: Split) -> Fit:
        """With the same setting, on fewer spectra."""
        if len(split.train) < 2:
            raise InputError("there are too few spectra to fit on.")
        return self.training.with_setting(self.fit.setting).fit(self.inputs, [split])[0]

    def predicted(self, fit: Fit) -> Arrays:
        """A fit's answers for the split's test spectra."""
        x = self.inputs.of(CLEAN, fit.model.steps, self.task.pairs.rows_of(self.number))
        if not len(x):
            return {"predicted": self.task.targets.values[:0]}
        with blaming(self.training.model.name, self.task.name, self.split.name):
            answer = fit.model.estimator.predict(x)
            return {"predicted": checked_predictions(answer, len(x), self.task.targets)}


class Choice(NamedTuple):
    """Which setting did it choose, and what does it predict for the clean test spectra?"""

    def answer(self, model: SplitModel) -> Arrays:
        fit = model.fit
        kind = model.training.model
        return model.predicted(fit) | {
            "label": np.array(kind.label(fit.setting)),
            "setting": np.array(fit.setting if kind.setting_name else str(fit.setting)),
            "validation_score": np.array(fit.validation_score),
            "stopped_short": np.array(fit.stopped_short),
        }


class Damaged(NamedTuple):
    """What does it answer and show for some test spectra, each in all of some conditions?"""

    rows: Ints
    conditions: Sequence[Condition]

    def answer(self, model: SplitModel) -> Arrays:
        return _read(model.task, model.fit, model.familiar, self)


class Unknown(NamedTuple):
    """What does it make of these test spectra, if it is fitted without their classes?"""

    rows: Ints

    def answer(self, model: SplitModel) -> Arrays:
        if not len(self.rows):
            return {}
        classes = model.task.targets.values
        split = model.split.only(~np.isin(classes, classes[self.rows]))
        try:
            fit = model.again(split)
        except InputError:
            return {}
        return _read(model.task, fit, model.familiar_of(fit, split), Damaged(self.rows, [CLEAN]))


class Fewer(NamedTuple):
    """What does it predict, if it is fitted on these groups alone? Nothing, if they are too few."""

    groups: Ints

    def answer(self, model: SplitModel) -> Arrays:
        try:
            fit = model.again(model.split.only(np.isin(model.task.groups, self.groups)))
            return model.predicted(fit) if fit.setting == model.fit.setting else {}
        except InputError:
            return {}


Question = Choice | Damaged | Unknown | Fewer


def ask_split(
    task: Task, training: Training, number: int, asked: Sequence[Question]
) -> list[Arrays]:
    """The answer of that split's model to each question."""
    inputs = SharedInputs(task, training_routes(training), task.every_row)
    model = SplitModel(inputs, training, number)
    return [question.answer(model) for question in asked]


def _read(task: Task, fit: Fit, familiar: Familiar, asked: Damaged) -> Arrays:
    """The fields of `Readings`, and `failed`, with the conditions changing fastest."""
    size = max(1, INPUTS_A_BLOCK // (len(task.grid) * len(asked.conditions)))
    blocks = []
    for start in range(0, len(asked.rows), size):
        spectra = (task.spectra[row] for row in asked.rows[start : start + size])
        x, failures = fit.model.attempt(
            [condition(clean) for clean in spectra for condition in asked.conditions]
        )
        readings = read_inputs(fit.model, familiar, x, failures, task.regression)
        blocks.append((*readings, np.isin(np.arange(len(x)), list(failures))))
    columns = map(np.concatenate, zip(*blocks, strict=True))
    return dict(zip((*Readings._fields, "failed"), columns, strict=bool(blocks)))
