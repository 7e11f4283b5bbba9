"""Tables with the axis in a row, and a spectrum in each later row."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from rqstats.core.arrays import Floats, Ints
from rqstats.core.errors import InputError, quoted, some
from rqstats.io.numbers import to_numbers
from rqstats.io.table import check_distinct, is_row_names
from rqstats.readers import vocabulary
from rqstats.readers.found import Choices, Found, own_names
from rqstats.readers.text import shapes
from rqstats.readers.text.block import Block
from rqstats.readers.text.shapes import is_monotonic, leading_labels


@dataclass(frozen=True)
class AxisRow:
    """A row that holds an axis in some `columns`, and the headings of all columns."""

    row: int
    headings: list[str]
    columns: Ints
    axis: Floats
    corner: str  # the row's own first cell


def find_axis_row(block: Block) -> AxisRow | None:
    """The row at or just above the top of the block that could be an axis."""
    top = int(block.rows[0])
    for row in range(max(top - 2, 0), top + 1):
        below = block.rows[block.rows > row]
        headings = block.cells.row(row)
        if len(below):
            # R and Horiba give no heading to the columns in front of the spectra.
            extra = int(block.cells.widths[below].min()) - len(headings)
            headings = [""] * extra + headings
            values = to_numbers(bare_numbers(headings)).to_numpy()
            columns = np.flatnonzero(np.isfinite(values))
            columns = columns[leading_labels(values[columns]) :]
            columns = columns[: len(columns) - leading_labels(values[columns][::-1])]
            if len(columns) > max(2, extra) and _is_axis(values[columns]):
                named = _with_names(headings, block.cells.row(row - 1) if row else [], columns)
                return AxisRow(row, named, columns, values[columns], headings[0])
    return None


def _with_names(headings: list[str], above: list[str], columns: Ints) -> list[str]:
    """The headings, with the names of label columns from the row above."""
    # MATLAB names the label columns in the row above, and fills in their cells in the axis's.
    if len(above) != len(headings):
        return headings
    of_points = {re.sub(r"\d", "", above[column]) for column in columns}
    fillers = f"{vocabulary.NO_VALUE}|na|"
    return [
        name
        if re.sub(r"\d", "", name) not in of_points
        and (vocabulary.means(fillers, heading) or _names_the_axis(heading))
        else heading
        for heading, name in zip(headings, above, strict=True)
    ]


def _is_axis(values: Floats) -> bool:
    """Whether these numbers run one way."""
    # A long axis with a slip or two still counts, so that the slip is what gets reported.
    return is_monotonic(values) or (len(values) > 40 and shapes.one_way_share(values) >= 0.95)


def bare_numbers(headings: list[str]) -> pl.Series:
    """The headings without the letters and units about their numbers."""
    # R writes 100.5 as X100.5, and -3 as X.3.
    text = pl.Series(headings).str.replace(r"^[Xx]\.(\d)", "-$1").str.replace(r"^[XxV](\d)", "$1")
    return text.str.replace(r"(\d) ?(cm-1|1/cm|nm|meV|THz)$", "$1")


def read_rows(block: Block, header: AxisRow, choices: Choices) -> Found:
    """The spectra under the axis's row, with the other columns as labels."""
    cells = block.cells
    headings = header.headings
    line = cells.lines[header.row]
    rows = block.rows[block.rows > header.row]
    if len(long := rows[cells.widths[rows] > len(headings)]):
        raise InputError(
            f"row {some(cells.lines[long])} has more cells than the axis in row {line}. "
            "Give every row the same columns."
        )
    inside = set(range(header.columns[0], header.columns[-1])) - set(header.columns)
    if gaps := sorted({*inside, *_damaged_ends(header)}):
        raise InputError(
            f"the axis in row {line} holds {quoted(headings[column] for column in gaps)}. "
            "Correct that, or move the label columns to one side."
        )
    values = block.numbers(rows, header.columns, bare_numbers(headings).gather(header.columns))
    if choices.intensity_column != "*":
        _refuse_other_rows(block, header, rows, values)
    present = ~np.isnan(values)
    left_out = block.footer()
    if len(skipped := range(header.row + 1, rows[0])):
        left_out.append(f"text under the axis in row {some(cells.lines[skipped])}")
    if len(holes := rows[~present.all(axis=1)]):
        left_out.append(f"blank or NA intensities in row {some(cells.lines[holes])}")
    others = sorted(set(range(len(headings))) - set(header.columns))
    check_distinct([headings[column] for column in others if headings[column]])
    stage = _stage_names(block, header)
    labels = [
        label_column(column, stage.get(column, headings[column]), cells.column(rows, column))
        for column in others
    ]
    named = (header.corner if column == 0 else headings[column] for column in others[:1])
    corner = list(filter(_names_the_axis, named))
    unit = vocabulary.unit_in(" ".join([*corner, headings[header.columns[0]]]))
    return Found(
        axes=[header.axis[kept] for kept in present],
        intensities=[row[kept] for row, kept in zip(values, present, strict=True)],
        unit=unit or block.stated_unit(header.axis),
        how=f"a spectrum a row, axis in row {line}"
        + (f", labels {quoted(label.name for label in labels)}" if labels else ""),
        names=own_names(labels),
        labels=labels,
        left_out=left_out,
    )


