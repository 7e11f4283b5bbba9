"""The commands that compute results, and the report."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import rqstats
from rqstats.cli import options
from rqstats.cli.options import PATH
from rqstats.cli.printing import echo, print_json, print_results
from rqstats.core.options import (
    CompareOptions,
    FitOptions,
    InferOptions,
    ReadOptions,
    RunOptions,
    TransferOptions,
)

if TYPE_CHECKING:
    from rqstats.results.results import Results

_AS_JSON = (
    *("verdicts", "estimates", "contrasts", "protocol_effects", "interactions"),
    *("performance", "tolerances", "tuned_weights", "rankings", "choices", "suspects"),
    *("reliability", "learning_curve", "new_predictions", "transfers", "standards", "unknowns"),
)


@click.command()
@click.argument("table", type=PATH)
@options.results()
@options.of(InferOptions)
def infer(table: Path, **given: Any) -> None:
    """Test which measures track the task, from a table of harms.

    TABLE needs the columns cluster, perturbation, alpha, measure, metric_harm and task_harm.
    It may be Parquet, Arrow, CSV, TSV, xlsx or RDS.
    """
    _analyse(rqstats.infer, table, **given)


@click.command()
@click.argument("study", type=PATH)
@options.results()
@options.of(RunOptions)
@options.plugins
def run(study: Path, **given: Any) -> None:
    """Run a whole study, from spectra to verdicts."""
    _analyse(rqstats.run, study, **given)


@click.command()
@click.argument("study", type=PATH)
@options.results()
@options.of(CompareOptions)
@options.plugins
def compare(study: Path, **given: Any) -> None:
    """Find the preprocessing that serves the task best.

    Without a [[method]] in STUDY, forty standard ones are compared.
    """
    _analyse(rqstats.compare, study, **given)


@click.command()
@click.argument("study", type=PATH)
@options.results("rqstats-model")
@options.of(FitOptions)
@options.plugins
def fit(study: Path, **given: Any) -> None:
    """Validate a task's model, and keep it for `predict`."""
    _analyse(rqstats.fit, study, **given)


@click.command()
@click.argument("model", type=PATH)
@click.argument("spectra", nargs=-1, required=True, type=PATH)
@options.results()
@options.of(ReadOptions)
@options.plugins
def predict(model: Path, spectra: tuple[Path, ...], **given: Any) -> None:
    """Predict new spectra, and say of each whether to trust it.

    MODEL is a folder that `fit` wrote. SPECTRA are files, folders or zips, as for `import`. If
    they carry the targets, the model is validated on them. Statuses do not change the exit status.
    """
    from rqstats.commands.predict import predict

    _analyse(
        lambda _, **keywords: predict(spectra, model, given["output"], **keywords), model, **given
    )


@click.command()
@click.argument("study", type=PATH)
@options.results()
@options.of(TransferOptions)
@options.plugins
def transfer(study: Path, **given: Any) -> None:
    """Test a model on other instruments, and rank the remedies.

    A task's `setup` is the column that names the instrument, site, day or exposure.
    """
    _analyse(rqstats.transfer, study, **given)


def _analyse(
    compute: Callable[..., "Results"],
    source: Path,
    output: Path,
    format: str,
    report: bool,
    as_json: bool,
    **given: Any,
) -> None:
    """Check the output's place, compute, store the results, and print them."""
    from rqstats.report.folder import store
    from rqstats.results.folder import check_folder

    if "cache" in given:
        given["cache"] = options.cache_folder(output, given["cache"], given.pop("no_cache"))
    check_folder(output, given, [source])
    results = compute(source, **given)
    store(results, output, format, report)
    if as_json:
        tables = {
            name: table.to_dicts()
            for name in _AS_JSON
            if (table := getattr(results, name)) is not None
        }
        print_json({"folder": str(output), **tables, "warnings": results.manifest["warnings"]})
    else:
        print_results(results, output, report)


@click.command()
@click.argument("folder", type=PATH)
def report(folder: Path) -> None:
    """Add report.html and figures to a result folder."""
    from rqstats.report.folder import REPORT, add_report

    add_report(folder)
    echo(str(folder / REPORT))


COMMANDS = (compare, fit, predict, transfer, run, infer, report)
