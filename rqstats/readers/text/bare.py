"""Matrices without an axis, as most published data sets come, and the file that has it."""

import io
import re
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from rqstats.core.arrays import Ints
from rqstats.core.errors import InputError, blame, within
from rqstats.io.cells import read_sheets
from rqstats.io.files import on_disk
from rqstats.readers.found import Choices, Found, GivenAxis, own_names
from rqstats.readers.text.block import Block, find_block
from rqstats.readers.text.headings import Columns
from rqstats.readers.text.rows import AxisRow, label_column
from rqstats.readers.text.shapes import (
    counts_up,
    is_axis_like,
    is_monotonic,
    leading_labels,
    one_way_share,
)
from rqstats.readers.vocabulary import axis_rank, unit_in

NO_AXIS = (
    "this matrix has no axis: neither a row nor a column holds the Raman shifts. Give the file "
    "that has them with --axis."
)
_NARROWEST = 8  # columns; a long table has fewer


def is_bare(block: Block, across: AxisRow | None, down: Columns) -> bool:
    """Whether a wide table has at most a count of its rows or columns where an axis would be."""
    if len(down.headings) < _NARROWEST or axis_rank(down.headings[down.axis]) is not None:
        return False
    column = block.values[block.cells.positions(down.rows, down.axis)]
    runs_one_way = one_way_share(column) >= 0.9
    has_row = across is not None and not counts_up(across.axis)
    return not has_row and (not runs_one_way or (across is not None and counts_up(column)))


def read_axis(source: Any, encoding: str | None) -> GivenAxis:
    """From numbers, or from a file that holds one row or column of them."""
    unit = None
    is_file = isinstance(source, str | PathLike)
    file = on_disk(Path(source)) if is_file else None
    with within(f"--axis {source}" if is_file else "axis"), blame("it must hold numbers"):
        table: Any
        if file is None:
            table = np.asarray(source, np.float64)
        elif file.suffix == ".npy":
            table = np.load(io.BytesIO(file.read()), allow_pickle=False).astype(np.float64)
        else:
            block = find_block(next(iter(read_sheets(file, encoding).values())), fewest=1)
            rows, columns = _numbers_of(block)
            table = block.numbers(rows, columns)
            unit = unit_in(" ".join(block.remarks()))
        values = np.squeeze(table)
        if values.ndim != 1 or not np.isfinite(values).all() or not is_monotonic(values):
            raise InputError("it must hold one row or column of numbers that ascend or descend.")
    return GivenAxis(values, unit)


def _numbers_of(block: Block) -> tuple[Ints, Ints]:
    """The rows and columns of numbers, without those that only count the others."""
    cells = block.cells
    rows = block.rows
    columns = np.arange(cells.widths[rows].max())
    first = block.values[cells.positions(rows[:1], columns)]
    first = first[~np.isnan(first)]
    below = block.values[cells.positions(rows[:12], columns[-1])]
    is_lone_heading = len(first) == 1 and leading_labels(below) == 1  # pandas calls a column 0
    if len(rows) > 1 and (counts_up(first) or is_lone_heading):
        rows = rows[1:]
    places = cells.positions(rows[:, None], columns)
    is_number = (~np.isnan(block.values[places])).mean(axis=0) > 0.5
    is_number[0] &= len(columns) == 1 or not counts_up(block.values[places[:, 0]])
    return rows, columns[is_number]


def read_bare(block: Block, axis: GivenAxis, choices: Choices) -> Found:
    """The spectra lie along the side that is as long as the axis."""
    cells = block.cells
    points = len(axis.values)
    rows, columns = _numbers_of(block)
    width = int(cells.widths[rows].max())
    above = cells.row(int(rows[0]) - 1) if rows[0] else []
    headings = (
        ([""] * (width - len(above)) + above)[:width] if len(above) >= width - 1 else [""] * width
    )
    # Label columns of numbers show by their headings: those of the points differ only in digits.
    stems = np.array([re.sub(r"[\d.]+", "", headings[column]) for column in columns])
    alike = next(
        (columns[stems == stem] for stem in set(stems) if (stems == stem).sum() == points), None
    )
    in_rows = alike is not None and choices.spectra_in != "columns"
    in_columns = len(rows) == points and choices.spectra_in != "rows"
    if in_rows and in_columns:
        raise InputError("it is square. Say with --spectra-in rows or columns how the spectra lie.")
    if not in_rows and not in_columns:
        raise InputError(
            f"it has {len(rows):,} rows and {len(columns):,} columns of numbers, but --axis has "
            f"{points:,} points. Give the axis of these spectra."
        )
    if alike is not None and in_rows:
        x = block.numbers(rows, alike)
        others = np.setdiff1d(range(width), alike).tolist()
        labels = [
            label_column(column, headings[column], cells.column(rows, column)) for column in others
        ]
    else:
        x = block.numbers(rows, columns).T
        is_headed = len(headings) > 1 and all(headings[1:])
        labels = [pl.Series("name", [headings[column] for column in columns])] if is_headed else []
    if any(map(is_axis_like, x)) and not all(map(is_axis_like, x)):
        raise InputError("it has an axis of its own. Leave out --axis.")
    how = f"a spectrum a {'row' if in_rows else 'column'}, on the given axis"
    spectra = ((axis.values, row) for row in x)
    return Found.of(
        spectra, axis.unit, how, names=own_names(labels), labels=labels, left_out=block.footer()
    )
