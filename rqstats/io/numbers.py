"""Numbers written as text, with a decimal point or a decimal comma."""

import polars as pl

from rqstats.core.arrays import Ints

_COMMA = r"^[+-]?\d*,\d+([eE][+-]?\d+)?$"
_POINT = r"^[+-]?\d*\.\d"
_MAYBE_THOUSANDS = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"
_MISSING = r"(?i)^(|na|-?nan|#?n/a|<na>|null)$"
# Thousands that cannot be misread: before the other mark, or set off by a no-break space.
_GROUPED = r"^[+-]?[1-9]\d{0,2}((,\d{3})+\.\d+|(\.\d{3})+,\d+|([\u00a0\u202f]\d{3})+([.,]\d+)?)$"


def _plain(text: pl.Series) -> pl.Series:
    """With an ASCII minus, and without the thousands separators that cannot be misread."""
    text = text.str.replace("\u2212", "-", literal=True)
    grouped = text.str.contains(_GROUPED).arg_true()
    if grouped.is_empty():
        return text
    # The last point or comma is the decimal mark; every other separator goes.
    digits = text.gather(grouped).str.replace_all(r"([.,]\d+$)|[.,\u00a0\u202f]", "$1")
    return text.scatter(grouped, digits)


def to_numbers(text: pl.Series) -> pl.Series:
    """Null where a cell is no number."""
    plain = _plain(text).str.replace(",", ".", literal=True)
    return plain.cast(pl.Float64, strict=False).fill_nan(None)


def is_missing(text: pl.Series) -> pl.Series:
    """Which cells are empty, or spell a missing value."""
    return text.str.contains(_MISSING).fill_null(True)


def doubtful(text: pl.Series, series: Ints | None = None) -> pl.Series:
    """The cells, among all of a table's numbers, whose mark might separate thousands.

    `series` numbers each cell's column or spectrum, if there are several.
    """
    text = _plain(text)
    comma, either, point = (
        text.str.contains(pattern).fill_null(False)
        for pattern in (_COMMA, _MAYBE_THOUSANDS, _POINT)
    )
    if comma.any():
        return either & (point.any() or not (comma & ~either).any())
    if (point & ~either).any() or not either.any():
        return comma
    # 960, 970, 1.050: within a series, only numbers that would be the small ones have a point.
    size = text.cast(pl.Float64, strict=False).abs()
    cells = pl.DataFrame(
        {"size": size, "either": either, "series": 0 if series is None else series}
    )
    whole, marked = (
        pl.col("size").filter(pl.col("either") == is_marked) for is_marked in (False, True)
    )
    grouped = (whole.max() < 1000) & (marked.median() < whole.median() / 2)
    return either & cells.select(grouped.over("series").fill_null(False)).to_series()


AMBIGUOUS = (
    "is ambiguous: its mark may be a decimal mark or a thousands separator. "
    "Save the numbers with one decimal mark and no thousands separator"
)
