"""`rqstats.infer`."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from rqstats.console import Reporter
from rqstats.errors import within
from rqstats.inference.design import check_options
from rqstats.inference.tables import result_tables
from rqstats.io.files import file_digest, frame_digest
from rqstats.io.observations import HarmTable, read_observations
from rqstats.options import Options
from rqstats.parallel import start_workers
from rqstats.results import Results, new_manifest


def infer(
    table: Any,
    *,
    reference: str = Options.reference,
    draws: int = Options.draws,
    flips: int = Options.flips,
    seed: int = Options.seed,
    exact_ties: bool = False,
    controls: bool = False,
    focus: str = Options.focus,
    jobs: int | None = None,
    scheduler: str | None = None,
    quiet: bool = False,
    columns: Mapping[str, str] | None = None,
    drop_incomplete: bool = False,
) -> Results:
    """Test which measures track task harm better than the reference does.

    Parameters
    ----------
    table : Polars or pandas data frame, or a file's path
        Needs `cluster`, `perturbation`, `alpha`, `measure`, `metric_harm` and `task_harm`.
    reference : the measure that the others are compared with.
    draws, flips, seed : the bootstrap draws, the sign flips, and the seed of both.
    exact_ties : do not tie harms that differ only by rounding.
    controls, focus : also run the controls, with one Holm family for the focus measure.
    jobs, scheduler : local cores to use (default all), or the address of a Dask scheduler.
    quiet : show no progress or notes. Warnings are always raised, as `RqstatsWarning`.
    columns : the table's own name for any column, such as ``{"cluster": "patient"}``.
    drop_incomplete : drop the clusters that lack a condition, in place of refusing the table.
    """
    options = Options(reference, draws, flips, seed, exact_ties, controls, focus, jobs, scheduler)
    reporter = Reporter(quiet)
    harms = read_harms(table, options, reporter, columns, drop_incomplete)
    if isinstance(table, str | PathLike):
        inputs = {Path(table).name: file_digest(Path(table))}
    else:
        inputs = {"observations": frame_digest(harms.observations)}
    with start_workers(jobs, scheduler) as workers:
        inference = result_tables(harms.observations, options, workers, reporter)
    manifest = new_manifest(
        settings=options.settings() | {"columns": dict(columns or {})},
        inputs=inputs,
        dropped_clusters=harms.dropped_clusters,
        constant_draws=inference.constant_draws,
        warnings=reporter.warnings,
    )
    return Results(inference.tables, manifest)


def read_harms(
    table: Any, options: Options, reporter: Reporter, columns: Mapping[str, str] | None, drop: bool
) -> HarmTable:
    harms = read_observations(table, reporter, columns, drop)
    with within(harms.source):
        check_options(harms.observations, options)
    return harms
