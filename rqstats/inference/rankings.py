"""Rank candidates by their scores, and judge the ways of choosing among them.

Scores have a row for each cluster. An unavailable candidate's are NaN.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rqstats.core.arrays import Floats, Ints
from rqstats.inference.design import Row
from rqstats.inference.families import Families
from rqstats.stats.bootstrap import drawn_means, percentile_intervals
from rqstats.stats.flips import best_sets
from rqstats.stats.performance import error


@dataclass(frozen=True)
class Errors:
    weights: Floats
    regression: bool

    def drawn(self, scores: Floats) -> Floats:
        """The error in all clusters, and then in each draw of them."""
        return error(np.r_[scores.mean(), drawn_means(self.weights, scores)], self.regression)

    def of(self, scores: Floats) -> Row:
        return _interval(self.drawn(scores), "error", "error")

    def excess(self, name: str, scores: Floats, over: Floats) -> Row:
        return _interval(self.drawn(scores) - self.drawn(over), name, "conf")


def _interval(values: Floats, name: str, prefix: str) -> Row:
    low, high = percentile_intervals(values[1:]).tolist()
    return {name: float(values[0]), f"{prefix}_low": low, f"{prefix}_high": high}


def ranking_rows(
    keys: list[Row], scores: Floats, errors: Errors, families: Families
) -> Iterator[Row]:
    """`scores` has a column for each candidate, `none` first. `families` fills in the tests."""
    options, available = families.options, ~np.isnan(scores[0])
    unitless = scores / (scores[:, available].max() or 1)
    best = iter(best_sets([-unitless.T[available]], options.flips, options.seed)[0].tolist())
    for at, key in enumerate(keys):
        row = key | {"status": "unavailable"}
        if available[at]:
            row |= errors.of(scores[:, at]) | {"status": "ok", "in_best_set": next(best)}
            row |= errors.excess("improvement", scores[:, 0], scores[:, at])
        if at:
            gains = unitless[:, 0] - unitless[:, at] if available[at] else None
            families.add(("methods", key["task"], key["protocol"]), row, gains)
        yield row


def first_lowest(values: Floats) -> Ints:
    """Along the last axis, NaN aside. Values that differ only by rounding are equal."""
    lowest = np.nanmin(values, axis=-1, keepdims=True)
    return np.asarray((values <= lowest + 1e-12 * np.abs(lowest)).argmax(axis=-1))
