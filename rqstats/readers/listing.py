"""Which of the files in some folders and zips are to be read as spectra."""

import os
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

from rqstats.core.console import Reporter
from rqstats.core.errors import quoted, within
from rqstats.io.files import File, walk
from rqstats.io.manifest import MANIFEST
from rqstats.io.table import TYPED_SUFFIXES
from rqstats.readers.formats import FORMATS, format_of, why_unread

_TEXT = (".txt", ".csv", ".tsv", ".tab", ".asc", ".dat", ".dpt", ".prn", ".xy", ".rruff", ".xlsx")
# In a folder, a file of another format gives way to its own export in one of these.
_EXPORTS = (*_TEXT, *TYPED_SUFFIXES, *(suffix for form in FORMATS[:3] for suffix in form.suffixes))
_OPUS = b"\n\n\xfe\xfe"


def spectrum_files(
    paths: list[Path], not_spectra: list[Any], reporter: Reporter
) -> tuple[list[File], list[str]]:
    """Those in or among the paths, and the places of those that are passed over."""
    real_folder = cache(os.path.realpath)

    def real(place: str) -> str:
        if os.path.islink(place):
            return os.path.realpath(place)
        folder, name = os.path.split(place)
        return os.path.join(real_folder(folder), name)

    seen = {os.path.realpath(path) for path in not_spectra if isinstance(path, str | PathLike)}
    other_folders = tuple(place + os.sep for place in seen)
    files = []
    skipped = []
    doubles = []
    for path in paths:
        inside = list(walk(path))
        ours = (os.path.dirname(real(file.place)) for file in inside if _is_ours(file, path))
        other_folders += tuple(folder + os.sep for folder in ours)
        exported = {file.bare_name for file in inside if file.suffix in _EXPORTS}
        for file in inside:
            place = real(file.place)
            named = file.place == str(path)
            plain = named or file.suffix in _EXPORTS
            if place.startswith(other_folders):
                continue
            if place in seen or not (plain or format_of(file.suffix) or why_unread(file.suffix)):
                skipped.append(file.place)
            elif not plain and exported & {str(file.plain_name), file.bare_name}:
                doubles.append(file.place)
            elif named or not is_only_numbered(file):
                seen.add(place)
                files.append(file)
            else:
                skipped.append(file.place)
    if skipped:
        reporter.warn(f"Not read as spectra, or given twice: {quoted(skipped)}.")
    if doubles:
        reporter.warn(f"Not read, since an export of the same name is: {quoted(doubles)}.")
    return files, skipped + doubles


def _is_ours(file: File, given: Path) -> bool:
    """Whether it is the manifest of results that were written inside the given folder."""
    is_inside = file.name.name == MANIFEST and Path(file.place).parent != given
    return is_inside and file.size > 0 and b'"format_version"' in file.read()


def is_only_numbered(file: File) -> bool:
    """Whether its ending is a number, as OPUS gives, though another program wrote it."""
    if not file.suffix[1:].isdecimal():
        return False
    with within(file.place):
        return not (file.size and file.read().startswith(_OPUS))
