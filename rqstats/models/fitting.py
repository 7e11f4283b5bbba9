"""Fit candidates on train, choose on validation, and score on test."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from rqstats.core.arrays import Floats, Ints
from rqstats.core.errors import InputError, explain
from rqstats.models.estimators import Candidates, Estimator
from rqstats.tasks.task import TEST, TRAIN, VALIDATION, Task

Source = Callable[[Ints, int], Floats]  # the features of some rows in a split


@dataclass(frozen=True)
class Fit:
    setting: str
    validation_score: float
    estimator: Estimator
    stopped_short: bool = False


def fit(
    task: Task, splits: Sequence[int], features: Source, variant: object, alike: bool
) -> dict[int, Fit]:
    """Each split's model. A spectrum's features may be `alike` in all splits."""
    trains = [task.rows(split, TRAIN) for split in splits]
    ys = [task.targets.of(train) for train in trains]
    if task.model.fits_together and alike:
        x = features(np.arange(len(task.spectra)), 0)
        with _blaming(task, splits[0], variant):
            fitted = task.model.fit_together(x, trains, ys)
    else:
        fitted = []
        for split, train, y in zip(splits, trains, ys, strict=True):
            x = features(train, split)
            with _blaming(task, split, variant):
                fitted.append(task.model.fit(x, y, task.grid, seed=split))
    return {
        split: _chosen(task, split, candidates, features, variant)
        for split, candidates in zip(splits, fitted, strict=True)
    }


def _chosen(
    task: Task, split: int, candidates: Candidates, features: Source, variant: object
) -> Fit:
    """The candidate that does best on the validation spectra; of equals, the first."""
    validation = task.rows(split, VALIDATION)
    x = features(validation, split)
    scores = dict.fromkeys(candidates.heads, np.nan)
    with _blaming(task, split, variant):
        if len(validation):
            shared = candidates.front.transform(x)
            for setting, head in candidates.heads.items():
                predicted = _checked(task, len(x), head.predict(shared))
                scores[setting] = task.targets.criterion(validation, predicted)
        elif len(scores) > 1:
            raise InputError("there are no validation spectra to choose by. Give one candidate.")
    best = (min if task.kind == "regression" else max)(scores, key=scores.__getitem__)
    estimator = Estimator(candidates.front, candidates.heads[best])
    return Fit(best, scores[best], estimator, candidates.stopped_short)


def predict(
    task: Task, split: int, fitted: Fit, x: Floats, variant: object, checks: Ints | None = None
) -> Floats:
    """`checks` names the rows of `x`, if they are the split's checks and not its test spectra."""
    with _blaming(task, split, variant):
        if checks is not None and task.model.is_library:
            library: Any = fitted.estimator.head
            groups = task.groups[checks], task.groups[task.rows(split, TRAIN)]
            return _checked(task, len(x), library.predict(x, groups))
        return _checked(task, len(x), fitted.estimator.predict(x))


@contextmanager
def _blaming(task: Task, split: int, variant: object) -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            # The method fixes the iterations.
            warnings.filterwarnings("ignore", "(?is).*(converge|iterations)")
            yield
    except MemoryError:
        raise
    except (Exception, SystemExit) as error:
        first = task.spectra.ids[task.rows(split, TEST)[0]]
        where = f"task {task.name!r}, split {split} (which tests {first!r} first), {variant}"
        raise explain(f"The model {task.model.name!r} failed in {where}", error) from error


def _checked(task: Task, spectra: int, answer: Any) -> Floats:
    predicted = np.asarray(answer)
    shape = (spectra, *task.targets.values.shape[1:])
    if predicted.shape != shape and not predicted.size == len(predicted) == np.prod(shape):
        raise InputError(f"it predicted the shape {predicted.shape}, where {shape} is needed.")
    if not np.isfinite(predicted).all():
        raise InputError("it predicted values that are not finite.")
    if task.targets.classes and not np.isin(predicted, list(task.targets.classes.values())).all():
        raise InputError("it predicted values that are not class numbers. Use a classifier.")
    return predicted.reshape(shape)
