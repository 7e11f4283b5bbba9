"""Stored rows beside R's, value by value."""

import math
from collections.abc import Iterator
from typing import Any

from rqstats.schemas.tables import dtypes, primary_key

_NOT_IN_R = ("strength", "unit", "steps", "restores", "recommended")

Rows = dict[tuple[Any, ...], dict[str, Any]]


def keyed(name: str, rows: list[dict[str, Any]]) -> Rows:
    """The rows by their primary keys, with numbers to 12 digits."""
    # R's signif() and Python may round an alpha to neighbouring doubles.
    columns = primary_key(name)
    return {
        tuple(
            f"{value:.12g}" if isinstance(value, float | int) else value
            for value in map(row.get, columns)
        ): row
        for row in rows
    }


def compared(name: str, stored: Rows, in_r: Rows) -> Iterator[tuple[str, float, str]]:
    """For each value: its table and column, its gap from R's, and a sentence on it."""
    keys = primary_key(name)
    columns = [column for column in dtypes(name) if column not in keys]
    for key in {**stored, **in_r}:
        row = f"{name} ({', '.join(part for part in key if part is not None)})"
        if key not in stored or key not in in_r:
            yield (
                f"{name}.rows",
                math.inf,
                f"{row} is {'not ' * (key not in stored)}stored, unlike in R",
            )
            continue
        for column in (
            column for column in columns if column in stored[key] and column not in _NOT_IN_R
        ):
            ours = stored[key][column]
            theirs = in_r[key][column]
            yield (
                f"{name}.{column}",
                _gap(column, ours, theirs),
                f"{row}: {column} is {ours!r}, and {theirs!r} in R",
            )


def _gap(column: str, ours: Any, theirs: Any) -> float:
    """The difference relative to max(1, |value|); infinite if they differ in kind or words."""
    if ours is None or theirs is None or column == "caution":  # each words a caution its own way
        return 0.0 if (ours is None) == (theirs is None) else math.inf
    if isinstance(ours, str):
        return 0.0 if ours == theirs else math.inf
    return abs(ours - theirs) / max(1, abs(ours)) if math.isfinite(ours) else math.inf
