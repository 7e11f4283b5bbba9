"""From a user's harm table to the observations table."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from rqstats.core import names
from rqstats.core.console import Reporter
from rqstats.core.errors import InputError, count, quoted, some, suggest
from rqstats.core.nouns import plural_of
from rqstats.core.options import InferOptions
from rqstats.inference.harm_table.completeness import LeftOut, check_design
from rqstats.io.labels import case_problem, tidied
from rqstats.io.table import UserTable, is_row_names, normal, read_table
from rqstats.schemas.fields import GRIDS, PROTOCOLS
from rqstats.schemas.tables import dtypes
from rqstats.tables.harms import finished_observations

COLUMNS = tuple(dtypes("observations"))
_REQUIRED = ("cluster", "perturbation", "alpha", "measure", "metric_harm", "task_harm")
_TRUTH = {"true": True, "t": True, "yes": True, "1": True}
_TRUTH |= {"false": False, "f": False, "no": False, "0": False}


@dataclass(frozen=True)
class HarmTable:
    """A user's checked table, and its name for messages."""

    source: str
    observations: pl.DataFrame
    left_out: LeftOut


def read_observations(source: Any, options: InferOptions, reporter: Reporter) -> HarmTable:
    """A user's harm table, checked and in the form of `observations`."""
    if options.drop_incomplete and options.keep_incomplete:
        raise InputError("Give --drop-incomplete or --keep-incomplete, not both.")
    columns = {normal(ours): theirs for ours, theirs in (options.columns or {}).items()}
    for ours in columns.keys() - set(COLUMNS):
        raise InputError(f"--column cannot map to {ours!r}. {suggest(ours, COLUMNS)}")
    expected = [*COLUMNS, *names.PAPER_COLUMNS, *columns.values()]
    table = read_table(source, expected, encoding=options.encoding)
    their_names, paper = _find_columns(table, columns)
    measures = _measure_columns(table, their_names, reporter)
    rows = _long_rows(
        table, their_names, measures, paper, options.drop_incomplete or options.keep_incomplete
    )
    rows = _without_references(table, rows, reporter)
    rows, left_out = check_design(table, rows, options, reporter)
    noun = plural_of([columns.get("cluster", "cluster")])
    reporter.cluster_nouns |= dict.fromkeys(rows["task"].unique(), noun)
    for task, clusters in left_out.dropped_clusters.items():
        reporter.warn(
            f"Task {task!r}: dropped {count(len(clusters), 'incomplete cluster')}: "
            f"{quoted(clusters)}. The manifest lists them."
        )
    holes = rows.filter(pl.col("metric_harm").is_null()).drop_nulls("row")
    for (measure,), cells in holes.sort("measure", "row").group_by("measure", maintain_order=True):
        reporter.warn(
            f"{table.source}: metric_harm of {measure!r} is empty or NA in row "
            f"{some(cells['row'])}, so that measure is unavailable there."
            + " --keep-incomplete would leave out only those cells."
            * (not options.keep_incomplete)
        )
    return HarmTable(table.source, finished_observations(rows), left_out)


def _find_columns(table: UserTable, columns: dict[str, str]) -> tuple[dict[str, str], bool]:
    """Their column for each of ours, and whether they use the paper's names."""
    mapped = table.require(columns.values())
    their_names = {ours: mapped[theirs] for ours, theirs in columns.items()}
    for ours in COLUMNS:
        if (
            ours not in their_names
            and (theirs := table.find(ours))
            and theirs not in mapped.values()
        ):
            their_names[ours] = theirs
    paper = False
    for name, ours in names.PAPER_COLUMNS.items():
        if ours not in their_names and (theirs := table.find(name)):
            their_names[ours] = theirs
            paper = True
    wide = "measure" not in their_names and "metric_harm" not in their_names
    for ours in _REQUIRED:
        if ours not in their_names and not (wide and ours in ("measure", "metric_harm")):
            table.problems.append(
                f"there is no column {ours!r} among {table.frame.columns[:20]}. "
                f"Add it, or name yours with --column {ours}=NAME."
            )
    table.refuse()
    return their_names, paper


