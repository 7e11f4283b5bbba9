"""Fit each split's model once, however many evaluations need it."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import product

from rqstats.core.parallel import Workers
from rqstats.engine.shared_inputs import Route, SharedInputs
from rqstats.models.inputs import TaskInputs
from rqstats.models.registry import ModelKind
from rqstats.models.training import Fit, Training
from rqstats.preprocessing.step import FittedStep
from rqstats.tasks.task import Task

Fits = Mapping[int, Fit]  # by the split's number
_SPLITS_TOGETHER = 5  # whatever --jobs is, so that rounding does not depend on it


def first_alike(task: Task, model: ModelKind) -> list[int]:
    """For each split, the first that is bound to give the same fit."""
    if model.seeded:
        return list(range(len(task.roles)))
    return [int((task.roles == roles).all(axis=1).argmax()) for roles in task.roles]


def split_groups(task: Task, model: ModelKind) -> list[list[int]]:
    """The splits that need a fit of their own, in the groups that are fitted together."""
    numbers = sorted(set(first_alike(task, model)))
    size = _SPLITS_TOGETHER if model.fit_together else 1
    return [numbers[start : start + size] for start in range(0, len(numbers), size)]


def training_routes(training: Training) -> Iterator[Route]:
    """The inputs that fitting will ask for."""
    for condition in training.examples.conditions:
        yield Route(condition, training.base.all_steps)
    if training.treatment and any(step.learns for step in training.treatment.steps):
        yield Route(training.treatment.poor, training.treatment.steps)


def starting_point(training: Training, shared: Collection[Training]) -> Training | None:
    """The one among `shared` whose models spare it a fit: itself, or its `base`."""
    return next((start for start in (training, training.base) if start in shared), None)


def fit_splits(task: Task, trainings: Sequence[Training], numbers: Sequence[int]) -> list[Fits]:
    """Each training's models of one of the `split_groups`."""
    routes = (route for training in trainings for route in training_routes(training))
    inputs = SharedInputs(task, routes, task.every_row)
    fitted: dict[Training, Fits] = {}
    for training in trainings:
        fitted[training] = fits_of(inputs, training, numbers, fitted)
    return [fitted[training] for training in trainings]


def fits_of(
    inputs: TaskInputs, training: Training, numbers: Sequence[int], fitted: Mapping[Training, Fits]
) -> Fits:
    """The training's models of these splits, with what is `fitted` already as a head start."""
    start = starting_point(training, fitted)
    if start == training:
        return fitted[training]
    splits = [inputs.task.splits[number] for number in numbers]
    if start is None:
        fits = training.fit(inputs, splits)
    else:
        fits = training.completed([fitted[start][number] for number in numbers], inputs, splits)
    return dict(zip(numbers, fits, strict=True))


def fit_on_workers(
    task: Task, trainings: Sequence[Training], workers: Workers
) -> dict[Training, Fits]:
    """The models of all splits that differ, for trainings of one `model`."""
    groups = split_groups(task, trainings[0].model)
    # Trainings in one piece share their first steps, so there are no more pieces than need be.
    size = math.ceil(len(trainings) / math.ceil(workers.jobs / len(groups)))
    batches = [trainings[start : start + size] for start in range(0, len(trainings), size)]
    pieces = list(product(batches, groups))
    fitted: dict[Training, dict[int, Fit]] = {training: {} for training in trainings}
    for number, by_training in workers.run([partial(fit_splits, task, *piece) for piece in pieces]):
        batch, _ = pieces[number]
        for training, fits in zip(batch, by_training, strict=True):
            fitted[training] |= {
                split: _with_steps_of(training, fit) for split, fit in fits.items()
            }
    return dict(fitted)


def _with_steps_of(training: Training, fit: Fit) -> Fit:
    """The fit with the training's own steps, in place of the copies that a worker sends back."""
    # Steps are equal only if their kinds are one object, and shared inputs are found by them.
    states = (fitted.state for fitted in fit.model.steps)
    steps = tuple(map(FittedStep, training.all_steps, states))
    return replace(fit, model=replace(fit.model, steps=steps))
