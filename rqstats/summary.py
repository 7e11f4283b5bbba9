"""Results in words: a table and a few sentences for each analysis."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING, Any

import polars as pl

from rqstats.console import printable
from rqstats.names import PEAK_MEASURES
from rqstats.schemas.statistics import KEY

if TYPE_CHECKING:
    from rqstats.results import Results

HEADINGS = (
    "Measure",
    "AG",
    "AG corr.",
    "OC",
    "Held-out R2",
    "AG contrast [95% interval]",
    "AG p",
    "OC contrast [95% interval]",
    "OC p",
    "Verdict",
)
LEGEND = (
    "AG, the alignment gap, is how much the kind of damage adds to the measure: lower is better. "
    "OC, the ordering concordance, and held-out R2: higher is better; * cannot be told from the "
    "best. A positive contrast favours the measure over the reference; p is Holm-adjusted; "
    "! marks a caution."
)
_EVIDENCE = {"both": "both AG and OC", "ag": "AG", "oc": "OC"}


@dataclass(frozen=True)
class Summary:
    key: tuple[str, ...]
    title: str
    rows: list[list[str]]
    sentences: list[str]

    @property
    def is_control(self) -> bool:
        return self.key[2:] != ("native", "all")


def analysis_title(task: str, protocol: str, grid: str, scope: str) -> str:
    control = "" if (grid, scope) == ("native", "all") else f" (control: {grid} grid, {scope})"
    return f"{task}, {protocol}{control}"


def verdict_words(verdict: str) -> str:
    return verdict.replace("_", " ").replace(" ag", " AG").replace(" oc", " OC")


def reference_of(results: "Results", task: str) -> str:
    """The one measure of a task that has no verdict."""
    measures, judged = (
        set(table.filter(pl.col("task") == task)["measure"])
        for table in (results.estimates, results.verdicts)
    )
    return str(min(measures - judged))


def summaries(results: "Results") -> Iterator[Summary]:
    contrasts = {row[:6]: row for row in results.contrasts.drop("reference").rows()}
    verdicts = {row[:5]: row[5:] for row in results.verdicts.rows()}
    for key, part in results.estimates.group_by(KEY, maintain_order=True):
        reference = reference_of(results, key[0])
        estimates = {(row["measure"], row["statistic"]): row for row in part.rows(named=True)}
        measures = sorted(set(part["measure"]), key=lambda name: (name != reference, name))
        rows = []
        for measure in measures:
            cells = [
                _estimate(estimates[measure, s]) for s in ("ag", "ag_corrected", "oc", "r2_holdout")
            ]
            for statistic in ("ag", "oc"):
                cells += _contrast(contrasts.get((*key, measure, statistic)))
            verdict, caution = verdicts.get((*key, measure), ("reference", None))
            rows.append([measure, *cells, verdict_words(verdict) + (" !" if caution else "")])
        judged = {measure: verdicts[*key, measure] for measure in measures[1:]}
        title = f"{analysis_title(*key)}: against {reference}"
        yield Summary(key, title, rows, list(_sentences(reference, judged, estimates)))


def _estimate(row: dict[str, Any]) -> str:
    if row["estimate"] is None:
        return "-"
    return f"{row['estimate']:z.3f}" + ("*" if row["in_best_set"] else "")


def _contrast(row: tuple[Any, ...] | None) -> list[str]:
    if row is None or row[6] is None:
        return ["", ""] if row is None else ["-", "-"]
    estimate, low, high, _, p = row[6:11]
    interval = "" if low is None else f" [{low:z.3f}, {high:z.3f}]"
    return [f"{estimate:+z.3f}{interval}", "<0.001" if p < 0.001 else f"{p:.3f}"]


def _listed(measures: Iterable[str]) -> str:
    """The peak measures rest on the same peaks, so they are one finding."""
    measures = list(measures)
    peaks = [measure for measure in measures if measure in PEAK_MEASURES]
    if len(peaks) > 1:
        which = "all five" if len(peaks) == len(PEAK_MEASURES) else ", ".join(peaks)
        measures = [measure for measure in measures if measure not in peaks]
        measures.append(f"the peak measures ({which}: one finding)")
    return " and ".join(filter(None, [", ".join(measures[:-1]), *measures[-1:]]))


def _sentences(
    reference: str, judged: dict[str, tuple[Any, ...]], estimates: dict[tuple[str, str], Any]
) -> Iterator[str]:
    def having(verdict: str, *, trusted: bool = False) -> list[str]:
        return [
            m for m, (v, caution) in judged.items() if v == verdict and not (trusted and caution)
        ]

    def findings(side: str, *, trusted: bool = False) -> str:
        groups = {
            words: having(f"{side}_on_{on}", trusted=trusted) for on, words in _EVIDENCE.items()
        }
        return "; ".join(f"{_listed(ms)}, {side} on {words}" for words, ms in groups.items() if ms)

    if estimates[reference, "oc"]["estimate"] is None:
        yield f"The reference {reference} is unavailable. Choose another with --reference."
        return
    if estimates[reference, "ag"]["estimate"] is None:
        yield "Task harm is constant, so these data cannot rank the measures."
        return
    if better := findings("better", trusted=True):
        yield f"Report beside {reference}: {better}."
    else:
        yield f"Keep {reference}: no other measure is safely shown to track the task better."
    cautions: dict[tuple[str, str], list[str]] = {}
    for measure, (verdict, caution) in judged.items():
        if caution:
            cautions.setdefault((verdict, caution), []).append(measure)
    for (verdict, caution), measures in cautions.items():
        yield f"Take care with {_listed(measures)} ({verdict_words(verdict)}). {caution}"
    if worse := findings("worse"):
        yield f"Do not trust in place of {reference}: {worse}."
    for verdict, words in (
        ("mixed", "Better on one of AG and OC, but worse on the other"),
        ("unresolved", f"Not told apart from {reference}, which does not make them its equal"),
        ("unavailable", "Unavailable"),
    ):
        if measures := having(verdict):
            yield f"{words}: {_listed(measures)}."
    yield from _best_sets(estimates)


def _best_sets(estimates: dict[tuple[str, str], Any]) -> Iterator[str]:
    best = {
        statistic: [m for (m, s), row in estimates.items() if s == statistic and row["in_best_set"]]
        for statistic in ("oc", "r2_holdout")
    }
    yield f"Best set on OC: {_listed(best['oc'])}. On held-out R2: {_listed(best['r2_holdout'])}."
    if max(estimates[measure, "r2_holdout"]["estimate"] for measure in best["r2_holdout"]) <= 0:
        yield "No measure predicts task harm in held-out clusters better than its mean does."


def as_text(results: "Results") -> str:
    lines = ["rqstats.Results"]
    for summary in summaries(results):
        if not summary.is_control:
            lines += [summary.title, *(f"  {sentence}" for sentence in summary.sentences)]
    return "\n".join(printable(line, keep="") for line in lines)


def table_html(summary: Summary) -> str:
    def row(cells: Iterable[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(row(cells, "td") for cells in summary.rows)
    return f"<table><thead>{row(HEADINGS, 'th')}</thead><tbody>{body}</tbody></table>"


def as_html(results: "Results") -> str:
    parts = [
        f"<h4>{escape(one.title)}</h4>{table_html(one)}<p>{escape(' '.join(one.sentences))}</p>"
        for one in summaries(results)
        if not one.is_control
    ]
    # The classes keep a notebook from typesetting a name that holds dollar signs.
    opening = '<div class="tex2jax_ignore mathjax_ignore">'
    return f"{opening}{''.join(parts)}<p><small>{escape(LEGEND)}</small></p></div>"
