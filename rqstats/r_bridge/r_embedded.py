"""Run the R reference through rpy2, on Python's draws and signs. Import this after starting R."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import polars as pl
from rpy2 import rinterface as r

from rqstats.core.arrays import Bools
from rqstats.core.places import BUNDLED
from rqstats.stats.bootstrap import draw_clusters
from rqstats.stats.flips import negative_signs

_FLIP_ROWS = 2_000  # as many as the reference asks for at a time
_CALL = """
function(sources, given, settings, draws, start_signs, signs, advance) {
  compiler::enableJIT(0) # the reference works on whole vectors, so compiling it only takes time
  reference <- new.env()
  for (source in sources) sys.source(source, reference)
  given <- lapply(given, list2DF)
  draw <- function(count) function(n) matrix(draws(n, count), ncol = n, byrow = TRUE)
  flip <- function(count) function(n) {
    start_signs(n, count)
    function(rows) matrix(signs(), rows, n, byrow = TRUE)
  }
  c(
    if (nrow(given$observations)) reference$reference_tables(
      given$observations, settings, draw(settings$draws), flip(settings$flips), advance
    ),
    if (length(given$predictions)) reference$answer_tables(
      given, settings$all_flips, flip(settings$all_flips)
    )
  )
}
"""


def reference_tables(
    given: dict[str, pl.DataFrame], settings: dict[str, Any], advance: Callable[[], None]
) -> dict[str, dict[str, list[Any]]]:
    """R's tables, as columns with None for NA."""
    blocks: Iterator[Bools] = iter(())
    seed = settings["seed"]

    def draws(clusters: Any, count: Any) -> Any:
        return _vector(draw_clusters(int(clusters[0]), int(count[0]), seed).ravel() + 1)

    def start_signs(clusters: Any, count: Any) -> Any:
        nonlocal blocks
        blocks = negative_signs(int(clusters[0]), int(count[0]), seed, _FLIP_ROWS)
        return r.NULL

    def signs() -> Any:
        return _vector(np.where(next(blocks), -1.0, 1.0).ravel())

    def step() -> Any:
        advance()
        return r.NULL

    sources = sorted((BUNDLED / "r" / "R").glob("reference*.R"))
    in_r = settings | {"seed": str(seed), "at_chance": r.StrSexpVector(settings["at_chance"])}
    as_list = r.baseenv["list"]
    frames = {
        name: as_list(**{column.name: _column(column) for column in columns})
        for name, columns in given.items()
    }
    tables = r.evalr(_CALL)(
        r.StrSexpVector(list(map(str, sources))),
        as_list(**frames),
        as_list(**in_r),
        *map(r.rternalize, (draws, start_signs, signs, step)),
    )
    return {
        name: {key: _values(column) for key, column in zip(table.names, table, strict=True)}
        for name, table in zip(tables.names, tables, strict=True)
    }


def _vector(values: Any) -> Any:
    """Floats or whole numbers as an R vector."""
    kind = r.FloatSexpVector if values.dtype == np.float64 else r.IntSexpVector
    return kind.from_memoryview(np.array(values).data)


def _column(column: pl.Series) -> Any:
    """A table's column as an R vector."""
    if column.is_empty():
        return r.NULL
    if column.dtype == pl.Float64:
        return _vector(column.to_numpy())
    # Strings cross one at a time, so each distinct one crosses once. Past the last, R gives NA.
    levels = column.drop_nulls().unique(maintain_order=True)
    numbers = pl.Series(range(1, len(levels) + 1), dtype=pl.Int32)
    codes = column.replace_strict(levels, numbers, default=len(levels) + 1, return_dtype=pl.Int32)
    kind = r.StrSexpVector if column.dtype == pl.String else r.BoolSexpVector
    return r.baseenv["["](kind(levels.to_list()), _vector(codes.to_numpy()))


def _values(column: Any) -> list[Any]:
    """An R vector as a list, with None for NA."""
    # R is asked what is NA, since its integer NA would arrive as a number.
    absent = r.baseenv["is.na"](column)
    return [None if gone else value for value, gone in zip(column, absent, strict=True)]
