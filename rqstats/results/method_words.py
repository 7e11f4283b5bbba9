"""Which preprocessing to use, what to expect of it, and whether a measure would have told."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from rqstats.core.errors import some
from rqstats.core.names import spelling
from rqstats.core.options import LEVEL
from rqstats.results.advice import Evidence, Row, evidence
from rqstats.results.phrases import Answer, Listing, number, p_words, percent, ranged
from rqstats.results.tables import Tables
from rqstats.results.task_words import in_units
from rqstats.stats.flips import shortage

LEGEND = (
    "Error is the share of wrong answers, or the RMSE in units of loss_scale, with each cluster "
    "counting once. Gain is how much lower it is than that of none, and p its Holm-adjusted test. "
    "* cannot be told from the best, and > did best on the validation spectra. The lowest error "
    "flatters its method, so a chooser picks from validation spectra in each split and is scored "
    "on the test spectra. Its regret is how much higher its error is than that of choosing by the "
    "task."
)
_QUESTION = {
    "adapted": "which preprocessing to use",
    "fixed": "what makes poor spectra fit a model built on good ones",
}


@dataclass(frozen=True)
class Comparison:
    """One task and protocol."""

    facts: Row
    task: Row  # as the manifest describes it
    rankings: pl.DataFrame  # from the lowest error
    choices: pl.DataFrame
    performance: pl.DataFrame
    clusters: int
    flips: int
    reference: str
    evidence: Evidence | None

    @property
    def title(self) -> str:
        return "{task}, {protocol}".format(**self.facts)

    @property
    def recommended(self) -> Row | None:
        return next(iter(self.rankings.filter("recommended").to_dicts()), None)

    @property
    def winners(self) -> list[str]:
        better = (pl.col("p_holm") < LEVEL) & (pl.col("improvement") > 0)
        return self.rankings.filter(better)["method"].to_list()

    def amount(self, row: Row, name: str) -> str:
        """A difference of errors, with its interval."""
        own = row | {"estimate": row[name]}
        if self.task["kind"] == "regression":
            return ranged(own, number, "of loss_scale")
        return ranged(own, lambda share: percent(share)[:-1], "percentage points")


def comparisons(results: Tables) -> Iterator[Comparison]:
    rankings, choices, figures = results.rankings, results.choices, results.performance
    if rankings is None or choices is None or figures is None or results.clusters is None:
        return
    manifest, analyses = results.manifest, evidence(results)
    tasks = {one["name"]: one for one in manifest["study"]["tasks"]}
    for facts in manifest["comparisons"]:
        key = {"task": facts["task"], "protocol": facts["protocol"]}
        yield Comparison(
            facts,
            tasks[facts["task"]],
            rankings.filter(**key).sort("error", nulls_last=True, maintain_order=True),
            choices.filter(**key),
            figures.filter(**key),
            results.clusters.filter(task=facts["task"])["cluster"].n_unique(),
            manifest["settings"]["flips"],
            spelling(manifest["settings"]["reference"], list(facts["picks"])),
            analyses.get((*key.values(), "native", "all")),
        )


def method_answer(one: Comparison) -> Answer:
    title, chosen = f"{one.title}: {_QUESTION[one.facts['protocol']]}", one.recommended
    none = in_units(one.performance.filter(method="none"))
    failed = [
        f"Unavailable: {some(own)}; see the warnings." for own in [one.facts["unavailable"]] if own
    ]
    if one.facts["at_chance"]:
        said = (
            f"No conclusion: the task cannot be told from chance, whatever the method. With none, "
            f"{none}. Check the labels, add spectra, or use another model."
        )
        return Answer(title, [said, *failed])
    if chosen is None:
        said = (
            "Nothing is recommended, since a split has no spectra to choose by. That needs "
            "validation spectra, or in a library a class with two groups beside the tested one."
        )
        return Answer(title, [said, f"With none, {none}.", _beating(one), *failed])
    name, gain = chosen["method"], one.facts["gain"]
    sure = (
        name != "none" and gain["estimate"] > 0 and (gain["p_value"] < LEVEL or name in one.winners)
    )
    expected = in_units(one.performance.filter(chooser="task"))
    sentences = list(_verdict(one, name, sure))
    if sure:
        sentences.append(f"On new clusters, expect that {expected}. With none, {none}.")
    else:
        sentences.append(f"With none, {none}. Choosing a method by validation, {expected}.")
    lower, p = one.amount(gain, "estimate"), p_words(gain["p_value"])
    sentences.append(f"The gain over none is {lower}, with p {p}.")
    sentences += [*_by_measure(one, name), *failed]
    if not sure or chosen["steps"] is None:
        return Answer(title, sentences)
    where = "Paste this into the [[task]] of the study file:"
    if one.facts["protocol"] == "fixed" and chosen["restores"]:
        where = "The model was fitted on good spectra without it, so treat only the poor ones:"
    return Answer(title, [*sentences, where], f"preprocess = {chosen['steps']}")


def _verdict(one: Comparison, name: str, sure: bool) -> Iterator[str]:
    if sure:
        yield f"Use {name}."
    elif one.winners:
        yield f"No clear choice. {name} did best on the validation spectra. {_beating(one)}"
    else:
        best = "" if name == "none" else f" {name} did best on the validation spectra."
        yield f"Nothing is shown to beat none, so do nothing.{best}"
    if short := shortage(max(1, one.rankings.height - 1), one.clusters, one.flips):
        yield f"The {short[0]} are too few for a method's own test to pass; it takes {short[1]}."
    alike = [m for m in one.rankings.filter("in_best_set")["method"] if m != name]
    if sure and alike:
        yield f"These cannot be told from the best on the test spectra: {some(alike)}."


def _beating(one: Comparison) -> str:
    if one.winners:
        return f"On the test spectra, these beat none: {some(one.winners)}."
    return "Nothing is shown to beat none."


def _by_measure(one: Comparison, name: str) -> Iterator[str]:
    measure, picks = one.reference, Counter(one.facts["picks"].get(one.reference, ()))
    if measure not in one.facts["picks"]:
        yield f"To see what {measure} would choose, give `replicates`, `clean` or `damage`."
        return
    if not picks:
        yield f"{measure} is undefined for some spectra, so it cannot choose."
        return
    if not one.rankings.filter(method=name)["restores"][0]:
        said = f"{measure} would not have chosen {name}, which changes the spectra's scale or shape"
    elif set(picks) == {name}:
        said = f"{measure} would have chosen {name} too"
    else:
        said = f"{measure} would {'not always' if name in picks else 'not'} have chosen {name}"
    [row] = one.choices.filter(chooser=measure).to_dicts()
    own = ", ".join(f"{pick} in {times}" for pick, times in picks.most_common())
    yield (
        f"{said}. Among the methods that restore, it picks {own} of {picks.total()} splits, with a "
        f"regret of {one.amount(row, 'regret')} against choosing by the task."
    )
    if one.evidence and not one.evidence.obstacle():
        oc = ranged(one.evidence.estimates[measure, "oc"], percent)
        tracks = "tracks" if one.evidence.tracks(measure) else "is not shown to track"
        yield f"It {tracks} the task: it orders two such methods alike {oc} of the time."


def method_listings(one: Comparison) -> Iterator[Listing]:
    rows = [
        [
            "> " * row["recommended"] + row["method"],
            _cell(row, "error", "error") + "*" * bool(row["in_best_set"]),
            *(["", ""] if row["method"] == "none" else [_cell(row, "improvement"), _p(row)]),
        ]
        for row in one.rankings.to_dicts()
    ]
    yield Listing(f"{one.title}: methods", ["Method", "Error [95%]", "Gain [95%]", "p"], rows)
    rows = [
        [row["chooser"], row["among"], _cell(row, "error", "error"), _cell(row, "regret")]
        for row in one.choices.to_dicts()
    ]
    yield Listing(
        f"{one.title}: choosers", ["Chooser", "Among", "Error [95%]", "Regret [95%]"], rows
    )


def _cell(row: Row, name: str, prefix: str = "conf") -> str:
    if row[name] is None:
        return "-"
    return f"{number(row[name])} [{number(row[f'{prefix}_low'])}, {number(row[f'{prefix}_high'])}]"


def _p(row: Row) -> str:
    return p_words(row["p_holm"]) if row["status"] == "ok" else "-"