def _stage_names(block: Block, header: AxisRow) -> dict[int, str]:
    """LabSpec gives a map's positions no headings, but may name them in its header."""
    front = int(header.columns[0])
    if any(header.headings[:front]) or block.is_word[block.cells.positions(block.rows[-1:], 0)][0]:
        return {}
    stated = re.findall(r"#AxisType\[([2-9])]= ?(\w+)", " ".join(block.remarks()))
    names = {int(number) - 2: name.lower() for number, name in stated}
    names = names or (dict(enumerate("xyz"[:front])) if front in (2, 3) else {})
    return {
        column: name for column, name in names.items() if column < front and name in ("x", "y", "z")
    }


def _names_the_axis(corner: str) -> bool:
    """Whether a corner cell says what the axis is, and so heads no label."""
    return vocabulary.axis_rank(corner) is not None or vocabulary.unit_in(corner) in ("meV", "THz")


def _refuse_other_rows(block: Block, header: AxisRow, rows: Ints, values: Floats) -> None:
    """Refuse a row that looks like a summary of the others, or a second axis."""
    names = block.cells.column(rows, 0).to_list()
    # Elsewhere such a word may be a class: SD is a strain of rat.
    last_names = [name * (row >= len(names) - 6) for row, name in enumerate(names)]
    summaries, is_sure = shapes.summaries(last_names, values)
    if summaries and (is_sure or len(set(names)) == len(names)):
        odd: int | None = summaries[0]
    else:
        odd = shapes.other_axis(header.axis, values)
    if odd is not None:
        raise InputError(
            f"row {block.cells.lines[rows[odd]]} ({names[odd]!r}) looks like no spectrum, but a "
            "summary or another axis. Delete it, or take every row with --intensity-column '*'."
        )


def _damaged_ends(header: AxisRow) -> Iterator[int]:
    """Headings beside the axis that are no labels: error values, or a point with stray text."""
    for end, inner, column in ((0, 1, header.columns[0] - 1), (-1, -2, header.columns[-1] + 1)):
        heading = header.headings[column] if 0 <= column < len(header.headings) else ""
        number = re.search(r"\d{3,}", heading)
        step = abs(header.axis[end] - header.axis[inner])
        continues = number and abs(float(number[0]) - header.axis[end]) <= 1 + 2 * step
        if continues or vocabulary.means(vocabulary.NO_VALUE, heading):
            yield column


def label_column(place: int, heading: str, column: pl.Series) -> pl.Series:
    """A column of labels under its heading, or under one that is made for it."""
    # Without a heading, text in front is a name; numbers are a stage position or a count.
    if (
        is_row_names(heading)
        or heading in ("0", "0.0")
        or vocabulary.axis_rank(heading) is not None
    ):
        heading = "name" if place == 0 and to_numbers(column).has_nulls() else f"column_{place + 1}"
    return column.alias(heading)
