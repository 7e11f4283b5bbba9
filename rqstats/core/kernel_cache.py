"""Numba's cache of machine code, made so that a read-only or damaged one only costs time."""

import hashlib
import pickle
from contextlib import suppress
from typing import Any

from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.runtime import rtsys
from numba.core.serialize import dumps


class _Sealed(CompileResultCacheImpl):  # type: ignore[misc]
    """Stores machine code with its digest, since numba would run it even if damaged."""

    def reduce(self, compiled: Any) -> tuple[bytes, bytes]:
        payload = dumps(super().reduce(compiled))
        return hashlib.sha256(payload).digest(), payload

    def rebuild(self, context: Any, stored: tuple[bytes, bytes]) -> Any:
        digest, payload = stored
        if hashlib.sha256(payload).digest() != digest:
            raise ValueError("damaged")
        return super().rebuild(context, pickle.loads(payload))


class _Cache(FunctionCache):  # type: ignore[misc]
    """Treats any failure to load or save as an empty cache."""

    _impl_class = _Sealed

    def load_overload(self, types: Any, context: Any) -> Any:
        try:
            rtsys.initialize(context)  # numba's own method loads its whole compiler as well
            loaded = self._load_overload(types, context)
        except Exception:
            with suppress(OSError):
                self.flush()
            return None
        # Two processes that save at once may take the same file for different types.
        return loaded if loaded and loaded.signature.args == tuple(types) else None

    def save_overload(self, types: Any, compiled: Any) -> None:
        with suppress(Exception):
            super().save_overload(types, compiled)


def keep_compiled(kernel: Any) -> Any:
    """Have numba keep this kernel's machine code between runs."""
    with suppress(RuntimeError):  # there is no folder that numba may write to
        kernel._cache = _Cache(kernel.py_func)
    return kernel
