"""The kinds of column that the models share, and the words that they may hold."""

import sys
from collections.abc import Sequence
from typing import Any, get_args

import pandera.polars as pa
import polars as pl

from rqstats.core.names import Protocol

PROTOCOLS: tuple[Any, ...] = get_args(Protocol)
GRIDS = ("native", "common")
SCOPES = ("all", "intensity")
ROLES = ("train", "validation", "test", "unused")
STATISTICS = ("ag", "oc", "ag_corrected", "r2_holdout")
STATUSES = ("ok", "unavailable")
# By the findings on AG and on OC: 1 better, -1 worse, 0 not significant.
VERDICT_OF = {
    (1, 1): "better_on_both",
    (1, 0): "better_on_ag",
    (0, 1): "better_on_oc",
    (1, -1): "mixed",
    (-1, 1): "mixed",
    (-1, 0): "worse_on_ag",
    (0, -1): "worse_on_oc",
    (-1, -1): "worse_on_both",
    (0, 0): "unresolved",
}
VERDICTS = (*dict.fromkeys(VERDICT_OF.values()), "unavailable")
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
    def key(cls) -> list[str]:
        """The columns that identify a row."""
        # Large tables only declare theirs, since checking it would cost more than making them.
        config: Any = cls.__config__
        return list(config.unique or (config.metadata or {}).get("key", ()))

    @classmethod
    def validate(cls, check_obj: Any, *args: Any, **keywords: Any) -> Any:
        """Pandera checks only the types of a LazyFrame, so it is collected first."""
        if isinstance(check_obj, pl.LazyFrame):
            return cls.validate(check_obj.collect(), *args, **keywords).lazy()
        # Each check is a small query, which the streaming engine takes five times as long to start.
        with pl.Config(engine_affinity="in-memory"):
            return super().validate(check_obj, *args, **keywords)
