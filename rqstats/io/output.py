"""Files and folders that appear whole or not at all."""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path
from typing import Any, get_args

import polars as pl

from rqstats.core.errors import InputError
from rqstats.core.names import TableFormat
from rqstats.io.manifest import write_manifest
from rqstats.io.replacing import (
    check_not_read,
    check_replaceable,
    check_spectra_replaceable,
    digests,
    spectra_mark,
)
from rqstats.io.workspaces import recover, workspace

_FORMULA = r"^('*(?:\s*[=+@-]|[\t\r]))"
_DEVICE = re.compile(r"(con|prn|aux|nul|(com|lpt)[0-9¹²³])(\.|$)", re.IGNORECASE)  # on Windows
_NUMBER = r"^[+-]?\d*\.?\d+([eE][+-]?\d+)?$"


@contextmanager
def whole_file(target: Path) -> Iterator[Path]:
    """Yield a path to write; it then replaces `target`."""
    with workspace(target) as work:
        yield work / target.name
        (work / target.name).replace(target)


@contextmanager
def whole_folder(target: Path, manifest: dict[str, Any], inputs: Iterable[Path]) -> Iterator[Path]:
    """Yield a folder to fill; with its manifest, it then replaces `target`."""
    check_output(target, manifest, inputs)
    place = target.resolve()
    with workspace(place) as work:
        new = work / "new"
        old = work / "old" / place.name  # where `recover` looks for it
        new.mkdir()
        old.parent.mkdir()
        yield new
        write_manifest(new, manifest | {"files": digests(new)})
        check_replaceable(target, manifest)
        if place.exists():
            place.rename(old)
        new.rename(place)  # fails, and mixes nothing, if another run has just got there


def check_output(target: Path, manifest: dict[str, Any], inputs: Iterable[Path] = ()) -> None:
    """Before the work: refuse a folder that must not be replaced, or that cannot be written."""
    for folder in (target.resolve().parent, target, target / "figures"):
        recover(folder)
    check_replaceable(target, manifest, inputs)
    nearest = next(parent for parent in target.resolve().parents if parent.exists())
    with workspace(nearest / target.name, shown=target):
        pass


def write_spectra(spectra: pl.DataFrame, target: Path, inputs: Iterable[Path]) -> None:
    """Write a spectra table, replacing only an earlier one of ours."""
    recover(target.parent)
    check_not_read(target, inputs)
    check_spectra_replaceable(target, spectra)
    with whole_file(target) as path:
        spectra.write_parquet(path, metadata=spectra_mark(spectra))


def check_format(format: str) -> None:
    """Refuse a format of tables that is not written."""
    if format not in get_args(TableFormat):
        raise InputError(f"format must be 'parquet' or 'csv', not {format!r}.")


def write_csv(table: pl.LazyFrame, path: Path) -> None:
    """Write CSV, with an apostrophe before text that a spreadsheet would take for a formula."""

    def escaped(text: pl.Expr) -> pl.Expr:
        safe = text.str.replace(_FORMULA, "'$1")
        return pl.when(text.str.contains(_NUMBER)).then(text).otherwise(safe)

    schema = table.collect_schema()
    names = pl.DataFrame({"name": schema.names()}).select(escaped(pl.col("name"))).to_series()
    table.select(
        (escaped(pl.nth(place)) if dtype == pl.String else pl.nth(place)).alias(name)
        for place, (name, dtype) in enumerate(zip(names, schema.dtypes(), strict=True))
    ).sink_csv(path)


def unescaped(text: pl.Series) -> pl.Series:
    """Undo `write_csv`'s apostrophe."""
    return text.str.replace("^'" + _FORMULA[1:], "$1")


def safe_names(names: Sequence[str]) -> dict[str, str]:
    """A distinct file name for each of users' names, which cannot lead to another folder."""
    safe: dict[str, str] = {}
    for name in names:
        storable = os.fsdecode(name.encode(sys.getfilesystemencoding(), "replace"))
        stem = re.sub(r"[^\w.-]+|^[.-]+|\.+$", "_", storable)[:60].rstrip(".") or "_"
        stem = "_" + stem if _DEVICE.match(stem) else stem
        taken = {stem.casefold() for stem in safe.values()}
        options = chain([stem], (f"{stem}_{number}" for number in count(2)))
        safe[name] = next(option for option in options if option.casefold() not in taken)
    return safe
