"""Tables with the axis in a column: one spectrum, a spectrum a column, pairs, or a long table."""

from fnmatch import fnmatchcase

import numpy as np
import polars as pl

from rqstats.core.arrays import Floats
from rqstats.core.errors import InputError, count, quoted, some, suggest
from rqstats.io.table import check_distinct, is_row_names, normal
from rqstats.readers import vocabulary
from rqstats.readers.found import Choices, Found, one_unit, own_names
from rqstats.readers.text import shapes
from rqstats.readers.text.block import Block
from rqstats.readers.text.headings import Columns, refuse_split_decimals
from rqstats.readers.text.shapes import counts_up
from rqstats.readers.vocabulary import axis_rank, means

_PIXEL = r"\((?<x>\d+)/(?<y>\d+)\)$"


def read_columns(block: Block, table: Columns, choices: Choices) -> Found:
    """The spectra beside the axis's column."""
    cells = block.cells
    rows = table.rows
    if choices.intensity_column is None:
        refuse_split_decimals(block, table)
    if len(long := rows[cells.widths[rows] > len(table.headings)]):
        raise InputError(
            f"row {some(cells.lines[long])} has more cells than the other rows. Use one separator, "
            "and one that is not the decimal mark."
        )
    if _is_pairs(block, table, choices):
        return _read_pairs(block, table, choices)
    axis = block.numbers(rows, np.array([table.axis]))[:, 0]
    left_out = block.footer()
    keys, candidates = _roles(block, table, axis, left_out)
    if choices.intensity_column is None:
        candidates = _spectra_among(block, table, candidates, left_out)
    taken = _choose(table, candidates, choices.intensity_column)
    values = block.numbers(rows, np.array([table.axis, *taken]))[:, 1:]
    if (
        choices.intensity_column is None
        and (column := shapes.other_axis(axis, values.T)) is not None
    ):
        raise InputError(
            f"{table.title(taken[column])!r} looks like a second axis. Save a file for each axis, "
            "or name the intensities with --intensity-column."
        )
    present = ~np.isnan(values) & ~np.isnan(axis)[:, None]
    if len(holes := rows[~present.all(axis=1)]):
        left_out.append(
            f"blank or NA values in {count(len(holes), 'row')} ({some(cells.lines[holes])})"
        )
    check_distinct([table.title(column) for column in keys])
    key_frame = pl.DataFrame({table.title(column): cells.column(rows, column) for column in keys})
    groups = [np.arange(len(rows))]
    if keys:
        grouped = key_frame.with_row_index("\0").group_by(key_frame.columns, maintain_order=True)
        groups = [np.array(group) for group in grouped.agg("\0")["\0"]]
    spectra = [
        (group[present[group, column]], column) for group in groups for column in range(len(taken))
    ]
    labels = [
        key.gather(np.repeat([members[0] for members in groups], len(taken))) for key in key_frame
    ]
    names = own_names(labels)
    if len(taken) > 1 and any(table.headings):
        labels.append(pl.Series("name", [table.title(taken[column]) for _, column in spectra]))
        names = own_names(labels[-1:])
    labels = _with_positions(labels, table)
    which = f"intensity {quoted(map(table.title, taken))}"
    return Found(
        axes=[axis[kept] for kept, _ in spectra],
        intensities=[values[kept, column] for kept, column in spectra],
        unit=table.unit(table.axis) or block.stated_unit(axis),
        how=f"axis {table.title(table.axis)!r}, {which}"
        + (f", a spectrum for each {quoted(key_frame.columns)}" if len(groups) > 1 else ""),
        names=names,
        labels=labels,
        left_out=left_out,
    )


def _with_positions(labels: list[pl.Series], table: Columns) -> list[pl.Series]:
    """Renishaw heads a map's positions X, Y and Z. WITec ends each heading with its pixel."""
    if table.headings[table.axis] == "Wave":
        return [
            each.alias(each.name.lower()) if each.name in ("X", "Y", "Z") else each
            for each in labels
        ]
    if len(labels) == 1 and labels[0].str.contains(_PIXEL).all():
        return labels + labels[0].str.extract_groups(_PIXEL).struct.unnest().get_columns()
    return labels


def _roles(
    block: Block, table: Columns, axis: Floats, left_out: list[str]
) -> tuple[list[int], list[int]]:
    """The columns that say which spectrum a row belongs to, and those that may be intensities."""
    headings = table.headings
    rows = table.rows
    twins = [
        heading for heading in headings if axis_rank(heading) == axis_rank(headings[table.axis])
    ]
    if len(twins) > 1 and axis_rank(twins[0]) is not None:
        raise InputError(f"columns {quoted(twins)} are each an axis. Save a file for each axis.")
    keys: list[int] = []
    candidates: list[int] = []
    is_long = len(np.unique(axis)) <= 0.75 * np.count_nonzero(~np.isnan(axis))
    named = [
        column for column, heading in enumerate(headings) if means(vocabulary.INTENSITY, heading)
    ][-1:]
    for column, heading in enumerate(headings):
        where = block.cells.positions(rows, column)
        values = block.values[where]
        words = block.is_word[where].mean() > 0.5
        numbering = column < table.axis and is_row_names(heading) and counts_up(values)
        if column == table.axis or axis_rank(heading) is not None or numbering:
            continue
        if not words and np.isnan(values).all() and column not in named:
            left_out += [f"{heading!r}, which has no values"] if heading else []
            continue
        cells = block.cells.column(rows, column)
        last = not named and column == len(headings) - 1
        levels = cells.n_unique()
        if column in named or (not words and (last or not is_long)):
            constant = bool(named) and column < table.axis and levels == 1  # one stage position
            (keys if constant and column not in named else candidates).append(column)
        elif levels <= (len(rows) / 3 if is_long else 1):
            keys.append(column)
        elif not words:
            candidates.append(column)
        else:
            raise InputError(
                f"{table.title(column)!r} holds text that changes along the axis, such as "
                f"{cells.filter(block.is_word[where])[0][:40]!r}. Delete it, or if these are "
                "numbers, save them without spaces, and with tabs or semicolons between them."
            )
    return keys, candidates


