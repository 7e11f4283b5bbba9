"""The headings of a table whose axis lies in a column, and which column that is."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from rqstats.core.arrays import Ints
from rqstats.core.errors import InputError
from rqstats.io.numbers import to_numbers
from rqstats.io.table import is_row_names
from rqstats.readers import vocabulary
from rqstats.readers.text.block import Block
from rqstats.readers.text.shapes import counts_up, leading_labels
from rqstats.readers.vocabulary import axis_rank, means


@dataclass(frozen=True)
class Columns:
    """The rows of data, their headings, and the place of the axis's column."""

    rows: Ints
    headings: list[str]  # blank where there are none
    units: list[str]  # from a row of their own
    axis: int

    def title(self, column: int) -> str:
        """The column's heading, or else its number."""
        return self.headings[column] or f"column {column + 1}"

    def unit(self, column: int) -> str | None:
        """The unit that the column's heading names or implies."""
        return vocabulary.unit_in(f"{self.headings[column]} {self.units[column]}".strip())


def find_columns(block: Block) -> Columns:
    """How the block reads if its axis lies in a column."""
    cells = block.cells
    rows = block.rows
    width = int(np.bincount(cells.widths[rows]).argmax())
    top = int(rows[0])
    first, last = (cells.positions(rows[[place]], np.arange(width)) for place in (0, -1))
    if len(rows) > 1 and (
        block.is_word[first[0]] > block.is_word[last[0]]
        or (not cells.row(top)[0] and cells.row(int(rows[-1]))[0])
        or counts_up(block.values[first])
        or leading_labels(block.values[cells.positions(rows[:12], 0)]) == 1
    ):  # numbers as headings
        top = top + 1
        rows = rows[1:]
    if _is_damaged_data(block, top - 1, width):
        top -= 1
        rows = np.r_[top, rows]
    headings = _headings(block, top - 1, width)
    units = [""] * len(headings)
    if any(means(vocabulary.UNIT, heading) for heading in headings) and any(
        _headings(block, top - 2, width)
    ):
        units = headings
        headings = _headings(block, top - 2, width)
    ranks = {
        place: rank
        for place, heading in enumerate(headings)
        if (rank := axis_rank(heading)) is not None
    }
    axis = min(ranks, key=ranks.__getitem__) if ranks else _unnamed_axis(block, rows, headings)
    return Columns(rows, headings, units + [""] * len(headings), axis)


def _is_damaged_data(block: Block, row: int, width: int) -> bool:
    """Whether the row looks like headings, but is data with some faulty cell."""
    # A row with numbers under the axis's heading is data, however much it looks like headings.
    above, here = (_headings(block, line, width) for line in (row - 1, row))
    return (
        any(axis_rank(heading) is not None for heading in above)
        and all(axis_rank(heading) is None for heading in here)
        and to_numbers(pl.Series(above)).is_null().all()
        and to_numbers(pl.Series(here)).is_not_null().any()
    )


def _headings(block: Block, row: int, width: int) -> list[str]:
    """The row's cells as headings; blanks if it cannot be the header."""
    names = block.cells.row(row) if row >= 0 else []
    if len(names) > width == sum(map(bool, names)):  # Renishaw doubles the tabs in its header
        names = list(filter(None, names))
    elif len(names) == width - 1 > 1:  # R's row names have no heading
        names = ["", *names]
    is_setting = bool(names) and (
        "=" in names[0] or names[0].endswith(":") or "laser" in names[0].lower()
    )
    return (
        [name.lstrip("# ") for name in names]
        if len(names) >= width and not is_setting
        else [""] * width
    )


def _unnamed_axis(block: Block, rows: Ints, headings: list[str]) -> int:
    """The first column, unless that numbers the rows or repeats, as a long table's key does."""
    first = block.values[block.cells.positions(rows, 0)]
    if len(headings) > 2 and (np.isnan(first).all() or len(np.unique(first)) <= len(rows) / 3):
        return len(headings) - 2
    return int(
        len(headings) > 2 and any(headings) and is_row_names(headings[0]) and counts_up(first)
    )


def refuse_split_decimals(block: Block, table: Columns) -> None:
    """Refuse a table whose separator seems to be its decimal mark too."""
    # With a comma for both marks, each number falls into two whole ones.
    cells = block.cells
    rows = table.rows[:2000]
    width = int(cells.widths[rows].max())
    above = max(int(rows[0]) - 1, 0)
    text = cells.text.gather(cells.positions(rows[:, None], np.arange(width)).ravel())
    if (
        cells.separator != ","
        or width < 3
        or not text.str.contains(r"^(-?\d+([eE][+-]?\d+)?)?$").all()
    ):
        return
    names = cells.row(above)
    headed = len(names) > 1 and any(axis_rank(heading) is not None for heading in names)
    if headed and len(names) + counts_up(block.values[cells.positions(rows, 0)]) >= width:
        return
    zeros = text.str.contains(r"^0\d").to_numpy().reshape(-1, width)[:, 1:].any()
    lengths = text.str.len_chars().to_numpy().reshape(-1, width)
    tenths = width % 2 == 0 and len(rows) >= 8 and lengths[:, 1::2].max() == 1 < lengths[:, 2].max()
    if headed or zeros or tenths:
        raise InputError(
            f"row {cells.lines[rows[0]]} is ambiguous: a comma seems to be both the separator and "
            "the decimal mark. Export it with decimal points, or with semicolons or tabs between "
            "the values. If these are whole numbers, give --intensity-column '*'."
        )
