"""What `transfer` says of each new setup."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from rqstats.core.arrays import Row
from rqstats.core.names import FEWEST_STANDARDS, RemedyRow, method_name
from rqstats.core.nouns import cluster_noun, listed
from rqstats.core.options import LEVEL
from rqstats.io.output import safe_names
from rqstats.schemas.result_tables import Tables
from rqstats.words import paragraphs
from rqstats.words import performance as performance_words
from rqstats.words.comparison import AT_ODDS, Scale, is_at_odds
from rqstats.words.phrases import TARGETS_NAMED, Answer, Listing, Words, number, p_words, percent

LEGEND = (
    "none is the home model as it is, and own one that is built in the new setup. chosen picks a "
    "remedy on validation spectra, so its error is the one to expect. Gain: on none. p is "
    "Holm-adjusted among the remedies. A relative RMSE is 100% for own, or for the model at home "
    "where own is too poor or small to judge by. " + AT_ODDS
)


@dataclass(frozen=True)
class MoveRows:
    """The rows and facts of one task and new setup."""

    facts: Row
    task: Row  # as the manifest describes it
    transfers: pl.DataFrame
    performance: pl.DataFrame
    standards: list[str]

    @property
    def title(self) -> str:
        return f"{self.task['name']}: from {listed(self.facts['homes'])} to {self.facts['setup']}"

    def row(self, remedy: RemedyRow) -> Row:
        """That remedy's row of `transfers`."""
        matches = pl.col("standards").eq_missing(remedy[1]), pl.col("remedy") == remedy[0]
        return self.transfers.filter(*matches).row(0, named=True)

    def figures(self, remedy: RemedyRow) -> pl.DataFrame:
        """That remedy's rows of `performance`."""
        return self.performance.filter(method=method_name(remedy))

    @property
    def scale(self) -> Scale:
        """The scale of its errors. With targets on several, the yardstick's is 100%."""
        least = self.transfers["error"].drop_nulls().sort()[0]
        return Scale.of(self.task, self.facts["yardstick_error"], least)


def moves(results: Tables) -> Iterator[MoveRows]:
    """The rows of each task and new setup of `transfer`'s results."""
    tasks = {task["name"]: task for task in results.manifest["study"]["tasks"]}
    for facts in results.manifest["transfers"]:
        key = {"task": facts["task"], "setup": facts["setup"]}
        transfers, performance, standards = (
            results.table(name).filter(**key) for name in ("transfers", "performance", "standards")
        )
        yield MoveRows(
            facts, tasks[key["task"]], transfers, performance, list(standards["cluster"])
        )


def transfer_answers(results: Tables) -> list[Answer]:
    """An answer for each new setup."""
    answers = [_answer(move, results.manifest["study"]["file"]) for move in moves(results)]
    for why in results.manifest["untestable"]:
        title = "{task}: to {setup}".format(**why)
        answers.append(Answer(title, [f"This cannot be tested: {why['reason']}"]))
    return answers


def _answer(move: MoveRows, study_file: str) -> Answer:
    facts = move.facts
    title = f"{move.title} (95% intervals in brackets)"
    details = ["The model sees {:g} to {:g} cm-1, which both cover.".format(*facts["range"])]
    as_it_is = f"As it is, {performance_words.in_units(move.figures(('none', 0)))}."
    if facts["as_it_is"]["worse_than_guessing"]:
        as_it_is += " That is worse than guessing."
    elif facts["as_it_is"]["at_chance"]:
        as_it_is += " That is not shown to beat guessing."
    remedy, standards = facts["remedy"]
    expected = move.row(tuple(facts["expected"]))
    if facts["fails_at_home"] and facts["at_chance"]:
        advice = (
            "The model is not shown to beat guessing even at home, so there is nothing to move."
        )
    elif expected["remedy"] == "none" and facts["at_chance"]:
        advice = "Too few samples were tested there to tell whether it works. Measure more."
    elif expected["remedy"] == "none" and facts["is_surely_close"]:
        advice = "No standard is needed: the model works there as it is."
    elif expected["remedy"] == "none":
        advice = (
            f"No standard seems to be needed, but the {facts['clusters']:,} samples that were "
            "tested there do not prove it. Measure more of known value before you rely on it."
        )
    elif remedy == "none" or expected["improvement"] <= 0:
        advice = "No remedy helps. Build a model in this setup, or measure more standards."
    elif facts["at_chance"]:
        advice = (
            "No remedy is shown to make it beat guessing there. Build a model in this setup, or "
            "measure more standards."
        )
    else:
        sentences = [_advice(move, expected), as_it_is, *_expectation(move), _yardsticks(move)]
        sentences += _to_measure(move, standards)
        words = ["rqstats", "fit", "study.toml" if study_file == "The study" else study_file]
        [folder] = safe_names([f"model-{facts['setup']}"]).values()
        words += ["--task", facts["task"], "--to", facts["setup"], "--remedy", remedy, "-o", folder]
        return Answer(title, sentences, shlex.join(words), details)
    sentences = [advice, as_it_is]
    if expected["remedy"] == "chosen" and expected["improvement"] > 0:
        best = performance_words.in_units(move.figures(tuple(facts["expected"])))
        sentences.append(f"With the remedy that validates best, {best}.")
    return Answer(title, [*sentences, _yardsticks(move), *_untried(facts)], details=details)


