"""The error and warning classes, and the phrases that their messages share."""

import pickle
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from itertools import islice

SHOWN = 5


class RqstatsError(Exception):
    """Base of the errors that rqstats raises on purpose."""


class InputError(RqstatsError, ValueError):
    """A file, table, option or plug-in cannot be used. The message says where, and the fix."""


class MissingDependencyError(RqstatsError):
    """Something optional has to be installed first."""


class RqstatsWarning(UserWarning):
    """The work went on, but its results need care."""


def some(items: Iterable[object], total: int | None = None, separator: str = ", ") -> str:
    """List the first few items and count the rest."""
    if total is None:
        items = list(items)
        total = len(items)
    shown = [str(item) for item in islice(items, SHOWN)]
    rest = total - len(shown)
    return separator.join(shown) + (f" and {rest:,} more" if rest > 0 else "")


def quoted(names: Iterable[object]) -> str:
    """The first few names in quotation marks, and a count of the rest."""
    return some(repr(name) for name in names)


def count(number: int, noun: str, plural: str = "") -> str:
    """Such as `1 spectrum` or `1,200 rows`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def suggest(name: str, known: Iterable[str], otherwise: str = "") -> str:
    """A sentence that names the nearest known name, or else all of them."""
    choices = {choice.casefold(): choice for choice in known}
    for nearest in get_close_matches(name.casefold(), choices, n=1):
        return f"Did you mean {choices[nearest]!r}?"
    return otherwise or f"Choose from: {', '.join(choices.values()) or '(none)'}."


def refuse(source: object, problems: list[str]) -> None:
    """Raise one error that holds every problem, if there are any."""
    if len(problems) == 1:
        raise InputError(f"{source}: {problems[0]}")
    if problems:
        raise InputError("\n- ".join([f"{source} has {len(problems)} problems:", *problems]))


@contextmanager
def within(source: object) -> Iterator[None]:
    """Put a file's or a task's name in front of the input errors raised inside."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{source}: {error}") from error.__cause__


@contextmanager
def blame(what: str) -> Iterator[None]:
    """Turn any failure of other people's code (a file reader, a plug-in) into an input error."""
    try:
        yield
    except (RqstatsError, MemoryError):
        raise
    except Exception as error:
        raise InputError(f"{what} ({type(error).__name__}: {error})") from error


@contextmanager
def sendable_errors() -> Iterator[None]:
    """Let our errors leave a worker process, even if what caused them cannot be pickled."""
    try:
        yield
    except RqstatsError as error:
        try:
            pickle.loads(pickle.dumps(error))  # once Dask is imported, this takes in the causes
        except Exception:
            error.__cause__ = error.__context__ = None
        raise


def explain(what: str, error: BaseException) -> InputError:
    """What a plug-in did wrong, in our words or in its own exception's."""
    detail = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    return InputError(f"{what}: {detail}")
