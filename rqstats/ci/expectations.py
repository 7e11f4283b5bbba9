"""What a batch job expects of its results, and whether they meet it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Self

import polars as pl
from pydantic import AfterValidator, Field, model_validator

from rqstats.ci.rows import is_at_chance, table_of, with_least
from rqstats.commands.results import Results
from rqstats.core.arrays import Row
from rqstats.core.errors import quoted, suggest
from rqstats.core.names import round_alpha
from rqstats.io.settings import AsList, Distinct, Lower, Name, Settings
from rqstats.schemas.answers import FIGURES
from rqstats.schemas.fields import ADVICE, STATISTICS, VERDICTS
from rqstats.schemas.tables import dtypes, primary_key
from rqstats.study.file import Protocol

_TABLE_OF = {
    **dict.fromkeys(STATISTICS, "estimates"),
    **dict.fromkeys(FIGURES, "performance"),
    "tolerance": "tolerances",
    "error": "rankings",
    "improvement": "rankings",
    "regret": "choices",
    **dict.fromkeys(("ok", "covered", "missed"), "reliability"),
}
_OTHER_TABLES = ("contrasts", "interactions", "protocol_effects", "responses")
_PICKS = (
    "task",
    "protocol",
    "measure",
    "method",
    "chooser",
    "target",
    "perturbation",
    "alpha",
    "setup",
    "remedy",
    "standards",
)
_NEEDED = {"rankings": "method", "choices": "chooser"} | dict.fromkeys(
    ("verdicts", "estimates", "contrasts", "interactions"), "measure"
)
_LOWER_IS_BETTER = ("ag", "ag_corrected", "rmse", "bias", "error", "regret", "missed")
_ROUNDING = 1e-9


def _one_of(*words: str) -> AfterValidator:
    """A validator that accepts only these words."""

    def check(word: str) -> str:
        if word not in words:
            raise ValueError(f"{word!r} is unknown. {suggest(word, words)}")
        return word

    return AfterValidator(check)


@dataclass(frozen=True)
class Checked:
    """One expectation, with what was found and what fails it."""

    name: str
    found: tuple[str, ...] = ()  # a sentence for each row
    failures: tuple[str, ...] = ()


class Expectation(Settings):
    """The rows that it picks from a table, and the bounds that each must meet."""

    verdict: Annotated[list[Annotated[str, Lower, _one_of(*VERDICTS)]], AsList, Distinct] | None = (
        None
    )
    advice: Annotated[list[Annotated[str, Lower, _one_of(*ADVICE)]], AsList, Distinct] | None = None
    statistic: Annotated[str, Lower, _one_of(*_TABLE_OF)] | None = None
    table: Annotated[str, Lower, _one_of(*_OTHER_TABLES)] | None = None
    task: Name | None = None
    protocol: Protocol | None = None
    measure: Name | None = None
    method: Name | None = None
    chooser: Name | None = None
    target: Name | None = None
    perturbation: Name | None = None
    setup: Name | None = None
    remedy: Name | None = None
    standards: Annotated[int, Field(ge=0)] | None = None
    alpha: Annotated[float, Field(ge=0), AfterValidator(round_alpha)] | None = None
    min: float | None = None
    max: float | None = None
    above: float | None = None
    below: float | None = None
    no_worse_than: Name | None = None
    margin: Annotated[float, Field(ge=0)] = 0

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        """Refuse an expectation that is incomplete, or that no result could fail."""
        bounds = self.min, self.max, self.above, self.below, self.no_worse_than
        bounded = any(bound is not None for bound in bounds)
        estimate = bool(self.statistic or self.table)
        if bool(self.verdict) + bool(self.advice) + bounded != 1 or estimate != bounded:
            raise ValueError(
                "give either `verdict`, or `advice`, or `statistic` with `min`, `max`, "
                "`above`, `below` or `no_worse_than`."
            )
        columns = dtypes(self.source)
        needed = _NEEDED.get(self.source)
        foreign = [key for key in _PICKS if getattr(self, key) is not None and key not in columns]
        undirected = self.table in _OTHER_TABLES[1:] or (
            self.source == "tolerances" and self.measure
        )
        rules = {
            f"{quoted(foreign)} picks nothing in the table {self.source}. Remove it.": foreign,
            f"`{needed}` is missing. Add it.": needed and not getattr(self, needed),
            f"the table {self.table} needs a `statistic`, of {quoted(STATISTICS)}.": self.table
            and "statistic" in columns
            and self.statistic not in STATISTICS,
            f"the table {self.table} has no `statistic`. Remove it.": self.table
            and self.statistic
            and "statistic" not in columns,
            "`margin` goes with `no_worse_than`.": self.margin and not self.no_worse_than,
            "neither direction of this is worse. Give `min` or `max`.": self.no_worse_than
            and undirected,
        }
        for rule in filter(rules.get, rules):
            raise ValueError(rule)
        return self

    @property
    def source(self) -> str:
        """The table that it is about."""
        if self.remedy and self.statistic in ("error", "improvement"):
            return "transfers"
        return self.table or _TABLE_OF.get(self.statistic or "", "verdicts")

    @property
    def _column(self) -> str:
        """The column that holds what is expected."""
        if self.source == "verdicts":
            return "verdict" if self.verdict else "advice"
        return "estimate" if "estimate" in dtypes(self.source) else str(self.statistic)

    def __str__(self) -> str:
        wanted = {
            " or ".join(self.verdict or self.advice or ()): self.verdict or self.advice,
            f"at least {self.min}": self.min is not None,
            f"at most {self.max}": self.max is not None,
            f"surely above {self.above}": self.above is not None,
            f"surely below {self.below}": self.below is not None,
            f"no worse than {self.no_worse_than}": self.no_worse_than,
        }
        said = " and ".join(filter(wanted.get, wanted))
        margin = f", within {self.margin:g}"
        return f"{self._about(self.model_dump())} is {said}{margin if self.margin else ''}"

    def _about(self, row: Row) -> str:
        """Words for a row, such as `rmse (target 'glucose')`."""
        what = " of ".join(filter(None, (self.statistic, self.table))) or self._column
        picks = [f"{key} {row[key]!r}" for key in _PICKS if row.get(key)]
        return f"{what} ({', '.join(picks)})" if picks else what

    def check(self, results: Results, stored: Results | None) -> Checked:
        """Test every row that it picks. `stored` are the results of `no_worse_than`."""
        rows = self._rows(results)
        before = self._rows(stored) if stored else {}
        sentences = []
        failures = [] if rows else [f"no row matches {self._about(self.model_dump())}"]
        for key, row in rows.items():
            earlier = f", and was {self._shown(before.get(key))}" if stored else ""
            sentences.append(f"{self._about(row)} is {self._shown(row)}{earlier}")
            failures += [
                f"{sentences[-1]}, {fault}" for fault in self._faults(row, before.get(key))
            ]
        failures += [
            f"{self._about(row)} was {self._shown(row)}, and is now absent"
            for key, row in before.items()
            if key not in rows
        ]
        return Checked(str(self), tuple(sentences), tuple(failures))

    def _rows(self, results: Results) -> dict[tuple[Any, ...], Row]:
        """The rows that it picks, by their keys."""
        table = table_of(results, self.source)
        columns = dtypes(self.source)
        if table is None:
            return {}
        picks: Row = {"grid": "native", "scope": "all"}
        if self.source in ("tolerances", "responses"):
            picks |= {"measure": None}
        if self.source == "choices":
            picks |= {"among": "all" if self.chooser == "task" else "restoring"}
        given = self.model_dump(include={*_PICKS, "statistic"}, exclude_none=True)
        picks |= {"chooser": None} | given
        if self.source == "performance" and "model" in results.manifest:
            picks = {"method": None} | picks  # the kept model, on all spectra
        by_damage = self.source in ("performance", "reliability") and results.rankings is None
        if by_damage and not (self.perturbation or self.alpha):
            picks |= {"perturbation": None, "protocol": "fixed"}  # clean, in either protocol
        matches = [pl.col(name).eq_missing(picks[name]) for name in picks.keys() & table.columns]
        rows = table.filter(True, *matches)
        key = [*primary_key(self.source), *{"tolerance", "reference"} & set(columns)]
        return {
            tuple(map(row.get, key)): with_least(row, results)
            | {"meaningless": self._needs_a_model(row) and is_at_chance(row, results)}
            for row in rows.to_dicts()
        }

    def _needs_a_model(self, row: Row) -> bool:
        """Whether the row is meaningless if the model is at chance."""
        # Errors, a measure's own response and the advice still mean something at chance.
        of_a_measure = self.source == "responses" and row["measure"]
        return not (
            of_a_measure
            or self.advice
            or self.source in ("performance", "reliability")
            or self.statistic == "error"
        )

    def _shown(self, row: Row | None) -> str:
        """The row's value in words, with its unit."""
        if row is None:
            return "absent"
        if row.get("status") == "below_range" and row["conf_high"] is not None:
            return "under {conf_high:g} {unit}".format(**row)
        if row[self._column] is None:
            return "above {least:g} {unit}".format(**row) if "least" in row else "unavailable"
        value = row[self._column]
        unit = row["unit"] if self.source == "tolerances" else None
        return value if isinstance(value, str) else f"{value:.6g} {unit or ''}".strip()

    def _faults(self, row: Row, before: Row | None) -> Iterator[str]:
        """Words for each bound that the row fails. `before` is the stored row."""
        if row["meaningless"]:
            yield "which means nothing, since the model is at chance"
            return
        if words := self.verdict or self.advice:
            if row[self._column] not in words:
                yield f"not {' or '.join(words)}"
            return
        low, high = self._range(row)
        if self.min is not None and not low >= self.min:
            yield f"not at least {self.min}"
        if self.max is not None and not high <= self.max:
            yield f"not at most {self.max}"
        lower, upper = self._interval(row)
        interval = "it has no interval" if math.isnan(lower) else f"{lower:.6g} to {upper:.6g}"
        if self.above is not None and not lower > self.above:
            yield f"not surely above {self.above} ({interval})"
        if self.below is not None and not upper < self.below:
            yield f"not surely below {self.below} ({interval})"
        if self.no_worse_than:
            was = self._range(before)[0] if before and not before["meaningless"] else math.nan
            loss = was - low
            if self.statistic in _LOWER_IS_BETTER and not self.table:
                loss = abs(low) - abs(was) if self.statistic == "bias" else -loss
            if math.isnan(loss):
                yield "so they cannot be compared"
            elif loss > self.margin + _ROUNDING * abs(was):
                yield f"so it is worse by {loss:.3g}"

    def _interval(self, row: Row) -> tuple[float, float]:
        """The ends of the estimate's interval; NaN meets no bound."""
        prefix = "error" if self.statistic == "error" else "conf"
        low = row.get(f"{prefix}_low")
        high = row.get(f"{prefix}_high")
        if self.source == "tolerances" and (low is not None or "least" in row):
            # A missing end lies beyond the strongest damage tried.
            return row["least"] if low is None else low, math.inf if high is None else high
        return (math.nan, math.nan) if low is None or high is None else (low, high)

    def _range(self, row: Row) -> tuple[float, float]:
        """Where the estimate lies; NaN meets no bound."""
        value = math.nan if row[self._column] is None else row[self._column]
        if row.get("status") == "below_range" and row["conf_high"] is not None:
            return 0, row["conf_high"]
        return (row["least"], math.inf) if "least" in row else (value, value)
