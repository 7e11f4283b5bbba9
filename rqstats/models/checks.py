"""Check what a model gives, and say where it failed. It may be a user's code."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from rqstats.core.arrays import Floats
from rqstats.core.errors import InputError, explain
from rqstats.tasks.task import Targets


@contextmanager
def blaming(model: str, task: str, *place: object) -> Iterator[None]:
    """Turn any failure inside into an input error that names the model and the place."""
    try:
        with warnings.catch_warnings():
            # A solver that stops short is reported once, in our words.
            warnings.filterwarnings("ignore", "(?is).*(converge|iterations)")
            yield
    except MemoryError:
        raise
    except (Exception, SystemExit) as error:
        where = ", ".join([f"task {task!r}", *map(str, place)])
        raise explain(f"The model {model!r} failed in {where}", error) from error


def checked_predictions(answer: Any, spectra: int, targets: Targets) -> Floats:
    """A model's answer for that many spectra, in the shape of the targets."""
    predicted = np.asarray(answer)
    shape = (spectra, *targets.values.shape[1:])
    if predicted.shape != shape and not predicted.size == len(predicted) == np.prod(shape):
        raise InputError(f"it predicted the shape {predicted.shape}, where {shape} is needed.")
    if not np.isfinite(predicted).all():
        raise InputError("it predicted values that are not finite.")
    if targets.classes and not np.isin(predicted, list(targets.classes.values())).all():
        raise InputError("it predicted values that are not class numbers. Use a classifier.")
    return predicted.reshape(shape)