def _choose(table: Columns, candidates: list[int], wanted: str | None) -> list[int]:
    """The columns of intensities among the candidates: the `wanted` ones, if any are named."""
    titles = {column: table.title(column) for column in candidates}
    if not candidates:
        raise InputError("no column of numbers stands beside the axis. Export the intensities too.")
    if wanted is not None:
        exact = [column for column, title in titles.items() if normal(title) == normal(wanted)]
        alike = [
            column for column, title in titles.items() if fnmatchcase(normal(title), normal(wanted))
        ]
        numbered = [column for column in candidates if str(column + 1) == wanted]
        if chosen := exact or alike or numbered:
            return chosen
        raise InputError(
            f"there is no intensity column {wanted!r}. {suggest(wanted, titles.values())}"
        )
    if chosen := _known_layout(table, candidates):
        return chosen
    views = len({normal(title) for title in titles.values()}) > 1
    if views and any(means(vocabulary.QUANTITY, title) for title in titles.values()):
        raise InputError(
            f"any of {quoted(titles.values())} could be the intensity. Name one with "
            "--intensity-column, or take each as a spectrum with --intensity-column '*'."
        )
    return candidates


def _known_layout(table: Columns, candidates: list[int]) -> list[int]:
    """The intensity column of a known instrument's export, if the table is one."""
    # Only an instrument's own export has pixels or wavelengths beside the Raman shift.
    spare_axes = sum(axis_rank(heading) is not None for heading in table.headings) > 1
    for word in (vocabulary.DARK_SUBTRACTED, *[vocabulary.PROCESSED] * spare_axes):
        if chosen := [column for column in candidates if means(word, table.title(column))]:
            return chosen
    return []


def _spectra_among(
    block: Block, table: Columns, candidates: list[int], left_out: list[str]
) -> list[int]:
    """Without the columns that are shown, by name and by number, to sum up the others."""
    if len(candidates) < 2 or _known_layout(table, candidates):
        return candidates
    series = block.values[block.cells.positions(table.rows[:, None], np.array(candidates))].T
    summaries, sure = shapes.summaries([table.headings[place] for place in candidates], series)
    names = quoted(table.title(candidates[place]) for place in summaries)
    if summaries and not sure:
        raise InputError(
            f"{names} may be a summary such as a mean, and no spectrum. Name the intensities with "
            "--intensity-column, or take each column as a spectrum with --intensity-column '*'."
        )
    left_out += [f"{names}, which sum up the other columns"] if summaries else []
    return [candidate for place, candidate in enumerate(candidates) if place not in summaries]


def _is_pairs(block: Block, table: Columns, choices: Choices) -> bool:
    """Whether each spectrum has an axis of its own before it, as headings or numbers show."""
    width = len(table.headings)
    ranks = [axis_rank(heading) for heading in table.headings]
    if width % 2 or width < 4 or len(set(ranks[::2])) > 1 or set(ranks[1::2]) != {None}:
        return False
    series = block.values[block.cells.positions(table.rows[:, None], np.arange(width))].T
    if not all(map(shapes.is_monotonic, series[::2])):
        return False
    if all(map(table.unit, range(0, width, 2))):
        return True
    alike = list(map(shapes.is_axis_like, series))
    return all(alike[::2]) and not any(alike[1::2]) and choices.intensity_column != "*"


def _read_pairs(block: Block, table: Columns, choices: Choices) -> Found:
    """The spectra of a table in which each has an axis of its own before it."""
    series = block.numbers(table.rows, np.arange(len(table.headings))).T
    taken = list(range(1, len(series), 2))
    if choices.intensity_column is not None:
        taken = _choose(table, taken, choices.intensity_column)
    if len(odd := np.flatnonzero((np.isnan(series[::2]) > np.isnan(series[1::2])).any(axis=0))):
        lines = some(block.cells.lines[table.rows[odd]])
        raise InputError(f"row {lines} has an intensity without its axis value. Correct it.")
    labels = [pl.Series("name", map(table.title, taken))] * any(table.headings)
    return Found.of(
        (tuple(series[column - 1 : column + 1, ~np.isnan(series[column - 1])]) for column in taken),
        one_unit(table.unit(column - 1) for column in taken) or block.stated_unit(series[0]),
        f"pairs of an axis and intensity {quoted(map(table.title, taken))}",
        names=own_names(labels),
        labels=labels,
        left_out=block.footer(),
    )
