"""A model as a description that JSON can hold, and plain arrays. Nothing is pickled."""

import io
import json
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from rqstats.core.arrays import Arrays
from rqstats.core.errors import InputError, blame
from rqstats.core.registry import Registry
from rqstats.core.stored import STORED
from rqstats.models import mappings  # noqa: F401  (it registers classes that a model may hold)
from rqstats.models.registry import MODELS, ModelKind
from rqstats.preprocessing import STEPS
from rqstats.preprocessing.registry import StepKind
from rqstats.results.folder import MODEL_FILES
from rqstats.trust import kept_model, user_objects  # noqa: F401
from rqstats.trust.upgrade import VERSION, upgraded

DESCRIPTION, ARRAYS = MODEL_FILES
_TAGS = {kind: tag for tag, kind in STORED.items()}


def to_files(thing: Any, model: ModelKind) -> dict[str, bytes]:
    """The contents of the two files, for a thing that was fitted with that kind of model."""
    description, arrays = to_arrays(thing)
    needs = None if model.built_in else {"model": model.name, "version": model.version}
    np.savez(packed := io.BytesIO(), allow_pickle=False, **arrays)
    text = json.dumps({"version": VERSION, "needs": needs, "kept": description}, indent=1)
    return {DESCRIPTION: text.encode(), ARRAYS: packed.getvalue()}


def from_files(files: Mapping[str, bytes]) -> Any:
    """Undo `to_files`, of this release or an earlier one."""
    with blame("it is damaged. Restore it, or fit it again"):
        stored = json.loads(files[DESCRIPTION])
        if needs := stored["needs"]:
            _registered(MODELS, needs["model"], needs["version"])
        arrays = dict(np.load(io.BytesIO(files[ARRAYS]), allow_pickle=False))
        return from_arrays(upgraded(stored, arrays), arrays)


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
        if type(thing) in _TAGS:
            parts = {field.name: described(getattr(thing, field.name)) for field in fields(thing)}
            return {"class": _TAGS[type(thing)], "fields": parts}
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
            return STORED[name](**from_arrays({"entries": parts}, arrays))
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
