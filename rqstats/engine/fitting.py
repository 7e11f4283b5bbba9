"""Fit each split's model once, however many trials need it."""

from collections.abc import Iterator, Mapping, Sequence

from rqstats.engine.shared_inputs import Route, SharedInputs
from rqstats.models.registry import Model
from rqstats.models.training import Fit, Training
from rqstats.tasks.task import Task

Fits = Mapping[int, Fit]  # by the split's number
_SPLITS_TOGETHER = 5


def first_alike(task: Task, model: Model) -> list[int]:
    """For each split, the first that is bound to give the same fit."""
    if model.seeded:
        return list(range(len(task.roles)))
    return [int((task.roles == roles).all(axis=1).argmax()) for roles in task.roles]


def split_groups(task: Task, model: Model) -> list[list[int]]:
    """The splits that need a fit of their own, in the groups that are fitted together."""
    numbers = sorted(set(first_alike(task, model)))
    size = _SPLITS_TOGETHER if model.fits_together else 1
    return [numbers[start : start + size] for start in range(0, len(numbers), size)]


def training_routes(training: Training) -> Iterator[Route]:
    """The inputs that fitting will ask for."""
    for condition in training.examples.conditions:
        yield Route(condition, training.estimators_training.all_steps)
    if training.treatment and any(step.learns for step in training.treatment.steps):
        yield Route(training.treatment.poor, training.treatment.steps)


def fit_splits(task: Task, trainings: Sequence[Training], numbers: Sequence[int]) -> list[Fits]:
    """Each training's models of one of the `split_groups`."""
    routes = (route for training in trainings for route in training_routes(training))
    inputs = SharedInputs(task, routes, task.every_row)
    splits = [task.splits[number] for number in numbers]
    return [dict(zip(numbers, each.fit(inputs, splits), strict=True)) for each in trainings]
