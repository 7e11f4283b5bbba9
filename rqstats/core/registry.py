"""Named measures, perturbations and models: the built-in ones and users' own."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from rqstats.core.errors import InputError, suggest


@dataclass(frozen=True, eq=False)
class Named:
    name: str
    function: Callable[..., Any]

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        return self.function(*args, **keywords)


Entry = TypeVar("Entry", bound=Named)


@dataclass
class Registry(Generic[Entry]):
    noun: str
    kind: type[Entry]
    reserved: Collection[str] = ()  # the paper's names, which keep the paper's meaning
    entries: dict[str, Entry] = field(default_factory=dict)
    optional: dict[str, Entry] = field(default_factory=dict)

    @property
    def known(self) -> dict[str, Entry]:
        return self.optional | self.entries

    def opt_in(self, entry: Entry) -> Entry:
        """Decorate a built-in that is used only if listed, and that yields to a user's name."""
        self.optional[entry.name] = self.entries.pop(entry.name)
        return entry

    def adder(self, name: str, *details: Any) -> Callable[[Callable[..., Any]], Entry]:
        """A user's own name can be registered again, as happens when a notebook cell is rerun."""
        if not isinstance(name, str) or not name.strip():
            raise InputError(f'A {self.noun} needs a name: write @register_{self.noun}("name").')
        if name in self.reserved and name in self.entries:
            raise InputError(f"{name!r} is a built-in {self.noun}. Give yours another name.")

        def add(function: Callable[..., Any]) -> Entry:
            self.entries[name] = self.kind(name, function, *details)
            return self.entries[name]

        return add

    def chosen(self, wanted: Iterable[object] | None) -> list[Entry]:
        """By default the paper's, in its order, and then the user's own."""
        return list(map(self.get, wanted or dict.fromkeys([*self.reserved, *self.entries])))

    def get(self, wanted: object) -> Entry:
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
