"""A model as a description that JSON can hold, and plain arrays. Nothing is pickled."""

import io
import json
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from rqstats.core.arrays import Arrays
from rqstats.core.errors import InputError, blame
from rqstats.core.registry import Named, Registry
from rqstats.models import estimators, standards, trust, user_objects
from rqstats.models.fitted import FittedModel
from rqstats.models.kept import KeptModel
from rqstats.models.registry import MODELS
from rqstats.models.signs import Familiar
from rqstats.models.user_models import UserFront, UserHead
from rqstats.preprocessing import STEPS
from rqstats.preprocessing.registry import StepKind
from rqstats.preprocessing.step import FittedStep, Step
from rqstats.results.folder import MODEL_FILES

DESCRIPTION, ARRAYS = MODEL_FILES
# Stored models name these classes and their fields, so changing one needs a migration.
_CLASSES: dict[str, Any] = {
    kind.__name__: kind
    for kind in (
        *(KeptModel, FittedModel, FittedStep, Step, Familiar, UserFront, UserHead),
        *(estimators.Estimator, estimators.Unchanged, estimators.Projection, estimators.Linear),
        *(estimators.RadialKernel, estimators.Library),
        *(standards.ToHome, standards.Mapped, standards.Corrected),
        *(trust.Trust, trust.ExpectedError, trust.Confidence),
    )
}


def to_files(kept: Any, model: Named | None) -> dict[str, bytes]:
    """The contents of the two files. `model` is the user's registered one, if any."""
    description, arrays = to_arrays(kept)
    needs = {"model": model.name, "version": model.version} if model else None
    np.savez(packed := io.BytesIO(), allow_pickle=False, **arrays)
    text = json.dumps({"needs": needs, "kept": description}, indent=1)
    return {DESCRIPTION: text.encode(), ARRAYS: packed.getvalue()}


def from_files(files: Mapping[str, bytes]) -> Any:
    """Undo `to_files`."""
    with blame("it is damaged. Restore it, or fit it again"):
        stored = json.loads(files[DESCRIPTION])
        if needs := stored["needs"]:
            _registered(MODELS, needs["model"], needs["version"])
        with np.load(io.BytesIO(files[ARRAYS]), allow_pickle=False) as arrays:
            return from_arrays(stored["kept"], arrays)


def to_arrays(model: Any) -> tuple[Any, Arrays]:
    """The description, and the arrays that it names."""
    arrays: Arrays = {}

    def described(thing: Any) -> Any:
        """What JSON can hold of a thing. Its arrays go into `arrays`."""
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
            return described_step(thing)
        if is_dataclass(thing) and _CLASSES.get(type(thing).__name__) is type(thing):
            parts = {field.name: described(getattr(thing, field.name)) for field in fields(thing)}
            return {"class": type(thing).__name__, "fields": parts}
        return {"skops": described(np.frombuffer(user_objects.dumps(thing), np.uint8))}

    def described_step(kind: StepKind) -> Any:
        """A step by its name or, if it is a user's transformer, whole."""
        if kind.built_in:
            return {"step": kind.name}
        if STEPS.entries.get(kind.name) is kind:
            return {"own_step": kind.name, "version": kind.version}
        if kind.is_transformer:
            return {"transformer": described(kind.function), "name": kind.name}
        raise InputError(f"the function {kind.name!r} is stored by name. Pass it to register_step.")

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
        case {"own_step": name, "version": version}:
            return _registered(STEPS, name, version)
        case {"transformer": transformer, "name": name}:
            return StepKind(name, from_arrays(transformer, arrays), restores=True)
        case {"skops": packed}:
            return user_objects.loads(from_arrays(packed, arrays).tobytes())
        case {"class": name, "fields": parts}:
            return _CLASSES[name](**from_arrays({"entries": parts}, arrays))
    return description


def _registered(registry: Registry[Any], name: str, version: str | None) -> Any:
    """The user's step or model that a stored model needs, in the version that it had."""
    if name not in registry.entries:
        raise InputError(
            f"it needs your own {registry.noun} {name!r}. Give the plug-in that it was fitted "
            "with, by --plugin FILE.py; in Python, import that first."
        )
    if (now := registry.entries[name].version) != version:
        raise InputError(
            f"it was fitted with version {version!r} of the {registry.noun} {name!r}, and the "
            f"plug-in has {now!r}. Use the earlier plug-in, or fit the model again."
        )
    return registry.entries[name]
