"""The commands that exit 1 when a check fails."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

import rqstats
from rqstats.cli import options
from rqstats.cli.options import PATH
from rqstats.cli.printing import echo, print_json, print_table
from rqstats.core.console import Reporter
from rqstats.core.errors import InputError, RqstatsError, count, some
from rqstats.core.options import InferOptions, StudyOptions


@click.command()
@click.argument("paths", nargs=-1, required=True, type=PATH)
@options.of(InferOptions, "reference", "columns", "keep_incomplete")
@options.plugins
@options.as_json
def validate(paths: tuple[Path, ...], as_json: bool, **given: Any) -> None:
    """Check tables, study and batch files, and result folders."""
    from rqstats.ci import validate as checks

    outcomes = []
    for path in paths:
        reporter = Reporter(quiet=True)
        valid = True
        try:
            message = checks.validate(path, InferOptions(**given), reporter)
        except InputError as error:
            message = str(error)
            valid = False
        outcomes.append(
            {"path": str(path), "valid": valid, "message": message, "warnings": reporter.warnings}
        )
        if not as_json:
            echo(f"ok      {path}: {message}" if valid else f"FAILED  {message}")
    all_valid = all(outcome["valid"] for outcome in outcomes)
    if as_json:
        print_json({"valid": all_valid, "paths": outcomes})
    sys.exit(0 if all_valid else 1)


@click.command()
@click.argument("file", type=PATH)
@options.output("The folder that gets a result folder for each job.", "rqstats-results")
@click.option("--junit", type=PATH, help="Write the outcomes as JUnit XML.")
@options.plugins
@options.of(StudyOptions, "cache", "quiet")
@options.as_json
def batch(
    file: Path,
    output: Path,
    junit: Path | None,
    cache: Path | None,
    no_cache: bool,
    quiet: bool,
    as_json: bool,
) -> None:
    """Run the jobs of a batch file, and check what they expect."""
    from rqstats.ci.batch import Outcome, run_batch
    from rqstats.ci.junit import write_junit

    def record(outcomes: list[Outcome]) -> None:
        if junit:
            write_junit(outcomes, junit)

    outcomes = []
    record([Outcome(file.name, error="The batch did not finish.")])
    try:
        cache = options.cache_folder(output, cache, no_cache)
        for outcome in run_batch(file, output, cache, Reporter(quiet)):
            outcomes.append(outcome)
            if not as_json:
                said = outcome.error or "; ".join(outcome.failures) or outcome.folder
                echo(f"{'ok    ' if outcome.passed else 'FAILED'}  {outcome.name}: {said}")
    except RqstatsError as error:
        record([*outcomes, Outcome(file.name, error=str(error))])
        raise
    record(outcomes)
    passed = all(outcome.passed for outcome in outcomes)
    if as_json:
        jobs = [
            asdict(outcome) | {"failures": outcome.failures, "passed": outcome.passed}
            for outcome in outcomes
        ]
        print_json({"passed": passed, "jobs": jobs})
    sys.exit(0 if passed else 1)


@click.command()
@click.argument("folder", type=PATH)
@options.flag("--quick", "Check all estimates, but only the first 50 draws and 2,000 flips.")
@options.quiet
def crosscheck(folder: Path, quick: bool, quiet: bool) -> None:
    """Recompute a result folder in R, and compare."""
    check = rqstats.crosscheck(folder, quick=quick, quiet=quiet)
    rows = [[name, f"{size:,}", f"{gap:.1e}"] for name, size, gap in check.differences.rows()]
    if rows:
        print_table(
            "R against the stored tables", ["Quantity", "Values", "Largest difference"], rows
        )
    echo(check.coverage)
    for sentence in check._altered:
        echo(f"FAILED its digest: {sentence}")
    if rows and (values := check.failures[len(check._altered) :]):
        echo(f"FAILED in {count(len(values), 'value')}:\n  " + some(values, separator="\n  "))
    if not check.passed:
        sys.exit(1)
    echo("R agrees, to 1e-9 x max(1, |value|).")


COMMANDS = (validate, batch, crosscheck)
