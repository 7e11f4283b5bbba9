"""The kinds of column that the models share, and the words that they may hold."""

import sys
from collections.abc import Sequence
from typing import Any

import pandera.polars as pa
import polars as pl

PROTOCOLS = ("fixed", "adapted")
GRIDS = ("native", "common")
SCOPES = ("all", "intensity")
ROLES = ("train", "validation", "test", "unused")
STATISTICS = ("ag", "oc", "ag_corrected", "r2_holdout")
STATUSES = ("ok", "unavailable")
VERDICTS = (
    "better_on_both",
    "better_on_ag",
    "better_on_oc",
    "mixed",
    "worse_on_ag",
    "worse_on_oc",
    "worse_on_both",
    "unresolved",
    "unavailable",
)
ADVICE = ("no_conclusion", "not_tracking", "mixed", "better", "worse", "unresolved", "check")
LARGEST = sys.float_info.max


def number(low: float = -LARGEST, high: float = LARGEST, *, nullable: bool = False) -> Any:
    """A finite number. Polars sorts NaN above infinity, so the upper bound refuses both."""
    return pa.Field(ge=low, le=high, nullable=nullable)


def word(choices: Sequence[str]) -> Any:
    """Text that is one of these words."""
    return pa.Field(isin=list(choices))


def optional() -> Any:
    """A column that may have nulls."""
    return pa.Field(nullable=True)


def keyed_by(*columns: str) -> Any:
    """The metadata of a primary key that is declared, but not checked."""
    return {"key": columns}


class Table(pa.DataFrameModel):
    class Config:
        strict = True

    @classmethod
    def validate(cls, check_obj: Any, *args: Any, **keywords: Any) -> Any:
        """Pandera checks only the types of a LazyFrame, so it is collected first."""
        if isinstance(check_obj, pl.LazyFrame):
            return cls.validate(check_obj.collect(), *args, **keywords).lazy()
        return super().validate(check_obj, *args, **keywords)
