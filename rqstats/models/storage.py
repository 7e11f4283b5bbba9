"""A fitted model as a description that JSON can hold, and plain arrays. Nothing is pickled."""

from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from rqstats.core.arrays import Arrays
from rqstats.core.errors import InputError
from rqstats.models import estimators
from rqstats.models.fitted import FittedModel
from rqstats.preprocessing import STEPS
from rqstats.preprocessing.registry import StepKind
from rqstats.preprocessing.step import FittedStep, Step

# Stored models name these classes and their fields, so changing one needs a migration.
_CLASSES: dict[str, Any] = {
    kind.__name__: kind
    for kind in (
        *(FittedModel, FittedStep, Step, estimators.Estimator, estimators.Unchanged),
        *(estimators.Projection, estimators.Linear, estimators.RadialKernel, estimators.Library),
    )
}


def to_arrays(model: Any) -> tuple[Any, Arrays]:
    """The description, and the arrays that it names."""
    arrays: Arrays = {}

    def described(thing: Any) -> Any:
        if thing is None or isinstance(thing, bool | int | float | str):
            return thing
        if isinstance(thing, np.ndarray):
            arrays[name := f"array_{len(arrays)}"] = thing
            return {"array": name}
        if isinstance(thing, tuple | list):
            return [described(part) for part in thing]
        if isinstance(thing, dict):
            return {"entries": {key: described(value) for key, value in thing.items()}}
        if isinstance(thing, StepKind):
            return {"step": thing.name}
        if is_dataclass(thing) and _CLASSES.get(type(thing).__name__) is type(thing):
            parts = {field.name: described(getattr(thing, field.name)) for field in fields(thing)}
            return {"class": type(thing).__name__, "fields": parts}
        raise InputError(f"a {type(thing).__name__} cannot be stored.")

    return described(model), arrays


def from_arrays(description: Any, arrays: Arrays) -> Any:
    """Undo `to_arrays`. Lists come back as tuples."""
    match description:
        case list():
            return tuple(from_arrays(part, arrays) for part in description)
        case {"array": name}:
            return arrays[name]
        case {"entries": entries}:
            return {key: from_arrays(value, arrays) for key, value in entries.items()}
        case {"step": name}:
            return STEPS.optional[name]
        case {"class": name, "fields": parts}:
            return _CLASSES[name](**from_arrays({"entries": parts}, arrays))
    return description
