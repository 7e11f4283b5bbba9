"""Every cluster needs every condition, once, for every measure."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from rqstats.core import limits
from rqstats.core.console import Reporter
from rqstats.core.errors import count, quoted, some, within
from rqstats.core.limits import check_limit
from rqstats.core.options import InferOptions
from rqstats.inference.harm_table import holes
from rqstats.io.table import UserTable

_CELL = ["task", "protocol", "cluster", "perturbation", "alpha"]
_KEY = [*_CELL, "grid", "measure"]
_FACTORS = (["protocol"], ["grid"], ["perturbation", "alpha"], ["measure"])


@dataclass
class LeftOut:
    """What was left out of each task, for the manifest."""

    dropped_clusters: dict[str, list[str]] = field(default_factory=dict)
    missing_cells: dict[str, list[dict[str, Any]]] = field(default_factory=dict)


def check_design(
    table: UserTable, rows: pl.DataFrame, options: InferOptions, reporter: Reporter
) -> tuple[pl.DataFrame, LeftOut]:
    """Refuse the table with all its problems, or return its rows and what was left out."""
    unplaced = pl.any_horizontal(pl.col(_KEY).is_null())
    # A row without a place is reported already; its cluster would only be reported again.
    damaged = set(rows.filter(unplaced)["cluster"])
    rows = rows.filter(~unplaced).sort("row", "measure")
    if rows.is_empty() and not table.problems:
        table.problems.append("there are no rows with alpha above 0. Add the perturbed conditions.")
    table.problems += _contradictions(rows)
    kept = []
    left_out = LeftOut()
    drop_incomplete = options.drop_incomplete
    if options.keep_incomplete:
        table.refuse()  # a faulty cell is not a missing one
    for (task,), part in sorted(rows.partition_by("task", as_dict=True).items()):
        about = f"task {task!r}: " if rows["task"].n_unique() > 1 else ""
        with within(table.source):
            check_limit(part.n_unique(_FACTORS[2]), limits.CONDITIONS, "conditions a cluster")
        if options.keep_incomplete and not list(_too_small(part)):
            whole = holes.whole_cells(part)
            if whole.is_empty() or (scarce := holes.scarce_perturbations(whole)):
                what = f"{quoted(scarce)} in one cluster only" if whole.height else "no cluster"
                table.problems.append(
                    f"{about}the cells that are whole leave {what}. {_rare_levels(part)}"
                    "Add rows, or leave out the measure or perturbation that has so few."
                )
                continue
            left_out.missing_cells[task] = holes.missing_cells(part, whole, reporter).to_dicts()
            if dropped := sorted(set(part["cluster"]) - set(whole["cluster"])):
                left_out.dropped_clusters[task] = dropped
            kept.append(whole)
            continue
        usable = part.drop_nulls("task_harm") if drop_incomplete else part
        incomplete = [name for name in _incomplete(part, usable) if name not in damaged]
        remaining = part["cluster"].n_unique() - len(incomplete)
        if incomplete and drop_incomplete and remaining >= 2:
            left_out.dropped_clusters[task] = incomplete
            part = part.filter(~pl.col("cluster").is_in(incomplete))
        elif incomplete:
            table.problems.append(about + _describe_holes(part, usable, incomplete, remaining))
        table.problems += [about + problem for problem in _too_small(part)]
        kept.append(part)
    table.refuse()
    return pl.concat(kept), left_out


def _contradictions(rows: pl.DataFrame) -> Iterator[str]:
    """A sentence for each way in which rows contradict each other."""

    def groups(key: list[str], faulty: pl.Expr) -> str:
        """Words for the rows of the groups by `key` that are `faulty`."""
        cells = rows.filter(faulty.over(key)).group_by(key, maintain_order=True).agg("row")
        places = (
            f"rows {some(sorted(set(cell['row'])))} (cluster {cell['cluster']!r}, "
            f"{cell['perturbation']}, alpha {cell['alpha']:g})"
            for cell in cells.iter_rows(named=True)
        )
        return some(places, cells.height, "; ")

    if rows.n_unique(_KEY) < rows.height:
        places = groups(_KEY, pl.len() > 1)
        yield f"duplicate observations in {places}. Keep one of each, or average the replicates."
    harm = pl.col("task_harm")
    rows = rows.with_columns(rounding=1e-12 * harm.abs().max().over("task", "protocol"))
    if places := groups(_CELL, harm.max() - harm.min() > pl.col("rounding").first()):
        yield (
            f"task_harm differs within one cluster and condition, in {places}. "
            "Give it one value for all measures and grids."
        )
    both = rows.filter(
        pl.col("moves_axis").drop_nulls().n_unique().over("task", "perturbation") > 1
    )
    if both.height:
        yield (
            f"moves_axis is both true and false for {quoted(sorted(set(both['perturbation'])))}. "
            "Give each perturbation one value."
        )


def _incomplete(part: pl.DataFrame, usable: pl.DataFrame) -> list[str]:
    """The clusters that lack a usable row for some measure and condition."""
    cells = 1
    for factor in _FACTORS:
        cells *= part.n_unique(factor)
    whole = usable.unique(_KEY).group_by("cluster").len().filter(pl.col("len") == cells)
    return sorted(set(part["cluster"].unique()) - set(whole["cluster"]))


def _describe_holes(
    part: pl.DataFrame, usable: pl.DataFrame, incomplete: list[str], remaining: int
) -> str:
    """A sentence on what the incomplete clusters lack, and on what can be done."""
    protocols, grids, conditions, measures = (sorted(part[f].unique().rows()) for f in _FACTORS)
    every_measure = {measure for (measure,) in measures}
    cell = ["protocol", "grid", "perturbation", "alpha"]

    def absences() -> Iterator[str]:
        for cluster in incomplete:
            have = usable.filter(pl.col("cluster") == cluster).group_by(cell).agg("measure")
            present = {row[:-1]: set(row[-1]) for row in have.rows()}
            for analysis in (protocol + grid for protocol in protocols for grid in grids):
                where = f", {', '.join(analysis)}" if len(protocols) * len(grids) > 1 else ""
                for name, alpha in conditions:
                    absent = every_measure - present.get((*analysis, name, alpha), set())
                    if absent:
                        which = "all measures" if absent == every_measure else some(sorted(absent))
                        yield f"cluster {cluster!r}, {name}, alpha {alpha:g}{where} ({which})"

    total = len(incomplete) * len(protocols) * len(grids) * len(conditions)
    present = usable.filter(pl.col("cluster").is_in(incomplete)).unique(_KEY)
    total -= present.group_by("cluster", *cell).len().filter(pl.col("len") == len(measures)).height
    drop = ", drop those clusters with --drop-incomplete" if remaining > 1 else ""
    fix = f"Add the rows{drop}, or use the cells that are present with --keep-incomplete."
    return (
        f"{count(len(incomplete), 'cluster')} incomplete. "
        f"Missing: {some(absences(), total, '; ')}. {_rare_levels(part)}{fix}"
    )


def _rare_levels(part: pl.DataFrame) -> str:
    """A sentence on the labels that few rows have, if there are any."""
    # A slip of the keyboard makes a level that nearly every cluster then seems to lack.
    rare = []
    for factor in (["cluster"], *_FACTORS):
        levels = part.group_by(factor, maintain_order=True).agg(pl.len(), pl.col("row").first())
        for *level, _, row in levels.filter(pl.col("len") < pl.col("len").max() / 4).rows():
            rare.append(f"{factor[0]} {', '.join(map(repr, level))} (row {row})")
    return f"Seldom used, so perhaps mistyped: {some(rare, separator='; ')}. " if rare else ""


def _too_small(part: pl.DataFrame) -> Iterator[str]:
    """A sentence for each thing of which the task has too few."""
    for column in ("cluster", "perturbation"):
        if part[column].n_unique() < 2:
            yield f"there is only one {column}, {part[column][0]!r}. At least two are needed."
    if "native" not in part["grid"]:
        yield "grid is 'common' in every row. The main analysis needs 'native' rows."
