"""What the adjusted tests say of each candidate."""

from collections.abc import Iterator

from rqstats.core.arrays import Row
from rqstats.core.options import LEVEL
from rqstats.inference.analysis import Analysis
from rqstats.schemas.fields import VERDICT_OF


def verdict_rows(analysis: Analysis, contrasts: list[Row]) -> Iterator[Row]:
    """The paper's verdict on each measure, from its contrasts."""
    findings: dict[str, dict[str, int]] = {}
    for row in contrasts:
        finding = 0 if row["p_holm"] >= LEVEL else 1 if row["estimate"] > 0 else -1
        findings.setdefault(row["measure"], {})[row["statistic"]] = finding
    for measure, by_statistic in findings.items():
        available = analysis.contrast(measure, "oc") is not None
        verdict = VERDICT_OF[by_statistic["ag"], by_statistic["oc"]] if available else "unavailable"
        caution = " ".join(_cautions(by_statistic, analysis.measures[measure].constant))
        yield analysis.key | {"measure": measure, "verdict": verdict, "caution": caution or None}


def _cautions(findings: dict[str, int], constant: bool) -> Iterator[str]:
    """A sentence for each reason to doubt the paper's verdict."""
    if findings["ag"] == 1 and findings["r2_holdout"] == -1:
        yield "It is better on AG, yet predicts task harm worse in held-out clusters."
    if findings["ag"] and findings["ag_corrected"] != findings["ag"]:
        yield "Its AG verdict does not survive the correction for in-sample bias."
    if constant:
        yield "Its harm is constant, so it says nothing about the task."
