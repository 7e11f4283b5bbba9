"""`rqstats.compare`: rank preprocessing methods by what they do for the task."""

from collections.abc import Iterator
from functools import partial
from itertools import chain

import numpy as np
import polars as pl

from rqstats.commands.record import Command
from rqstats.commands.results import Results
from rqstats.core.arrays import Floats, Row
from rqstats.core.console import Reporter
from rqstats.core.errors import InputError, quoted
from rqstats.core.options import CompareOptions, InferenceOptions, takes
from rqstats.engine.engine import Engine, start_engine
from rqstats.engine.predicting import Evaluation, Predicted
from rqstats.inference.methods.candidates import Comparison, check_compare
from rqstats.inference.methods.facts import comparison_facts
from rqstats.inference.methods.scores import ComparisonScores, method_observations
from rqstats.inference.methods.spectra import before_and_after
from rqstats.inference.tables import Inference, result_tables
from rqstats.measures.registry import Measure
from rqstats.perturbations.conditions import Condition
from rqstats.perturbations.drift import drift
from rqstats.results.folder import new_manifest
from rqstats.schemas.result_tables import STATISTIC_TABLES, Parts
from rqstats.schemas.tables import from_rows
from rqstats.study.prepare import Study, StudySource
from rqstats.tables import health
from rqstats.tables.families import Families
from rqstats.tables.harms import finished_observations
from rqstats.tables.health import warn_of_clusters
from rqstats.tables.performance import clusters, performance, prediction_parts
from rqstats.words.compare import WORDS

ByProtocol = dict[str, list[Predicted]]


@takes(CompareOptions)
def compare(study: StudySource, options: CompareOptions) -> Results:
    """Rank preprocessing methods by the task, and show what choosing by each measure costs.

    Parameters
    ----------
    study : the path of a study file, or a dict with the same keys
        In a dict, spectra may be data frames, and steps functions or scikit-learn transformers.
    """
    reporter = Reporter(options.quiet)
    prepared, comparisons = check_compare(study, options, reporter)
    with start_engine(options, reporter) as engine:
        by_task = [_scores(engine, prepared, comparison) for comparison in comparisons]
        every_scores = list(chain(*by_task))
        rankings = _rankings(engine, every_scores, options)
        facts = [comparison_facts(scores, options) for scores in every_scores]
        inference = _inference(engine, by_task, facts, options)
    tables: dict[str, pl.DataFrame | Parts] = {
        **inference.tables,
        "rankings": from_rows("rankings", rankings),
        "choices": from_rows("choices", chain(*(scores.choices() for scores in every_scores))),
        "method_scores": pl.concat(scores.method_scores() for scores in every_scores),
        "performance": pl.concat(
            performance(scores.task, scores.labelled(choosers=True)) for scores in every_scores
        ),
        "test_predictions": lambda: chain(
            *(prediction_parts(each.task, each.labelled()) for each in every_scores)
        ),
        "stressed_predictions": partial(_stressed_predictions, every_scores),
        "clusters": pl.concat(map(clusters, prepared.tasks)),
        "example_spectra": pl.concat(map(before_and_after, by_task)),
    }
    manifest = new_manifest(
        command="compare",
        settings=options.settings(),
        study=prepared.settings(),
        inputs=prepared.files.digests,
        comparisons=facts,
        **inference.facts,
        warnings=reporter.warnings,
    )
    return Results(tables, manifest, prepared.files.paths)


def _scores(engine: Engine, study: Study, comparison: Comparison) -> list[ComparisonScores]:
    """One task's candidates, tried in each of its protocols."""
    task = comparison.task
    reporter = engine.reporter
    predicted = _predictions(engine, comparison)
    health.warn_of_solver(comparison.training.model, chain(*predicted.values()), reporter)
    warn_of_clusters(task.name, len(task.tested_clusters), reporter)
    candidates = comparison.candidates
    if unknown := [candidate.name for candidate in candidates if candidate.may_be_pretrained]:
        reporter.warn(
            f"What {quoted(unknown)} was trained on, if anything, cannot be checked. If it saw "
            "these test spectra or their twins, its error is too low."
        )
    values = _values(engine, comparison, predicted, study.measures)
    by_protocol = [
        ComparisonScores(comparison, protocol, by_candidate, values)
        for protocol, by_candidate in predicted.items()
    ]
    if not comparison.inputs.damage:
        _stress(engine, by_protocol, list(map(Condition, drift(study.file.perturbation_seed))))
    return by_protocol


