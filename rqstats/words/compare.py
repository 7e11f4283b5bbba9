"""Which preprocessing to use, what to expect of it, and whether a measure would have told."""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import chain

from rqstats.core.arrays import Row
from rqstats.core.errors import count, some
from rqstats.core.nouns import listed
from rqstats.schemas.result_tables import Tables
from rqstats.stats.flips import shortage
from rqstats.words import paragraphs
from rqstats.words import performance as performance_words
from rqstats.words.comparison import AT_ODDS, ComparisonRows, comparisons, is_at_odds, is_sure
from rqstats.words.phrases import Answer, Listing, Words, p_words, percent, ranged

LEGEND = (
    "Each independent unit counts once, however many spectra it has. Gain is how much better a "
    "method is than none, and p its Holm-adjusted test. Drift is the same figure when the test "
    "spectra get a baseline, gain or tilt of 10%, or a shift of 2 cm-1. * cannot be told from the "
    "best, and is not known to be worse than none. "
    f"{AT_ODDS} > did best on the validation spectra. The best figure flatters its method, so a "
    "chooser picks from validation spectra in each split and is scored on the test spectra. Its "
    "regret is how much worse that is than choosing by the task."
)
_QUESTION = {
    "adapted": "which preprocessing to use",
    "fixed": "what makes poor spectra fit a model built on good ones",
}


def method_answer(comparison: ComparisonRows) -> Answer:
    """The advice, the figures behind it, and the line to paste."""
    facts = comparison.facts
    chosen = comparison.recommended
    title = f"{comparison.title}: {_QUESTION[facts['protocol']]} (95% intervals in brackets)"
    failed = [f"Unavailable: {some(facts['unavailable'])}; see the warnings."]
    failed *= bool(facts["unavailable"])
    if facts["at_chance"]:
        return Answer(title, [*_hopeless(comparison), *failed])
    if chosen is None:
        return Answer(title, [*_unchosen(comparison), *failed])
    name = chosen["method"]
    sentences = [_advice(comparison, name), *_expectation(comparison), *_suspects(comparison)]
    is_offered = name != "none" and facts["gain"]["estimate"] > 0
    if is_offered:
        sentences += _cautions(comparison)
    sentences += [
        *_robustness(comparison, name if is_offered else "none"),
        *_measures_choice(comparison, name),
        *failed,
    ]
    details = list(_details(comparison, name))
    if not is_offered or chosen["steps"] is None:
        return Answer(title, sentences, details=details)
    where = "Paste this into the [[task]] of the study file:"
    lines = f"preprocess = {chosen['steps']}\nmodel = {json.dumps(comparison.task['model'])}"
    if facts["protocol"] == "fixed" and chosen["restores"]:
        where = "The model was fitted on good spectra without it, so treat only the poor ones:"
    return Answer(title, [*sentences, where], lines, details)


def _hopeless(comparison: ComparisonRows) -> Iterator[str]:
    """What to say if no method makes the task work."""
    rows = comparison.performance.filter(chooser="task")
    if rows.is_empty():
        rows = comparison.performance.filter(method=comparison.rankings["method"][0])
    said = performance_words.in_units(rows)
    yield f"No conclusion: no method is shown to make the task work. As chosen, {said}."
    yield from performance_words.against_guessing(rows, comparison.facts)
    if suspects := list(_suspects(comparison)):
        yield from suspects
    elif performance_words.is_merely_imprecise(rows):
        yield f"Next: see `rqstats run` for suspects, or add {comparison.cluster_noun}."
    else:
        yield f"Next: check the labels, add {comparison.cluster_noun}, or use another model."


def _unchosen(comparison: ComparisonRows) -> Iterator[str]:
    """What to say if there was nothing to choose by."""
    yield (
        "Nothing is recommended, since a split has no spectra to choose by. That needs "
        "validation spectra, or in a library a class with two groups beside the tested one."
    )
    yield f"With none, the {comparison.scale.name} is {comparison.scale.level(comparison.none)}."
    if comparison.winners:
        yield f"On the test spectra, these beat none: {some(comparison.winners)}."


def _advice(comparison: ComparisonRows, name: str) -> str:
    """The first sentence: to use the method, or how far that is only a guess."""
    gain = comparison.facts["gain"]
    if name == "none":
        return "Best guess: no preprocessing. No method did better on the validation spectra."
    if is_sure(gain):
        return f"Use {name}."
    if gain["estimate"] > 0:
        units = f"{comparison.clusters:,} {comparison.cluster_noun}"
        return f"Best guess: {name}. It seems to help, but {units} do not prove it."
    return (
        f"No method is shown to help. {name} did best on the validation spectra, but choosing by "
        "them gained nothing on the test spectra."
    )


