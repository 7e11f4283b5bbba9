"""Tables with the axis in a column: one spectrum, a spectrum a column, or a long table."""

from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np
import polars as pl

from rqstats.arrays import Floats, Ints
from rqstats.errors import InputError, count, quoted, some, suggest
from rqstats.io.instruments import vocabulary
from rqstats.io.instruments.block import Block
from rqstats.io.instruments.found import Choices, Found, counts_up, own_names
from rqstats.io.instruments.vocabulary import axis_rank, means
from rqstats.io.numbers import to_numbers
from rqstats.io.table import check_distinct, is_row_names, normal


@dataclass(frozen=True)
class Columns:
    rows: Ints
    headings: list[str]  # blank where there are none
    axis: int
    unit: str | None

    def title(self, column: int) -> str:
        return self.headings[column] or f"column {column + 1}"


def find_columns(block: Block) -> Columns:
    cells, rows = block.cells, block.rows
    width = int(np.bincount(cells.widths[rows]).argmax())
    top = int(rows[0])
    first, last = (cells.positions(rows[[at]], np.arange(width)) for at in (0, -1))
    if len(rows) > 1 and (
        block.is_word[first[0]] > block.is_word[last[0]]
        or (not cells.row(top)[0] and cells.row(int(rows[-1]))[0])
        or counts_up(block.values[first])
    ):  # numbers as headings
        top, rows = top + 1, rows[1:]
    if _is_damaged_data(block, top - 1, width):
        top, rows = top - 1, np.r_[top - 1, rows]
    headings = _headings(block, top - 1, width)
    units = [""] * len(headings)
    if any(means(vocabulary.UNIT, one) for one in headings) and any(
        _headings(block, top - 2, width)
    ):
        headings, units = _headings(block, top - 2, width), headings
    ranks = {at: rank for at, one in enumerate(headings) if (rank := axis_rank(one)) is not None}
    axis = min(ranks, key=ranks.__getitem__) if ranks else _unnamed_axis(block, rows, headings)
    unit = vocabulary.unit_in(" ".join(units[axis : axis + 1])) or vocabulary.unit_in(
        headings[axis]
    )
    return Columns(rows, headings, axis, unit or vocabulary.stated_unit(block.header_lines()))


def _is_damaged_data(block: Block, row: int, width: int) -> bool:
    """A row with numbers under the axis's heading is data, however much it looks like headings."""
    above, own = (_headings(block, at, width) for at in (row - 1, row))
    return (
        any(axis_rank(one) is not None for one in above)
        and all(axis_rank(one) is None for one in own)
        and to_numbers(pl.Series(above)).is_null().all()
        and to_numbers(pl.Series(own)).is_not_null().any()
    )


def _headings(block: Block, row: int, width: int) -> list[str]:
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


def read_columns(block: Block, table: Columns, choices: Choices) -> Found:
    cells, rows = block.cells, table.rows
    if len(long := rows[cells.widths[rows] > len(table.headings)]):
        raise InputError(
            f"row {some(cells.lines[long])} has more cells than the other rows. Use one separator, "
            "and one that is not the decimal mark."
        )
    axis = block.numbers(rows, np.array([table.axis]))[:, 0]
    keys, candidates = _roles(block, table, axis)
    taken = _choose(table, candidates, choices.intensity_column)
    values = block.numbers(rows, np.array([table.axis, *taken]))[:, 1:]
    if len(taken) > 1 and choices.intensity_column is None:
        _refuse_second_axis(table, axis, values, taken)
    present = ~np.isnan(values) & ~np.isnan(axis)[:, None]
    left_out = block.footer()
    if len(holes := rows[~present.all(axis=1)]):
        left_out.append(
            f"blank or NA values in {count(len(holes), 'row')} ({some(cells.lines[holes])})"
        )
    check_distinct([table.title(at) for at in keys])
    key_frame = pl.DataFrame({table.title(at): cells.column(rows, at) for at in keys})
    groups = [np.arange(len(rows))]
    if keys:
        grouped = key_frame.with_row_index("\0").group_by(key_frame.columns, maintain_order=True)
        groups = [np.array(group) for group in grouped.agg("\0")["\0"]]
    spectra = [(group[present[group, at]], at) for group in groups for at in range(len(taken))]
    labels = [key.gather(np.repeat([g[0] for g in groups], len(taken))) for key in key_frame]
    names = own_names(labels)
    if len(taken) > 1 and any(table.headings):
        labels.append(pl.Series("name", [table.title(taken[at]) for _, at in spectra]))
        names = own_names(labels[-1:])
    which = f"intensity {quoted(map(table.title, taken))}"
    return Found(
        axes=[axis[kept] for kept, _ in spectra],
        intensities=[values[kept, at] for kept, at in spectra],
        unit=table.unit,
        how=f"axis {table.title(table.axis)!r}, {which}"
        + (f", a spectrum for each {quoted(key_frame.columns)}" if len(groups) > 1 else ""),
        names=names,
        labels=labels,
        left_out=left_out,
    )


