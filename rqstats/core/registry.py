"""Named measures, perturbations, steps and models: the built-in ones and users' own."""

import hashlib
import inspect
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from itertools import dropwhile, takewhile
from pathlib import Path
from types import FrameType
from typing import Any, Generic, TypeVar

from rqstats.core.errors import InputError, suggest


@dataclass(frozen=True, eq=False)
class Named:
    """A registered function. The cache reuses a user's results only if it has a `version`."""

    name: str
    function: Callable[..., Any]
    version: str | None = field(default=None, kw_only=True)
    file_digest: str = field(default="", kw_only=True)  # of the plug-in that registered it

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        return self.function(*args, **keywords)


Entry = TypeVar("Entry", bound=Named)


@dataclass
class Registry(Generic[Entry]):
    """The entries of one kind, by name. `optional` built-ins are used only if listed."""

    noun: str
    kind: type[Entry]
    reserved: Collection[str] = ()  # the paper's names, which keep the paper's meaning
    entries: dict[str, Entry] = field(default_factory=dict)
    optional: dict[str, Entry] = field(default_factory=dict)

    @property
    def known(self) -> dict[str, Entry]:
        """All entries by name. A user's wins over an optional built-in."""
        return self.optional | self.entries

    def opt_in(self, entry: Entry) -> Entry:
        """Decorate a built-in that is used only if listed, and that yields to a user's name."""
        self.optional[entry.name] = self.entries.pop(entry.name)
        return entry

    def adder(
        self, name: str, *details: Any, version: object = None
    ) -> Callable[[Callable[..., Any]], Entry]:
        """A decorator that registers a function, with the further fields of its kind."""
        if not isinstance(name, str) or not name.strip():
            raise InputError(f'A {self.noun} needs a name: write @register_{self.noun}("name").')
        # A user's own name can be registered again, as happens when a notebook cell is rerun.
        if name in self.reserved and name in self.entries:
            raise InputError(f"{name!r} is a built-in {self.noun}. Give yours another name.")
        if not isinstance(version, str | int | float | None):
            raise InputError(f'The version of {name!r} must be text, as in version="2".')
        declared: dict[str, Any] = {}
        if version is not None:
            declared = {"version": str(version), "file_digest": _digest_of_callers()}

        def add(function: Callable[..., Any]) -> Entry:
            self.entries[name] = self.kind(name, function, *details, **declared)
            return self.entries[name]

        return add

    def chosen(self, wanted: Iterable[object] | None) -> list[Entry]:
        """The wanted entries; by default the paper's, in its order, and then the user's own."""
        return list(map(self.get, wanted or dict.fromkeys([*self.reserved, *self.entries])))

    def get(self, wanted: object) -> Entry:
        """The entry of that name. An entry stands for itself."""
        if isinstance(wanted, self.kind):
            return wanted
        if not isinstance(wanted, str):
            raise InputError(
                f"{wanted!r} is no {self.noun}. Pass it to register_{self.noun} first."
            )
        if wanted not in self.known:
            raise InputError(
                f"there is no {self.noun} {wanted!r}. {suggest(wanted, self.known)} "
                "Your own are loaded with --plugin FILE.py."
            )
        return self.known[wanted]


def is_ours(namespace: dict[str, Any]) -> bool:
    """Whether these are the globals of one of rqstats's modules."""
    return str(namespace.get("__name__")).partition(".")[0] == "rqstats"


def _digest_of_callers() -> str:
    """A digest of the user's files that are registering something now: a plug-in or a script."""

    def is_our_frame(frame: FrameType) -> bool:
        return is_ours(frame.f_globals)

    frames = (record.frame for record in inspect.stack(context=0))
    callers = takewhile(lambda frame: not is_our_frame(frame), dropwhile(is_our_frame, frames))
    digest = hashlib.sha256()
    for path in dict.fromkeys(Path(frame.f_code.co_filename) for frame in callers):
        if path.is_file():
            digest.update(path.read_bytes())
    return digest.hexdigest()
