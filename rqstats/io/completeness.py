"""Every cluster needs every condition, once, for every measure."""

from collections.abc import Iterator

import polars as pl

from rqstats import limits
from rqstats.errors import count, quoted, some, within
from rqstats.io.table import UserTable
from rqstats.limits import check_limit

_CELL = ["task", "protocol", "cluster", "perturbation", "alpha"]
_KEY = [*_CELL, "grid", "measure"]
_FACTORS = (["protocol"], ["grid"], ["perturbation", "alpha"], ["measure"])


def check_design(
    table: UserTable, rows: pl.DataFrame, drop_incomplete: bool
) -> tuple[pl.DataFrame, dict[str, list[str]]]:
    """Refuse the table with all its problems, or return its rows and the dropped clusters."""
    unplaced = pl.any_horizontal(pl.col(_KEY).is_null())
    # A row without a place is reported already; its cluster would only be reported again.
    damaged = set(rows.filter(unplaced)["cluster"])
    rows = rows.filter(~unplaced).sort("row", "measure")
    if rows.is_empty() and not table.problems:
        table.problems.append("there are no rows with alpha above 0. Add the perturbed conditions.")
    table.problems += _contradictions(rows)
    kept, dropped = [], {}
    for (task,), part in sorted(rows.partition_by("task", as_dict=True).items()):
        about = f"task {task!r}: " if rows["task"].n_unique() > 1 else ""
        with within(table.source):
            check_limit(part.n_unique(_FACTORS[2]), limits.CONDITIONS, "conditions a cluster")
        usable = part.drop_nulls("task_harm") if drop_incomplete else part
        incomplete = [name for name in _incomplete(part, usable) if name not in damaged]
        remaining = part["cluster"].n_unique() - len(incomplete)
        if incomplete and drop_incomplete and remaining >= 2:
            dropped[task] = incomplete
            part = part.filter(~pl.col("cluster").is_in(incomplete))
        elif incomplete:
            table.problems.append(about + _describe_holes(part, usable, incomplete, remaining))
        table.problems += [about + problem for problem in _too_small(part)]
        kept.append(part)
    table.refuse()
    return pl.concat(kept), dropped


def _contradictions(rows: pl.DataFrame) -> Iterator[str]:
    def groups(key: list[str], faulty: pl.Expr) -> str:
        found = rows.filter(faulty.over(key)).group_by(key, maintain_order=True).agg("row")
        places = (
            f"rows {some(sorted(set(cell['row'])))} (cluster {cell['cluster']!r}, "
            f"{cell['perturbation']}, alpha {cell['alpha']:g})"
            for cell in found.iter_rows(named=True)
        )
        return some(places, found.height, "; ")

    if places := groups(_KEY, pl.len() > 1):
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
    cells = 1
    for factor in _FACTORS:
        cells *= part.n_unique(factor)
    whole = usable.unique(_KEY).group_by("cluster").len().filter(pl.col("len") == cells)
    return sorted(set(part["cluster"].unique()) - set(whole["cluster"]))


def _describe_holes(
    part: pl.DataFrame, usable: pl.DataFrame, incomplete: list[str], remaining: int
) -> str:
    protocols, grids, conditions, measures = (sorted(part[f].unique().rows()) for f in _FACTORS)
    every_measure = {measure for (measure,) in measures}
    cell = ["protocol", "grid", "perturbation", "alpha"]

    def holes() -> Iterator[str]:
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
    fix = "Add the rows" + (
        ", or drop those clusters with --drop-incomplete." if remaining > 1 else "."
    )
    return (
        f"{count(len(incomplete), 'cluster')} incomplete. Missing: {some(holes(), total, '; ')}. "
        f"{_rare_levels(part)}{fix}"
    )


def _rare_levels(part: pl.DataFrame) -> str:
    """A slip of the keyboard makes a level that nearly every cluster then seems to lack."""
    rare = []
    for factor in (["cluster"], *_FACTORS):
        levels = part.group_by(factor, maintain_order=True).agg(pl.len(), pl.col("row").first())
        for *level, _, row in levels.filter(pl.col("len") < pl.col("len").max() / 4).rows():
            rare.append(f"{factor[0]} {', '.join(map(repr, level))} (row {row})")
    return f"Seldom used, so perhaps mistyped: {some(rare, separator='; ')}. " if rare else ""


def _too_small(part: pl.DataFrame) -> Iterator[str]:
    for column in ("cluster", "perturbation"):
        if part[column].n_unique() < 2:
            yield f"there is only one {column}, {part[column][0]!r}. At least two are needed."
    if "native" not in part["grid"]:
        yield "grid is 'common' in every row. The main analysis needs 'native' rows."