def _expectation(comparison: ComparisonRows) -> Iterator[str]:
    """The error to expect, from choosing afresh in each split."""
    scale = comparison.scale
    gain = comparison.facts["gain"]
    chooser = comparison.choices.filter(chooser="task", among="all").row(0, named=True)
    rows = comparison.performance.filter(chooser="task")
    yield (
        f"Choosing afresh in each split, as a fair test, the {scale.name} is "
        f"{scale.level(chooser)}, against {scale.plain(comparison.none['error'])}{scale.unit} with "
        f"none: a gain of {scale.gain(gain, 'estimate')}, p {p_words(gain['p_value'])}. All "
        f"{comparison.clusters:,} {comparison.cluster_noun} count equally."
    )
    setting = performance_words.of_setting(comparison.facts["setting"])
    r2 = rows.filter(statistic="r2").drop_nulls("estimate")
    if len(comparison.task["target"]) > 1:
        yield f"By target{setting}, {performance_words.in_units(rows)}."
    elif r2.height:
        yield f"R² is {ranged(r2.row(0, named=True), '{:z.3f}'.format)}{setting}."
    yield from performance_words.against_guessing(rows, comparison.facts)


def _suspects(comparison: ComparisonRows) -> Iterator[str]:
    """The few spectra that most of the error comes from, if there are such."""
    if suspects := comparison.facts.get("suspects"):
        spectra = count(suspects["spectra"], "spectrum", "spectra")
        yield (
            f"Suspects: {suspects['share']:.0%} of the squared error is from {spectra}, the worst "
            f"being {suspects['worst']!r}. Check for cosmic rays and mistyped reference values; "
            "`rqstats fit` lists them."
        )


def _cautions(comparison: ComparisonRows) -> Iterator[str]:
    """What may be wrong with the winner."""
    if at_ends := comparison.facts["at_ends"]:
        yield f"The winner has {listed(at_ends)}, at the end of what you listed. Try beyond it."
    if comparison.facts["may_be_pretrained"]:
        yield "If it was trained elsewhere, it may have seen the test spectra, which flatters it."


def _robustness(comparison: ComparisonRows, offered: str) -> Iterator[str]:
    """How the offered method does under drift, and which of those that were tried does best."""
    scale = comparison.scale
    rows = comparison.rankings.drop_nulls("stressed_error")["method", "stressed_error"].rows()
    errors = dict(rows)
    shown = {method: scale.plain(error) + scale.unit for method, error in rows}
    if (
        {offered, "none"} <= errors.keys()
        and errors[offered] > errors["none"]
        and shown[offered] != shown["none"]
    ):
        yield f"Under drift it does worse than none, with {shown[offered]} against {shown['none']}."
    tried = f"{len(errors)} candidates that were tried under drift"
    if name := comparison.facts["most_robust"]:
        against = f"{shown[name]} where none has {shown['none']}"
        yield f"Of the {tried}, {name} does best, with {against}."
    elif len(errors) > 1:
        yield f"Of the {tried}, no other is shown to do better than none."


def _measures_choice(comparison: ComparisonRows, name: str) -> Iterator[str]:
    """What the reference measure would have chosen, and what that would have cost."""
    measure = comparison.reference
    picks = Counter(comparison.facts["picks"].get(measure, ()))
    if not picks:
        return
    [row] = comparison.choices.filter(chooser=measure).to_dicts()
    if set(picks) == {name}:
        yield f"{measure} would have chosen it too."
        return
    if row["regret"] >= 0:
        outcome = f"lost {comparison.scale.gain(row, 'regret')}"
    else:
        ends = [None if row[end] is None else -row[end] for end in ("conf_high", "conf_low")]
        turned = {"gain": -row["regret"], "conf_low": ends[0], "conf_high": ends[1]}
        outcome = f"gained {comparison.scale.gain(turned, 'gain')}"
    yield (
        f"Of the methods that keep the scale, {measure} would mostly have chosen "
        f"{picks.most_common(1)[0][0]}, and {outcome} by it."
    )


