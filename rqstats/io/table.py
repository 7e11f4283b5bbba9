"""A user's table with named columns, from any file format or data frame."""

import io
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from rqstats.core import limits
from rqstats.core.arrays import Ints
from rqstats.core.errors import InputError, blame, quoted, refuse, some, suggest, within
from rqstats.core.limits import check_limit
from rqstats.core.names import round_alpha
from rqstats.io.cells import Cells, read_sheets
from rqstats.io.files import File, on_disk
from rqstats.io.numbers import AMBIGUOUS, doubtful, is_missing, to_numbers
from rqstats.io.r_files import read_r

_ARROW = {".parquet": "Parquet", ".pq": "Parquet", ".arrow": "Arrow", ".feather": "Arrow"}
TYPED_SUFFIXES = (*_ARROW, ".rds")
_ROW_NAMES = re.compile(r"|unnamed:_\d+|\.\.\.1|_*index_level_0_*")


def normal(name: str) -> str:
    """A column's name without differences of letter case or spacing, or of Unicode's forms."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFC", name.strip().casefold()))


@dataclass
class UserTable:
    """Converts columns on request, and collects the problems so that they come in one go."""

    source: str
    frame: pl.DataFrame
    rows: Ints  # as the user sees them
    is_text: bool = False
    problems: list[str] = field(default_factory=list)

    def find(self, name: str) -> str | None:
        """The table's own spelling of a column's name; None if it has no such column."""
        if name in self.frame:
            return name
        alike = [column for column in self.frame.columns if normal(column) == normal(name)]
        if len(alike) > 1:
            refuse(self.source, [f"columns {quoted(alike)} all mean {name!r}. Keep one."])
        return alike[0] if alike else None

    def require(self, names: Iterable[str]) -> dict[str, str]:
        """The table's own spelling of each name."""
        their_names = {name: self.find(name) for name in names}
        self.problems += [
            f"there is no column {name!r}. {suggest(name, self.frame.columns[:50])}"
            for name, column in their_names.items()
            if column is None
        ]
        self.refuse()
        return {name: column for name, column in their_names.items() if column is not None}

    def refuse(self) -> None:
        """Raise one error with the problems so far, if there are any."""
        refuse(self.source, self.problems)

    def flag(
        self, faulty: pl.Series, problem: str, fix: str, cells: pl.Series | None = None
    ) -> None:
        """Note a problem with the `faulty` rows, if there are any, quoting their `cells`."""
        faults = faulty.fill_null(False).arg_true().to_numpy()
        if len(faults):
            places = (
                f"{self.rows[place]}"
                + ("" if cells is None else f" ({str(cells[int(place)])[:40]!r})")
                for place in faults
            )
            noun = "row" if len(faults) == 1 else "rows"
            self.problems.append(f"{problem} in {noun} {some(places, len(faults))}. {fix}")

    def texts(self, column: str, *, optional: bool = False) -> pl.Series:
        """A column as text, null where a cell is empty."""
        text = as_text(self.frame[column])
        if not optional:
            self.flag(text.is_null(), f"{column} is empty", "Fill it in.")
        return text

    def words(self, column: str, meanings: dict[str, Any]) -> pl.Series:
        """What each cell means, whatever its letter case. Unknown words are flagged."""
        text = self.texts(column)
        meant = text.str.to_lowercase().replace_strict(meanings, default=None)
        fix = f"Use one of: {', '.join(meanings)}."
        self.flag(meant.is_null() & text.is_not_null(), f"{column} is unknown", fix, text)
        return meant

    def absent(self, column: str) -> pl.Series:
        """Which cells are empty or NA."""
        cells = self.frame[column]
        if cells.dtype.is_numeric():
            return cells.cast(pl.Float64).fill_nan(None).is_null()
        return is_missing(as_text(cells).str.strip_chars())

    def numbers(
        self, columns: Iterable[str], optional: Collection[str] = (), infinite: bool = False
    ) -> dict[str, pl.Series]:
        """These columns as numbers, null where a cell is unusable."""
        # Read together, since one table has one decimal mark.
        given = {column: self.frame[column] for column in columns}
        text = {
            column: as_text(cells).str.strip_chars()
            for column, cells in given.items()
            if not cells.dtype.is_numeric()
        }
        series = np.repeat(range(len(text)), self.frame.height)
        doubts = doubtful(pl.concat([pl.Series(dtype=pl.String), *text.values()]), series)
        for place, (column, cells) in enumerate(text.items()):
            here = doubts.slice(place * len(cells), len(cells))
            self.flag(here, f"{column} has a number", f"Each {AMBIGUOUS}.", cells)
        numbers = {}
        for column, cells in given.items():
            values = to_numbers(text[column]) if column in text else cells.cast(pl.Float64)
            values = values.fill_nan(None)
            absent = self.absent(column)
            usable = (values.is_not_null() if infinite else values.is_finite()).fill_null(False)
            self.flag(~usable & ~absent, f"{column} is not a finite number", "Correct it.", cells)
            if column not in optional:
                self.flag(absent, f"{column} is empty or NA", "Fill it in.")
            numbers[column] = values.set(~usable, None)
        return numbers

    def alphas(self, column: str, values: pl.Series) -> pl.Series:
        """A column's numbers as alphas, rounded so that equal ones are one condition."""
        self.flag(values < 0, f"{column} is negative", "Give the damage's strength.", values)
        if self.frame[column].dtype == pl.Float32:  # 0.05, and not 0.0500000007451
            values = values.cast(pl.Float32).cast(pl.String).cast(pl.Float64)
        levels = values.drop_nulls().unique()
        return values.replace(levels, [round_alpha(level) for level in levels])


