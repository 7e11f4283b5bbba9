"""Users' files as named bytes, whether they lie on disk, in a zip or gzipped."""

import gzip
import hashlib
import io
import os
import re
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path, PurePosixPath

import polars as pl

from rqstats.core import limits
from rqstats.core.errors import InputError, blame
from rqstats.core.limits import check_limit

_DAMAGED = "the file cannot be read or is damaged. Copy it again"
# What Windows, macOS and Excel leave beside people's files.
_LITTER = re.compile(r"(^|/)(\.[^./]|__MACOSX/|~\$|thumbs\.db$|desktop\.ini$)", re.IGNORECASE)


@dataclass(frozen=True)
class File:
    """`name` is relative to the folder or zip that was given; `place` is for messages."""

    name: PurePosixPath
    place: str
    size: int
    load: Callable[[], bytes]

    @cached_property
    def plain_name(self) -> PurePosixPath:
        """Its name without .gz."""
        return self.name.with_suffix("") if self.name.suffix.lower() == ".gz" else self.name

    @property
    def bare_name(self) -> str:
        """Its name without any ending."""
        return str(self.plain_name).removesuffix(self.plain_name.suffix)

    @cached_property
    def suffix(self) -> str:
        """The ending that shows its format, in lower case."""
        return self.plain_name.suffix.lower()

    def stored(self) -> bytes:
        """Its bytes, as they lie on the disk."""
        check_limit(self.size, limits.FILE_BYTES, "bytes in one file")
        with blame(_DAMAGED):
            return self.load()

    def digest(self) -> str:
        """Its SHA-256."""
        return hashlib.sha256(self.stored()).hexdigest()

    def read(self) -> bytes:
        """Its bytes, unpacked. A file that is empty or beyond the limit is refused."""
        data = self.stored()
        if self.plain_name != self.name:
            with blame(_DAMAGED):
                data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limits.FILE_BYTES + 1)
        check_limit(len(data), limits.FILE_BYTES, "unpacked bytes in one file")
        if not data:
            raise InputError("the file is empty. Save or export it again.")
        return data


def is_litter(name: PurePosixPath | Path) -> bool:
    """Whether a system or a spreadsheet left it there."""
    return bool(_LITTER.search(name.as_posix()))


def path_text(path: str) -> str:
    """A path as tables can hold it: bytes that are not UTF-8 are spelled out."""
    return path.encode(errors="surrogateescape").decode(errors="backslashreplace")


def on_disk(path: Path, name: str | None = None) -> File:
    """The file at that path, which must exist."""
    if not path.is_file():
        problem = "this is a folder, not a file" if path.is_dir() else "there is no such file"
        raise InputError(f"{path}: {problem}. Check the path.")
    shown = PurePosixPath(path_text(name or path.name))
    return File(shown, str(path), path.stat().st_size, path.read_bytes)


def walk(path: Path, *, reads_all: bool = True) -> Iterator[File]:
    """The file itself, or the files of a folder (by name) or of a zip (as stored).

    A zip's total size is limited only if the caller `reads_all` of it.
    """
    if path.is_dir():
        for file in _files_in(str(path) if path.parts else "", ""):
            yield from _unzipped(file, reads_all)
    else:
        yield from _unzipped(on_disk(path), reads_all)


def _files_in(folder: str, prefix: str) -> Iterator[File]:
    """By name, with those of its folders."""
    for entry in sorted(os.scandir(folder or "."), key=lambda entry: entry.name):
        name = prefix + entry.name
        place = os.path.join(folder, entry.name)
        if entry.is_dir(follow_symlinks=False):
            yield from () if _LITTER.search(f"{name}/") else _files_in(place, f"{name}/")
        elif entry.is_file() and not _LITTER.search(name):
            shown = PurePosixPath(path_text(name))
            yield File(shown, place, entry.stat().st_size, partial(_bytes_at, place))


def _bytes_at(place: str) -> bytes:
    with open(place, "rb", buffering=0) as file:
        return file.read()


def _unzipped(file: File, reads_all: bool) -> Iterator[File]:
    """The members of a zip, or else the file itself."""
    if file.suffix != ".zip":
        yield file
        return
    path = file.place
    with blame(f"{path}: this zip is damaged. Download or pack it again"):
        archive = zipfile.ZipFile(path)
    members = [member for member in archive.infolist() if not member.is_dir()]
    check_limit(len(members), limits.ARCHIVE_MEMBERS, f"files in {path}")
    if reads_all:
        check_limit(unpacked_size(archive), limits.ARCHIVE_BYTES, f"unpacked bytes in {path}")
    for member in members:
        # Members are read into memory and never written, so their names lead nowhere.
        name = PurePosixPath(member.filename.replace("\\", "/"))
        if not is_litter(name):
            yield File(name, f"{path}/{name}", member.file_size, partial(archive.read, member))


def unpacked_size(archive: zipfile.ZipFile) -> int:
    """In bytes, as the zip itself states it."""
    return sum(member.file_size for member in archive.infolist())


def file_digest(path: Path) -> str:
    """Its SHA-256."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def has_digest(path: Path, digest: str) -> bool:
    """Whether that is its SHA-256, or was before Git on Windows changed its line ends."""
    if file_digest(path) == digest:
        return True
    is_text = path.suffix in (".json", ".csv", ".html", ".svg", ".toml")
    return (
        is_text and hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest() == digest
    )


def frame_digest(frame: pl.DataFrame) -> str:
    """The SHA-256 of its cells as text."""
    return hashlib.sha256(frame.write_csv().encode()).hexdigest()
