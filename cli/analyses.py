"""The commands that compute results, and the report."""

from pathlib import Path
from typing import Any

import click

from rqstats.cli import options
from rqstats.cli.options import PATH
from rqstats.cli.printing import echo, print_json, print_results
from rqstats.core.options import (
    CheckOptions,
    CompareOptions,
    FitOptions,
    InferOptions,
    PredictOptions,
    RunOptions,
    StudyOptions,
    options_of,
)

_NOT_AS_JSON = (  # these are long, or only there for the figures
    *("observations", "ag_shares", "oc_pairs", "responses", "method_scores", "test_predictions"),
    *("stressed_predictions", "clusters", "fits", "example_spectra", "metrics", "outcomes"),
    *("perturbed", "coefficients", "scores"),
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
    _analyse("infer", table, **given)


def _of_a_study(name: str, kind: type[StudyOptions], help: str) -> click.Command:
    """The command of that name, whose one argument is a study file."""

    @click.command(name, help=help)
    @click.argument("study", type=PATH)
    @options.results()
    @options.of(kind)
    @options.plugins
    def command(study: Path, **given: Any) -> None:
        _analyse(name, study, **given)

    return command


run = _of_a_study("run", RunOptions, "Run a whole study, from spectra to verdicts.")
compare = _of_a_study(
    "compare",
    CompareOptions,
    "Find the preprocessing that serves the task best.\n\n"
    "Without a [[method]] in STUDY, forty standard ones are compared.",
)
transfer = _of_a_study(
    "transfer",
    StudyOptions,
    "Test a model on other instruments, and rank the remedies.\n\n"
    "A task's `setup` is the column that names the instrument, site, day or exposure.",
)


@click.command()
@click.argument("paths", metavar="STUDY | SPECTRA...", nargs=-1, required=True, type=PATH)
@options.results("rqstats-model")
@options.of(FitOptions)
@options.plugins
def fit(paths: tuple[Path, ...], **given: Any) -> None:
    """Validate a model, and keep it for `predict`.

    Give a study file; or files, folders and zips as for `import`, with --target and --cluster.
    """
    _analyse("fit", paths[0] if len(paths) == 1 else paths, **given)


@click.command()
@click.argument("model", type=PATH)
@click.argument("spectra", nargs=-1, required=True, type=PATH)
@options.results()
@options.of(PredictOptions, *options_of(PredictOptions).keys() - {"model"})
@options.plugins
def predict(model: Path, spectra: tuple[Path, ...], **given: Any) -> None:
    """Predict new spectra, and say of each whether to trust it.

    MODEL is a folder that `fit` wrote. SPECTRA are files, folders or zips, as for `import`. If
    they carry the targets, the model is validated on them. Statuses do not change the exit status.
    """
    _analyse("predict", spectra, model=model, **given)


@click.command()
@click.argument("spectra", nargs=-1, required=True, type=PATH)
@options.results()
@options.of(CheckOptions)
@options.plugins
def check(spectra: tuple[Path, ...], **given: Any) -> None:
    """Tell from a check sample whether the instrument is still fit.

    SPECTRA are files, folders or zips, as for `import`. The label `day` names the occasions;
    without it each file is one. The exit status is 1 if the last day's verdict is stop, or if it
    is not that standard.
    """
    _analyse("check", spectra, **given)


def _analyse(
    name: str, source: Any, output: Path, format: str, report: bool, as_json: bool, **given: Any
) -> None:
    """Check the output's place, compute, store the results, and print them."""
    from rqstats.commands.record import command_named
    from rqstats.report.folder import check_folder, store
    from rqstats.schemas.result_tables import RESULT_TABLES

    command = command_named(name)
    if "cache" in given:
        given["cache"] = options.cache_folder(output, given["cache"], given.pop("no_cache"))
    paths = [
        given[key]
        for key, option in options_of(command.options).items()
        if option.metadata["is_path"]
    ]
    check_folder(
        output,
        command,
        given,
        [*([source] if isinstance(source, Path) else source), *filter(None, paths)],
    )
    results = command.compute(source, **given)
    store(results, output, format, report)
    if as_json:
        shown = {name: getattr(results, name) for name in RESULT_TABLES if name not in _NOT_AS_JSON}
        tables = {name: table.to_dicts() for name, table in shown.items() if table is not None}
        print_json({"folder": str(output), **tables, "warnings": results.manifest["warnings"]})
    else:
        print_results(results, output, report)
    if command.failures(results):
        raise click.exceptions.Exit(1)


@click.command()
@click.argument("folder", type=PATH)
def report(folder: Path) -> None:
    """Add report.html and figures to a result folder."""
    from rqstats.report.folder import REPORT, add_report

    add_report(folder)
    echo(str(folder / REPORT))


COMMANDS = (compare, fit, predict, check, transfer, run, infer, report)
