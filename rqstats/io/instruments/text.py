"""Decide whether a table's spectra lie in rows or in columns."""

import numpy as np

from rqstats.arrays import Floats
from rqstats.errors import InputError
from rqstats.io.cells import Cells
from rqstats.io.instruments.block import find_block, is_monotonic
from rqstats.io.instruments.columns import find_columns, read_columns
from rqstats.io.instruments.found import Choices, Found, counts_up
from rqstats.io.instruments.rows import find_axis_row, read_rows
from rqstats.io.instruments.vocabulary import axis_rank

_FEWEST_POINTS = 8
_NARROWEST_CM = 20


def read_cells(cells: Cells, choices: Choices) -> Found:
    block = find_block(cells)
    across, down = find_axis_row(block), find_columns(block)
    if choices.spectra_in == "rows" and across is None:
        raise InputError(
            "no row holds an ascending or descending axis. Leave out --spectra-in rows."
        )
    if across is None or choices.spectra_in == "columns":
        return read_columns(block, down, choices)
    at = cells.positions(down.rows, down.axis)
    named = axis_rank(down.headings[down.axis]) is not None
    is_map = any(line.startswith("#AxisType[2]") for line in block.header_lines())  # Horiba's
    if choices.spectra_in == "rows" or is_map or block.is_word[at].mean() > 0.5:
        return read_rows(block, across)
    column = block.values[at]
    in_rows = _could_be_axis(across.axis)
    in_columns = is_monotonic(column) and _could_be_axis(column)
    if (not in_rows and (in_columns or is_monotonic(column))) or (named and not counts_up(column)):
        return read_columns(block, down, choices)
    if not in_columns:
        return read_rows(block, across)
    raise InputError(
        f"both row {cells.lines[across.row]} and the first column could be the axis. "
        "Say which with --spectra-in rows or --spectra-in columns."
    )


def _could_be_axis(values: Floats) -> bool:
    wide = np.nanmax(values) - np.nanmin(values) >= _NARROWEST_CM
    return len(values) >= _FEWEST_POINTS and bool(wide) and not counts_up(values)
