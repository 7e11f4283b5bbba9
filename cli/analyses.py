"""The commands that compute results, and the report."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import rqstats
from rqstats.cli import options
from rqstats.cli.options import PATH
from rqstats.cli.printing import echo, print_json, print_results

if TYPE_CHECKING:
    from rqstats.results import Results


@click.command()
@click.argument("table", type=PATH)
@options.analysis
@options.columns
@options.flag("--drop-incomplete", "Drop the clusters that lack a condition.")
def infer(table: Path, **given: Any) -> None:
    """Test which measures track the task, from a table of harms.

    TABLE needs the columns cluster, perturbation, alpha, measure, metric_harm and task_harm.
    It may be Parquet, Arrow, CSV, TSV, xlsx or RDS.
    """
    _analyse(rqstats.infer, table, **given)


@click.command()
@click.argument("study", type=PATH)
@options.analysis
@options.plugins
@options.cache
@options.flag("--keep-perturbed", "Also write the perturbed spectra.")
def run(study: Path, cache: Path | None, no_cache: bool, **given: Any) -> None:
    """Run a whole study, from spectra to verdicts."""
    _analyse(
        rqstats.run, study, cache=options.cache_folder(given["output"], cache, no_cache), **given
    )


def _analyse(
    compute: Callable[..., "Results"],
    source: Path,
    output: Path,
    format: str,
    report: bool,
    as_json: bool,
    **given: Any,
) -> None:
    from rqstats.console import Reporter
    from rqstats.io.output import check_replaceable
    from rqstats.report.folder import store
    from rqstats.results import KIND

    check_replaceable(output, KIND)
    results = compute(source, **given)
    store(results, output, format, report)
    Reporter(given["quiet"]).say(f"Wrote {output}.")
    if as_json:
        names = ("verdicts", "estimates", "contrasts", "protocol_effects", "interactions")
        tables = {name: getattr(results, name).to_dicts() for name in names}
        print_json({"folder": str(output), **tables, "warnings": results.manifest["warnings"]})
    else:
        print_results(results)


@click.command()
@click.argument("folder", type=PATH)
def report(folder: Path) -> None:
    """Add report.html and figures to a result folder."""
    from rqstats.report.folder import REPORT, add_report

    add_report(folder)
    echo(str(folder / REPORT))


COMMANDS = (infer, run, report)
