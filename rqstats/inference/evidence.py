"""What to do about each measure. The advice never rests on the paper's AG test."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from rqstats.core.arrays import Row
from rqstats.core.names import TUNED_UNSEEN
from rqstats.core.nouns import cluster_noun
from rqstats.core.options import LEVEL
from rqstats.schemas.result_tables import Tables
from rqstats.schemas.statistics import KEY
from rqstats.stats.flips import shortage

# What advice rests on, and the least contrast that matters in each.
TRUSTED = {"oc": 0.01, "r2_holdout": 0.02, "ag_corrected": 0.02}
FALLING_HARM = (
    "task_harm mostly falls as the damage grows. It must be larger when the task does worse: a "
    "rise in error, or a loss of accuracy. If yours is a change of accuracy, turn its sign."
)


@dataclass(frozen=True)
class Evidence:
    """One analysis. Rows are by measure and statistic."""

    key: tuple[str, ...]
    estimates: dict[tuple[str, str], Row]
    contrasts: dict[tuple[str, str], Row]
    clusters: int
    flips: int
    at_chance: bool
    cluster_noun: str = "clusters"
    no_advice: str | None = None  # why not, for a folder of an earlier rqstats

    @property
    def is_control(self) -> bool:
        """Whether it is on the common grid, or leaves out the axis perturbations."""
        return self.key[2:] != ("native", "all")

    @property
    def candidates(self) -> list[str]:
        """The measures that are compared with the reference."""
        return sorted({measure for measure, _ in self.contrasts})

    @property
    def reference(self) -> str:
        """The measure that the others are compared with."""
        return min({measure for measure, _ in self.estimates} - set(self.candidates))

    def estimate(self, measure: str, statistic: str) -> Any:
        """That statistic of that measure; None if it is unavailable."""
        return self.estimates[measure, statistic]["estimate"]

    def obstacle(self) -> str | None:
        """Why there can be no conclusion about any measure, and what to do about it."""
        if self.no_advice:
            return self.no_advice
        if self.at_chance:
            return (
                "the model is not shown to beat guessing, so harm to it means nothing. Check the "
                f"labels and any suspects, add {self.cluster_noun}, or use another model."
            )
        if self.estimate(self.reference, "oc") is None:
            return (
                f"the reference {self.reference} is unavailable. Choose another with --reference."
            )
        if self.estimate(self.reference, "ag") is None:
            return (
                "task harm is constant, so no measure can track it. Try other strengths of damage."
            )
        tests = max((row["holm_size"] for row in self.contrasts.values()), default=1)
        match shortage(tests, self.clusters, self.flips):
            case "clusters", needed:
                return (
                    f"{self.clusters} {self.cluster_noun} are too few for any test to pass; "
                    f"{needed} are needed. Add more, or compare fewer measures."
                )
            case "flips", needed:
                return f"the flips are too few for any test to pass. Use --flips {needed} or more."
        return None

    def tracks(self, measure: str) -> bool:
        """Whether the measure's OC is surely above 0.5, and its held-out R2 above 0."""
        low = self.estimates[measure, "oc"]["conf_low"]
        r2 = self.estimate(measure, "r2_holdout")
        # Rounding can lift a constant measure over either bar.
        return low is not None and r2 is not None and low > 0.5 + 1e-12 and r2 > 1e-12

    def findings(self, measure: str) -> dict[str, int]:
        """The contrasts that are significant, and large enough to matter: 1 for better, else -1."""
        rows = {statistic: self.contrasts[measure, statistic] for statistic in TRUSTED}
        return {
            statistic: 1 if row["estimate"] > 0 else -1
            for statistic, row in rows.items()
            if row["p_holm"] < LEVEL and abs(row["estimate"]) >= TRUSTED[statistic] - 1e-12
        }

    def advice(self, measure: str) -> str:
        """The word for this measure in the column `advice`."""
        if measure == TUNED_UNSEEN:
            return "check"
        if self.obstacle() or self.estimate(measure, "oc") is None:
            return "no_conclusion"
        if not self.tracks(measure):
            return "not_tracking"
        findings = self.findings(measure)
        if len(set(findings.values())) == 2:
            return "mixed"
        if 1 in findings.values():
            predicts_as_well = self.contrasts[measure, "r2_holdout"]["estimate"] >= -1e-12
            if predicts_as_well or list(findings) != ["ag_corrected"]:
                return "better"
        return "worse" if -1 in findings.values() else "unresolved"


def evidence(results: Tables) -> dict[tuple[str, ...], Evidence]:
    """Each analysis, by its task, protocol, grid and scope."""

    def by_analysis(table: pl.DataFrame) -> dict[Any, dict[tuple[str, str], Row]]:
        parts = table.partition_by(KEY, as_dict=True).items()
        return {
            key: {(row["measure"], row["statistic"]): row for row in part.to_dicts()}
            for key, part in parts
        }

    if results.estimates.is_empty():
        return {}
    contrasts = by_analysis(results.contrasts)
    manifest = results.manifest
    clusters = dict(results.observations.group_by("task").agg(pl.n_unique("cluster")).rows())
    flips = manifest["settings"]["flips"]
    at_chance = manifest["at_chance"]
    return {
        key: Evidence(
            key,
            rows,
            contrasts.get(key, {}),
            clusters[key[0]],
            flips,
            key[0] in at_chance,
            cluster_noun(manifest, key[0]),
            manifest.get("no_advice"),
        )
        for key, rows in by_analysis(results.estimates).items()
    }
