"""Put the names of days and other occasions in the order of time."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

import polars as pl
from dateutil import parser

from rqstats.core.errors import InputError, quoted
from rqstats.io.numbers import to_numbers
from rqstats.io.table import as_text

_TELLS_TIME = re.compile(
    r"(?i)(measured|acquired|run)?[ _.-]?(date|time|datetime|timestamp|order|day)"
)
_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_DATE = re.compile(
    r"(?<!\d)(\d{1,4}([-./_ ])\d{1,2}\2\d{1,4}|(?:19|20)\d{6})(?!\d)"
    rf"|(?:\d{{1,4}}\W?)?(?<![a-z])(?:{_MONTH})[a-z]*\W{{0,2}}\d{{1,4}}(?:\W{{1,2}}\d{{2,4}}(?![\d:]))?",
    re.IGNORECASE,
)


def in_order(names: Iterable[str]) -> list[str]:
    """The distinct names by the dates in them, or else with their numbers in order.

    >>> in_order(["day10", "day9"]), in_order(["1.4.2026", "2026-03-05", "30 Mar 2026 pm"])
    (['day9', 'day10'], ['2026-03-05', '30 Mar 2026 pm', '1.4.2026'])
    """
    names = sorted(set(names), key=_natural)
    dates = {name: match for name in names if (match := _DATE.search(name))}
    if not dates:
        return names
    if undated := [name for name in names if name not in dates]:
        raise InputError(
            f"{quoted(undated)} has no date, and {next(iter(dates))!r} has. Name all days alike."
        )
    orders = []
    for day_first in (True, False):
        moments = {name: _moment(match[0], day_first) for name, match in dates.items()}
        if None not in moments.values():
            orders.append(
                sorted(names, key=lambda name: (moments[name], _natural(name[dates[name].end() :])))
            )
    if not orders:
        raise InputError(
            f"the dates {quoted(names)} fit no one way of writing. Write them as 2026-03-31."
        )
    if orders[0] != orders[-1]:
        one, other = next(pair for pair in zip(*orders, strict=True) if pair[0] != pair[1])
        raise InputError(
            f"{one!r} may be before or after {other!r}, since the day or the month may come first. "
            "Write dates as 2026-03-31."
        )
    return orders[0]


def _natural(name: str) -> list[str | int]:
    parts = re.split(r"(\d+)", name.casefold())
    return [*(int(part) if place % 2 else part for place, part in enumerate(parts)), -1, name]


def _moment(text: str, day_first: bool) -> datetime | None:
    """None if it is no date, or one only with the day and the month the other way round."""
    text = text.replace("_", "-")
    numbers = re.fullmatch(r"(\d\d?)\D(\d\d?)\D\d+", text)
    if numbers and int(numbers[2 if day_first else 1]) > 12:
        return None
    is_dotted = bool(numbers) and "." in text  # nobody puts the month first with dots
    day_first = is_dotted or (bool(numbers) and day_first)
    try:
        moment: datetime = parser.parse(text, default=datetime(2000, 1, 1), dayfirst=day_first)
    except (ValueError, OverflowError):
        return None
    return moment


def order_of_measurement(labels: pl.DataFrame) -> pl.Series:
    """Each row's rank in time, by the first label that tells it; nulls if none does."""
    for column in labels:
        if not _TELLS_TIME.fullmatch(column.name) or column.drop_nulls().n_unique() < 2:
            continue
        text = as_text(column)
        values = to_numbers(text)
        if values.null_count() == text.null_count():
            return values.rank("dense").cast(pl.Int64)
        with suppress(InputError):  # dates that cannot be put in order draw no figure
            names = in_order(text.drop_nulls())
            return text.replace_strict(names, range(1, len(names) + 1), return_dtype=pl.Int64)
    return pl.Series([None] * labels.height, dtype=pl.Int64)
