"""The spectra of a command that takes either a table or files."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from rqstats.core.console import Reporter
from rqstats.core.errors import some
from rqstats.core.options import ReadOptions
from rqstats.io.files import file_digest, path_text
from rqstats.io.spectra_table import checked_spectra
from rqstats.io.table import read_table
from rqstats.readers.importing import Importer, Use, labelled, path_list


@dataclass(frozen=True)
class Given:
    name: str  # for messages
    table: pl.DataFrame
    paths: list[Path]  # of all that was read
    digests: dict[str, str]


def given_spectra(
    source: Any, reporter: Reporter, options: ReadOptions, use: Use | None = None
) -> Given:
    """With the labels that the options add. Files may be put to a `use`, as by `Importer`."""
    if hasattr(source, "columns"):
        table = labelled(checked_spectra(read_table(source, (), "The spectra")), options, reporter)
        return _given("The spectra", table, [], {}, options)
    digests: dict[str, str] = {}
    table = Importer(reporter, options, use=use, digests=digests).read(paths := path_list(source))
    return _given(some(paths), table, paths, digests, options)


def _given(
    name: str, table: pl.DataFrame, paths: list[Path], digests: dict[str, str], options: ReadOptions
) -> Given:
    """With the files of the labels and of the axis."""
    others = [
        Path(each) for each in (options.labels, options.axis) if isinstance(each, str | PathLike)
    ]
    digests |= {path_text(str(path)): file_digest(path) for path in others if path.is_file()}
    return Given(name, table, paths + others, digests)
