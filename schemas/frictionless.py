"""Frictionless Table Schemas, generated from the Pandera models."""

import json
import sys
from pathlib import Path
from typing import Any

import polars as pl

from rqstats.schemas.fields import LARGEST
from rqstats.schemas.result_tables import INFERENCE_TABLES, RESULT_TABLES
from rqstats.schemas.tables import SCHEMAS, primary_key

_TYPES = {
    pl.String: "string",
    pl.Float64: "number",
    pl.Int64: "integer",
    pl.Boolean: "boolean",
    pl.List: "array",
}
_CONSTRAINTS = {"allowed_values": "enum", "min_value": "minimum", "max_value": "maximum"}


def table_schema(name: str) -> str:
    """The named table's schema as JSON."""
    model = SCHEMAS[name]
    schema = model.to_schema()
    fields = []
    for key, column in schema.columns.items():
        constraints: dict[str, Any] = {"required": not column.nullable}
        if column.unique:
            constraints["unique"] = True
        for check in column.checks:
            for kind, value in check.statistics.items():
                if value not in (-LARGEST, LARGEST):
                    constraints[_CONSTRAINTS[kind]] = value
        kind = _TYPES[column.dtype.type.base_type()]
        fields.append({"name": key, "type": kind, "constraints": constraints})
    document: dict[str, Any] = {
        "name": name,
        "description": model.__doc__,
        "fields": fields,
        "fieldsMatch": "equal" if schema.strict else "subset",
        "missingValues": [""],
    }
    document["primaryKey"] = primary_key(name)
    # For R: whether results may hold it, and the columns that an earlier format lacks.
    held = "always" if name in INFERENCE_TABLES else "some" if name in RESULT_TABLES else "never"
    later = [key for key, column in schema.columns.items() if not column.required]
    document["rqstats"] = {"inResults": held, "laterFields": later}
    if schema.unique:
        document["uniqueKeys"] = [list(schema.unique)]
    return json.dumps(document, indent=2) + "\n"


if __name__ == "__main__":
    for table in SCHEMAS:
        Path(sys.argv[1], f"{table}.json").write_text(table_schema(table), "utf-8", newline="\n")
