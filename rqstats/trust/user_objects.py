"""A user's scikit-learn objects, stored by skops. Loading runs no code from the stored bytes."""

import sys
from importlib import import_module
from typing import Any

import cloudpickle

from rqstats.core.errors import InputError, blame, quoted
from rqstats.models.registry import MODELS
from rqstats.preprocessing import STEPS

_PLAIN_DATA = ("numpy.dtype", "numpy.ma.MaskedArray", "numpy.ma.core.MaskedArray")
_SCORES = ("sklearn.feature_selection.", "sklearn.metrics.")  # whose functions only compute


def dumps(thing: Any) -> bytes:
    """The object as skops stores it."""
    from skops import io

    with blame(f"a {type(thing).__name__} cannot be stored"):
        return bytes(io.dumps(thing))


def loads(data: bytes) -> Any:
    """Undo `dumps`, trusting only scikit-learn's own types and those of loaded plug-ins."""
    from skops import io

    named = io.get_untrusted_types(data=data)
    if foreign := [name for name in named if not _is_trusted(name)]:
        raise InputError(
            f"it holds {quoted(foreign)}, which neither scikit-learn nor a loaded plug-in defines. "
            "A model can hold only their classes, and no lambda or inner function; give the "
            "plug-in by --plugin FILE.py, under the file name that it had."
        )
    return io.loads(data, trusted=named)


def _is_trusted(full_name: str) -> bool:
    """Whether scikit-learn or a loaded plug-in defines the type of that name."""
    # What a module merely imports is not its own.
    module, _, name = full_name.rpartition(".")
    if full_name in _PLAIN_DATA:
        return True
    if module.partition(".")[0] == "sklearn":
        member = getattr(import_module(module), name, None)
        is_inert = isinstance(member, type) or module.startswith(_SCORES)
        return is_inert and str(getattr(member, "__module__", "")).startswith("sklearn.")
    if module not in _plugin_modules():
        return False
    return getattr(getattr(sys.modules.get(module), name, None), "__module__", None) == module


def _plugin_modules() -> set[str]:
    """The modules that have registered a step or a model, and those loaded with --plugin."""
    entries = (*STEPS.entries.values(), *MODELS.entries.values())
    registering = {getattr(entry.function, "__module__", "") for entry in entries}
    return registering | set(cloudpickle.list_registry_pickle_by_value())
