"""Read spectra a file at a time, without holding them, and without stopping at a faulty one."""

from collections.abc import Callable
from copy import copy
from typing import Any

import polars as pl

from rqstats.core.console import Reporter
from rqstats.core.errors import InputError
from rqstats.core.options import ReadOptions
from rqstats.io.files import File
from rqstats.io.spectra_table import Rejects
from rqstats.readers import importing
from rqstats.readers.found import NotSpectra

# It gets a table, and why its rows without intensities have none, by their ids.
Use = Callable[[pl.DataFrame, dict[str, str]], None]
_FILES_DESCRIBED = 3


def stream_spectra(
    paths: importing.Paths,
    use: Use,
    reporter: Reporter,
    options: ReadOptions,
    output: Any = None,
) -> pl.DataFrame:
    """Give each file's spectra to `use`, and return the ids and labels of all, in that order."""
    given = importing.path_list(paths)
    choices = importing.choices_of(options)
    silent = copy(reporter)
    silent.quiet = True
    files: list[File] = []
    frames = []
    unread = []
    for file in importing.spectrum_files(given, [options.labels, options.axis, output], reporter):
        rejects = Rejects(allowed=None, keeps_rows=True)
        try:
            says = reporter if len(files) < _FILES_DESCRIBED else silent
            frame = importing.read_file(file, choices, says, rejects)
        except InputError as error:
            if isinstance(error, NotSpectra) and file.place not in map(str, given):
                reporter.warn(f"Not read as spectra: {error}")
                continue
            unread.append(str(error))
            rejects.reasons = {file.plain_name.stem: f"it cannot be read: {error}"}
            row = {"spectrum_id": file.plain_name.stem, "source_file": str(file.name)}
            frame = pl.DataFrame([row | {"wavenumber": None, "intensity": None}])
        use(frame, rejects.reasons)
        files.append(file)
        frames.append(frame.drop("wavenumber", "intensity"))
    if len(unread) == len(files):
        importing.refuse_files(given, unread)
    return importing.labelled(files, frames, reporter, options)
