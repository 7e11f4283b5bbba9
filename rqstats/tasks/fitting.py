"""Fit candidates on train, choose on validation, and score on test."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import Pipeline

from rqstats.arrays import Floats
from rqstats.errors import InputError, explain
from rqstats.tasks.task import TEST, TRAIN, VALIDATION, Task


@dataclass(frozen=True)
class Fit:
    setting: str
    validation_score: float
    shared_steps: list[Any]
    estimator: Any


def fit(task: Task, split: int, features: Floats, condition: str) -> Fit:
    """`features` has a row for each of the task's spectra."""
    train, validation = task.rows(split, TRAIN), task.rows(split, VALIDATION)
    y = task.targets.values[train]
    y = y[:, 0] if y.shape[1:] == (1,) else y
    with _blaming(task, split, condition):
        steps, candidates = _share_steps(task.model.function(task.grid.copy(), split))
        if not len(validation) and len(candidates) > 1:
            raise InputError("there are no validation spectra to choose by. Give one candidate.")
        x = features[train]
        for step in steps:
            x = _for(step, x)  # on a line of its own, so that the float32 rows are freed
            x = Pipeline([("step", step)]).fit_transform(x, y)
        checks = _transform(steps, features[validation]) if len(validation) else None
        fits = []
        for setting, candidate in candidates.items():
            candidate.fit(_for(candidate, x), y)
            score = np.nan
            if checks is not None:
                score = task.targets.criterion(validation, _predict(task, candidate, checks))
            fits.append(Fit(setting, score, steps, candidate))
    best = min if task.kind == "regression" else max  # either takes the first of equals
    return best(fits, key=lambda one: one.validation_score)


def predict(task: Task, split: int, fitted: Fit, features: Floats, condition: str) -> Floats:
    """`features` has a row for each test spectrum of the split."""
    with _blaming(task, split, condition):
        return _predict(task, fitted.estimator, _transform(fitted.shared_steps, features))


@contextmanager
def _blaming(task: Task, split: int, condition: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # the method fixes the iterations
            yield
    except MemoryError:
        raise
    except (Exception, SystemExit) as error:
        first = task.spectra.ids[task.rows(split, TEST)[0]]
        where = f"task {task.name!r}, split {split} (which tests {first!r} first), {condition}"
        raise explain(f"The model {task.model.name!r} failed in {where}", error) from error


def _share_steps(candidates: Any) -> tuple[list[Any], dict[str, Any]]:
    """Fresh copies of the steps that begin every candidate, and of what is left of each."""
    if not isinstance(candidates, Mapping) or not candidates:
        raise InputError("it must return a dict of named scikit-learn estimators.")
    chains = [
        [step for _, step in one.steps] if type(one) is Pipeline else [one]
        for one in candidates.values()
    ]
    shared = 0
    while all(
        shared < len(chain) - 1
        and chain[shared] is chains[0][shared]
        and hasattr(chain[shared], "fit")
        for chain in chains
    ):
        shared += 1
    rest = {str(name): clone(one[shared:] if shared else one) for name, one in candidates.items()}
    return [clone(step) for step in chains[0][:shared]], rest


def _for(step: Any, x: Any) -> Any:
    """A float64 copy, so that arithmetic is float64 and no step changes another's input."""
    if not isinstance(x, np.ndarray) or getattr(step, "takes_float32", False):
        return x
    return x.astype(np.float64 if x.dtype == np.float32 else x.dtype)


def _transform(steps: list[Any], x: Any) -> Any:
    for step in steps:
        x = step.transform(_for(step, x))
    return x


def _predict(task: Task, estimator: Any, x: Any) -> Floats:
    predicted = np.asarray(estimator.predict(_for(estimator, x)))
    shape = (x.shape[0], *task.targets.values.shape[1:])
    if predicted.shape != shape and not predicted.size == len(predicted) == np.prod(shape):
        raise InputError(f"it predicted the shape {predicted.shape}, where {shape} is needed.")
    if not np.isfinite(predicted).all():
        raise InputError("it predicted values that are not finite.")
    if task.targets.classes and not np.isin(predicted, list(task.targets.classes.values())).all():
        raise InputError("it predicted values that are not class numbers. Use a classifier.")
    return predicted.reshape(shape)
