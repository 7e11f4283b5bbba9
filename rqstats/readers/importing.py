"""`rqstats.read_spectra`: instrument files to a spectra table."""

import hashlib
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby
from os import PathLike
from pathlib import Path

import numpy as np
import polars as pl

from rqstats.core.console import Reporter
from rqstats.core.errors import InputError, count, quoted, refuse, some
from rqstats.core.options import ReadOptions, takes
from rqstats.io.files import File, path_text
from rqstats.io.spectra_table import Rejects, spectra_frame
from rqstats.readers.alike import LARGEST_BYTES, Pair, Precedent
from rqstats.readers.found import Choices, NotSpectra
from rqstats.readers.labels import join_labels, name_columns
from rqstats.readers.listing import spectrum_files
from rqstats.readers.one_file import Part, read_file
from rqstats.readers.text.bare import read_axis

Paths = str | PathLike[str] | Iterable[str | PathLike[str]]
# It gets a table, and why its rows without intensities have none, by their ids.
Use = Callable[[pl.DataFrame, dict[str, str]], None]
_OF_ANYTHING = (".xml", ".xls", ".ods", ".opj", ".opju")  # and not of an instrument alone
_ALL_DESCRIBED = 8  # files; of more, only those that are laid out in a new way
_FILES_AT_ONCE = 200


@takes(ReadOptions)
def read_spectra(paths: Paths, options: ReadOptions) -> pl.DataFrame:
    """Read files, folders and zips into a spectra table, and say what was read.

    Parameters
    ----------
    paths : one path or several. Spectra keep the order of the files.
    """
    return Importer(Reporter(options.quiet), options).read(paths)


@dataclass
class Importer:
    """The one loop over input files, and what it has met.

    With `use`, that gets the spectra as they come, and only their ids and labels are held.
    A faulty file or spectrum is then a row without intensities, and labels may be lacking.
    """

    reporter: Reporter
    options: ReadOptions
    rejects: Rejects | None = None  # spectra that may be left out
    use: Use | None = None
    digests: dict[str, str] | None = None  # to be filled with each file's SHA-256, by its place
    skipped: list[str] = field(default_factory=list)  # the places of files that hold no spectra
    files: list[File] = field(default_factory=list)  # that gave rows

    def __post_init__(self) -> None:
        options = self.options
        axis = None if options.axis is None else read_axis(options.axis, options.encoding)
        self._choices = Choices(
            options.laser_nm,
            options.intensity_column,
            options.spectra_in,
            options.axis_unit,
            axis,
            options.encoding,
        )
        self._tables: list[pl.DataFrame] = []
        self._sizes: list[int] = []  # the rows of each of `files`
        self._problems: list[str] = []
        self._strays: list[str] = []
        self._described: set[str] = set()
        self._precedent: tuple[str, Precedent] | None = None  # with its file's ending

    def read(self, paths: Paths, output: Path | None = None) -> pl.DataFrame:
        """The labelled spectra of these paths, passing over the `output`."""
        given = path_list(paths)
        self._named = set(map(str, given))
        others = [self.options.labels, self.options.axis, output]
        files, self.skipped = spectrum_files(given, others, self.reporter)
        self._is_few = len(files) <= _ALL_DESCRIBED
        waiting = deque(files)
        with self.reporter.progress("Spectra", len(files)) as self._advance:
            while waiting:
                if self._precedent and not self._is_few:
                    size = min(len(waiting), _FILES_AT_ONCE)
                    self._read_alike([waiting.popleft() for _ in range(size)], *self._precedent)
                else:
                    self._read_in_full(waiting.popleft())
        is_refused = len(self.files) <= len(self._problems) if self.use else self._problems
        if is_refused or not self.files:
            _refuse_files(given, self._problems or self._strays)
        table = _combined(self.files, self._sizes, self._tables)
        if not self._is_few:
            spectra = count(table.height, "spectrum", "spectra")
            self.reporter.say(f"Read {spectra} from {count(len(self.files), 'file')}.")
        return labelled(table, self.options, self.reporter, may_lack=bool(self.use))

    def _read_alike(self, files: list[File], suffix: str, precedent: Precedent) -> None:
        contents = [_content(file) if file.suffix == suffix else b"" for file in files]
        read = zip(files, contents, precedent.spectra(contents), strict=True)
        for is_alike, run in groupby(read, lambda each: each[2] is not None):
            its_files, its_contents, spectra = zip(*run, strict=True)
            if not is_alike:
                for file in its_files:
                    self._read_in_full(file)
                continue
            self._take(_as_table(its_files, spectra), {})
            self.files += its_files
            self._sizes += [1] * len(its_files)
            if self.digests is not None:
                for file, content in zip(its_files, its_contents, strict=True):
                    self.digests[path_text(file.place)] = hashlib.sha256(content).hexdigest()
            self._advance(len(its_files))

    def _read_in_full(self, file: File) -> None:
        faults = Rejects(allowed=None, keeps_rows=True) if self.use else self.rejects
        before = len(self._tables)
        parts = read_file(file, self._choices, self.reporter, faults, in_parts=bool(self.use))
        while part := self._next_part(file, parts, faults):
            self._describe(file, part)
            self._take(part.table, faults.reasons if faults else {})
            self._advance(part.share)
            if part.found and not self._is_few and (content := _content(file)):
                precedent = Precedent.of(content, part.found, self._choices)
                self._precedent = (file.suffix, precedent) if precedent else self._precedent
        if tables := self._tables[before:]:
            self.files.append(file)
            self._sizes.append(sum(map(len, tables)))
            if self.digests is not None:
                with suppress(InputError):  # its row says why it cannot be read
                    self.digests[path_text(file.place)] = file.digest()

    def _next_part(self, file: File, parts: Iterator[Part], faults: Rejects | None) -> Part | None:
        """None at the file's end. A fault is noted, and with `use` it becomes a row."""
        try:
            return next(parts, None)
        except InputError as error:
            is_stray = isinstance(error, NotSpectra) and file.place not in self._named
            if is_stray and (not self.use or file.suffix in _OF_ANYTHING):
                self.reporter.warn(f"Not read as spectra: {error}")
                self._strays.append(str(error))
                self.skipped.append(file.place)
                return None
            stem = file.plain_name.stem
            is_taken = faults and faults.takes(stem, f"it cannot be read: {error}")
            self._problems += [str(error)] if self.use or not is_taken else []
            row = {"spectrum_id": stem, "source_file": str(file.name)}
            table = pl.DataFrame([row | {"wavenumber": None, "intensity": None}])
            return Part(table, "", 1) if self.use else None

    def _take(self, table: pl.DataFrame, faults: dict[str, str]) -> None:
        if self.use:
            self.use(table, faults)
            table = table.drop("wavenumber", "intensity")
        self._tables.append(table)

    def _describe(self, file: File, part: Part) -> None:
        """Say how the file was read, and name its constant spectra."""
        table = part.table
        if table["intensity"].null_count() == table.height:
            return
        intensity = table["intensity"].list
        flat = table["spectrum_id"].filter(intensity.min() == intensity.max()).to_list()
        if flat and not (self.use or self.rejects):  # a study or a model says so itself
            self.reporter.warn(
                f"{file.place}: the spectra {quoted(flat)} are all zero or otherwise constant, as "
                "when a measurement was stopped or saturated. They are kept; `exclude` them in a "
                "study."
            )
        kind = file.place if self._is_few else part.how
        if kind not in self._described and len(self._described) < 3 * _ALL_DESCRIBED:
            self._described.add(kind)
            spectra = count(
                round(table.height / part.share) if part.share else 0, "spectrum", "spectra"
            )
            self.reporter.say(f"{file.place}: {spectra}, {extent(table)} ({part.how})")


