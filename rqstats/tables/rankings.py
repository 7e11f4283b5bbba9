"""Rank candidates by their scores, against the first of them.

Scores have a row for each cluster. An unavailable candidate's are NaN.
"""

from collections.abc import Iterator

import numpy as np

from rqstats.core.arrays import Floats, Row
from rqstats.core.options import Options
from rqstats.stats.errors import error_estimate, error_excess
from rqstats.stats.flips import flip_p_values
from rqstats.tables.families import Families, Family


def error_columns(scores: Floats, regression: bool) -> Row:
    """`error`, `error_low` and `error_high`."""
    names = "error", "error_low", "error_high"
    return dict(zip(names, error_estimate(scores, regression), strict=True))


def excess_columns(name: str, scores: Floats, other: Floats, regression: bool) -> Row:
    """How much higher the first error is, under that name, with `conf_low` and `conf_high`."""
    names = name, "conf_low", "conf_high"
    return dict(zip(names, error_excess(scores, other, regression), strict=True))


def unitless(scores: Floats) -> Floats:
    """Over their largest, as sign flips need them."""
    return np.asarray(scores / (np.nanmax(scores) or 1))


def tested_gain(before: Floats, after: Floats, regression: bool, options: Options) -> Row:
    """The fall in error as `estimate`, with its interval and its unadjusted `p_value`."""
    gains = -np.diff(unitless(np.column_stack([before, after])))
    [p_value] = flip_p_values(gains, options.flips, options.seed)
    return excess_columns("estimate", before, after, regression) | {"p_value": float(p_value)}


def ranking_rows(
    keys: list[Row], scores: Floats, regression: bool, families: Families, family: Family
) -> Iterator[Row]:
    """Each column's error and its improvement on the first. `families` fills in the tests."""
    gains = unitless(scores)[:, :1] - unitless(scores)
    for column, key in enumerate(keys):
        available = not np.isnan(scores[0, column])
        row = key | {"status": "ok" if available else "unavailable"}
        if available:
            row |= error_columns(scores[:, column], regression)
            row |= excess_columns("improvement", scores[:, 0], scores[:, column], regression)
        if column:
            families.add(family, row, gains[:, column] if available else None)
        yield row