def _details(comparison: ComparisonRows, name: str) -> Iterator[str]:
    """The further findings that only the report has room for."""
    if comparison.winners:
        yield f"By their own tests, these beat none: {some(comparison.winners)}."
    tests = max(1, comparison.rankings.height - 1)
    if short := shortage(tests, comparison.clusters, comparison.flips):
        what = comparison.cluster_noun if short[0] == "clusters" else short[0]
        yield f"The {what} are too few for a method's own test to pass; it takes {short[1]}."
    if alike := [best for best in comparison.near_the_best if best != name]:
        yield f"These cannot be told from the best on the test spectra: {some(alike)}."
    measure = comparison.reference
    evidence = comparison.evidence
    if measure not in comparison.facts["picks"]:
        yield f"To see what {measure} would choose, give `replicates`, `clean` or `damage`."
    elif not comparison.facts["picks"][measure]:
        yield f"{measure} is undefined for some spectra, so it cannot choose."
    elif evidence and not evidence.obstacle():
        oc = ranged(evidence.estimates[measure, "oc"], percent)
        tracks = "tracks" if evidence.tracks(measure) else "is not shown to track"
        yield f"{measure} {tracks} the task: it orders two methods alike {oc} of the time."


def method_listings(comparison: ComparisonRows) -> Iterator[Listing]:
    """The candidates from the best, and the choosers."""
    scale = comparison.scale
    is_stressed = any(
        row.get("stressed_error") is not None for row in comparison.rankings.to_dicts()
    )

    near = comparison.near_the_best
    is_marked = any(map(is_at_odds, comparison.rankings.to_dicts()))

    def cells(row: Row) -> Iterator[str]:
        yield "> " * row["recommended"] + row["method"]
        yield "-" if row["error"] is None else scale.level(row, "[]") + " *"[row["method"] in near]
        is_tested = row["method"] != "none" and row["error"] is not None
        yield scale.gain(row, "improvement", "[]") if is_tested else ""
        yield p_words(row["p_holm"]) + "!" * is_at_odds(row) if is_tested else ""
        if is_stressed:
            yield "" if row["stressed_error"] is None else scale.plain(row["stressed_error"])

    yield Listing(
        f"{comparison.title}: methods",
        ["Method", scale.heading, "Gain", "p", *["Drift"] * is_stressed],
        [list(cells(row)) for row in comparison.rankings.to_dicts()],
        "> best on validation; * cannot be told from the best. The top rows flatter their methods."
        + f" {AT_ODDS}" * is_marked,
    )
    rows = [
        [row["chooser"], row["among"], "-", "-"]
        if row["error"] is None
        else [row["chooser"], row["among"], scale.level(row, "[]"), scale.gain(row, "regret", "[]")]
        for row in comparison.choices.to_dicts()
    ]
    yield Listing(
        f"{comparison.title}: choosers", ["Chooser", "Among", scale.heading, "Regret"], rows
    )


def _paragraph(results: Tables) -> Iterator[str]:
    """The sentences for `compare`."""
    manifest = results.manifest
    settings = manifest["settings"]
    yield (
        "Preprocessing methods were compared by their effect on the task with rqstats "
        f"{manifest['versions']['rqstats']}, which builds on {paragraphs.CITATION}."
    )
    for task in manifest["study"]["tasks"]:
        comparison = next(
            comparison
            for comparison in comparisons(results)
            if comparison.task["name"] == task["name"]
        )
        yield (
            f"The task {task['name']} had {comparison.clusters:,} {comparison.cluster_noun} and "
            f"{comparison.rankings.height} "
            f"candidates, doing nothing included (protocol {listed(task['protocols'])})."
        )
        yield from paragraphs.of_task(task)
        for name, strength, unit in comparison.performance["perturbation", "strength", "unit"][
            :1
        ].rows():
            if name:
                yield f"The inputs were damaged by {name} at {strength:g} ({unit})."
        if "replicates" in task:
            yield f"Each twin was the mean of the other spectra of the same {task['replicates']}."
    yield (
        "Steps learned from train spectra only. In each split a candidate was chosen without the "
        "test spectra, and the expected error is that of these choices on the test spectra. "
        f"{paragraphs.intervals(results)} Each candidate was tested against doing "
        f"nothing by up to {settings['flips']:,} sign flips of the clusters' differences, with "
        "Holm's adjustment at the 5% level."
    )


WORDS = Words(
    answers=lambda results: map(method_answer, comparisons(results)),
    listings=lambda results: chain(*map(method_listings, comparisons(results))),
    legend=LEGEND,
    paragraph=_paragraph,
)
