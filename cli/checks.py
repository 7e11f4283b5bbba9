"""The commands that exit 1 when a check fails."""

import sys
from dataclasses import asdict
from pathlib import Path

import click

import rqstats
from rqstats.cli import options
from rqstats.cli.options import PATH
from rqstats.cli.printing import echo, print_json, print_table
from rqstats.console import Reporter
from rqstats.errors import InputError, count, some
from rqstats.options import Options


@click.command()
@click.argument("paths", nargs=-1, required=True, type=PATH)
@options.reference
@options.columns
@options.plugins
@options.as_json
def validate(
    paths: tuple[Path, ...], reference: str, columns: dict[str, str], as_json: bool
) -> None:
    """Check tables, study and batch files, and result folders."""
    from rqstats.study import validate as checks

    outcomes = []
    for path in paths:
        reporter, valid = Reporter(quiet=True), True
        try:
            message = checks.validate(path, Options(reference), columns, reporter)
        except InputError as error:
            message, valid = str(error), False
        outcomes.append(
            {"path": str(path), "valid": valid, "message": message, "warnings": reporter.warnings}
        )
        if not as_json:
            echo(f"ok      {path}: {message}" if valid else f"FAILED  {message}")
    all_valid = all(one["valid"] for one in outcomes)
    if as_json:
        print_json({"valid": all_valid, "paths": outcomes})
    sys.exit(0 if all_valid else 1)


@click.command()
@click.argument("file", type=PATH)
@options.output("The folder that gets a result folder for each job.", "rqstats-results")
@click.option("--junit", type=PATH, help="Write the outcomes as JUnit XML.")
@options.plugins
@options.cache
@options.quiet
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
    from rqstats.study.batch import Batch
    from rqstats.study.junit import write_junit

    outcomes = []
    for one in Batch(file).run(
        output, options.cache_folder(output, cache, no_cache), Reporter(quiet)
    ):
        outcomes.append(one)
        if not as_json:
            said = one.error or "; ".join(one.failures) or one.folder
            echo(f"{'ok    ' if one.passed else 'FAILED'}  {one.name}: {said}")
    if junit:
        write_junit(outcomes, junit)
    passed = all(one.passed for one in outcomes)
    if as_json:
        print_json(
            {"passed": passed, "jobs": [asdict(one) | {"passed": one.passed} for one in outcomes]}
        )
    sys.exit(0 if passed else 1)


@click.command()
@click.argument("folder", type=PATH)
@options.flag("--quick", "Check all estimates, but only the first 50 draws and 2,000 flips.")
@options.quiet
def crosscheck(folder: Path, quick: bool, quiet: bool) -> None:
    """Recompute a result folder in R, and compare."""
    check = rqstats.crosscheck(folder, quick=quick, quiet=quiet)
    rows = [[name, f"{size:,}", f"{gap:.1e}"] for name, size, gap in check.differences.rows()]
    print_table("R against the stored tables", ["Quantity", "Values", "Largest difference"], rows)
    echo(check.coverage)
    if not check.passed:
        echo(
            f"FAILED in {count(len(check.failures), 'value')}:\n  "
            + some(check.failures, separator="\n  ")
        )
        sys.exit(1)
    echo("R agrees, to 1e-9 x max(1, |value|).")


COMMANDS = (validate, batch, crosscheck)
