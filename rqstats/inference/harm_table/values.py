"""`rqstats.observations_from_values`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from rqstats.core.arrays import Ints
from rqstats.core.errors import InputError, quoted, some
from rqstats.inference.harm_table.observations import (
    design_columns,
    moves_axis_by_name,
)
from rqstats.io.frames import crossed
from rqstats.io.table import UserTable, read_table
from rqstats.measures.registry import Better, check_better
from rqstats.stats.errors import cluster_means
from rqstats.tables.harms import finished_observations, harm, observation_rows

_REQUIRED = ("spectrum_id", "cluster", "perturbation", "alpha")
_OPTIONAL = ("task", "protocol", "grid", "split", "moves_axis")
_ANALYSIS = ["task", "protocol", "grid"]
_PAIR = ["split", "spectrum_id"]
_CONDITION = ["perturbation", "alpha"]


def observations_from_values(values: Any, *, better: Mapping[str, Better]) -> pl.DataFrame:
    """Build the observations table from raw values of each spectrum.

    Parameters
    ----------
    values : Polars or pandas data frame, or a file's path
        A row for each spectrum and condition, and one at alpha 0 for its clean values. It has
        `spectrum_id`, `cluster`, `perturbation`, `alpha`, the task's `score` and a column for
        each measure; `task`, `protocol`, `grid`, `split` and `moves_axis` are optional.
    better : for `score` and each measure's column, "lower", "higher" or the target value.
    """
    for name, direction in better.items():
        check_better(name, direction)
    measures = [name for name in better if name != "score"]
    if "score" not in better or not measures:
        raise InputError(
            "better needs the direction of `score` and of each measure, as in "
            "{'score': 'lower', 'psnr': 'higher'}."
        )
    table = read_table(values, [*_REQUIRED, *better], "The values")
    rows, numbers = _parse(table, ["score", *measures])
    parts = []
    for key, part in sorted(
        rows.filter(pl.col("alpha") > 0).partition_by(_ANALYSIS, as_dict=True).items()
    ):
        pairs = part.select(*_PAIR, "cluster").unique().sort(pl.all())
        conditions = part.select(*_CONDITION, "moves_axis").unique().sort(pl.all())
        places = np.column_stack(
            [_clean_rows(table, rows, key, pairs, numbers), _rows(table, part, pairs, conditions)]
        )
        clusters = pairs["cluster"].unique().sort().to_list()
        cluster = pairs["cluster"].rank("dense").to_numpy().astype(np.int64) - 1
        harms = {
            name: cluster_means(harm(numbers[places, column], better[name]), cluster)
            for column, name in enumerate(["score", *measures])
        }
        y = harms.pop("score")
        analysis = dict(zip(_ANALYSIS, key, strict=True))
        parts.append(observation_rows(analysis, clusters, conditions, harms, y))
    if not parts:
        raise InputError(f"{table.source}: no row has an alpha above 0. Add the perturbed spectra.")
    return finished_observations(pl.concat(parts))


def _parse(table: UserTable, names: list[str]) -> tuple[pl.DataFrame, Any]:
    """The rows' design columns, and a matrix of the values in the columns `names`."""
    their_names = table.require([*_REQUIRED, *names])
    columns = [their_names[name] for name in names]
    numbers = table.numbers([their_names["alpha"], *columns], optional=columns[1:], infinite=True)
    for column in columns:
        fix = "A harm needs a finite value: cap it, for the clean spectrum's PSNR say."
        table.flag(numbers[column].is_infinite(), f"{column} is infinite", fix)
    alpha = table.alphas(their_names["alpha"], numbers[their_names["alpha"]])
    table.flag(alpha.is_infinite(), "alpha is infinite", "Correct it.")
    perturbation = table.texts(their_names["perturbation"], optional=True)
    table.flag(perturbation.is_null() & (alpha > 0), "perturbation is empty", "Fill it in.")
    given = {name: theirs for name in _OPTIONAL if (theirs := table.find(name))}
    rows = design_columns(table, given | {"cluster": their_names["cluster"]}).with_columns(
        at=np.arange(table.frame.height),
        spectrum_id=table.texts(their_names["spectrum_id"]),
        split=table.texts(given["split"]) if "split" in given else pl.lit("0"),
        perturbation=perturbation,
        alpha=alpha,
    )
    table.refuse()
    if "moves_axis" not in rows:
        rows = rows.with_columns(moves_axis=moves_axis_by_name())
    straddling = rows.filter(pl.col("cluster").n_unique().over("task", "spectrum_id") > 1)
    if straddling.height:
        ids = straddling["spectrum_id"].unique().sort()
        table.problems.append(f"spectra {quoted(ids)} are in two clusters. Give each spectrum one.")
    return rows, np.column_stack([numbers[column].to_numpy() for column in columns])


def _rows(
    table: UserTable, part: pl.DataFrame, pairs: pl.DataFrame, conditions: pl.DataFrame
) -> Ints:
    """The row of each pair in each condition."""
    key = [*_PAIR, *_CONDITION]
    if (twice := part.filter(pl.len().over(key) > 1)).height:
        table.problems.append(f"rows {some(twice['row'])} are duplicates. Keep one of each.")
    joined = crossed(pairs=pairs, conditions=conditions).join(
        part, on=key, how="left", maintain_order="left"
    )
    if (absent := joined.filter(pl.col("at").is_null())).height:
        cells = (
            f"{spectrum_id!r}, {name}, alpha {alpha:g}"
            for _, spectrum_id, name, alpha in absent[key].iter_rows()
        )
        table.problems.append(f"rows are missing for {some(cells, absent.height, '; ')}. Add them.")
    table.refuse()
    return joined["at"].to_numpy().reshape(pairs.height, -1)


def _clean_rows(
    table: UserTable, rows: pl.DataFrame, key: tuple[str, ...], pairs: pl.DataFrame, numbers: Any
) -> Ints:
    """The row of each pair's clean values."""
    # Both protocols take the fixed one's clean values as their zero, where there are any.
    task, _, grid = key
    clean = rows.filter(pl.col("alpha") == 0, task=task, grid=grid)
    if "fixed" in clean["protocol"]:
        clean = clean.filter(protocol="fixed")
    first = clean.select(pl.col("at").first().over(_PAIR))["at"].to_numpy()
    same = np.isclose(numbers[first], numbers[clean["at"]], rtol=0, atol=0, equal_nan=True).all(
        axis=1
    )
    if not same.all():
        lines = some(clean["row"].filter(~same))
        table.problems.append(f"rows {lines} give a spectrum other clean values. Keep one set.")
    joined = pairs.join(clean.unique(_PAIR), on=_PAIR, how="left", maintain_order="left")
    if (absent := joined.filter(pl.col("at").is_null())).height:
        table.problems.append(
            f"spectra {quoted(absent['spectrum_id'])} have no row at alpha 0. "
            "Add their clean values."
        )
    return joined["at"].to_numpy()
