"""The commands that make and describe tables."""

from pathlib import Path
from typing import Any

import click

import rqstats
from rqstats.cli import options
from rqstats.cli.options import PATH
from rqstats.cli.printing import echo
from rqstats.core.console import Reporter
from rqstats.core.errors import InputError, count, quoted, suggest
from rqstats.core.options import ReadOptions


@click.command()
@click.argument("folder", type=PATH)
def example(folder: Path) -> None:
    """Copy the two bundled studies into FOLDER, to run and edit."""
    from rqstats.datasets.example import copy_example

    copy_example(folder)
    echo(f"Next: rqstats fit {folder / 'sugar' / 'study.toml'} -o model")


@click.command("import")
@click.argument("paths", nargs=-1, required=True, type=PATH)
@options.output("The spectra table to write, a .parquet file.")
@options.of(ReadOptions)
def import_(paths: tuple[Path, ...], output: Path, **keywords: Any) -> None:
    """Turn instrument files, folders and zips into a spectra table."""
    from rqstats.io.output import write_spectra
    from rqstats.io.replacing import check_not_read
    from rqstats.readers.importing import Importer, extent

    _check_parquet(output)
    given = ReadOptions(**keywords)
    inputs = [*paths, *filter(None, [given.labels, given.axis])]
    check_not_read(output, inputs)
    importer = Importer(Reporter(given.quiet, stream="stdout"), given)
    spectra = importer.read(paths, output)
    write_spectra(spectra, output, inputs)
    files = count(len(importer.files), "file")
    echo(f"Wrote {count(spectra.height, 'spectrum', 'spectra')} to {output}, from {files}.")
    echo(f"Range: {extent(spectra)}.")
    labels = spectra.drop("spectrum_id", "source_file", "wavenumber", "intensity", strict=False)
    said = ", ".join(f"{each.name!r} ({count(each.n_unique(), 'value')})" for each in labels)
    echo(f"Labels: {said or 'none; add them with --from-name or --labels'}.")
    skipped = f"{count(len(importer.skipped), 'file')}, {quoted(importer.skipped)}"
    echo(f"Skipped: {skipped if importer.skipped else 'nothing'}.")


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
@click.argument("study", type=PATH)
@options.output("The spectra table to write, a .parquet file.")
@click.option("--task", help="The task's name, if the study has several.")
@click.option("--split", type=int, help="The split whose train spectra the steps learn from.")
@options.plugins
@options.quiet
def preprocess(study: Path, output: Path, task: str | None, split: int | None, quiet: bool) -> None:
    """Write a task's spectra after its `preprocess` steps."""
    from rqstats.commands.preprocess import write_preprocessed

    _check_parquet(output)
    written = write_preprocessed(study, output, task, split, Reporter(quiet))
    echo(f"Wrote {count(written, 'spectrum', 'spectra')} to {output}.")


def _check_parquet(output: Path) -> None:
    """Refuse a name that does not end with .parquet."""
    if output.suffix.lower() != ".parquet":
        raise InputError(f"{output}: a spectra table is Parquet. End its name with .parquet.")


@click.command()
@click.argument("name", required=False)
def schema(name: str | None) -> None:
    """Print a table's Frictionless schema, or the tables' names."""
    from rqstats.schemas.frictionless import table_schema
    from rqstats.schemas.tables import SCHEMAS

    if name is not None and name not in SCHEMAS:
        raise InputError(f"There is no table {name!r}. {suggest(name, SCHEMAS)}")
    echo("\n".join(SCHEMAS) if name is None else table_schema(name).rstrip())


COMMANDS = (example, import_, dataset, perturb, preprocess, schema)
