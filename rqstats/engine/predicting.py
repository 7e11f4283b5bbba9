"""The pieces of work that try models on test spectra."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rqstats.core.arrays import Arrays, Bools, Floats, Ints
from rqstats.core.errors import InputError
from rqstats.engine.shared_fits import (
    Fits,
    first_alike,
    fits_of,
    split_groups,
    starting_point,
    training_routes,
)
from rqstats.engine.shared_inputs import Route, SharedInputs
from rqstats.models.checks import blaming, checked_predictions
from rqstats.models.inputs import TaskInputs
from rqstats.models.training import Fit, Training
from rqstats.perturbations.conditions import Condition
from rqstats.tasks.task import Task


class Evaluation(NamedTuple):
    """Each split's model of a training, tried on that split's test spectra in a condition."""

    training: Training
    condition: Condition
    is_checked: bool = False  # the task's checks are predicted too
    may_fail: bool = False  # without stopping the others

    @property
    def route(self) -> Route:
        """The way of its test spectra to the estimator."""
        return Route(self.condition, self.training.all_steps)


class Predicted(NamedTuple):
    """What an evaluation gave."""

    test: NDArray[Any]  # for each of the task's pairs: a class number, or a row of targets
    setting: NDArray[np.str_]  # the candidate chosen in each split
    validation_score: Floats  # and what it was chosen by
    stopped_short: Bools  # a candidate's solver ran out of iterations
    checks: Floats | Ints = np.empty(0)  # for each of the task's checks, if they were asked for
    failure: NDArray[np.str_] = np.empty(0, str)  # why there are no predictions

    @classmethod
    def failed(cls, reason: str) -> "Predicted":
        """The outcome of an evaluation that gave no predictions."""
        nothing: Any = np.empty(0)
        return cls(nothing, nothing, nothing, nothing, failure=np.array([reason]))


def predict_evaluations(
    task: Task, evaluations: Sequence[Evaluation], fitted: Mapping[Training, Fits]
) -> list[Arrays]:
    """Each evaluation's `Predicted`. `fitted` has models that many pieces share."""
    unfitted = [
        evaluation for evaluation in evaluations if not starting_point(evaluation.training, fitted)
    ]
    routes = [route for evaluation in unfitted for route in training_routes(evaluation.training)]
    needs_every_row = routes or any(evaluation.is_checked for evaluation in evaluations)
    rows = task.every_row if needs_every_row else task.tested
    inputs = SharedInputs(task, [*routes, *(evaluation.route for evaluation in evaluations)], rows)
    by_evaluation: dict[Evaluation, Predicted] = {}
    for training in dict.fromkeys(evaluation.training for evaluation in evaluations):
        its_evaluations = [
            evaluation for evaluation in evaluations if evaluation.training == training
        ]
        by_evaluation |= _try_training(inputs, its_evaluations, fitted)
    return [by_evaluation[evaluation]._asdict() for evaluation in evaluations]


def _try_training(
    inputs: TaskInputs, evaluations: Sequence[Evaluation], fitted: Mapping[Training, Fits]
) -> dict[Evaluation, Predicted]:
    """The evaluations of one training, a group of splits at a time, so that few models are held."""
    task = inputs.task
    training = evaluations[0].training
    parts: dict[Evaluation, dict[int, Predicted]] = {evaluation: {} for evaluation in evaluations}
    failed: dict[Evaluation, Predicted] = {}
    for numbers in split_groups(task, training.model):
        fits: Fits = {}
        for evaluation in (evaluation for evaluation in evaluations if evaluation not in failed):
            try:
                fits = fits or fits_of(inputs, training, numbers, fitted)
                for number in numbers:
                    parts[evaluation][number] = _predict_split(
                        inputs, evaluation, number, fits[number]
                    )
            except InputError as error:
                if not evaluation.may_fail:
                    raise
                failed[evaluation] = Predicted.failed(str(error))
    alike = first_alike(task, training.model)
    return failed | {
        evaluation: Predicted(*map(np.concatenate, zip(*map(by_split.get, alike), strict=True)))
        for evaluation, by_split in parts.items()
        if evaluation not in failed
    }


def _predict_split(inputs: TaskInputs, evaluation: Evaluation, number: int, fit: Fit) -> Predicted:
    """What one split's model predicts for its test spectra, and perhaps its checks."""
    task = inputs.task
    split = inputs.task.splits[number]

    def predict(rows: Ints, among_library: bool) -> Floats:
        if not len(rows):
            return np.asarray(task.targets.values[:0])
        x = inputs.of(evaluation.condition, fit.model.steps, rows)
        estimator: Any = fit.model.estimator
        with blaming(evaluation.training.model.name, task.name, split.name, evaluation.condition):
            if among_library:
                groups = task.groups[rows], task.groups[fit.rows]
                answer = estimator.head.predict(estimator.front.transform(x), groups)
            else:
                answer = estimator.predict(x)
            return checked_predictions(answer, len(x), task.targets)

    test = predict(task.pairs.rows_of(number), among_library=False)
    rows = task.checks.rows_of(number) if evaluation.is_checked else np.empty(0, int)
    checks = predict(rows, task.searches_library)
    chosen = np.atleast_1d(
        evaluation.training.model.label(fit.setting), fit.validation_score, fit.stopped_short
    )
    return Predicted(test, chosen[0], chosen[1], chosen[2], checks)
