"""A digest of data or code, with everything that the code can reach, for cache keys.

What cannot be described for certain gets a random digest, and so is always computed again.
"""

import builtins
import copyreg
import dis
import hashlib
import inspect
import secrets
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

import numpy as np

import rqstats
from rqstats.core.places import PACKAGE

_LIBRARY_FOLDERS = ("site-packages", "dist-packages")
_BOOKKEEPING = {
    "__dict__",
    "__weakref__",
    "__module__",
    "__firstlineno__",
    "_abc_impl",
    "__slotnames__",
}
# With these, code can reach what its own text does not name.
_DYNAMIC_FUNCTIONS = {"globals", "eval", "exec", "__import__"}
_DYNAMIC_MODULES = {"importlib", "inspect", "pkgutil", "pydoc", "runpy"}
_DYNAMIC_NAMES = ({"sys", "modules"}, {"__globals__"}, {"f_globals"}, {"builtins"})


def fingerprint(*things: object, known: Mapping[int, str] = MappingProxyType({})) -> str:
    """`known` has digests that were taken earlier, by their objects' ids."""
    digest, seen = hashlib.sha256(), dict[int, tuple[int, object]]()

    def add(thing: object) -> None:
        digest.update(f"<{type(thing).__name__}>".encode())
        if thing is None or type(thing) in (bool, int, float, complex, str, bytes):
            digest.update(ascii(thing).encode())
        elif id(thing) in known:
            add(known[id(thing)])
        elif type(thing) is np.ndarray and not thing.dtype.hasobject:  # a subclass holds more
            digest.update(f"{thing.dtype.descr}{thing.shape}".encode())
            digest.update(np.ascontiguousarray(thing).reshape(-1).view(np.uint8).data)
        elif type(thing) in (tuple, list):
            for part in thing:  # type: ignore[attr-defined]
                add(part)
            digest.update(b"<end>")
        elif id(thing) in seen:
            add(seen[id(thing)][0])
        else:
            seen[id(thing)] = len(seen), thing  # holding it keeps its id from being used again
            add(list(_parts(thing)))

    try:
        add(things)
    except Exception:
        return secrets.token_hex(32)
    return digest.hexdigest()


def _parts(thing: Any) -> Iterator[object]:
    if isinstance(thing, set | frozenset):
        yield sorted(map(fingerprint, thing))
    elif isinstance(thing, CodeType):  # without line numbers, which change with the code above
        yield from (thing.co_code, thing.co_consts, thing.co_names, thing.co_varnames)
        yield from (thing.co_argcount, thing.co_flags, thing.co_exceptiontable)
    elif isinstance(thing, ModuleType):
        own = {key: value for key, value in vars(thing).items() if not key.startswith("__")}
        yield _library(thing.__name__) or own
        yield _stamp(thing)
    elif isinstance(thing, FunctionType):
        # By its globals, since a wrapper carries the module name of the function inside it.
        library = _library(thing.__globals__.get("__name__"))
        yield (library, thing.__qualname__) if library else list(_function_parts(thing))
        if not library or "<locals>" in thing.__qualname__:
            yield [cell.cell_contents for cell in thing.__closure__ or ()]
        yield getattr(thing, "__wrapped__", None)
    elif isinstance(thing, type):
        library = _library(thing.__module__)
        yield (library, thing.__qualname__) if library else (thing.__bases__, _class_body(thing))
    elif isinstance(thing, MethodType):
        yield from (thing.__self__, thing.__func__)
    elif isinstance(thing, property):
        yield from (thing.fget, thing.fset)
    elif hasattr(type(thing), "__get__") and hasattr(thing, "__wrapped__"):
        yield thing.__wrapped__  # compiled and cached functions; static and class methods
    else:
        reducer = copyreg.dispatch_table.get(type(thing))
        reduced = reducer(thing) if reducer else thing.__reduce_ex__(4)
        if thing is sys.modules or (isinstance(reduced, str) and reduced in _DYNAMIC_FUNCTIONS):
            raise LookupError
        parts = [reduced] if isinstance(reduced, str) else reduced
        yield [list(part) if isinstance(part, Iterator) else part for part in parts]


def _class_body(kind: type) -> list[tuple[str, object]]:
    return [
        (key, value)
        for key, value in vars(kind).items()
        if key not in _BOOKKEEPING
        and not key.startswith("__dataclass")
        and not key.endswith("_request")  # scikit-learn adds these to every estimator class
        and not inspect.ismemberdescriptor(value)
    ]


def _function_parts(function: FunctionType) -> Iterator[object]:
    yield from (function.__code__, function.__defaults__, function.__kwdefaults__, vars(function))
    codes = [function.__code__]
    for code in codes:
        codes += [inner for inner in code.co_consts if isinstance(inner, CodeType)]
        if any(names <= set(code.co_names) for names in _DYNAMIC_NAMES):
            raise LookupError
        steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
        for at, step in enumerate(steps):
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                yield function.__globals__.get(step.argval, vars(builtins).get(step.argval))
            elif step.opname == "IMPORT_NAME":  # with the level and the names that precede it
                level, names = (one.argval for one in steps[at - 2 : at])
                yield __import__(step.argval, function.__globals__, None, names, level)


def _stamp(module: ModuleType | None) -> object:
    """A worker imports the file, which may be newer than the module that is loaded here."""
    file = Path(getattr(module, "__file__", None) or "")
    return file.is_file() and hashlib.sha256(file.read_bytes()).digest()


def _library(module: str | None) -> str | None:
    """An installed package's name and version; None for the user's own code."""
    top = sys.modules.get((module or "").partition(".")[0])
    if top is None or top.__name__ == "__main__":
        return None
    if top.__name__ in _DYNAMIC_MODULES:
        raise LookupError
    if top.__name__ == "rqstats":
        return module  # `software` covers it
    path = Path(getattr(top, "__file__", None) or sysconfig.get_path("stdlib"))
    if top.__name__ in sys.stdlib_module_names and path.is_relative_to(
        sysconfig.get_path("stdlib")
    ):
        return f"{module} {sys.version}"
    if set(path.parts) & set(_LIBRARY_FOLDERS):
        return f"{module} {getattr(top, '__version__', '')} {_stamp(sys.modules.get(str(module)))}"
    return None


def software() -> str:
    """The installed packages, and our own source, since a checkout changes within a version."""
    installed = sorted(one.name for folder in sys.path for one in Path(folder).glob("*.dist-info"))
    return fingerprint(rqstats.__version__, sys.version, installed, _SOURCE)


_SOURCE = [path.read_bytes() for path in sorted(PACKAGE.rglob("*.py"))]
