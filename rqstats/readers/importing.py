"""`rqstats.read_spectra`: instrument files to a spectra table."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from rqstats.core.console import Reporter
from rqstats.core.errors import InputError, count, quoted, refuse, some, within
from rqstats.core.options import ReadOptions, takes
from rqstats.io.cells import frame_cells, read_sheets
from rqstats.io.files import File, path_text, walk
from rqstats.io.manifest import MANIFEST
from rqstats.io.spectra_table import SPECTRUM_COLUMNS, Rejects, checked_spectra, spectra_frame
from rqstats.io.table import TYPED_SUFFIXES, UserTable, from_frame, normal, read_typed
from rqstats.readers.formats import FORMATS, format_of, read_format, why_unread
from rqstats.readers.found import Choices, Found, NotSpectra
from rqstats.readers.labels import join_labels, name_columns, typed
from rqstats.readers.text.bare import read_axis
from rqstats.readers.text.layouts import read_cells
from rqstats.readers.units import in_raman_shift
from rqstats.readers.vendor.r_objects import read_object

_TEXT = (".txt", ".csv", ".tsv", ".tab", ".asc", ".dat", ".dpt", ".prn", ".xy", ".rruff", ".xlsx")
# In a folder, a file of another format gives way to its own export in one of these.
_EXPORTS = (*_TEXT, *TYPED_SUFFIXES, *(suffix for form in FORMATS[:3] for suffix in form.suffixes))
_OPUS = b"\n\n\xfe\xfe"
Paths = str | PathLike[str] | Iterable[str | PathLike[str]]
# It gets a table, and why its rows without intensities have none, by their ids.
Use = Callable[[pl.DataFrame, dict[str, str]], None]
_OF_ANYTHING = (".xml", ".xls", ".ods", ".opj", ".opju")  # and not of an instrument alone
_DESCRIBED = 3


@takes(ReadOptions)
def read_spectra(paths: Paths, options: ReadOptions) -> pl.DataFrame:
    """Read files, folders and zips into a spectra table, and say what was read.

    Parameters
    ----------
    paths : one path or several. Spectra keep the order of the files.
    """
    return import_spectra(paths, Reporter(options.quiet), options)


def choices_of(options: ReadOptions) -> Choices:
    """What readers need of the options, with the axis read."""
    axis = None if options.axis is None else read_axis(options.axis)
    return Choices(
        options.laser_nm, options.intensity_column, options.spectra_in, options.axis_unit, axis
    )


def import_spectra(
    paths: Paths,
    reporter: Reporter,
    options: ReadOptions,
    output: Path | None = None,
    rejects: Rejects | None = None,
    use: Use | None = None,
) -> pl.DataFrame:
    """`read_spectra`, which passes over the `output`, and may leave out some `rejects`.

    With `use`, that gets each file's spectra in turn, and only their ids and labels are held.
    A faulty file or spectrum is then a row without intensities, and labels may be lacking.
    """
    given = path_list(paths)
    choices = choices_of(options)
    read: list[tuple[File, pl.DataFrame]] = []
    problems = []
    passed_over = []
    for file in spectrum_files(given, [options.labels, options.axis, output], reporter):
        faults = Rejects(allowed=None, keeps_rows=True) if use else rejects
        try:
            frame = read_file(
                file, choices, reporter, faults, describes=not use or len(read) < _DESCRIBED
            )
        except InputError as error:
            is_stray = isinstance(error, NotSpectra) and file.place not in map(str, given)
            if is_stray and (not use or file.suffix in _OF_ANYTHING):
                reporter.warn(f"Not read as spectra: {error}")
                passed_over.append(str(error))
                continue
            stem = file.plain_name.stem
            is_taken = faults and faults.takes(stem, f"it cannot be read: {error}")
            problems += [str(error)] if use or not is_taken else []
            if not use:
                continue
            row = {"spectrum_id": stem, "source_file": str(file.name)}
            frame = pl.DataFrame([row | {"wavenumber": None, "intensity": None}])
        if use and faults:
            use(frame, faults.reasons)
            frame = frame.drop("wavenumber", "intensity")
        read.append((file, frame))
    if len(read) <= len(problems) if use else problems or not read:
        refuse_files(given, problems or passed_over)
    return labelled(_combined(*zip(*read, strict=True)), options, reporter, may_lack=bool(use))


def labelled(
    frame: pl.DataFrame, options: ReadOptions, reporter: Reporter, may_lack: bool = False
) -> pl.DataFrame:
    """With the columns from the files' names, and from the table of labels."""
    if options.from_name is not None:
        frame = name_columns(frame, options.from_name)
    if options.labels is not None:
        frame = join_labels(frame, options.labels, reporter, may_lack)
    return frame


