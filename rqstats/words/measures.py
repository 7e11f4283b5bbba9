"""Which measure to use, how sure that is, and what to do next."""

from collections.abc import Iterable, Iterator

from rqstats.core.arrays import Row
from rqstats.core.names import PEAK_MEASURES
from rqstats.core.nouns import listed
from rqstats.inference.evidence import FALLING_HARM, Evidence
from rqstats.schemas.result_tables import Tables
from rqstats.words.phrases import Answer, Listing, p_words, spaced

LEGEND = (
    "OC is how often measure and task order two kinds of damage alike (0.5 is chance). R2 is the "
    "share of task harm that the measure predicts in held-out units. * cannot be told from the "
    "best. AG is how much knowing the kind of damage adds, so lower is better; AGc is corrected "
    "for bias. Tests lists where a measure is better (+) or worse (-) than the reference, after "
    "Holm's adjustment and by enough to matter. A positive contrast favours the measure."
)
_SHORT = {"oc": "OC", "r2_holdout": "R2", "ag_corrected": "AGc", "ag": "AG"}
_LONG = {"oc": "OC", "r2_holdout": "held-out R2", "ag_corrected": "corrected AG"}


def _title(analysis: Evidence) -> str:
    task, protocol, grid, scope = analysis.key
    control = f" (control: {grid} grid, {scope})" * analysis.is_control
    return f"{task}, {protocol}{control}: against {analysis.reference}"


def measure_answer(results: Tables, analysis: Evidence) -> Answer:
    """Which measure to use in one analysis, and how sure that is."""
    sentences = list(_sentences(analysis))
    chosen = advised_measure(analysis)
    weak = not analysis.obstacle() and (
        chosen is None or analysis.estimate(chosen, "r2_holdout") < 0.5
    )
    if weak and results.manifest["settings"].get("tune") is False:
        sentences[-1] += " --tune may make a better measure."
    if {"task": analysis.key[0], "protocol": analysis.key[1]} in results.manifest.get(
        "falling_harm", ()
    ):
        sentences.insert(0, f"Check the table first: {FALLING_HARM}")
    return Answer(_title(analysis), sentences, details=list(_runners_up(analysis, chosen)))


def _runners_up(analysis: Evidence, chosen: str | None) -> Iterator[str]:
    """The other measures that beat the reference, wholly or in one way."""
    for advice, words in (
        ("better", f"Also better than {analysis.reference}"),
        ("mixed", f"Better than {analysis.reference} in one way and worse in another"),
    ):
        if others := [measure for measure in _advised(analysis, advice) if measure != chosen]:
            yield f"{words}: {_named(others)}."


def _advised(analysis: Evidence, *words: str) -> list[str]:
    """The measures with one of these words of advice, the most promising first."""
    measures = (measure for measure in analysis.candidates if analysis.advice(measure) in words)
    return sorted(measures, key=lambda measure: _promise(analysis, measure))


def advised_measure(analysis: Evidence) -> str | None:
    """The measure to use; None if none is shown to track the task."""
    if analysis.obstacle():
        return None
    kept = [analysis.reference] * analysis.tracks(analysis.reference)
    tracking = [*_advised(analysis, "unresolved", "mixed"), *_advised(analysis, "worse")]
    return next(iter([*_advised(analysis, "better"), *kept, *tracking]), None)


def _sentences(analysis: Evidence) -> Iterator[str]:
    """The advice, how well that measure does, and what to do next."""
    if obstacle := analysis.obstacle():
        yield f"No conclusion: {obstacle}"
        return
    reference = analysis.reference
    chosen = advised_measure(analysis)
    stands = f"{reference} {'tracks' if analysis.tracks(reference) else 'does not track'} the task"
    if chosen is None:
        yield f"No measure is shown to track the task: {stands}, and nor does any other."
        more = f"more {analysis.cluster_noun}"
        yield f"Next: judge by the task itself, or try other measures or {more}."
        return
    if _advised(analysis, "better"):
        joint = "but" if analysis.tracks(reference) else "and"
        yield f"Use {chosen}. {stands}, {joint} {chosen} does better."
        yield _how_sure(analysis, chosen)
    elif chosen == reference:
        compared = set(map(analysis.advice, analysis.candidates)) - {"no_conclusion", "check"}
        rivals = (
            "no other measure is shown to do clearly better" if compared else "it had no rival here"
        )
        yield f"Keep {reference}. {stands}, and {rivals}."
    else:
        yield (
            f"{stands}, so do not rely on it. Try {chosen}, which does, though it is not shown to "
            f"be better than {reference}."
        )
    oc = analysis.estimates[chosen, "oc"]
    r2 = analysis.estimate(chosen, "r2_holdout")
    yield (
        f"{chosen} orders two kinds of damage as the task does {oc['estimate']:.0%} of the time "
        f"({oc['conf_low']:.0%} to {oc['conf_high']:.0%}; chance is 50%), and predicts {r2:.0%} of "
        "the variation in task harm."
    )
    weak = "; it predicts under half of the harm, so check the task itself too" * (r2 < 0.5)
    yield f"Next: report {chosen} for this task and these kinds of damage{weak}."