def _roles(block: Block, table: Columns, axis: Floats) -> tuple[list[int], list[int]]:
    """The columns that say which spectrum a row belongs to, and those that may be intensities."""
    headings, rows = table.headings, table.rows
    twins = [one for one in headings if axis_rank(one) == axis_rank(headings[table.axis])]
    if len(twins) > 1 and axis_rank(twins[0]) is not None:
        raise InputError(f"columns {quoted(twins)} are each an axis. Save a file for each axis.")
    keys: list[int] = []
    candidates: list[int] = []
    is_long = len(np.unique(axis)) <= 0.75 * np.count_nonzero(~np.isnan(axis))
    named = [at for at, one in enumerate(headings) if means(vocabulary.INTENSITY, one)][-1:]
    for at, heading in enumerate(headings):
        where = block.cells.positions(rows, at)
        values, words = block.values[where], block.is_word[where].mean() > 0.5
        numbering = at < table.axis and is_row_names(heading) and counts_up(values)
        if at == table.axis or axis_rank(heading) is not None or numbering:
            continue
        levels = block.cells.column(rows, at).n_unique()
        last = not named and at == len(headings) - 1
        if at in named or (not words and not np.isnan(values).all() and (last or not is_long)):
            constant = bool(named) and at < table.axis and levels == 1  # one stage position
            (keys if constant and at not in named else candidates).append(at)
        elif levels <= (len(rows) / 3 if is_long else 1):
            keys += [at] if words or not np.isnan(values).all() else []
        elif not words and not np.isnan(values).all():
            candidates.append(at)
        elif words:
            raise InputError(
                f"{table.title(at)!r} holds text that changes along the axis. Delete it, or if "
                "these are numbers, save the file with tabs or semicolons between them."
            )
    return keys, candidates


def _choose(table: Columns, candidates: list[int], wanted: str | None) -> list[int]:
    titles = {at: table.title(at) for at in candidates}
    if not candidates:
        raise InputError("no column of numbers stands beside the axis. Export the intensities too.")
    if wanted is not None:
        exact = [at for at, title in titles.items() if normal(title) == normal(wanted)]
        alike = [at for at, title in titles.items() if fnmatchcase(normal(title), normal(wanted))]
        if chosen := exact or alike or [at for at in candidates if str(at + 1) == wanted]:
            return chosen
        raise InputError(
            f"there is no intensity column {wanted!r}. {suggest(wanted, titles.values())}"
        )
    # B&W Tek and Wasatch both give pixels and wavelengths beside the Raman shift.
    if sum(axis_rank(one) is not None for one in table.headings) > 1:
        for default in vocabulary.DEFAULT_INTENSITIES:
            if chosen := [at for at, title in titles.items() if means(default, title)]:
                return chosen
    views = len({normal(title) for title in titles.values()}) > 1
    if views and any(means(vocabulary.QUANTITY, title) for title in titles.values()):
        raise InputError(
            f"any of {quoted(titles.values())} could be the intensity. Name one with "
            "--intensity-column, or take each as a spectrum with --intensity-column '*'."
        )
    return candidates


def _refuse_second_axis(table: Columns, axis: Floats, values: Floats, taken: list[int]) -> None:
    span = np.nanmax(axis) - np.nanmin(axis)
    near = ~(np.abs(values - axis[:, None]) > span / 20).any(axis=0)
    if near.any():
        raise InputError(
            f"{table.title(taken[near.argmax()])!r} looks like a second axis. Save a file for each "
            "axis, or name the intensities with --intensity-column."
        )