def _predictions(engine: Engine, comparison: Comparison) -> ByProtocol:
    """Each candidate's predictions in each protocol. A failed one has its reason instead."""
    task = comparison.task
    wanted = [
        (candidate, protocol) for protocol in task.protocols for candidate in comparison.candidates
    ]
    evaluations = [
        comparison.evaluation(*pair) for pair in wanted if not comparison.obstacle(*pair)
    ]
    by_evaluation = engine.predictions(task, evaluations, shared=[evaluations[0].training])
    predicted: ByProtocol = {protocol: [] for protocol in task.protocols}
    for candidate, protocol in wanted:
        obstacle = comparison.obstacle(candidate, protocol)
        outcome = (
            Predicted.failed(obstacle)
            if obstacle
            else by_evaluation[comparison.evaluation(candidate, protocol)]
        )
        for reason in outcome.failure:
            if candidate.name == "none":  # everything is compared with it
                raise InputError(str(reason))
            engine.reporter.warn(f"Task {task.name!r}: {candidate.name!r} is unavailable. {reason}")
        predicted[protocol].append(outcome)
    return predicted


def _values(
    engine: Engine, comparison: Comparison, predicted: ByProtocol, measures: list[Measure]
) -> dict[Measure, Floats]:
    """With twins, each measure of each restoring candidate that works; NaN for the others."""
    if not comparison.twins:
        return {}
    task = comparison.task
    candidates = comparison.candidates
    usable = [
        number
        for number, candidate in enumerate(candidates)
        if candidate.restores
        and not all(len(outcomes[number].failure) for outcomes in predicted.values())
    ]
    routes = [comparison.route(candidates[number]) for number in usable]
    by_measure = engine.values_against(task, comparison.twins, routes, measures)
    rows = np.r_[task.pairs.row, task.checks.row]
    health.warn_of_undefined(
        task, "task", rows, dict(zip(measures, by_measure, strict=True)), engine.reporter
    )
    values = np.full((len(measures), len(rows), len(candidates)), np.nan)
    values[:, :, usable] = by_measure
    return dict(zip(measures, values, strict=True))


def _stress(engine: Engine, by_protocol: list[ComparisonScores], stresses: list[Condition]) -> None:
    """Give each protocol's leaders their predictions under drift, unless they fail under it."""
    comparison = by_protocol[0].comparison

    def evaluations(scores: ComparisonScores, number: int) -> list[Evaluation]:
        training = comparison.evaluation(comparison.candidates[number], scores.protocol).training
        return [Evaluation(training, stress, may_fail=True) for stress in stresses]

    leaders = [(scores, number) for scores in by_protocol for number in scores.leaders]
    every_evaluation = [evaluation for leader in leaders for evaluation in evaluations(*leader)]
    # PLS models are small enough to send everywhere, so that the leaders share each damage.
    senders = every_evaluation if comparison.training.model.fit_together else every_evaluation[:1]
    shared = [evaluation.training for evaluation in senders]
    by_evaluation = (
        engine.predictions(comparison.task, every_evaluation, shared) if every_evaluation else {}
    )
    for scores, number in leaders:
        key = {"protocol": scores.protocol, "method": scores.names[number]}
        if not any(
            len(by_evaluation[evaluation].failure) for evaluation in evaluations(scores, number)
        ):
            scores.stressed[number] = [
                (key | evaluation.condition.columns, by_evaluation[evaluation].test)
                for evaluation in evaluations(scores, number)
            ]


def _rankings(
    engine: Engine, every_scores: list[ComparisonScores], options: CompareOptions
) -> list[Row]:
    """The rows of `rankings`, each candidate tested against `none`."""
    families = Families(options)
    rows = []
    for scores in every_scores:
        rows += scores.rankings(families)
        families.flip(engine.workers)
    families.adjust(engine.reporter)
    return rows


def _inference(
    engine: Engine, by_task: list[list[ComparisonScores]], facts: list[Row], options: CompareOptions
) -> Inference:
    """The paper's question, with methods in place of damage: which measure tracks the task?"""
    working = {fact["task"] for fact in facts if not fact["at_chance"]}
    hopeless = {fact["task"] for fact in facts} - working
    parts = list(chain(*map(method_observations, by_task)))
    observations = (
        finished_observations(pl.concat(parts)) if parts else from_rows("observations", [])
    )
    return result_tables(
        observations,
        InferenceOptions.among(options.settings()),
        engine.workers,
        engine.reporter,
        hopeless,
        of_methods=True,
    )


def _stressed_predictions(every_scores: list[ComparisonScores]) -> Iterator[pl.DataFrame]:
    """The table `stressed_predictions`, in parts. It may be empty."""
    yield from_rows("stressed_predictions", [])
    for scores in every_scores:
        yield from prediction_parts(scores.task, list(chain(*scores.stressed.values())))


COMMAND = Command(
    CompareOptions,
    check_compare,
    compare,
    WORDS,
    "methods",
    gates=(*STATISTIC_TABLES, "performance", "rankings", "choices"),
)