def extent(table: pl.DataFrame) -> str:
    """The numbers of points and the range of a table's spectra, in words."""
    axis = table["wavenumber"].filter(table["intensity"].is_not_null()).list
    fewest = axis.len().to_numpy().min()
    most = axis.len().to_numpy().max()
    points = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"
    low = axis.first().to_numpy().min()
    return f"{points} points, {low:g} to {axis.last().to_numpy().max():g} cm-1"


def _content(file: File) -> bytes:
    """A small file's bytes as they are stored; none if the full reader is to meet it."""
    with suppress(InputError):
        return file.stored() if file.size <= LARGEST_BYTES else b""
    return b""


def _as_table(files: Sequence[File], spectra: Sequence[Pair]) -> pl.DataFrame:
    """Of files that hold one spectrum each."""
    table = spectra_frame([file.plain_name.stem for file in files], *zip(*spectra, strict=True))
    return table.with_columns(source_file=pl.Series([str(file.name) for file in files]))


def labelled(
    frame: pl.DataFrame, options: ReadOptions, reporter: Reporter, may_lack: bool = False
) -> pl.DataFrame:
    """With the columns from the files' names, and from the table of labels."""
    if options.from_name is not None:
        frame = name_columns(frame, options.from_name)
    if options.labels is not None:
        frame = join_labels(frame, options.labels, options.encoding, reporter, may_lack)
    return frame


def path_list(paths: Paths) -> list[Path]:
    """One path or several, as a list."""
    return [Path(path) for path in ([paths] if isinstance(paths, str | PathLike) else paths)]


def _refuse_files(given: list[Path], problems: list[str]) -> None:
    """Say why the files cannot be read, or else that there are none."""
    if len(problems) == 1:
        raise InputError(problems[0])
    refuse("The import", problems[:50])
    raise InputError(f"There are no spectra in {some(given)}. Check the path.")


def _combined(files: list[File], sizes: list[int], tables: list[pl.DataFrame]) -> pl.DataFrame:
    """The files' tables as one, with an id of its own for each spectrum."""
    # Where files share an id or a name, as much of the path is added as tells them apart.
    short = [str(file.name) for file in files]
    shared = Counter(short)
    names = [
        path_text(file.place) if shared[name] > 1 else name
        for file, name in zip(files, short, strict=True)
    ]
    file_of = np.repeat(np.arange(len(files)), sizes)
    name = pl.Series(names).gather(file_of)
    table = pl.concat(tables, how="diagonal_relaxed")
    if "source_file" in table:
        is_own = (pl.Series(short).gather(file_of) == name) & table["source_file"].is_not_null()
        own = table["source_file"].cast(pl.String)
        table = table.with_columns(source_file=own.zip_with(is_own, name))
    elif len(files) > 1:
        table = table.with_columns(source_file=name)
    ids = table["spectrum_id"]
    if ids.is_duplicated().any():
        clashes = np.isin(file_of, file_of[ids.is_duplicated().to_numpy()])
        qualified = name.zip_with(pl.Series(np.array(sizes)[file_of] == 1), name + ":" + ids)
        ids = qualified.zip_with(pl.Series(clashes), ids)
    if repeated := ids.filter(ids.is_duplicated()).to_list():
        raise InputError(f"Spectra {quoted(repeated)} have the same id. Rename one of the files.")
    return table.with_columns(spectrum_id=ids)
