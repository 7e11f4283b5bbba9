"""The classes that a stored model may hold, by the tags that it names them with."""

from collections.abc import Callable
from typing import TypeVar

Class = TypeVar("Class", bound=type)

STORED: dict[str, type] = {}


def stored(tag: str) -> Callable[[Class], Class]:
    """Decorate a dataclass. Changing its tag or its fields needs a step in `trust/upgrade.py`."""

    def register(kind: Class) -> Class:
        STORED[tag] = kind
        return kind

    return register
