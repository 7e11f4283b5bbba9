"""The pieces that answers are made of."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Answer:
    title: str
    sentences: list[str]
    to_paste: str = ""


@dataclass(frozen=True)
class Listing:
    """A table of text."""

    title: str
    headings: list[str]
    rows: list[list[str]]


def listed(items: Iterable[str]) -> str:
    items = list(items)
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def p_words(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def spaced(word: str) -> str:
    """A verdict or an advice, as it is shown."""
    return word.replace("_", " ").replace(" ag", " AG").replace(" oc", " OC")


def number(value: float) -> str:
    """Three significant digits, or a whole number."""
    return f"{value:z,.0f}" if 999.5 <= abs(value) < 1e7 else f"{value:z.3g}"


def percent(share: float) -> str:
    return f"{share:z.1%}"


def ranged(row: Mapping[str, Any], form: Callable[[float], str] = number, unit: str = "") -> str:
    """An estimate, with its interval if it has one."""
    low, high, said = row["conf_low"], row["conf_high"], f"{form(row['estimate'])} {unit}".strip()
    if low is None:
        return said
    return f"{said} ({form(low)} {'or more' if high is None else f'to {form(high)}'})"
