"""Run the R reference through rpy2, on Python's draws and signs. Import this after starting R."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from rpy2 import rinterface as r

import rqstats
from rqstats.arrays import Bools
from rqstats.inference.resampling import draw_clusters, negative_signs
from rqstats.options import Options

_FLIP_ROWS = 2_000  # as many as the reference asks for at a time
_CALL = """
function(sources, data, settings, draws, start_signs, signs, advance) {
  reference <- new.env()
  for (source in sources) sys.source(source, reference)
  reference$reference_tables(
    data, settings,
    draw = function(n) matrix(draws(n), ncol = n, byrow = TRUE),
    flip = function(n) {
      start_signs(n)
      function(rows) matrix(signs(), rows, n, byrow = TRUE)
    },
    advance = advance
  )
}
"""


def reference_tables(
    observations: pl.DataFrame, options: Options, advance: Callable[[], None]
) -> dict[str, dict[str, list[Any]]]:
    """R's tables, as columns with None for NA."""
    blocks: Iterator[Bools] = iter(())

    def draws(clusters: Any) -> Any:
        return _vector(draw_clusters(int(clusters[0]), options.draws, options.seed).ravel() + 1)

    def start_signs(clusters: Any) -> Any:
        nonlocal blocks
        blocks = negative_signs(int(clusters[0]), options.flips, options.seed, _FLIP_ROWS)
        return r.NULL

    def signs() -> Any:
        return _vector(np.where(next(blocks), -1.0, 1.0).ravel())

    def step() -> Any:
        advance()
        return r.NULL

    sources = sorted((Path(rqstats.__file__).parent / "r" / "R").glob("reference*.R"))
    names = ("reference", "flips", "exact_ties", "controls", "focus")
    as_list = r.baseenv["list"]
    tables = r.evalr(_CALL)(
        r.StrSexpVector(list(map(str, sources))),
        as_list(**{column.name: _column(column) for column in observations}),
        as_list(**{name: getattr(options, name) for name in names}),
        *map(r.rternalize, (draws, start_signs, signs, step)),
    )
    return {
        name: {key: _values(column) for key, column in zip(table.names, table, strict=True)}
        for name, table in zip(tables.names, tables, strict=True)
    }


def _vector(values: Any) -> Any:
    kind = r.FloatSexpVector if values.dtype == np.float64 else r.IntSexpVector
    return kind.from_memoryview(np.array(values).data)


def _column(column: pl.Series) -> Any:
    if column.dtype == pl.Float64:
        return _vector(column.to_numpy())
    # Strings cross one at a time, so each distinct one crosses once.
    levels = column.unique(maintain_order=True)
    codes = column.replace_strict(levels, range(1, len(levels) + 1), return_dtype=pl.Int32)
    kind = r.StrSexpVector if column.dtype == pl.String else r.BoolSexpVector
    return r.baseenv["["](kind(levels.to_list()), _vector(codes.to_numpy()))


def _values(column: Any) -> list[Any]:
    # R is asked what is NA, since its integer NA would arrive as a number.
    absent = r.baseenv["is.na"](column)
    return [None if gone else value for value, gone in zip(column, absent, strict=True)]
