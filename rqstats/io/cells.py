"""The cells of a text file or a worksheet, with the row numbers that the user sees."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from typing import Any

import numpy as np
import polars as pl

from rqstats.core import limits
from rqstats.core.arrays import Ints
from rqstats.core.errors import InputError, blame
from rqstats.core.limits import check_limit
from rqstats.io.files import File, unpacked_size

_WORKBOOKS = (".xlsx", ".xlsm")
_BATCH_CELLS = 2**18


@dataclass(frozen=True)
class Cells:
    """Rows without their trailing blanks; empty rows are left out. One flat Series saves memory."""

    text: pl.Series
    starts: Ints
    lines: Ints
    separator: str = ""

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def widths(self) -> Ints:
        """The number of cells in each row."""
        return np.diff(self.starts)

    def row(self, row: int) -> list[str]:
        """The cells of one row."""
        return self.text[int(self.starts[row]) : int(self.starts[row + 1])].to_list()

    def positions(self, rows: Ints, column: int | Ints) -> Ints:
        """Where these cells are in `text`; beyond a row's end, its final blank."""
        inside = column < self.widths[rows]
        return np.where(inside, self.starts[rows] + column, len(self.text) - 1)

    def column(self, rows: Ints, column: int) -> pl.Series:
        """One column's cells in these rows; blank where a row is too short."""
        return self.text.gather(self.positions(rows, column))


def read_sheets(file: File, encoding: str | None = None) -> dict[str, Cells]:
    """The worksheets that hold anything. A text file is one sheet without a name."""
    if file.suffix in _WORKBOOKS:
        sheets = _worksheets(file.read())
    else:
        text = decode(file.read(), encoding)
        if "\0" in text[:1000]:
            raise InputError(
                "this is not text, or it is UTF-16 without a mark that says so. Save it as UTF-8 "
                "CSV, or give --encoding utf-16-le."
            )
        separator = _separator(text)
        sheets = {"": replace(_gather(_split(text, separator)), separator=separator)}
    sheets = {name: cells for name, cells in sheets.items() if len(cells)}
    if not sheets:
        raise InputError("the file is empty. Save or export it again.")
    return sheets


def frame_cells(frame: pl.DataFrame, headings: bool = True) -> Cells:
    """A data frame as text, under its column names if it has `headings`."""
    rows = frame.cast(pl.String).fill_null("").iter_rows()
    return _gather(chain([(0, frame.columns)] * headings, enumerate(rows, 1)))


def decode(data: bytes, encoding: str | None = None) -> str:
    """Bytes as text: Unicode or Windows-1252, unless the user names the encoding."""
    from ftfy import guess_bytes

    with blame(f"this is not text in {encoding or 'UTF-16'}. Name its encoding with --encoding"):
        return (data.decode(encoding) if encoding else guess_bytes(data)[0]).removeprefix("\ufeff")


def _separator(text: str) -> str:
    """The character between the cells; a comma if there is no sign of any."""
    from clevercsv import Sniffer

    # Titles and instrument headers do not show the separator; the rows with most digits do.
    lines = [line.strip(" ") for line in islice(io.StringIO(text, newline=None), 500)]
    lines.sort(key=lambda line: -len(re.findall(r"\d", line[:300])) / (len(line[:300]) + 10))
    sample = "\n".join(line[:2000].rstrip("\n") for line in lines[:20] if re.search(r"\w", line))
    with blame("the separator cannot be made out. Save the table as comma-separated text"):
        dialect = Sniffer().sniff(sample, delimiters=list(",;\t |")) if sample else None
    return dialect.delimiter if dialect and dialect.delimiter else ","


def _split(text: str, separator: str) -> Iterator[tuple[int, Sequence[str]]]:
    """Each row's cells, with the number of its first line."""
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"row {line} cannot be read ({error}). Close its quotation marks."
        ) from error


def _worksheets(data: bytes) -> dict[str, Cells]:
    """The cells of each sheet of an xlsx workbook."""
    from openpyxl import load_workbook

    with blame("this xlsx workbook is damaged. Save it again"), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # openpyxl remarks on styles, which hold no data
        size = unpacked_size(zipfile.ZipFile(io.BytesIO(data)))
        check_limit(size, limits.WORKBOOK_BYTES, "unpacked bytes in a workbook")
        book = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        return {sheet.title: _gather(_worksheet_rows(sheet)) for sheet in book.worksheets}


def _worksheet_rows(sheet: Any) -> Iterator[tuple[int, Sequence[str]]]:
    """Each row's number, and its values as text."""
    sheet.reset_dimensions()  # writers often state them wrongly
    cells = 0
    for line, row in enumerate(sheet.iter_rows(values_only=True), 1):
        cells += len(row)
        check_limit(cells, limits.WORKBOOK_CELLS, "cells in a worksheet")
        yield line, ["" if value is None else str(value) for value in row]


def _gather(rows: Iterable[tuple[int, Sequence[str]]]) -> Cells:
    """Numbered rows as `Cells`."""
    parts = []
    starts = [0]
    lines = []
    batch: list[str] = []
    for line, row in rows:
        width = len(row)
        while width and not row[width - 1].strip():
            width -= 1
        if width:
            batch += row[:width]
            starts.append(starts[-1] + width)
            lines.append(line)
        if len(batch) > _BATCH_CELLS:
            check_limit(len(lines), limits.ROWS, "rows")
            parts.append(pl.Series(batch, dtype=pl.String))
            batch = []
    text = pl.concat([*parts, pl.Series([*batch, ""], dtype=pl.String)], rechunk=True)
    return Cells(text.str.strip_chars(), np.array(starts), np.array(lines))
