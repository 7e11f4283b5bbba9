"""The pieces that answers are made of."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from rqstats.schemas.result_tables import Tables

TARGETS_NAMED = 4  # in one sentence
_WIDEST = 100  # times its lower end


@dataclass(frozen=True)
class Answer:
    """What results say to one question. Only the report has room for the `details`."""

    title: str
    sentences: list[str]
    to_paste: str = ""
    details: list[str] = field(default_factory=list)
    table: list[list[str]] = field(default_factory=list)  # headings first; it goes before the rest


@dataclass(frozen=True)
class Listing:
    """A table of text, with its leading rows first."""

    title: str
    headings: list[str]
    rows: list[list[str]]
    key: str = ""  # one line on how to read it; without one, it is for the report alone
    leading: int = 5  # the rows that a terminal shows
    total: int = 0  # if there are more rows than it holds


@dataclass(frozen=True)
class Words:
    """All that one command says of its results."""

    answers: Callable[[Tables], Iterable[Answer]]  # the most wanted first
    listings: Callable[[Tables], Iterable[Listing]]
    legend: str  # how to read the listings
    paragraph: Callable[[Tables], Iterable[str]]  # the sentences of a manuscript's methods


def p_words(p: float) -> str:
    """A p-value to three decimals, or `<0.001`."""
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def spaced(word: str) -> str:
    """A verdict or an advice, as it is shown."""
    return word.replace("_", " ").replace(" ag", " AG").replace(" oc", " OC")


def number(value: float) -> str:
    """Three significant digits, or a whole number."""
    return f"{value:z,.0f}" if 999.5 <= abs(value) < 1e7 else f"{value:z.3g}"


def decimals_for(size: float) -> int:
    """The decimal places that give a number of this size three significant digits."""
    return max(0, 2 - math.floor(math.log10(abs(size)))) if size else 2


def percent(share: float) -> str:
    """A share in per cent, to one decimal."""
    return f"{share:z.1%}"


def _says_nothing(row: Mapping[str, Any]) -> bool:
    """Whether an RMSE's interval is too wide to be of use."""
    if row.get("statistic") != "rmse" or None in (row["conf_low"], row["conf_high"]):
        return False
    return bool(row["conf_high"] > _WIDEST * row["conf_low"] > 0)


def ranged(row: Mapping[str, Any], form: Callable[[float], str] = number, unit: str = "") -> str:
    """An estimate, with its interval if it has one."""
    low = row["conf_low"]
    high = row["conf_high"]
    said = f"{form(row['estimate'])} {unit}".strip()
    if low is None:
        return said
    if _says_nothing(row):
        return f"{said} (too few or too scattered for an interval)"
    return f"{said} ({form(low)} {'or more' if high is None else f'to {form(high)}'})"
