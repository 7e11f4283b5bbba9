"""Cache keys: digests of data, and of rqstats's own functions by name.

Users' code is never inspected, since nothing can tell what it reads. It counts by the `version`
that it declares, and without one its pieces get keys that hold for one run only.
"""

import hashlib
import sys
from dataclasses import fields, is_dataclass
from functools import cache, partial
from pathlib import Path
from types import FunctionType
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

import rqstats
from rqstats.core.places import PACKAGE
from rqstats.core.registry import Named, is_ours

_THIS_RUN_ONLY = "~"


class Digested(str):
    """A key that stands for its data, within other data."""


def is_lasting(key: str) -> bool:
    """Whether the key means the same in another run."""
    return not key.startswith(_THIS_RUN_ONLY)


class Keys:
    """Makes keys, and notes the names of the users' functions that have no version."""

    def __init__(self) -> None:
        self.unversioned: set[str] = set()
        self._known: WeakKeyDictionary[object, str] = WeakKeyDictionary()

    def of(self, thing: Any) -> str:
        """The key of data, or of a call of one of our functions."""
        if isinstance(thing, Digested):
            return thing
        if thing is None or isinstance(thing, bool | int | float | str | bytes | np.generic):
            return _digest(ascii(thing).encode())
        if type(thing) is np.ndarray and not thing.dtype.hasobject:
            values = np.ascontiguousarray(thing).reshape(-1).view(np.uint8).data
            return _digest(f"{thing.dtype.descr}{thing.shape}".encode(), values)
        if type(thing) is list and all(type(part) is str for part in thing):
            return _digest(ascii(thing).encode())  # many ids, at one go
        if isinstance(thing, tuple | list):
            return self._of_parts(type(thing).__name__, thing)
        if isinstance(thing, dict):
            return self._of_parts("dict", thing.items())
        if isinstance(thing, partial):
            return self._of_parts("call", [thing.func, thing.args, thing.keywords])
        if isinstance(thing, FunctionType) and is_ours(thing.__globals__):
            return _digest(f"{thing.__module__}:{thing.__qualname__}".encode())
        if is_dataclass(thing) and is_ours({"__name__": type(thing).__module__}):
            return self._of_dataclass(thing)
        return f"{_THIS_RUN_ONLY}{id(thing)}"

    def _of_parts(self, kind: str, parts: Any) -> str:
        """The key of a container. It lasts only if those of all its parts do."""
        keys = [self.of(part) for part in parts]
        key = _digest(" ".join([kind, *keys]).encode())
        return key if all(map(is_lasting, keys)) else _THIS_RUN_ONLY + key

    def _of_dataclass(self, thing: Any) -> str:
        """The key of one of our dataclasses. A user's function counts by its version."""
        # Those that compare by identity may be large, so each is read once.
        remembered = not thing.__dataclass_params__.eq
        if remembered and thing in self._known:
            return self._known[thing]
        parts = {field.name: getattr(thing, field.name) for field in fields(thing)}
        if isinstance(thing, Named) and thing.version is not None:
            del parts["function"]
        elif isinstance(thing, Named) and not is_lasting(self.of(thing.function)):
            self.unversioned.add(thing.name)
        key = self._of_parts(type(thing).__name__, parts.values())
        if remembered:
            self._known[thing] = key
        return key


def _digest(*parts: bytes | memoryview) -> str:
    """The SHA-256 of these bytes together."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.hexdigest()


def software() -> str:
    """The key of the installed packages, and of our source, which changes within a version."""
    installed = sorted(
        path.name for folder in sys.path for path in Path(folder).glob("*.dist-info")
    )
    return Keys().of([rqstats.__version__, sys.version, installed, _source()])


@cache
def _source() -> str:
    """The digest of all our source files."""
    return _digest(*(path.read_bytes() for path in sorted(PACKAGE.rglob("*.py"))))
