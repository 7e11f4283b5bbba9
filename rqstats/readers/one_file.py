"""One file of any format, as checked spectra tables."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from rqstats.core.console import Reporter
from rqstats.core.errors import InputError, quoted, within
from rqstats.io.cells import frame_cells, read_sheets
from rqstats.io.files import File
from rqstats.io.spectra_table import SPECTRUM_COLUMNS, Rejects, checked_spectra, spectra_frame
from rqstats.io.table import TYPED_SUFFIXES, UserTable, from_frame, normal, read_typed, slices
from rqstats.readers.formats import format_of, read_format, why_unread
from rqstats.readers.found import Choices, Found, NotSpectra
from rqstats.readers.labels import typed
from rqstats.readers.listing import is_only_numbered
from rqstats.readers.text.layouts import read_cells
from rqstats.readers.units import in_raman_shift
from rqstats.readers.vendor.r_objects import read_object

_TABLE = "a spectra table"
_SPECTRA_A_PART = 4_000  # so that a large map is never held whole as a table


class Part(NamedTuple):
    """Some of a file's spectra."""

    table: pl.DataFrame
    how: str
    share: float  # of the file
    found: Found | None = None  # all that the reader found, before any change of unit


def read_file(
    file: File, choices: Choices, reporter: Reporter, rejects: Rejects | None, in_parts: bool
) -> Iterator[Part]:
    """The file's spectra, whole or `in_parts`."""
    stored = read_typed(file, lazily=in_parts) if file.suffix in TYPED_SUFFIXES else None
    if isinstance(stored, pl.LazyFrame):
        for frame, share in slices(file, stored, _SPECTRA_A_PART):
            yield Part(checked_spectra(from_frame(file.place, frame), rejects), _TABLE, share)
        return
    table = from_frame(file.place, stored) if hasattr(stored, "columns") else None
    if table is not None and any(dtype.is_nested() for dtype in table.frame.dtypes):
        yield Part(checked_spectra(table, rejects), _TABLE, 1)
        return
    with within(file.place):
        found = _found(file, stored, table, choices)
    if found.left_out:
        reporter.warn(f"{file.place}: left out {'; '.join(found.left_out)}.")
    labels = _labels(file, found)
    size = _SPECTRA_A_PART if in_parts else max(1, labels.height)
    for start in range(0, max(1, labels.height), size):
        with within(file.place):
            some = found.take(slice(start, start + size))
            some = in_raman_shift(
                some, choices, lambda said: reporter.warn(f"{file.place}: {said}")
            )
        its_labels = labels.slice(start, size)
        frame = spectra_frame(its_labels["spectrum_id"].to_list(), some.axes, some.intensities)
        rows = np.arange(start, start + frame.height) + 1
        table = UserTable(file.place, frame.hstack(its_labels.drop("spectrum_id")), rows)
        yield Part(checked_spectra(table, rejects), some.how, frame.height / labels.height, found)


def _found(file: File, stored: Any, table: UserTable | None, choices: Choices) -> Found:
    """The file's spectra, by the reader of its format. `stored` is what a typed file holds."""
    if why := why_unread(file.suffix):
        raise NotSpectra(why)
    if stored is not None:
        return (
            read_cells(frame_cells(table.frame), choices) if table else read_object(stored, choices)
        )
    if (format := format_of(file.suffix)) and not is_only_numbered(file):
        return read_format(format, file.read(), choices)
    sheets = read_sheets(file, choices.encoding)
    if len(sheets) > 1:
        raise InputError(f"sheets {quoted(sheets)} could each hold spectra. Save one on its own.")
    return read_cells(next(iter(sheets.values())), choices)


def _labels(file: File, found: Found) -> pl.DataFrame:
    """Each spectrum's id, from the file's name if need be, its file and its labels."""
    stem = file.plain_name.stem
    size = len(found.axes)
    ids = found.names or (
        [stem] if size == 1 else [f"{stem}_{number + 1}" for number in range(size)]
    )
    frame = pl.DataFrame([pl.Series("spectrum_id", ids, pl.String)])
    return frame.with_columns(source_file=pl.lit(str(file.name))).with_columns(
        typed(column) for column in found.labels if normal(column.name) not in SPECTRUM_COLUMNS
    )
