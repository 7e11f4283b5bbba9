"""Label columns for spectra: from file names, and from a table of labels."""

import re
import unicodedata
from pathlib import PurePosixPath
from typing import Any

import polars as pl

from rqstats.core.console import Reporter
from rqstats.core.errors import InputError, count, quoted, refuse, some
from rqstats.io.numbers import doubtful, is_missing, to_numbers
from rqstats.io.spectra_table import SPECTRUM_COLUMNS
from rqstats.io.table import UserTable, as_text, is_row_names, normal, read_table

_ID_NAMES = ("spectrum_id", "id", "spectrum")
_FILE_NAMES = ("source_file", "file", "filename", "file_name")


def typed(cells: pl.Series) -> pl.Series:
    """Text becomes numbers only where nothing is lost: `007` stays text."""
    if cells.dtype != pl.String:
        return cells
    cells = cells.replace("", None)
    present = cells.filter(~is_missing(cells))
    numbers = to_numbers(present)
    if present.is_empty() or not numbers.is_finite().fill_null(False).all():
        return cells
    if present.str.contains(r"^(0|-?[1-9]\d{0,17})$").all():
        return cells.cast(pl.Int64, strict=False)
    lossy = present.str.contains(r"^[+-]?0\d|^\d{16}|^\d+[eE]\d").any() or doubtful(present).any()
    return cells if lossy or numbers.n_unique() < present.n_unique() else to_numbers(cells)


def name_columns(frame: pl.DataFrame, pattern: str) -> pl.DataFrame:
    """Add the columns that the pattern captures from the file names."""
    parts = re.split(r"(\{[^{}]+\}|\*)", pattern)
    columns = [part[1:-1] for part in parts[1::2] if part != "*"]
    if not columns or len({*columns, *frame.columns}) < len(columns) + frame.width:
        raise InputError(
            f"--from-name {pattern!r} must name new columns, each once, as in '{{patient}}_*'."
        )
    parts[0::2] = map(re.escape, parts[0::2])
    parts[1::2] = ("[^/]*" if part == "*" else "([^/]+?)" for part in parts[1::2])
    matcher = re.compile("(?:.*/)?" + "".join(parts))
    files = _source_files(frame)
    matches = {
        file: next(filter(None, map(matcher.fullmatch, _spellings(file))), None)
        for file in files.unique(maintain_order=True)
    }
    if unmatched := [file for file, match in matches.items() if not match]:
        raise InputError(
            f"--from-name {pattern!r} does not match {quoted(unmatched)}. "
            "Change the pattern, or rename those files."
        )
    return frame.with_columns(
        files.replace_strict(
            {file: matched[group] for file, matched in matches.items() if matched}
        ).alias(column)
        for group, column in enumerate(columns, 1)
    )


def _source_files(frame: pl.DataFrame) -> pl.Series:
    """The column `source_file`, which every spectrum must have."""
    if "source_file" not in frame or frame["source_file"].has_nulls():
        raise InputError("These spectra have no source_file. Join labels on spectrum_id.")
    return frame["source_file"]


def _spellings(file: str) -> list[str]:
    """How people write a file's name: with or without its ending and its folder."""
    plain = re.sub(r"(?i)\.gz$", "", file)
    whole = [plain.removesuffix(PurePosixPath(plain).suffix), plain, file]
    return whole + [PurePosixPath(name).name for name in whole]


