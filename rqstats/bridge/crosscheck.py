"""`rqstats.crosscheck`."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from rqstats.bridge.process import recompute_in_r
from rqstats.console import Reporter
from rqstats.errors import blame
from rqstats.inference.tables import result_tables
from rqstats.io.observations import finished_observations
from rqstats.options import Options
from rqstats.parallel import start_workers
from rqstats.results import STATISTIC_TABLES, Results, read_folder
from rqstats.schemas.fields import STATISTICS
from rqstats.schemas.tables import MODELS, dtypes

TOLERANCE = 1e-9
_QUICK_DRAWS, _QUICK_FLIPS = 50, 2_000
_INTERVAL = ("conf_low", "conf_high")
_RESAMPLED = (*_INTERVAL, "p_value", "p_holm", "in_best_set", "verdict", "caution")

Rows = dict[tuple[Any, ...], dict[str, Any]]


@dataclass(frozen=True)
class Crosscheck:
    """`differences` has the largest one of each quantity, relative to max(1, |value|)."""

    differences: pl.DataFrame
    failures: list[str]
    coverage: str

    @property
    def passed(self) -> bool:
        return not self.failures

    def __bool__(self) -> bool:
        return self.passed


def crosscheck(
    results: Results | str | PathLike[str], *, quick: bool = False, quiet: bool = False
) -> Crosscheck:
    """Recompute results, or a result folder, in R, and compare every value.

    With `quick`, R resamples only the first 50 draws and 2,000 flips. What depends on those is
    compared with Python's recomputation of the same, and not with the stored tables.
    """
    if not isinstance(results, Results):
        # An impossible value is for the comparison to name, so only types are checked.
        results = read_folder(Path(results), check=False)
    with blame("The manifest's settings are damaged. Run the analysis again"):
        options = Options(
            **{key: results.manifest["settings"][key] for key in Options().settings()}
        )
    reporter, observations = Reporter(quiet), finished_observations(results.observations)
    tables = {
        name: _keyed(name, getattr(results, name).rows(named=True)) for name in STATISTIC_TABLES
    }
    coverage = f"Checked in full: {options.draws:,} draws and up to {options.flips:,} flips."
    if quick:
        draws, flips = min(options.draws, _QUICK_DRAWS), min(options.flips, _QUICK_FLIPS)
        options = replace(options, draws=draws, flips=flips)
        coverage = (
            "Quick check: all stored estimates were checked. Bootstrap intervals, p-values and "
            f"verdicts were checked on the first {draws} draws and {flips:,} flips only, against "
            "Python's recomputation of the same; their stored values were not."
        )
    total = results.estimates.height / len(STATISTICS)
    with reporter.progress("Recomputing in R", total) as advance:
        in_r = recompute_in_r(observations, options, advance)
    if quick:
        _resample_again(tables, observations, options)
    gaps: dict[str, list[float]] = {}
    failures = []
    for name, stored in tables.items():
        columns = in_r.get(name, {})
        rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        if len(stored) < getattr(results, name).height:
            failures.append(f"{name}: some rows are stored twice")
        for quantity, gap, difference in _compare(name, stored, _keyed(name, rows)):
            gaps.setdefault(quantity, []).append(gap)
            failures += [difference] if gap > TOLERANCE else []
    largest = [(quantity, len(all_gaps), max(all_gaps)) for quantity, all_gaps in gaps.items()]
    schema = ["quantity", "values", "largest_difference"]
    return Crosscheck(pl.DataFrame(largest, schema=schema, orient="row"), failures, coverage)


def _keyed(name: str, rows: list[dict[str, Any]]) -> Rows:
    """R's signif() and Python may round an alpha to neighbouring doubles."""
    columns = MODELS[name].to_schema().unique
    return {
        tuple(
            f"{row[key]:.12g}" if isinstance(row[key], float) else row[key] for key in columns
        ): row
        for row in rows
    }


def _resample_again(tables: dict[str, Rows], observations: pl.DataFrame, options: Options) -> None:
    with start_workers(None, None) as workers:
        again = result_tables(observations, options, workers, Reporter(True, warns=False)).tables
    for name, stored in tables.items():
        for key, row in _keyed(name, again[name].rows(named=True)).items():
            student = row.get("statistic") in STATISTICS[2:]  # such intervals need no draws
            for column in row.keys() & set(_RESAMPLED) - set(_INTERVAL if student else ()):
                stored.get(key, {})[column] = row[column]


def _compare(name: str, stored: Rows, in_r: Rows) -> Iterator[tuple[str, float, str]]:
    keys = MODELS[name].to_schema().unique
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
        for column in columns:
            ours, theirs = stored[key][column], in_r[key][column]
            yield (
                f"{name}.{column}",
                _gap(column, ours, theirs),
                f"{row}: {column} is {ours!r}, and {theirs!r} in R",
            )


def _gap(column: str, ours: Any, theirs: Any) -> float:
    if ours is None or theirs is None or column == "caution":  # each words a caution its own way
        return 0.0 if (ours is None) == (theirs is None) else math.inf
    if isinstance(ours, str):
        return 0.0 if ours == theirs else math.inf
    return abs(ours - theirs) / max(1, abs(ours)) if math.isfinite(ours) else math.inf
