"""Named measures, perturbations and models: the built-in ones and users' own."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from rqstats.errors import InputError, suggest


@dataclass(frozen=True)
class Named:
    name: str
    function: Callable[..., Any]

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        return self.function(*args, **keywords)

    @property
    def is_built_in(self) -> bool:
        return str(getattr(self.function, "__module__", "")).startswith("rqstats.")


Entry = TypeVar("Entry", bound=Named)


@dataclass
class Registry(Generic[Entry]):
    noun: str
    kind: type[Entry]
    entries: dict[str, Entry] = field(default_factory=dict)

    def adder(self, name: str, *details: Any) -> Callable[[Callable[..., Any]], Entry]:
        """A user's own name can be registered again, as happens when a notebook cell is rerun."""
        if not isinstance(name, str) or not name.strip():
            raise InputError(f'A {self.noun} needs a name: write @register_{self.noun}("name").')
        if name in self.entries and self.entries[name].is_built_in:
            raise InputError(f"{name!r} is a built-in {self.noun}. Give yours another name.")

        def add(function: Callable[..., Any]) -> Entry:
            self.entries[name] = self.kind(name, function, *details)
            return self.entries[name]

        return add

    def get(self, wanted: object) -> Entry:
        if isinstance(wanted, self.kind):
            return wanted
        if not isinstance(wanted, str):
            raise InputError(
                f"{wanted!r} is no {self.noun}. Pass it to register_{self.noun} first."
            )
        if wanted not in self.entries:
            raise InputError(
                f"there is no {self.noun} {wanted!r}. {suggest(wanted, self.entries)} "
                "Your own are loaded with --plugin FILE.py."
            )
        return self.entries[wanted]