def join_labels(
    frame: pl.DataFrame, labels: Any, encoding: str | None, reporter: Reporter, may_lack: bool
) -> pl.DataFrame:
    """Add the columns of a table of labels. Unless it `may_lack` some, each spectrum has a row."""
    label_columns = [
        name for name in frame.columns if name not in (*SPECTRUM_COLUMNS, "source_file")
    ]
    table = read_table(labels, [*_ID_NAMES, *_FILE_NAMES, *label_columns], "The labels", encoding)
    keys, wanted = _keys(frame, table, label_columns)
    rows: dict[tuple[str, ...], list[int]] = {}
    texts = [table.texts(key) for key in keys]
    table.refuse()
    for row, key in enumerate(zip(*texts, strict=True)):
        rows.setdefault(_comparable(key), []).append(row)
    matches = [
        sorted({row for key in options for row in rows.get(_comparable(key), ())})
        for options in wanted
    ]
    by = " and ".join(keys)
    used = {row for match in matches for row in match}
    spare = [row for row in range(table.frame.height) if row not in used]
    unused = some((f"row {table.rows[r]} ({texts[0][r]!r})" for r in spare), len(spare))
    if twice := sorted({some(table.rows[match]) for match in matches if len(match) > 1}):
        table.problems.append(
            f"rows {some(twice, separator='; ')} label the same spectrum. Keep one."
        )
    ids = frame["spectrum_id"]
    bare = [spectrum_id for spectrum_id, match in zip(ids, matches, strict=True) if not match]
    if bare and not (may_lack and used):
        table.problems.append(
            f"no row's {by} matches {count(len(bare), 'spectrum', 'spectra')}: {quoted(bare)}. "
            + (f"Matching no spectrum: {unused}. " if spare else "")
            + "Add or correct the rows, or leave those spectra out."
        )
    table.refuse()
    if spare:
        reporter.warn(f"{table.source}: no spectrum matches {unused}.")
    reporter.say(f"{table.source}: joined on {by}.")
    added = [name for name in table.frame.columns if name not in keys and not is_row_names(name)]
    taken = pl.Series([match[0] if match else None for match in matches], dtype=pl.Int64)
    return _with_labels(
        frame, table, [table.frame[name].gather(taken) for name in added], taken.is_not_null()
    )


def _keys(
    frame: pl.DataFrame, table: UserTable, label_columns: list[str]
) -> tuple[list[str], list[list[tuple[str, ...]]]]:
    """The table's key columns, and for each spectrum the keys that would mean it."""
    shared = {name: theirs for name in label_columns if (theirs := table.find(name))}
    if key := table.find("spectrum_id"):
        return [key], [[(spectrum_id,)] for spectrum_id in frame["spectrum_id"]]
    if key := next(filter(None, map(table.find, _FILE_NAMES)), None):
        return [key], [[(name,) for name in _spellings(file)] for file in _source_files(frame)]
    if shared:
        values = zip(*(as_text(frame[name]).fill_null("") for name in shared), strict=True)
        return list(shared.values()), [[key] for key in values]
    if key := next(filter(None, map(table.find, _ID_NAMES)), None):
        return [key], [[(spectrum_id,)] for spectrum_id in frame["spectrum_id"]]
    raise InputError(
        f"{table.source}: none of the columns {quoted(table.frame.columns)} says which spectrum "
        "a row labels. Name one of them "
        f"{' or '.join(['spectrum_id', 'source_file', *label_columns])}."
    )


def _comparable(key: tuple[str, ...]) -> tuple[str, ...]:
    """A key without the differences that systems make in one name."""
    # macOS spells accents in file names differently from spreadsheets, and Windows its folders.
    return tuple(unicodedata.normalize("NFC", text.strip()).replace("\\", "/") for text in key)


def _with_labels(
    frame: pl.DataFrame, table: UserTable, columns: list[pl.Series], is_matched: pl.Series
) -> pl.DataFrame:
    """Add the columns. One that the spectra have already must agree with theirs."""
    existing = {normal(name): name for name in frame.columns}
    for column in columns:
        ours = existing.get(normal(column.name))
        if ours is None:
            frame = frame.with_columns(typed(column) if table.is_text else column)
        elif ours != "source_file" and (
            ours in SPECTRUM_COLUMNS
            or as_text(frame[ours]).ne_missing(as_text(column)).filter(is_matched).any()
        ):
            refuse(table.source, [f"the spectra have another column {ours!r} already. Rename it."])
    return frame
