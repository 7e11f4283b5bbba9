"""Decide whether a table's spectra lie in rows or in columns."""

import numpy as np

from rqstats.core.arrays import Floats, Ints
from rqstats.core.errors import InputError
from rqstats.io.cells import Cells
from rqstats.readers.found import Choices, Found
from rqstats.readers.text import truematch
from rqstats.readers.text.bare import NO_AXIS, is_bare, read_bare
from rqstats.readers.text.block import Block, find_block
from rqstats.readers.text.columns import read_columns
from rqstats.readers.text.headings import find_columns
from rqstats.readers.text.rows import AxisRow, find_axis_row, read_rows
from rqstats.readers.text.shapes import NARROWEST_CM, counts_up, is_monotonic, jitters
from rqstats.readers.vocabulary import axis_rank

_FEWEST_POINTS = 8
_LABSPEC = ("#AxisType[2]", "#Acq. time")


def read_cells(cells: Cells, choices: Choices) -> Found:
    """The spectra of a table in any layout, or an error that names the ambiguity."""
    if truematch.is_truematch(cells):
        return truematch.read(cells)
    if choices.axis is not None:
        return read_bare(find_block(cells, fewest=1), choices.axis, choices)
    block = find_block(cells)
    across = find_axis_row(block)
    down = find_columns(block)
    if choices.spectra_in == "rows" and across is None:
        raise InputError(
            "no row holds an ascending or descending axis. Leave out --spectra-in rows."
        )
    if is_bare(block, across, down):
        raise InputError(NO_AXIS)
    if across is None or choices.spectra_in == "columns":
        return read_columns(block, down, choices)
    places = cells.positions(down.rows, down.axis)
    named = axis_rank(down.headings[down.axis]) is not None
    is_map = any(line.startswith(_LABSPEC) for line in block.remarks()) and not across.headings[0]
    if choices.spectra_in == "rows" or is_map or block.is_word[places].mean() > 0.5:
        return read_rows(block, across, choices)
    column = block.values[places]
    in_rows = _could_be_axis(across.axis)
    in_columns = is_monotonic(column) and _could_be_axis(column)
    if (not in_rows and (in_columns or is_monotonic(column))) or (named and not counts_up(column)):
        return read_columns(block, down, choices)
    if not in_columns or _is_series(block, across, down.rows, column):
        return read_rows(block, across, choices)
    raise InputError(
        f"both row {cells.lines[across.row]} and the first column could be the axis. "
        "Say which with --spectra-in rows or --spectra-in columns."
    )


def _is_series(block: Block, across: AxisRow, rows: Ints, column: Floats) -> bool:
    """Whether the first column holds times or positions, and so is not the axis."""
    has_empty_corner = not across.headings[0]
    if has_empty_corner and jitters(column) and not jitters(across.axis):
        return True
    # Times and positions start from 0, and the bands that all spectra share lie along the axis.
    values = np.nan_to_num(block.values[block.cells.positions(rows[:, None], across.columns)])
    # Second differences, since a series may bleach or drift as fast as a band rises.
    along_row, along_column = (np.diff(values.mean(axis=side), 2).std() for side in (0, 1))
    if has_empty_corner and column[0] == 0:  # as Horiba writes; its axis may cross the laser line
        return bool(along_row > (1 if across.axis.min() else 3) * along_column)
    return bool(np.nanmin(column) <= 0 < across.axis.min() and along_row > 3 * along_column)


def _could_be_axis(values: Floats) -> bool:
    """Whether these are enough numbers, far enough apart, and no mere count."""
    wide = np.nanmax(values) - np.nanmin(values) >= NARROWEST_CM
    return len(values) >= _FEWEST_POINTS and bool(wide) and not counts_up(values)
