"""`rqstats.read_spectra`: instrument files to a spectra table."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from rqstats.console import Reporter
from rqstats.errors import InputError, count, quoted, refuse, some, within
from rqstats.io.files import File, path_text, walk
from rqstats.io.instruments import SUFFIXES, read_instrument_file
from rqstats.io.instruments.found import Choices, Found
from rqstats.io.labels import join_labels, name_columns, typed
from rqstats.io.spectra_table import SPECTRUM_COLUMNS, checked_spectra, spectra_frame
from rqstats.io.table import TYPED_SUFFIXES, UserTable, normal, read_file

Paths = str | PathLike[str] | Iterable[str | PathLike[str]]


def read_spectra(
    paths: Paths,
    *,
    labels: Any = None,
    from_name: str | None = None,
    laser_nm: float | None = None,
    intensity_column: str | None = None,
    spectra_in: str | None = None,
    quiet: bool = False,
) -> pl.DataFrame:
    """Read files, folders and zips into a spectra table, and say what was read.

    Parameters
    ----------
    paths : one path or several. Spectra keep the order of the files.
    labels : a table, or its path, to join on the id, the file name or a `from_name` column.
    from_name : a pattern such as ``"{patient}_*"`` that makes columns from file names.
    laser_nm : the laser line, for axes in nm.
    intensity_column : a column's name or number, or a pattern with ``*``.
    spectra_in : "rows" or "columns", for a wide table that could be read either way.
    quiet : do not say what was read. Warnings are always raised.
    """
    choices = Choices(laser_nm, intensity_column, spectra_in)
    return import_spectra(paths, Reporter(quiet), choices, labels, from_name)


def import_spectra(
    paths: Paths,
    reporter: Reporter,
    choices: Choices,
    labels: Any = None,
    from_name: str | None = None,
    output: Path | None = None,
) -> pl.DataFrame:
    if choices.laser_nm is not None and not 0 < choices.laser_nm < math.inf:
        raise InputError(f"--laser-nm must be a wavelength above 0, not {choices.laser_nm}.")
    if choices.spectra_in not in (None, "rows", "columns"):
        raise InputError(f"spectra_in must be 'rows' or 'columns', not {choices.spectra_in!r}.")
    given = [Path(one) for one in ([paths] if isinstance(paths, str | PathLike) else paths)]
    others = {Path(one).resolve() for one in (labels, output) if isinstance(one, str | PathLike)}
    files, frames, problems = list(_spectrum_files(given, others, reporter)), [], []
    for file in files:
        try:
            frames.append(_read(file, choices, reporter))
        except InputError as error:
            problems.append(str(error))
    if len(problems) == 1:
        raise InputError(problems[0])
    refuse("The import", problems[:50])
    if not frames:
        raise InputError(f"There are no spectra in {some(given)}. Check the path.")
    frame = _combined(files, frames)
    if from_name is not None:
        frame = name_columns(frame, from_name)
    if labels is not None:
        frame = join_labels(frame, labels, reporter)
    return frame


def _spectrum_files(paths: list[Path], others: set[Path], reporter: Reporter) -> Iterator[File]:
    seen, skipped = set(others), []
    for path in paths:
        for file in walk(path):
            place = Path(file.place).resolve()
            named = file.place == str(path)
            if place in seen or not (named or file.suffix in SUFFIXES):
                skipped.append(file.place)
            else:
                seen.add(place)
                yield file
    if skipped:
        reporter.warn(f"Not read as spectra, or given twice: {quoted(skipped)}.")


def _read(file: File, choices: Choices, reporter: Reporter) -> pl.DataFrame:
    table = read_file(file, ()) if file.suffix in TYPED_SUFFIXES else None
    if table is not None and any(dtype.is_nested() for dtype in table.frame.dtypes):
        frame, how = checked_spectra(table), "a spectra table"
    else:
        with within(file.place):
            found = read_instrument_file(file, table, choices)
        frame, how = checked_spectra(_as_table(file, found)), found.how
        if found.left_out:
            reporter.warn(f"{file.place}: left out {'; '.join(found.left_out)}.")
    axis = frame["wavenumber"].list
    fewest, most = axis.len().to_numpy().min(), axis.len().to_numpy().max()
    points = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"
    reporter.say(
        f"{file.place}: {count(frame.height, 'spectrum', 'spectra')}, {points} points, "
        f"{axis.first().to_numpy().min():g} to {axis.last().to_numpy().max():g} cm-1 ({how})"
    )
    return frame


def _as_table(file: File, found: Found) -> UserTable:
    stem, size = file.plain_name.stem, len(found.axes)
    ids = found.names or ([stem] if size == 1 else [f"{stem}_{at + 1}" for at in range(size)])
    frame = spectra_frame(ids, found.axes, found.intensities)
    frame = frame.with_columns(source_file=pl.lit(str(file.name)))
    frame = frame.with_columns(
        typed(column) for column in found.labels if normal(column.name) not in SPECTRUM_COLUMNS
    )
    return UserTable(file.place, frame, np.arange(1, size + 1))


def _combined(files: list[File], frames: list[pl.DataFrame]) -> pl.DataFrame:
    """Where files share an id or a name, as much of the path is added as tells them apart."""
    shared = Counter(file.name for file in files)
    names = [path_text(file.place) if shared[file.name] > 1 else str(file.name) for file in files]
    times = Counter(one for frame in frames for one in frame["spectrum_id"])
    parts = []
    for file, name, frame in zip(files, names, frames, strict=True):
        if ("source_file" not in frame and len(files) > 1) or name != str(file.name):
            frame = frame.with_columns(source_file=pl.lit(name))
        if any(times[one] > 1 for one in frame["spectrum_id"]):
            qualified = (
                pl.lit(name) if frame.height == 1 else pl.lit(f"{name}:") + pl.col("spectrum_id")
            )
            frame = frame.with_columns(spectrum_id=qualified)
        parts.append(frame)
    frame = pl.concat(parts, how="diagonal_relaxed")
    if repeated := frame.filter(pl.col("spectrum_id").is_duplicated())["spectrum_id"].to_list():
        raise InputError(f"Spectra {quoted(repeated)} have the same id. Rename one of the files.")
    return frame