def _measure_columns(
    table: UserTable, their_names: dict[str, str], reporter: Reporter
) -> dict[str, str]:
    """In the wide layout, the measure of each remaining column."""
    others = [
        column
        for column in table.frame.columns
        if column not in their_names.values() and not is_row_names(column)
    ]
    if "measure" in their_names:
        if others:
            reporter.say(f"{table.source}: not using the columns {quoted(others)}.")
        return {}
    if not others:
        table.problems.append("there are no columns 'measure' and 'metric_harm'. Add them.")
        table.refuse()
    reporter.say(f"{table.source}: reading each of {quoted(others)} as one measure's metric_harm.")
    known = {*names.DEFAULT_MEASURES, *names.PAPER_MEASURES}
    return {name: normal(name) if normal(name) in known else name.strip() for name in others}


def design_columns(
    table: UserTable, their_names: dict[str, str], paper: bool = False
) -> pl.DataFrame:
    """The columns that place a row in the design, with their defaults, and its row number."""
    protocols = {word: word for word in PROTOCOLS} | (names.PAPER_PROTOCOLS if paper else {})
    meanings: dict[str, dict[str, Any]] = {
        "protocol": protocols,
        "grid": {word: word for word in GRIDS},
        "moves_axis": _TRUTH,
    }
    rows = pl.DataFrame({"row": table.rows}).with_columns(
        (table.words(column, meanings[ours]) if ours in meanings else table.texts(column)).alias(
            ours
        )
        for ours, column in their_names.items()
        if ours in (*meanings, "task", "cluster", "perturbation", "measure")
    )
    rows = rows.with_columns(cluster=tidied(rows["cluster"]).fill_null(rows["cluster"]))
    if problem := case_problem(their_names["cluster"], rows["cluster"]):
        table.problems.append(problem)
    if paper:
        rows = rows.with_columns(pl.col("perturbation").replace(names.PAPER_PERTURBATIONS))
    defaults = {"task": pl.lit("task"), "protocol": pl.lit("fixed"), "grid": pl.lit("native")}
    if "perturbation" in rows:
        defaults["moves_axis"] = moves_axis_by_name()
    return rows.with_columns(**{key: value for key, value in defaults.items() if key not in rows})


def moves_axis_by_name() -> pl.Expr:
    """The default of `moves_axis`: true for the paper's shift and warp."""
    return pl.col("perturbation").str.to_lowercase().is_in(names.AXIS_PERTURBATIONS)


def _long_rows(
    table: UserTable,
    their_names: dict[str, str],
    measures: dict[str, str],
    paper: bool,
    droppable: bool,
) -> pl.DataFrame:
    """A row for each cell and measure, from either layout. Faults are flagged."""
    harms = list(measures) or [their_names["metric_harm"]]
    numbers = table.numbers(
        [their_names["alpha"], their_names["task_harm"], *harms], [their_names["task_harm"], *harms]
    )
    if not droppable:
        table.flag(
            table.absent(their_names["task_harm"]),
            f"{their_names['task_harm']} is empty or NA",
            "Fill it in, or use the cells that are present with --keep-incomplete.",
        )
    rows = design_columns(table, their_names, paper).with_columns(
        alpha=table.alphas(their_names["alpha"], numbers[their_names["alpha"]]),
        task_harm=numbers[their_names["task_harm"]],
    )
    if measures:
        rows = pl.concat(
            rows.with_columns(measure=pl.lit(measure), metric_harm=numbers[column])
            for column, measure in measures.items()
        )
    else:
        rows = rows.with_columns(metric_harm=numbers[harms[0]])
    return rows.with_columns(pl.col("measure").replace(names.PAPER_MEASURES)) if paper else rows


def _without_references(table: UserTable, rows: pl.DataFrame, reporter: Reporter) -> pl.DataFrame:
    """Without the rows at alpha 0, which must show no harm."""
    zero = rows.filter(pl.col("alpha") == 0)
    if zero.is_empty():
        return rows
    harmed = zero.filter((pl.col("metric_harm") != 0) | (pl.col("task_harm") != 0))
    table.flag(
        pl.Series(np.isin(table.rows, harmed["row"])),
        "alpha is 0 but there is harm",
        "Harm is the change from the unperturbed value, so subtract that first "
        "(rqstats.observations_from_values does).",
    )
    reporter.say(f"{table.source}: left out {count(zero['row'].n_unique(), 'row')} at alpha 0.")
    return rows.filter(pl.col("alpha").ne_missing(0))
