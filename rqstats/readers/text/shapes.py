"""What a series of numbers shows itself to be: an axis, a summary of others, or a label."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rqstats.core.arrays import Floats
from rqstats.readers.vocabulary import summary_word

NARROWEST_CM = 20


def is_monotonic(values: Floats) -> bool:
    """Whether three numbers or more strictly ascend or descend, NaN aside."""
    steps = np.diff(values[~np.isnan(values)])
    return len(steps) >= 2 and bool(steps.min() > 0 or steps.max() < 0)


def one_way_share(values: Floats) -> float:
    """Of the steps between them, the share that goes the commoner way. A step of 0 goes neither."""
    steps = np.diff(values[~np.isnan(values)])
    return float(max(np.sum(steps > 0), np.sum(steps < 0)) / max(1, len(steps)))


def jitters(values: Floats) -> bool:
    """Whether its steps vary by more than rounding would make them, as a clock's readings do."""
    wobble = np.median(np.abs(np.diff(values[~np.isnan(values)], 3)))
    decimals = next((n for n in range(9) if np.allclose(values, values.round(n), 0, 1e-9, True)), 9)
    return bool(wobble > max(4 * 10.0**-decimals, np.nanmedian(np.abs(np.diff(values))) / 1000))


def counts_up(values: Floats) -> bool:
    """Whether these are 0, 1, 2, ... or 1, 2, 3, ..., in either direction."""
    ordered = values[::-1] if len(values) and values[0] > values[-1] else values
    return len(values) > 1 and ordered[0] in (0, 1) and bool((np.diff(ordered) == 1).all())


def is_axis_like(values: Floats) -> bool:
    """Whether it runs one way in steady steps, as no measured spectrum does."""
    values = values[~np.isnan(values)]
    if len(values) < 5 or not is_monotonic(values):
        return False
    steps = np.abs(np.diff(values))
    steady = np.mean(np.abs(np.log(steps / np.median(steps))) < np.log(2.5)) >= 0.85
    return bool(steady and (steps.sum() >= NARROWEST_CM or counts_up(values)))


def other_axis(axis: Floats, series: Floats) -> int | None:
    """The first of several rows that is an axis and no spectrum. Ramps throughout show nothing."""
    if len(series) < 2:
        return None
    beside = np.abs(series - axis) > (np.nanmax(axis) - np.nanmin(axis)) / 20
    near = ~beside.any(axis=1) & ~np.isnan(series).all(axis=1)
    alike = np.array([is_axis_like(values) for values in series])
    return next(iter(np.flatnonzero(near | (alike & ~alike.all())).tolist()), None)


def leading_labels(values: Floats) -> int:
    """How many numbers in front of an axis are no part of it: a 0 in the corner, X1, X2."""
    small = (values % 1 == 0) & (values >= 0) & (values < 10)
    run = int(np.argmin(small)) if len(values) else 0
    rest = values[run : run + 6]
    if not 0 < run <= 5 or len(rest) < 3 or not is_monotonic(rest):
        return 0
    return run * bool(abs(rest[0] - values[run - 1]) > 3 * np.nanmax(np.abs(np.diff(rest))))


def summaries(names: Sequence[str], series: Floats) -> tuple[list[int], bool]:
    """The rows that look like a mean, an SD or the like; and whether name and numbers agree."""
    words = [summary_word(name) for name in names]
    if len(set(words)) > 1 and any(word not in (None, "min", "max", "se") for word in words):
        named = [row for row, word in enumerate(words) if word]
        others = np.delete(series, named, axis=0)
        known: Any = (np.mean, np.median, np.sum, np.std, lambda x, axis: np.std(x, axis, ddof=1))
        combined = (combine(others, axis=0) for combine in known if len(others) > 1)
        return named, any(
            _equal(series[row], summary, others) for summary in combined for row in named
        )
    for row in range(max(2, len(series) - 3), len(series)):
        if _equal(series[row], series[:row].mean(axis=0), series[:row]):
            return [row], False
    return [], False


def _equal(values: Floats, summary: Floats, others: Floats) -> bool:
    """Whether they are equal but for rounding, which is small beside the others' spread."""
    whole = ~np.isnan(values + summary)
    spread = others[:, whole].std(axis=0).mean() if whole.sum() >= 5 else 0
    return bool(spread and np.abs(values - summary)[whole].mean() < spread / 20)
