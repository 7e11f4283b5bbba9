"""Files and folders that appear whole or not at all."""

import json
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path
from typing import Any

import polars as pl

from rqstats.errors import InputError, quoted
from rqstats.io.files import file_digest

MANIFEST = "manifest.json"
FORMATS = ("parquet", "csv")
_DISPOSABLE = (".DS_Store", "Thumbs.db", "desktop.ini")
_FORMULA = r"^('*(?:\s*[=+@-]|[\t\r]))"
_NUMBER = r"^[+-]?\d*\.?\d+([eE][+-]?\d+)?$"


@contextmanager
def _workspace(target: Path) -> Iterator[Path]:
    """A hidden folder beside the target, so that moving out of it is one rename."""
    work = None
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        work = Path(tempfile.mkdtemp(prefix=".rqstats-writing-", dir=target.parent))
        yield work
    except (OSError, pl.exceptions.ComputeError) as error:  # Polars reports a full disk as either
        raise InputError(
            f"{target} cannot be written ({error}). Free some space or choose another place; "
            "what was there is unchanged."
        ) from error
    finally:
        if work is not None:
            shutil.rmtree(work, ignore_errors=True)


@contextmanager
def whole_file(target: Path) -> Iterator[Path]:
    """Yield a path to write; it then replaces `target`."""
    with _workspace(target) as work:
        yield work / target.name
        (work / target.name).replace(target)


@contextmanager
def whole_folder(target: Path, manifest: dict[str, Any]) -> Iterator[Path]:
    """Yield a folder to fill; with its manifest, it then replaces `target`."""
    check_replaceable(target, manifest["kind"])
    place = target.resolve()
    with _workspace(place) as work:
        new, old = work / "new", work / "old"
        new.mkdir()
        yield new
        write_manifest(new, manifest | {"files": digests(new)})
        check_replaceable(target, manifest["kind"])
        try:
            if place.exists():
                place.rename(old)
            new.rename(place)  # fails, and mixes nothing, if another run has just got there
        finally:
            if old.exists() and not place.exists():
                old.rename(place)


def check_replaceable(target: Path, kind: str) -> None:
    """Refuse a place that holds anything but an earlier folder of the same kind."""
    if not target.exists():
        nearest = next(parent for parent in target.absolute().parents if parent.exists())
        if not nearest.is_dir():
            raise InputError(
                f"{target} cannot be made: {nearest} is a file. Choose another with -o."
            )
        return
    if not target.is_dir() or target.resolve() == Path.cwd():
        what = "the current folder" if target.is_dir() else "a file"
        raise InputError(f"{target} is {what}. Name a new folder with -o.")
    try:
        manifest = json.loads((target / MANIFEST).read_bytes())
        ours = {MANIFEST, *manifest["files"]} if manifest["kind"] == kind else set()
    except (OSError, ValueError, KeyError, TypeError):
        ours = set()
    if foreign := [name for name in _files(target) if name not in ours]:
        raise InputError(
            f"{target} holds files that rqstats did not write as {kind} ({quoted(foreign)}), "
            "so it is left alone. Move them, or choose another folder with -o."
        )


def _files(folder: Path) -> list[str]:
    return sorted(
        path.relative_to(folder).as_posix()
        for path in folder.rglob("*")
        if (path.is_symlink() or not path.is_dir()) and path.name not in _DISPOSABLE
    )


def digests(folder: Path) -> dict[str, str]:
    return {name: file_digest(folder / name) for name in _files(folder)}


def write_manifest(folder: Path, manifest: dict[str, Any]) -> None:
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")


def check_format(format: str) -> None:
    if format not in FORMATS:
        raise InputError(f"format must be 'parquet' or 'csv', not {format!r}.")


def write_csv(table: pl.LazyFrame, path: Path) -> None:
    """An apostrophe goes before text that a spreadsheet would take for a formula."""

    def escaped(text: pl.Expr) -> pl.Expr:
        safe = text.str.replace(_FORMULA, "'$1")
        return pl.when(text.str.contains(_NUMBER)).then(text).otherwise(safe)

    schema = table.collect_schema()
    names = pl.DataFrame({"name": schema.names()}).select(escaped(pl.col("name"))).to_series()
    table.select(
        (escaped(pl.nth(at)) if dtype == pl.String else pl.nth(at)).alias(name)
        for at, (name, dtype) in enumerate(zip(names, schema.dtypes(), strict=True))
    ).sink_csv(path)


def unescaped(text: pl.Series) -> pl.Series:
    """Undo `write_csv`'s apostrophe."""
    return text.str.replace("^'" + _FORMULA[1:], "$1")


def safe_names(names: Sequence[str]) -> dict[str, str]:
    """A distinct file name for each of users' names, which cannot lead to another folder."""
    safe: dict[str, str] = {}
    for name in names:
        storable = os.fsdecode(name.encode(sys.getfilesystemencoding(), "replace"))
        stem = re.sub(r"[^\w.-]+|^[.-]+|\.+$", "_", storable)[:60] or "_"
        taken = {one.casefold() for one in safe.values()}
        options = chain([stem], (f"{stem}_{number}" for number in count(2)))
        safe[name] = next(one for one in options if one.casefold() not in taken)
    return safe