def path_list(paths: Paths) -> list[Path]:
    """One path or several, as a list."""
    return [Path(path) for path in ([paths] if isinstance(paths, str | PathLike) else paths)]


def refuse_files(given: list[Path], problems: list[str]) -> None:
    """Say why the files cannot be read, or else that there are none."""
    if len(problems) == 1:
        raise InputError(problems[0])
    refuse("The import", problems[:50])
    raise InputError(f"There are no spectra in {some(given)}. Check the path.")


def spectrum_files(paths: list[Path], not_spectra: list[Any], reporter: Reporter) -> list[File]:
    """Those in or among the paths, without the files and folders that serve another purpose."""
    others = {Path(path).resolve() for path in not_spectra if isinstance(path, str | PathLike)}
    seen = set(others)
    files = []
    skipped = []
    doubles = []
    for path in paths:
        inside = list(walk(path))
        others |= {Path(file.place).resolve().parent for file in inside if _is_ours(file, path)}
        exported = {file.plain_name.with_suffix("") for file in inside if file.suffix in _EXPORTS}
        for file in inside:
            place = Path(file.place).resolve()
            named = file.place == str(path)
            plain = named or file.suffix in _EXPORTS
            if not others.isdisjoint(place.parents):
                continue
            if place in seen or not (plain or format_of(file.suffix) or why_unread(file.suffix)):
                skipped.append(file.place)
            elif not plain and exported & {file.plain_name, file.plain_name.with_suffix("")}:
                doubles.append(file.place)
            elif named or not _only_numbered(file):
                seen.add(place)
                files.append(file)
            else:
                skipped.append(file.place)
    if skipped:
        reporter.warn(f"Not read as spectra, or given twice: {quoted(skipped)}.")
    if doubles:
        reporter.warn(f"Not read, since an export of the same name is: {quoted(doubles)}.")
    return files


def _is_ours(file: File, given: Path) -> bool:
    """Whether it is the manifest of results that were written inside the given folder."""
    is_inside = file.name.name == MANIFEST and Path(file.place).parent != given
    return is_inside and file.size > 0 and b'"format_version"' in file.read()


def _only_numbered(file: File) -> bool:
    """Whether its ending is a number, as OPUS gives, though another program wrote it."""
    with within(file.place):
        return file.suffix[1:].isdecimal() and not (file.size and file.read().startswith(_OPUS))


def _found(file: File, stored: Any, table: UserTable | None, choices: Choices) -> Found:
    """The file's spectra, by the reader of its format. `stored` is what a typed file holds."""
    if why := why_unread(file.suffix):
        raise NotSpectra(why)
    if stored is not None:
        return (
            read_cells(frame_cells(table.frame), choices) if table else read_object(stored, choices)
        )
    if (format := format_of(file.suffix)) and not _only_numbered(file):
        return read_format(format, file.read(), choices)
    sheets = read_sheets(file)
    if len(sheets) > 1:
        raise InputError(f"sheets {quoted(sheets)} could each hold spectra. Save one on its own.")
    return read_cells(next(iter(sheets.values())), choices)


