"""The kinds of column that the models share, and the words that they may hold."""

import sys
from collections.abc import Sequence
from typing import Any

import pandera.polars as pa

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
LARGEST = sys.float_info.max


def number(low: float = -LARGEST, high: float = LARGEST, *, nullable: bool = False) -> Any:
    """A finite number. Polars sorts NaN above infinity, so the upper bound refuses both."""
    return pa.Field(ge=low, le=high, nullable=nullable)


def word(choices: Sequence[str]) -> Any:
    return pa.Field(isin=list(choices))


def optional() -> Any:
    return pa.Field(nullable=True)


class Table(pa.DataFrameModel):
    class Config:
        strict = True
