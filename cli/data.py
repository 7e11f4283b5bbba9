"""The commands that make and describe tables."""

from pathlib import Path
from typing import Any

import click

import rqstats
from rqstats.cli import options
from rqstats.cli.options import PATH
from rqstats.cli.printing import echo
from rqstats.console import Reporter
from rqstats.errors import InputError, count, quoted, suggest


@click.command()
@click.argument("folder", type=PATH)
def example(folder: Path) -> None:
    """Copy the bundled study into FOLDER, to run and edit."""
    from rqstats.study.example import copy_example

    copy_example(folder)
    echo(f"Next: rqstats run {folder / 'study.toml'}")


@click.command("import")
@click.argument("paths", nargs=-1, required=True, type=PATH)
@options.output("The spectra table to write, a .parquet file.")
@click.option("--labels", type=PATH, help="A table of labels to join.")
@click.option("--from-name", metavar="PATTERN", help="Columns from file names: '{patient}_*'.")
@click.option("--laser-nm", type=float, help="The laser line, for axes in nm.")
@click.option("--intensity-column", help="A column's name or number, or a pattern with *.")
@click.option("--spectra-in", type=click.Choice(["rows", "columns"]), help="For a wide table.")
@options.quiet
def import_(
    paths: tuple[Path, ...],
    output: Path,
    labels: Path | None,
    from_name: str | None,
    quiet: bool,
    **choices: Any,
) -> None:
    """Turn instrument files, folders and zips into a spectra table."""
    from rqstats.io.instruments.found import Choices
    from rqstats.io.output import whole_file
    from rqstats.io.spectra import import_spectra

    if output.suffix.lower() != ".parquet":
        raise InputError(f"{output}: a spectra table is Parquet. End its name with .parquet.")
    if output.resolve() in [path.resolve() for path in (*paths, labels) if path]:
        raise InputError(f"{output} is also an input. Choose another name with -o.")
    report = Reporter(quiet, stream="stdout")
    spectra = import_spectra(paths, report, Choices(**choices), labels, from_name, output)
    with whole_file(output) as path:
        spectra.write_parquet(path)
    columns = quoted(spectra.drop("wavenumber", "intensity").columns)
    echo(f"Wrote {count(spectra.height, 'spectrum', 'spectra')} to {output}, with {columns}.")


@click.command()
@click.argument("name", type=click.Choice(["sugar", "rruff", "bacteria"]))
@click.argument("source", nargs=-1, type=PATH)
@options.output("The folder for spectra.parquet and study.toml.")
@options.quiet
def dataset(name: str, source: tuple[Path, ...], output: Path, quiet: bool) -> None:
    """Prepare one of the paper's data sets and its study.

    SOURCE is the official archive or its unpacked folder. Without one, it is downloaded.
    """
    from rqstats.datasets import write_dataset

    write_dataset(name, source, output, Reporter(quiet))


@click.command()
@click.argument("study", type=PATH)
@options.output("The folder to write.")
@options.format("The tables' format.")
@options.plugins
@options.quiet
def perturb(study: Path, output: Path, format: str, quiet: bool) -> None:
    """Write splits and perturbed spectra for a model outside Python."""
    rqstats.perturb(study, output, format=format, quiet=quiet)
    echo(f"Wrote {output}. conditions.{format} lists its tables of spectra.")


@click.command()
@click.argument("name", required=False)
def schema(name: str | None) -> None:
    """Print a table's Frictionless schema, or the tables' names."""
    from rqstats.schemas.frictionless import table_schema
    from rqstats.schemas.tables import MODELS

    if name is not None and name not in MODELS:
        raise InputError(f"There is no table {name!r}. {suggest(name, MODELS)}")
    echo("\n".join(MODELS) if name is None else table_schema(name).rstrip())


COMMANDS = (example, import_, dataset, perturb, schema)