def read_file(
    file: File, choices: Choices, reporter: Reporter, rejects: Rejects | None, describes: bool
) -> pl.DataFrame:
    """The file's spectra, as a checked table."""
    stored = read_typed(file) if file.suffix in TYPED_SUFFIXES else None
    table = None if not hasattr(stored, "columns") else from_frame(file.place, stored)
    if table is not None and any(dtype.is_nested() for dtype in table.frame.dtypes):
        frame = checked_spectra(table, rejects)
        how = "a spectra table"
    else:
        with within(file.place):
            found = _found(file, stored, table, choices)
            found = in_raman_shift(
                found, choices, lambda said: reporter.warn(f"{file.place}: {said}")
            )
        frame = checked_spectra(_as_table(file, found), rejects)
        how = found.how
        if found.left_out:
            reporter.warn(f"{file.place}: left out {'; '.join(found.left_out)}.")
    if frame["intensity"].null_count() == frame.height or not describes:
        return frame
    if rejects is None:  # a study or a model says so itself
        _warn_of_flat(file, frame, reporter)
    axis = frame["wavenumber"].filter(frame["intensity"].is_not_null()).list
    fewest = axis.len().to_numpy().min()
    most = axis.len().to_numpy().max()
    points = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"
    reporter.say(
        f"{file.place}: {count(frame.height, 'spectrum', 'spectra')}, {points} points, "
        f"{axis.first().to_numpy().min():g} to {axis.last().to_numpy().max():g} cm-1 ({how})"
    )
    return frame


def _warn_of_flat(file: File, frame: pl.DataFrame, reporter: Reporter) -> None:
    """Name the spectra that are constant."""
    intensity = frame["intensity"].list
    if flat := frame["spectrum_id"].filter(intensity.min() == intensity.max()).to_list():
        reporter.warn(
            f"{file.place}: the spectra {quoted(flat)} are all zero or otherwise constant, as when "
            "a measurement was stopped or saturated. They are kept; `exclude` them in a study."
        )


def _as_table(file: File, found: Found) -> UserTable:
    """What a reader found as a spectra table, with ids from the file's name if need be."""
    stem = file.plain_name.stem
    size = len(found.axes)
    ids = found.names or (
        [stem] if size == 1 else [f"{stem}_{number + 1}" for number in range(size)]
    )
    frame = spectra_frame(ids, found.axes, found.intensities)
    frame = frame.with_columns(source_file=pl.lit(str(file.name)))
    frame = frame.with_columns(
        typed(column) for column in found.labels if normal(column.name) not in SPECTRUM_COLUMNS
    )
    return UserTable(file.place, frame, np.arange(1, size + 1))


def _combined(files: Sequence[File], frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """The files' tables as one, with an id of its own for each spectrum."""
    # Where files share an id or a name, as much of the path is added as tells them apart.
    shared = Counter(file.name for file in files)
    names = [path_text(file.place) if shared[file.name] > 1 else str(file.name) for file in files]
    times = Counter(spectrum_id for frame in frames for spectrum_id in frame["spectrum_id"])
    parts = []
    for file, name, frame in zip(files, names, frames, strict=True):
        if ("source_file" not in frame and len(files) > 1) or name != str(file.name):
            frame = frame.with_columns(source_file=pl.lit(name))
        if any(times[spectrum_id] > 1 for spectrum_id in frame["spectrum_id"]):
            qualified = (
                pl.lit(name) if frame.height == 1 else pl.lit(f"{name}:") + pl.col("spectrum_id")
            )
            frame = frame.with_columns(spectrum_id=qualified)
        parts.append(frame)
    frame = pl.concat(parts, how="diagonal_relaxed")
    if repeated := frame.filter(pl.col("spectrum_id").is_duplicated())["spectrum_id"].to_list():
        raise InputError(f"Spectra {quoted(repeated)} have the same id. Rename one of the files.")
    return frame
