"""The block of numbers in a text export, between its header lines and its footer."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from rqstats.core.arrays import Bools, Floats, Ints
from rqstats.core.errors import InputError, some
from rqstats.io.cells import Cells
from rqstats.io.numbers import AMBIGUOUS, doubtful, is_missing, to_numbers
from rqstats.readers.vocabulary import stated_unit


@dataclass(frozen=True)
class Block:
    """A table's cells, and which of its rows hold the data."""

    cells: Cells
    values: Floats  # of every cell; NaN where it is no number
    is_word: Bools
    rows: Ints  # from the first row of numbers to the last, without comments

    def numbers(self, rows: Ints, columns: Ints, axis_row: pl.Series | None = None) -> Floats:
        """NaN where a cell is blank or NA. Anything else that is no number is refused.

        The series lie in the columns or, under an `axis_row`, in the rows.
        """
        places = self.cells.positions(rows[:, None], columns)
        numbers = self.values[places]
        text = self.cells.text.gather(places.ravel())
        self._refuse(
            rows, places, self.is_word[places] | np.isinf(numbers), "is no number. Correct it"
        )
        if axis_row is None:
            doubts = doubtful(text, np.tile(columns, len(rows)))
        else:
            doubts = doubtful(text.append(axis_row), np.repeat([*rows, -1], len(columns)))
            if doubts[places.size :].any():
                raise InputError(f"the axis above row {self.cells.lines[rows[0]]} {AMBIGUOUS}.")
        self._refuse(
            rows, places, doubts[: places.size].to_numpy().reshape(places.shape), AMBIGUOUS
        )
        return numbers

    def _refuse(self, rows: Ints, positions: Ints, faulty: Bools, problem: str) -> None:
        """Raise an error that quotes the `faulty` cells, if there are any."""
        if faulty.any():
            lines = self.cells.lines
            text = self.cells.text
            places = (
                f"row {lines[rows[row]]} ({text[int(positions[row, column])][:40]!r})"
                for row, column in np.argwhere(faulty)
            )
            raise InputError(f"a cell in {some(places, int(faulty.sum()))} {problem}.")

    def remarks(self) -> list[str]:
        """The lines before and after the numbers."""
        rows = [*range(self.rows[0])[:500], *range(self.rows[-1] + 1, len(self.cells))[:500]]
        return [" ".join(self.cells.row(row)[:20]) for row in rows]

    def stated_unit(self, axis: Floats) -> str | None:
        """The axis's unit, if the lines around the numbers give it."""
        return stated_unit(self.remarks(), float(np.nanmin(axis)), float(np.nanmax(axis)))

    def footer(self) -> list[str]:
        """A note on the rows after the numbers, if there are any but comments."""
        after = np.arange(self.rows[-1] + 1, len(self.cells))
        after = after[~_is_comment(self.cells.column(after, 0))]
        return [f"text after the data in row {some(self.cells.lines[after])}"] if len(after) else []


def find_block(cells: Cells, fewest: int = 2) -> Block:
    """The table's rows of data, each of which holds `fewest` numbers or more."""
    values = to_numbers(cells.text).to_numpy()
    is_word = np.isnan(values) & ~is_missing(cells.text).to_numpy()
    numbers, words = (
        np.add.reduceat(mask, cells.starts[:-1], dtype=np.int64)
        for mask in (~np.isnan(values), is_word)
    )
    if not (numbers >= fewest).any():
        raise InputError(
            "no row holds two numbers, an axis value and an intensity. Export the spectra as text "
            "with a comma, semicolon or tab between the values, and no spaces inside them. If "
            "the axis is in another file, give that with --axis."
        )
    # The data have the commonest pattern of numbers and words; neighbouring rows of numbers join.
    patterns, pattern, times = np.unique(
        np.column_stack([numbers, words]), axis=0, return_inverse=True, return_counts=True
    )
    usual = np.argmax(times * patterns[:, 0] * (patterns[:, 0] >= fewest))
    first, last = np.flatnonzero(pattern == usual)[[0, -1]]
    opens_with_number = ~np.isnan(values[cells.starts[:-1]])
    joins = (numbers >= max(fewest, patterns[usual, 0] / 2)) | (opens_with_number & (words <= 1))
    while first > 0 and joins[first - 1]:
        first -= 1
    last = max(last, np.flatnonzero(joins)[-1])
    rows = np.arange(first, last + 1)
    comments = _is_comment(cells.column(rows, 0)) & ~joins[rows]
    return Block(cells, values, is_word, rows[~comments])


def _is_comment(first_cells: pl.Series) -> Bools:
    """Which rows start with #."""
    return first_cells.str.starts_with("#").to_numpy()
