"""Spectra as instruments and spreadsheets save them."""

from rqstats.errors import InputError, quoted
from rqstats.io.cells import frame_cells, read_sheets
from rqstats.io.files import File
from rqstats.io.instruments.formats import READERS
from rqstats.io.instruments.found import Choices, Found, in_raman_shift
from rqstats.io.instruments.text import read_cells
from rqstats.io.table import TYPED_SUFFIXES, UserTable

_TEXT = (".txt", ".csv", ".tsv", ".tab", ".asc", ".dat", ".dpt", ".prn", ".xy", ".rruff", ".xlsx")
SUFFIXES = (*_TEXT, *READERS, *TYPED_SUFFIXES)


def read_instrument_file(file: File, typed: UserTable | None, choices: Choices) -> Found:
    """`typed` is the file's table, if its format has types."""
    if file.suffix in READERS:
        return in_raman_shift(READERS[file.suffix](file.read()), choices)
    sheets = read_sheets(file) if typed is None else {"": frame_cells(typed.frame)}
    if len(sheets) > 1:
        raise InputError(f"sheets {quoted(sheets)} could each hold spectra. Save one on its own.")
    [cells] = sheets.values()
    return in_raman_shift(read_cells(cells, choices), choices)
