"""The spectra of a command that takes either a table or files."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from rqstats.core.console import Reporter
from rqstats.core.errors import some
from rqstats.core.options import ReadOptions
from rqstats.io.spectra_table import checked_spectra
from rqstats.io.table import read_table
from rqstats.readers.importing import import_spectra, labelled, path_list


@dataclass(frozen=True)
class Given:
    name: str  # for messages
    table: pl.DataFrame
    paths: list[Path]  # of all that was read
    digests: dict[str, str]


def given_spectra(source: Any, reporter: Reporter, options: ReadOptions) -> Given:
    """With the labels that the options add."""
    beside = [
        Path(each) for each in (options.labels, options.axis) if isinstance(each, str | PathLike)
    ]
    if hasattr(source, "columns"):
        table = checked_spectra(read_table(source, (), "The spectra"))
        return Given("The spectra", labelled(table, options, reporter), beside, {})
    paths = path_list(source)
    return Given(some(paths), import_spectra(paths, reporter, options), paths + beside, {})
