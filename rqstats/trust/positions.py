"""Whether new spectra make a map or a scan, and where each lies."""

from collections.abc import Sequence

import polars as pl

from rqstats.core.errors import InputError
from rqstats.io.numbers import to_numbers
from rqstats.io.table import as_text, normal
from rqstats.study.labels import Labels

_FEWEST_PLACES = 3


def as_numbers(column: pl.Series) -> pl.Series:
    return column.cast(pl.Float64) if column.dtype.is_numeric() else to_numbers(as_text(column))


def position_labels(
    table: pl.DataFrame, named: Sequence[str] | None, targets: Sequence[str]
) -> list[str]:
    """The columns of positions that vary: the named ones, or those called x, y and z."""
    if named:
        columns = [Labels(table).column(name) for name in named]
        for column in columns:
            if as_numbers(column).null_count() > column.null_count():
                raise InputError(f"{column.name!r} holds text. Name the labels of two positions.")
    else:
        free = [name for name in "xyz" if name not in map(normal, targets)]
        columns = [each for name in free for each in table if normal(each.name) == name]
    numbers = {each.name: as_numbers(each).fill_nan(None) for each in columns}
    varying = {name: each for name, each in numbers.items() if each.drop_nulls().n_unique() > 1}
    return list(varying) if varying and pl.DataFrame(varying).n_unique() >= _FEWEST_PLACES else []
