"""What the shared parts need to know of a command. Each command's file ends with its record."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from rqstats.core.errors import InputError
from rqstats.words.phrases import Words

# By the key that names a batch job's input.
COMMANDS = {
    "observations": "infer",
    "study": "run",
    "compare": "compare",
    "fit": "fit",
    "transfer": "transfer",
    "predict": "predict",
    "check": "check",
}


@dataclass(frozen=True)
class Command:
    options: Any  # the class
    check: Callable[..., object]  # reads its input with the options and a reporter, and no more
    compute: Callable[..., Any]  # from its input, and the options as keywords
    words: Words
    page: str  # the name of its report's template, and of its figures in `plot/pages.py`
    gates: Iterable[str]  # the tables that a batch job may expect something of
    keeps_model: bool = False
    failures: Callable[[Any], list[str]] = lambda _: []  # of its results, which fail a run


def command_named(name: str) -> Command:
    """It is imported only now, since each needs heavy libraries of its own."""
    if name not in COMMANDS.values():
        raise InputError(f"These results are of the unknown command {name!r}. Upgrade rqstats.")
    command: Command = import_module(f"rqstats.commands.{name}").COMMAND
    return command