def as_text(cells: pl.Series) -> pl.Series:
    """A column's cells as text, null where they are empty."""
    if cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary, pl.Duration):
        raise InputError(f"column {cells.name!r} holds {cells.dtype}. Give plain text or numbers.")
    if cells.dtype.is_float():  # R keeps whole-number ids as doubles
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return cells.cast(pl.String).replace("", None)


def read_table(
    table: Any, expected: Collection[str], label: str = "The table", encoding: str | None = None
) -> UserTable:
    """Read a path, or a Polars or pandas frame. `expected` names show where the header is."""
    if isinstance(table, str | PathLike):
        return read_file(on_disk(Path(table)), expected, encoding)
    return from_frame(label, table)


def read_file(file: File, expected: Collection[str], encoding: str | None = None) -> UserTable:
    """The table in a file. `expected` names show where its header is."""
    if file.suffix in TYPED_SUFFIXES:
        return from_frame(file.place, read_typed(file))
    with within(file.place):
        if file.suffix in (".xls", ".ods", ".rdata", ".rda"):
            raise InputError(f"{file.suffix} files cannot be read. Save it as xlsx, CSV or RDS.")
        return _from_sheets(
            file.place, read_sheets(file, encoding), {normal(name) for name in expected}
        )


def read_typed(file: File, lazily: bool = False) -> Any:
    """What a Parquet, Arrow or RDS file holds. `lazily`, a table of lists is left for `slices`."""
    with _reading_typed(file):
        data = file.read()
        if file.suffix == ".rds":
            return read_r(io.BytesIO(data), named=False)
        lazy = (pl.scan_parquet if _ARROW[file.suffix] == "Parquet" else pl.scan_ipc)(data)
        rows = lazy.select(pl.len()).collect().item()
        check_limit(rows, limits.ROWS, "rows")
        has_lists = any(dtype.is_nested() for dtype in lazy.collect_schema().dtypes())
        return lazy if lazily and has_lists and rows else lazy.collect()


def slices(file: File, lazy: pl.LazyFrame, size: int) -> Iterator[tuple[pl.DataFrame, float]]:
    """That many rows of the file's table at a time, with their share of all."""
    rows = lazy.select(pl.len()).collect().item()
    for start in range(0, rows, size):
        with _reading_typed(file):
            part = lazy.slice(start, size).collect()
        yield part, part.height / rows


