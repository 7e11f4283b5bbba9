"""`rqstats.infer`."""

from os import PathLike
from pathlib import Path
from typing import Any

from rqstats.commands.record import Command
from rqstats.commands.results import Results
from rqstats.core.console import Reporter
from rqstats.core.errors import within
from rqstats.core.options import InferOptions, takes
from rqstats.core.parallel import start_workers
from rqstats.inference.design import check_options
from rqstats.inference.harm_table.observations import HarmTable, read_observations
from rqstats.inference.tables import result_tables
from rqstats.io.files import file_digest, frame_digest
from rqstats.results.folder import new_manifest
from rqstats.schemas.result_tables import STATISTIC_TABLES
from rqstats.words.run import WORDS


@takes(InferOptions)
def infer(table: Any, options: InferOptions) -> Results:
    """Test which measures track task harm better than the reference does.

    Parameters
    ----------
    table : Polars or pandas data frame, or a file's path
        Needs `cluster`, `perturbation`, `alpha`, `measure`, `metric_harm` and `task_harm`.
    """
    reporter = Reporter(options.quiet)
    harms = read_harms(table, options, reporter)
    if isinstance(table, str | PathLike):
        paths = [Path(table)]
        inputs = {Path(table).name: file_digest(Path(table))}
    else:
        paths = []
        inputs = {"observations": frame_digest(harms.observations)}
    with start_workers(options) as workers:
        inference = result_tables(
            harms.observations, options, workers, reporter, is_users_table=True
        )
    manifest = new_manifest(
        command="infer",
        settings=options.settings() | {"columns": dict(options.columns or {})},
        inputs=inputs,
        **vars(harms.left_out),
        **inference.facts,
        warnings=reporter.warnings,
    )
    return Results(inference.tables, manifest, paths)


def read_harms(table: Any, options: InferOptions, reporter: Reporter) -> HarmTable:
    """Read and check all that `infer` needs, without computing anything."""
    harms = read_observations(table, options, reporter)
    with within(harms.source):
        check_options(harms.observations, options)
    return harms


COMMAND = Command(InferOptions, read_harms, infer, WORDS, "measures", STATISTIC_TABLES)