def _advice(move: MoveRows, expected: Row) -> str:
    """The first sentence: to use the remedy, or that it is only the best guess."""
    remedy, standards = move.facts["remedy"]
    standards = standards and max(standards, FEWEST_STANDARDS)
    what = f"{remedy} with {standards} standards" if standards else f"{remedy}, with no standards"
    if expected["p_value"] < LEVEL:
        return f"Use {what}."
    gain = move.scale.gain(expected, "improvement")
    return f"The best guess is {what}, but its gain in {move.scale.name}, {gain}, is not proven."


def _expectation(move: MoveRows) -> Iterator[str]:
    """The error to expect with the remedy, and what is still lost."""
    facts = move.facts
    expected = tuple(move.facts["expected"])
    yield f"With the remedy, {performance_words.in_units(move.figures(expected))}."
    counted = move.transfers.filter(pl.col("standards") > 0, remedy="chosen")
    if counted.height > 1:
        scale = move.scale
        bought = (
            f"{scale.plain(error)}{scale.unit} with {standards}"
            for standards, error in counted["standards", "error"].rows()
        )
        yield f"By the number of standards, the {scale.name} is {listed(bought)}."
    if not facts["is_close"]:
        error = move.row(expected)["error"]
        yardstick = facts["yardstick_error"]
        other = "a model built there" if facts["yardstick"] == "own" else "the model at home"
        if move.task["kind"] == "regression" and yardstick:
            times = f"{number(error / yardstick)} times"
            yield f"Something is still lost: that error is {times} that of {other}."
        else:
            lost = f"{abs(move.scale.factor) * (error - yardstick):.1f}{move.scale.gain_unit}"
            yield f"Something is still lost: {lost} against {other}."
    yield from _untried(facts)


def _untried(facts: Row) -> Iterator[str]:
    """Why remedies with standards could not be tried, if so."""
    if not facts["shares_samples"]:
        yield "No sample was measured in both setups, so only update and harden could be tried."
    elif facts["expected"][0] == "chosen" and not facts["expected"][1]:
        yield "Under three train samples were measured in both setups, so standards were not tried."


def _yardsticks(move: MoveRows) -> str:
    """The errors of the model at home, and of one that is built in the new setup."""
    own = move.figures(("own", None)).filter(pl.col("statistic").is_in(["rmse", "accuracy"]))
    regression = move.task["kind"] == "regression"

    def shown(values: list[float]) -> str:
        return listed(map(number if regression else percent, values[:TARGETS_NAMED]))

    at_home = shown(list(move.facts["at_home"].values()))
    home = f"At home the {'RMSE' if regression else 'accuracy'} is {at_home}"
    if own.is_empty():
        return f"{home}. There are too few spectra to build a model in the new setup."
    poor = "" if move.facts["yardstick"] == "own" else ", but is too poor or small to judge by"
    return f"{home}. A model built there gets {shown(own['estimate'].to_list())}{poor}."


def _to_measure(move: MoveRows, standards: int) -> Iterator[str]:
    """Which samples to measure, and the words that lead to the command."""
    wanted = max(standards, FEWEST_STANDARDS)
    where = "in the new setup" if move.facts["shares_samples"] else "there, or others like them"
    yield f"The samples to measure {where}, in order: {', '.join(move.standards[:wanted])}."
    if standards < FEWEST_STANDARDS:
        yield f"To keep the moved model, whose intervals need {FEWEST_STANDARDS} standards:"
    else:
        yield "To keep the moved model:"


def transfer_listings(results: Tables) -> Iterator[Listing]:
    """Each setup's remedies, from the lowest error."""
    for move in moves(results):
        scale = move.scale
        rows = [
            [row["remedy"], str(row["standards"] or "")]
            + (
                ["unavailable", "", ""]
                if row["error"] is None
                else [
                    scale.level(row, "[]"),
                    scale.gain(row, "improvement", "[]") if row["remedy"] != "none" else "",
                    "" if row["p_holm"] is None else p_words(row["p_holm"]) + "!" * is_at_odds(row),
                ]
            )
            for row in move.transfers.sort("error", nulls_last=True, maintain_order=True).to_dicts()
        ]
        yield Listing(move.title, ["Remedy", "Standards", scale.heading, "Gain", "p"], rows)


def _paragraph(results: Tables) -> Iterator[str]:
    """The sentences for `transfer`."""
    manifest = results.manifest
    yield f"Calibration transfer was tested with rqstats {manifest['versions']['rqstats']}."
    for move in moves(results):
        task = move.task
        facts = move.facts
        model = paragraphs.MODELS.get(task["model"], task["model"])
        noun = cluster_noun(manifest, task["name"])
        yield (
            f"For {listed(task['target'])}, {model} with the steps {task['preprocess']} was fitted "
            f"on {listed(facts['homes'])} and tested on {facts['clusters']:,} {noun} in "
            f"{facts['setup']}, from {facts['range'][0]:.6g} to {facts['range'][1]:.6g} cm⁻¹."
        )
    yield (
        "A sample kept its fold in every setup. Standards were picked among the training samples "
        "by the method of Kennard and Stone, and remedies were chosen on the new setup's "
        "validation spectra. Gains were tested by sign flips of clusters, with Holm's adjustment "
        "within each setup."
    )


WORDS = Words(transfer_answers, transfer_listings, LEGEND, _paragraph)
