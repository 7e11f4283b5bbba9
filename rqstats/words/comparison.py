"""One task and protocol of a comparison, and the one scale on which its errors are shown."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from rqstats.core.arrays import Row
from rqstats.core.names import spelling
from rqstats.core.nouns import cluster_noun
from rqstats.core.options import LEVEL
from rqstats.inference.evidence import Evidence, evidence
from rqstats.schemas.result_tables import Tables
from rqstats.words.phrases import decimals_for

AT_ODDS = (
    "! the test finds a difference though the interval spans zero: most samples agree on its "
    "sign, but a few large errors leave its size unsure."
)


@dataclass(frozen=True)
class Scale:
    """Shows errors as accuracy in per cent, or as RMSE in the targets' own unit."""

    name: str
    factor: float
    decimals: int
    origin: float = 0
    unit: str = ""
    gain_unit: str = ""

    @classmethod
    def of(cls, task: Row, baseline_error: float, least_error: float) -> "Scale":
        """The scale for the task that the manifest describes."""
        # Targets on several scales have no common unit, so the baseline's error is 100%.
        if task["kind"] != "regression":
            return cls("accuracy", -100, 1, origin=100, unit="%", gain_unit=" points")
        if len(set(task["loss_scale"])) > 1:
            factor = 100 / (baseline_error or 1)
            return cls("relative RMSE", factor, 1, unit="%", gain_unit=" points")
        factor = task["loss_scale"][0]
        name = "RMSE" if len(task["target"]) == 1 else "overall RMSE"
        return cls(name, factor, min(decimals_for(least_error * factor), 12))

    @property
    def heading(self) -> str:
        """Its name for a table or an axis."""
        return self.name[0].upper() + self.name[1:] + f" ({self.unit})" * bool(self.unit)

    def value(self, error: Any) -> Any:
        """An error on this scale."""
        return self.origin + self.factor * error

    def level(self, row: Row, brackets: str = "()") -> str:
        """A row's `error`, with its interval."""
        ends = (row["error_low"], row["error_high"])
        shown = [] if None in ends else sorted(map(self.value, ends))
        return self._ranged(self.value(row["error"]), shown, self.unit, brackets)

    def gain(self, row: Row, name: str, brackets: str = "()") -> str:
        """A row's difference of errors, with its interval."""
        ends = (row["conf_low"], row["conf_high"])
        shown = [] if None in ends else [abs(self.factor) * end for end in ends]
        return self._ranged(abs(self.factor) * row[name], shown, self.gain_unit, brackets)

    def plain(self, error: float) -> str:
        """An error on this scale as text, without its unit."""
        return f"{self.value(error):z.{self.decimals}f}"

    def _ranged(self, value: float, ends: list[float], unit: str, brackets: str) -> str:
        """In round brackets for a sentence; in square ones, without the unit, for a table."""
        first, *rest = (f"{number:z.{self.decimals}f}" for number in (value, *ends))
        if brackets == "[]":
            return first + f" [{', '.join(rest)}]" * bool(rest)
        return first + unit + f" ({' to '.join(rest)})" * bool(rest)


@dataclass(frozen=True)
class ComparisonRows:
    """The rows and facts of one task and protocol."""

    facts: Row
    task: Row  # as the manifest describes it
    rankings: pl.DataFrame  # from the lowest error
    choices: pl.DataFrame
    performance: pl.DataFrame
    clusters: int
    cluster_noun: str
    flips: int
    reference: str
    evidence: Evidence | None

    @property
    def title(self) -> str:
        return "{task}, {protocol}".format(**self.facts)

    @property
    def none(self) -> Row:
        """The row of doing nothing."""
        return self.rankings.filter(method="none").row(0, named=True)

    @property
    def scale(self) -> Scale:
        """The scale on which its errors are shown."""
        return Scale.of(self.task, self.none["error"], self.rankings["error"][0])

    @property
    def recommended(self) -> Row | None:
        """The row of the candidate that validates best, if there was a choice."""
        return next(iter(self.rankings.filter("recommended").to_dicts()), None)

    @property
    def winners(self) -> list[str]:
        """The candidates whose own tests against `none` pass."""
        better = (pl.col("p_holm") < LEVEL) & (pl.col("improvement") > 0)
        return self.rankings.filter(better)["method"].to_list()

    @property
    def near_the_best(self) -> list[str]:
        """The best set, without those whose own tests show them to be worse than `none`."""
        is_worse = ((pl.col("p_holm") < LEVEL) & (pl.col("improvement") < 0)).fill_null(False)
        return self.rankings.filter("in_best_set", ~is_worse)["method"].to_list()


def is_at_odds(row: Row) -> bool:
    """Whether a gain's test is significant, though its interval spans zero."""
    if None in (row["p_holm"], row["conf_low"], row["conf_high"]):
        return False
    return bool(row["p_holm"] < LEVEL and row["conf_low"] < 0 < row["conf_high"])


def is_sure(gain: Row) -> bool:
    """Whether choosing by the task is shown to beat `none`. A candidate's own test is no help."""
    return bool(gain["estimate"] > 0 and gain["p_value"] < LEVEL)


def comparisons(results: Tables) -> Iterator[ComparisonRows]:
    """The rows of each task and protocol of `compare`'s results."""
    manifest = results.manifest
    analyses = evidence(results)
    tasks = {task["name"]: task for task in manifest["study"]["tasks"]}
    for facts in manifest["comparisons"]:
        key = {"task": facts["task"], "protocol": facts["protocol"]}
        rankings = results.table("rankings").filter(**key)
        yield ComparisonRows(
            facts=facts,
            task=tasks[facts["task"]],
            rankings=rankings.sort("error", nulls_last=True, maintain_order=True),
            choices=results.table("choices").filter(**key),
            performance=results.table("performance").filter(**key),
            clusters=results.table("clusters").filter(task=facts["task"])["cluster"].n_unique(),
            cluster_noun=cluster_noun(manifest, facts["task"]),
            flips=manifest["settings"]["flips"],
            reference=spelling(manifest["settings"]["reference"], list(facts["picks"])),
            evidence=analyses.get((*key.values(), "native", "all")),
        )