def _promise(analysis: Evidence, measure: str) -> tuple[int, float, bool]:
    """A key that sorts the most promising measure first."""
    best_in = sum(
        bool(analysis.estimates[measure, statistic]["in_best_set"])
        for statistic in ("oc", "r2_holdout")
    )
    return -best_in, -round(analysis.estimate(measure, "r2_holdout"), 9), measure.endswith("_ratio")


def _how_sure(analysis: Evidence, measure: str) -> str:
    """The tests in which the measure is better, with their p-values."""
    statistics = list(analysis.findings(measure))
    p_values = [analysis.contrasts[measure, statistic]["p_holm"] for statistic in statistics]
    shown = list(map(p_words, p_values))
    p = shown[0] if len(set(shown)) == 1 else listed(shown)
    tests = listed(_LONG[statistic] for statistic in statistics)
    borderline = " That is borderline: another sample could change it." * (min(p_values) > 0.01)
    units = f"{analysis.clusters:,} {analysis.cluster_noun}"
    return f"In {units} it is better on {tests} (adjusted p {p}).{borderline}"


def _named(measures: Iterable[str]) -> str:
    """The measures as a list in words."""
    # The peak measures rest on the same peaks, so they are one finding.
    measures = sorted(measures)
    peaks = [measure for measure in measures if measure in PEAK_MEASURES]
    if len(peaks) > 1:
        measures = [measure for measure in measures if measure not in peaks]
        measures.append(f"{len(peaks)} peak measures (one finding)")
    return listed(measures)


def measure_listing(analysis: Evidence) -> Listing:
    """Each measure's advice and statistics in one analysis."""
    rows = []
    ranks = {"better": 0, "mixed": 1, "unresolved": 1, "worse": 2, "not_tracking": 3}

    def rank(measure: str) -> tuple[object, ...]:
        advice = analysis.advice(measure)
        return (ranks[advice], _promise(analysis, measure)) if advice in ranks else (len(ranks),)

    for measure in (analysis.reference, *sorted(analysis.candidates, key=rank)):
        judged = measure != analysis.reference
        findings = analysis.findings(measure) if judged else {}
        rows.append(
            [
                measure,
                spaced(analysis.advice(measure)) if judged else "reference",
                *(_estimate(analysis.estimates[measure, statistic]) for statistic in _SHORT),
                _contrast(analysis.contrasts[measure, "oc"]) if judged else "",
                " ".join(
                    "+-"[sign < 0] + _SHORT[statistic] for statistic, sign in findings.items()
                ),
            ]
        )
    headings = ["Measure", "Advice", *_SHORT.values(), "OC contrast [95%]", "Tests"]
    key = "OC and R2: higher is better. AGc and AG: lower is better. * as good as the best."
    return Listing(
        _title(analysis), headings, rows, "" if analysis.is_control or analysis.at_chance else key
    )


def paper_listing(results: Tables, analysis: Evidence) -> Listing:
    """The paper's own tests and verdict."""
    task, protocol, grid, scope = analysis.key
    rows = []
    for row in results.verdicts.filter(
        task=task, protocol=protocol, grid=grid, scope=scope
    ).to_dicts():
        tests = (analysis.contrasts[row["measure"], statistic] for statistic in ("ag", "oc"))
        cells = [cell for test in tests for cell in (_contrast(test), p_words(test["p_holm"]))]
        rows.append([row["measure"], *cells, spaced(row["verdict"]), row["caution"] or ""])
    headings = ["Measure", "AG contrast [95%]", "p", "OC contrast [95%]", "p", "Verdict", "Caution"]
    return Listing(_title(analysis), headings, rows)


def _estimate(row: Row) -> str:
    """An estimate for a table, with * if it is in the best set."""
    if row["estimate"] is None:
        return "-"
    return f"{row['estimate']:z.3f}" + ("*" if row["in_best_set"] else "")


def _contrast(row: Row) -> str:
    """A contrast and its interval, for a table."""
    if row["estimate"] is None:
        return "-"
    low = row["conf_low"]
    high = row["conf_high"]
    return f"{row['estimate']:+z.3f}" + ("" if low is None else f" [{low:z.3f}, {high:z.3f}]")
