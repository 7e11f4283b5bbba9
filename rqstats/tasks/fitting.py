"""Fit candidates on train, choose on validation, and score on test."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import Pipeline

from rqstats.core.arrays import Floats, Ints
from rqstats.core.errors import InputError, explain
from rqstats.tasks.task import TEST, TRAIN, VALIDATION, Task

Source = Callable[[Ints, int], Floats]  # the features of some rows in a split


@dataclass(frozen=True)
class Fit:
    setting: str
    validation_score: float
    shared_steps: list[Any]
    estimator: Any
    stopped_short: bool = False


def fit(
    task: Task, splits: Sequence[int], features: Source, variant: object, alike: bool
) -> dict[int, Fit]:
    """Each split's model. A spectrum's features may be `alike` in all splits."""
    models, scores = {}, {}
    for split in splits:
        with _blaming(task, split, variant):
            models[split] = _share_steps(task.model.function(task.grid.copy(), split))
    if task.model.together and alike:
        x, trains = features(np.arange(len(task.spectra)), 0), [task.rows(k, TRAIN) for k in splits]
        firsts, ys = [steps[0] for steps, _ in models.values()], list(map(task.targets.of, trains))
        with _blaming(task, splits[0], variant):
            scores = dict(zip(splits, firsts[0].fit_together(firsts, x, trains, ys), strict=True))
    return {k: _chosen(task, k, *models[k], features, scores.get(k), variant) for k in splits}


def _chosen(
    task: Task,
    split: int,
    steps: list[Any],
    candidates: dict[str, Any],
    features: Source,
    scores: Floats | None,
    variant: object,
) -> Fit:
    """With `scores`, the first step is fitted already, and they are what it gave."""
    train, validation = task.rows(split, TRAIN), task.rows(split, VALIDATION)
    checks, y = features(validation, split), task.targets.of(train)
    x, unfitted = (features(train, split), steps) if scores is None else (scores, steps[1:])
    with _blaming(task, split, variant):
        if not len(validation) and len(candidates) > 1:
            raise InputError("there are no validation spectra to choose by. Give one candidate.")
        for step in unfitted:
            x = _for(step, x)  # on a line of its own, so that the float32 rows are freed
            x = Pipeline([("step", step)]).fit_transform(x, y)
        checks = _transform(steps, checks) if len(validation) else checks
        fits = []
        for setting, candidate in candidates.items():
            candidate.fit(_for(candidate, x), y)
            score = np.nan
            if len(validation):
                score = task.targets.criterion(validation, _predict(task, candidate, checks))
            fits.append(Fit(setting, score, steps, candidate))
    best = min if task.kind == "regression" else max  # either takes the first of equals
    short = any(_stopped_short(one.estimator) for one in fits)
    return replace(best(fits, key=lambda one: one.validation_score), stopped_short=short)


def _stopped_short(estimator: Any) -> bool:
    last = estimator[-1] if isinstance(estimator, Pipeline) else estimator
    return type(last).__name__ == "LogisticRegression" and last.n_iter_.max() >= last.max_iter


def predict(
    task: Task, split: int, fitted: Fit, x: Floats, variant: object, checks: Ints | None = None
) -> Floats:
    """`checks` names the rows of `x`, if they are the split's checks and not its test spectra."""
    apart = {}
    if checks is not None and task.model.is_library:
        apart["groups"] = task.groups[checks], task.groups[task.rows(split, TRAIN)]
    with _blaming(task, split, variant):
        return _predict(task, fitted.estimator, _transform(fitted.shared_steps, x), **apart)


@contextmanager
def _blaming(task: Task, split: int, variant: object) -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # the method fixes the iterations
            yield
    except MemoryError:
        raise
    except (Exception, SystemExit) as error:
        first = task.spectra.ids[task.rows(split, TEST)[0]]
        where = f"task {task.name!r}, split {split} (which tests {first!r} first), {variant}"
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


def _predict(task: Task, estimator: Any, x: Any, **keywords: Any) -> Floats:
    predicted = np.asarray(estimator.predict(_for(estimator, x), **keywords))
    shape = (x.shape[0], *task.targets.values.shape[1:])
    if predicted.shape != shape and not predicted.size == len(predicted) == np.prod(shape):
        raise InputError(f"it predicted the shape {predicted.shape}, where {shape} is needed.")
    if not np.isfinite(predicted).all():
        raise InputError("it predicted values that are not finite.")
    if task.targets.classes and not np.isin(predicted, list(task.targets.classes.values())).all():
        raise InputError("it predicted values that are not class numbers. Use a classifier.")
    return predicted.reshape(shape)
