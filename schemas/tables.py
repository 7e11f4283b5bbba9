"""The models by table name, and building and checking tables with them."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl
from pandera.errors import SchemaErrors

from rqstats import schemas
from rqstats.core.errors import refuse, some
from rqstats.schemas.fields import Table

SCHEMAS: dict[str, type[Table]] = {
    re.sub("(?<=.)([A-Z])", r"_\1", name).lower(): getattr(schemas, name)
    for name in schemas.__all__
}


def dtypes(name: str) -> dict[str, Any]:
    """The named table's columns in their order, with their Polars types."""
    return {key: column.dtype.type for key, column in SCHEMAS[name].to_schema().columns.items()}


def primary_key(name: str) -> list[str]:
    """The columns that identify a row of the named table."""
    return SCHEMAS[name].key()


def required(name: str) -> set[str]:
    """The columns that the named table has in every format."""
    return {key for key, column in SCHEMAS[name].to_schema().columns.items() if column.required}


def from_rows(name: str, rows: Iterable[Mapping[str, Any]]) -> pl.DataFrame:
    """A checked table. Absent values and NaN become null."""
    return checked(name, pl.DataFrame(list(rows), schema=dtypes(name)).fill_nan(None))


def checked(
    name: str, table: pl.DataFrame, source: object = None, *, values: bool = True
) -> pl.DataFrame:
    """Return the table if it fits its schema (without `values`, its types), or say why not."""
    source = source or f"The {name} table"
    # Value checks on an absent or mistyped column surface as raw Polars errors, so these go first.
    refuse(
        source,
        [
            f"column {key!r} must be of type {dtype}, not {table.schema[key]}."
            if key in table
            else f"column {key!r} is missing."
            for key, dtype in dtypes(name).items()
            if table.schema.get(key) != dtype and (key in table or key in required(name))
        ],
    )
    try:
        if values:
            SCHEMAS[name].validate(table, lazy=True)
    except SchemaErrors as errors:
        groups = errors.failure_cases.group_by("column", "check", maintain_order=True)
        refuse(source, [_describe(table, key[0], key[1], cases) for key, cases in groups])
    return table


def _describe(table: pl.DataFrame, column: object, check: object, cases: pl.DataFrame) -> str:
    """One failed check, as a sentence that quotes its first rows."""
    places = (
        ("" if index is None else f"row {index + 1}: ") + str(value)[:80]
        for index, value in cases.select("index", "failure_case").iter_rows()
    )
    subject = f"column {column!r}" if column in table.columns else "the table"
    return f"{subject} fails the check {check} ({some(places, cases.height, '; ')})."