@contextmanager
def _reading_typed(file: File) -> Iterator[None]:
    advice = f"this is not a whole {_ARROW.get(file.suffix, 'RDS')} file. Write or copy it again"
    with within(file.place), blame(advice), warnings.catch_warnings():
        try:
            yield
        except pl.exceptions.PanicException as panic:
            raise InputError(f"{advice}.") from panic


def from_frame(source: str, frame: Any) -> UserTable:
    """From a Polars or pandas frame. `source` names it in messages."""
    with within(source):
        if isinstance(frame, pl.LazyFrame):
            frame = frame.collect()
        elif type(frame).__module__.startswith("pandas") and hasattr(frame, "columns"):
            frame = _from_pandas(frame)
        elif not isinstance(frame, pl.DataFrame):
            raise InputError(f"this is a {type(frame).__name__}. Give one data frame.")
        return _finished(source, frame, np.arange(1, frame.height + 1))


def _from_pandas(frame: Any) -> pl.DataFrame:
    """A pandas frame as a Polars one, with any named index as columns."""
    # Column by column, because Polars' own conversion needs pyarrow.
    if any(name is not None and name not in frame for name in frame.index.names):
        frame = frame.reset_index()
    check_distinct([str(name) for name in frame.columns])
    return pl.DataFrame(
        pl.Series(str(name), cells.astype(object).where(cells.notna(), None).tolist(), strict=False)
        for name, cells in frame.items()
    )


def _from_sheets(source: str, sheets: dict[str, Cells], expected: set[str]) -> UserTable:
    """The table in the sheet whose header has most of the `expected` names."""
    headers = {name: _header(cells, expected) for name, cells in sheets.items()}
    best = max(hits for hits, _ in headers.values())
    names = [name for name, (hits, _) in headers.items() if hits == best]
    if len(names) > 1:
        raise InputError(f"sheets {quoted(names)} could each be the table. Save one on its own.")
    cells = sheets[names[0]]
    top = headers[names[0]][1]
    header = cells.row(top)
    body = np.arange(top + 1, len(cells))
    long = body[cells.widths[body] > len(header)]
    if len(long) > len(body) / 2:
        first = cells.column(body, 0)
        if first.is_unique().all() and first.str.contains(r"^\d+$").all():
            header = ["", *header]  # R's write.table leaves the row names without a heading
            long = body[cells.widths[body] > len(header)]
    if len(long):
        raise InputError(
            f"row {some(cells.lines[long])} has more cells than the header in row "
            f"{cells.lines[top]} ({quoted(header)}). Name every column, use one separator, and "
            "quote any text or number that holds it."
        )
    check_distinct([name for name in header if name])
    columns = {
        name or f"unnamed: {place}": cells.column(body, place) for place, name in enumerate(header)
    }
    return _finished(source, pl.DataFrame(columns), cells.lines[body], is_text=True)


def _header(cells: Cells, expected: set[str]) -> tuple[int, int]:
    """The count of expected names in the header, and its row: titles above it have fewer."""
    usual = np.bincount(cells.widths).argmax()
    hits, _, row = max(
        (len(expected & set(map(normal, cells.row(row)))), cells.widths[row] >= usual - 1, -row)
        for row in range(min(len(cells), 200))
    )
    return hits, -row


def check_distinct(names: list[str]) -> None:
    """Refuse a header that has a name twice."""
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise InputError(f"the header has duplicate columns: {quoted(repeated)}. Keep one of each.")


def _finished(source: str, frame: pl.DataFrame, rows: Ints, is_text: bool = False) -> UserTable:
    """The frame as a user's table, unless it is empty or beyond the limit."""
    if not frame.height:
        raise InputError("the table has no rows. Export it again with its data.")
    check_limit(frame.height, limits.ROWS, "rows")
    return UserTable(source, frame, rows, is_text)


def is_row_names(column: str) -> bool:
    """Whether this is how R or pandas heads its row names."""
    return bool(_ROW_NAMES.fullmatch(normal(column)))
