"""The tables that results hold."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from rqstats.core.errors import InputError
from rqstats.schemas.tables import checked, dtypes

CURRENT_FORMULAS = 3  # the first format with today's intervals and advice

# A large table is made a part at a time, when it is written or first used.
Parts = Callable[[], Iterable[pl.DataFrame]]


class _Optional:
    """A table that may be absent, or still in parts."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, tables: "Tables | None", owner: type) -> pl.DataFrame | None:
        if tables is not None and self.name in tables._parts:
            whole = pl.concat(checked(self.name, part) for part in tables._parts[self.name]())
            setattr(tables, self.name, whole)
            return whole
        return None


class Tables:
    """A result's tables as attributes, and its manifest."""

    observations: pl.DataFrame
    estimates: pl.DataFrame
    contrasts: pl.DataFrame
    verdicts: pl.DataFrame
    protocol_effects: pl.DataFrame
    interactions: pl.DataFrame
    ag_shares: pl.DataFrame
    oc_pairs: pl.DataFrame
    responses: pl.DataFrame
    rankings = _Optional()
    choices = _Optional()
    method_scores = _Optional()
    performance = _Optional()
    tolerances = _Optional()
    tuned_weights = _Optional()
    test_predictions = _Optional()
    stressed_predictions = _Optional()
    suspects = _Optional()
    clusters = _Optional()
    fits = _Optional()
    example_spectra = _Optional()
    metrics = _Optional()
    outcomes = _Optional()
    perturbed = _Optional()
    reliability = _Optional()
    coefficients = _Optional()
    learning_curve = _Optional()
    new_predictions = _Optional()
    transfers = _Optional()
    standards = _Optional()
    unknowns = _Optional()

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

    def table(self, name: str) -> pl.DataFrame:
        """A table that these results are known to have."""
        table: pl.DataFrame | None = getattr(self, name)
        if table is None:
            raise InputError(f"These results have no table {name!r}.")
        return table

    @property
    def names(self) -> list[str]:
        """The tables that these results have, even if they were not read from their folder."""
        files = self.manifest.get("files", ())
        return [
            name
            for name in (*INFERENCE_TABLES, *STUDY_TABLES)
            if (name in self._parts or len(vars(self).get(name, ())))
            or (name not in vars(self) and f"{name}.parquet" in files)
        ]

    @property
    def command(self) -> str:
        """The command that made these results."""
        return str(self.manifest["command"])

    @property
    def is_outdated(self) -> bool:
        """Whether the intervals and the advice were made by formulas that have been corrected."""
        return bool(self.manifest.get("format_version", CURRENT_FORMULAS) < CURRENT_FORMULAS)


INFERENCE_TABLES = tuple(Tables.__annotations__)
STATISTIC_TABLES = INFERENCE_TABLES[1:]
STUDY_TABLES = tuple(
    name for name, attribute in vars(Tables).items() if isinstance(attribute, _Optional)
)


def no_inference() -> dict[str, pl.DataFrame | Parts]:
    """Every result folder has the inference tables, which are empty if it compares no measures."""
    return {name: pl.DataFrame(schema=dtypes(name)) for name in INFERENCE_TABLES}
