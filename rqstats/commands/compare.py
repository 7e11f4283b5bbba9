"""`rqstats.compare`."""

from collections.abc import Iterator
from functools import partial
from itertools import chain

import numpy as np
import polars as pl

from rqstats.core.console import Reporter
from rqstats.core.errors import InputError, quoted
from rqstats.core.options import CompareOptions, takes
from rqstats.engine.engine import Engine, start_engine
from rqstats.inference.diagnostics import warn_of_clusters
from rqstats.inference.families import Families
from rqstats.inference.harm_table.observations import finished_observations
from rqstats.inference.tables import result_tables
from rqstats.perturbations.damage import Condition
from rqstats.perturbations.drift import drift
from rqstats.results.folder import new_manifest
from rqstats.results.results import Results
from rqstats.schemas.result_tables import Parts
from rqstats.schemas.tables import from_rows
from rqstats.study.candidates import Contest, check_compare
from rqstats.study.prepare import Study, StudySource
from rqstats.tables import example_spectra as shown
from rqstats.tables import health
from rqstats.tables.comparison_tables import Judged
from rqstats.tables.performance import clusters, condition_key, performance, prediction_parts
from rqstats.tasks.task import Predicted


@takes(CompareOptions)
def compare(study: StudySource, options: CompareOptions) -> Results:
    """Rank preprocessing methods by the task, and show what choosing by each measure costs.

    Parameters
    ----------
    study : the path of a study file, or a dict with the same keys
        In a dict, spectra may be data frames, and steps functions or scikit-learn transformers.
    """
    reporter = Reporter(options.quiet)
    prepared, contests = check_compare(study, options, reporter)
    with start_engine(options, reporter) as engine:
        by_task = [_judged(engine, prepared, contest) for contest in contests]
        done = [one for own in by_task for one in own]
        health.warn_of_solver({one.contest.task: one.predicted for one in done}, reporter)
        families, rankings = Families(options), []
        for one in done:
            rankings += one.rankings(families)
            families.flip(engine.workers)
        families.adjust(reporter)
        facts = [one.facts(options) for one in done]
        hopeless = {one["task"] for one in facts} - {f["task"] for f in facts if not f["at_chance"]}
        inference = result_tables(
            _observations(by_task), options, engine.workers, reporter, hopeless, of_methods=True
        )
    tables: dict[str, pl.DataFrame | Parts] = {
        **inference.tables,
        "rankings": from_rows("rankings", rankings),
        "choices": from_rows("choices", (row for one in done for row in one.choices())),
        "method_scores": pl.concat(one.method_scores() for one in done),
        "performance": pl.concat(
            performance(one.contest.task, one.labelled(choosers=True)) for one in done
        ),
        "test_predictions": partial(_test_predictions, done),
        "stressed_predictions": partial(_stressed_predictions, done),
        "clusters": pl.concat(map(clusters, prepared.tasks)),
        "example_spectra": pl.concat(map(shown.before_and_after, by_task)),
    }
    manifest = new_manifest(
        settings=options.settings(),
        study=prepared.settings(),
        inputs=prepared.files.digests,
        comparisons=facts,
        **inference.facts,
        warnings=reporter.warnings,
    )
    return Results(tables, manifest, prepared.files.paths)


def _judged(engine: Engine, study: Study, contest: Contest) -> list[Judged]:
    task, candidates = contest.task, contest.candidates
    predicted = _predictions(engine, contest)
    warn_of_clusters(task.name, len(task.tested_clusters[0]), engine.reporter)
    if elsewhere := [one.name for one in candidates if one.may_be_pretrained]:
        engine.reporter.warn(
            f"What {quoted(elsewhere)} was trained on, if anything, cannot be checked. If it saw "
            "these test spectra or their twins, its error is too low."
        )
    values, rows = {}, np.r_[task.pairs[1], task.checks[1]]
    if contest.twins:
        usable = [
            at
            for at, one in enumerate(candidates)
            if one.restores and not all(len(own[at].failure) for own in predicted.values())
        ]
        variants = [contest.processed(candidates[at]) for at in usable]
        found = engine.values_against(task, contest.twins, variants, study.measures)
        values = dict(zip(study.measures, found, strict=True))
        health.warn_of_undefined(task, "task", rows, values, engine.reporter)
        for measure, own in values.items():
            values[measure] = np.full((len(rows), len(candidates)), np.nan)
            values[measure][:, usable] = own
    judged = [Judged(contest, protocol, own, values) for protocol, own in predicted.items()]
    if not contest.inputs.damage:
        _stress(engine, judged, drift(study.file.perturbation_seed))
    return judged


def _stress(engine: Engine, judged: list[Judged], stresses: list[Condition]) -> None:
    """Give each protocol's leaders their predictions under drift, unless they fail under it."""
    contest = judged[0].contest
    trials = {
        (one.protocol, at): [
            contest.stressed(contest.candidates[at], one.protocol, stress) for stress in stresses
        ]
        for one in judged
        for at in one.leaders
    }
    every = list(chain(*trials.values()))
    done = engine.predictions(contest.task, every, [trial.fitted_on for trial in every])
    for one in judged:
        for at in one.leaders:
            found = [done[trial] for trial in trials[one.protocol, at]]
            key = {"protocol": one.protocol, "method": one.names[at]}
            if not any(len(predicted.failure) for predicted in found):
                one.stressed[at] = [
                    (key | condition_key(stress), predicted.test)
                    for stress, predicted in zip(stresses, found, strict=True)
                ]


def _predictions(engine: Engine, contest: Contest) -> dict[str, list[Predicted]]:
    task, candidates = contest.task, contest.candidates
    wanted = [(one, protocol) for protocol in task.protocols for one in candidates]
    trials = [contest.trial(*one) for one in wanted if not contest.obstacle(*one)]
    done = engine.predictions(task, trials, [trials[0].fitted_on])
    predicted: dict[str, list[Predicted]] = {protocol: [] for protocol in task.protocols}
    for one, protocol in wanted:
        obstacle = contest.obstacle(one, protocol)
        own = Predicted.failed(obstacle) if obstacle else done[contest.trial(one, protocol)]
        for reason in own.failure:
            if one is candidates[0]:  # everything is compared with it
                raise InputError(str(reason))
            engine.reporter.warn(f"Task {task.name!r}: {one.name!r} is unavailable. {reason}")
        predicted[protocol].append(own)
    return predicted


def _observations(by_task: list[list[Judged]]) -> pl.DataFrame:
    """The paper's question needs twins, and two restoring methods besides `none`."""
    parts = []
    for own in by_task:
        usable = [at for at in own[0].restoring[1:] if all(at in one.restoring for one in own)]
        if own[0].values and len({own[0].contest.candidates[at].method for at in usable}) > 1:
            parts += [one.observations(usable) for one in own]
    return finished_observations(pl.concat(parts)) if parts else from_rows("observations", [])


def _test_predictions(done: list[Judged]) -> Iterator[pl.DataFrame]:
    return (part for one in done for part in prediction_parts(one.contest.task, one.labelled()))


def _stressed_predictions(done: list[Judged]) -> Iterator[pl.DataFrame]:
    yield from_rows("stressed_predictions", [])
    for one in done:
        yield from prediction_parts(one.contest.task, list(chain(*one.stressed.values())))
