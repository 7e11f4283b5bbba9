"""The tables that results hold."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from rqstats.core.errors import InputError
from rqstats.schemas.tables import SCHEMAS, checked, dtypes

CURRENT_FORMULAS = 3  # the first format with today's intervals and advice

# A large table is made a part at a time, when it is written or first used.
Parts = Callable[[], Iterable[pl.DataFrame]]


class Tables:
    """A result's tables as attributes, and its manifest.

    One that it lacks is empty if it is of the inference, and otherwise None.
    """

    observations: pl.DataFrame
    estimates: pl.DataFrame
    contrasts: pl.DataFrame
    verdicts: pl.DataFrame
    protocol_effects: pl.DataFrame
    interactions: pl.DataFrame
    ag_shares: pl.DataFrame
    oc_pairs: pl.DataFrame
    responses: pl.DataFrame

    def __init__(
        self,
        tables: Mapping[str, pl.DataFrame | Parts],
        manifest: dict[str, Any],
        inputs: Iterable[Path] = (),
        model_files: Mapping[str, bytes] | None = None,
    ) -> None:
        self._model_files = dict(model_files or {})
        self.manifest = manifest
        self._inputs = [path.absolute() for path in inputs]
        self._parts = {name: table for name, table in tables.items() if callable(table)}
        vars(self).update({name: tables[name] for name in tables.keys() - self._parts.keys()})

    def __getattr__(self, name: str) -> pl.DataFrame | None:
        if name not in RESULT_TABLES:
            raise AttributeError(f"These results have no {name!r}.")
        if name in self._parts:
            setattr(self, name, pl.concat(checked(name, part) for part in self._parts.pop(name)()))
            return self.table(name)
        return pl.DataFrame(schema=dtypes(name)) if name in INFERENCE_TABLES else None

    def table(self, name: str) -> pl.DataFrame:
        """A table that these results are known to have."""
        table: pl.DataFrame | None = getattr(self, name)
        if table is None:
            raise InputError(f"These results have no table {name!r}.")
        return table

    @property
    def names(self) -> list[str]:
        """The tables that these results hold."""
        return [
            name
            for name in RESULT_TABLES
            if name in self._parts or vars(self).get(name) is not None
        ]

    @property
    def is_outdated(self) -> bool:
        """Whether the intervals and the advice were made by formulas that have been corrected."""
        return bool(self.manifest.get("format_version", CURRENT_FORMULAS) < CURRENT_FORMULAS)


INFERENCE_TABLES = tuple(Tables.__annotations__)
STATISTIC_TABLES = INFERENCE_TABLES[1:]
RESULT_TABLES = tuple(
    name for name in SCHEMAS if name not in ("spectra", "splits", "conditions", "predictions")
)
