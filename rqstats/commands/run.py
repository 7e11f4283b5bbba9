"""`rqstats.run`."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from rqstats.core.console import Reporter
from rqstats.core.errors import InputError, within
from rqstats.core.names import TUNED, TUNED_UNSEEN
from rqstats.core.options import RunOptions, takes
from rqstats.engine.engine import Engine, start_engine
from rqstats.engine.pieces import Bands, Trial
from rqstats.engine.variants import CLEAN, Variant
from rqstats.inference.design import Row, check_measures
from rqstats.inference.harm_table.observations import finished_observations
from rqstats.inference.tables import result_tables
from rqstats.perturbations.damage import Condition
from rqstats.results.folder import new_manifest
from rqstats.results.results import Results
from rqstats.results.tuned import weight_rows
from rqstats.schemas.result_tables import Parts
from rqstats.schemas.tables import from_rows
from rqstats.stats.bootstrap import draw_weights
from rqstats.stats.tuning import FOLDS
from rqstats.study.predictions import Predictions
from rqstats.study.prepare import Study, StudySource, prepare
from rqstats.tables import example_spectra as shown
from rqstats.tables import health
from rqstats.tables.chance import standing
from rqstats.tables.performance import clusters, performance
from rqstats.tables.run_tables import Stages
from rqstats.tables.suspects import regression_suspects
from rqstats.tables.tolerances import tolerance_rows, weaker_conditions
from rqstats.tasks.task import Task

_SEARCHES = 3


@takes(RunOptions)
def run(study: StudySource, options: RunOptions) -> Results:
    """Damage a study's spectra, measure the harm to each measure and task, and compare.

    Parameters
    ----------
    study : the path of a study file, or a dict with the same keys
        In a dict, `spectra` and `predictions` may be data frames, and measures, perturbations
        and models may be the objects that the `register_` functions return.
    """
    reporter = Reporter(options.quiet)
    prepared = check_run(study, options, reporter)
    options = replace(options, controls=options.controls or prepared.file.controls)
    with start_engine(options, reporter) as engine:
        # First, so that a task that does not work is seen early.
        standings = {task.name: _standing(engine, prepared, task) for task in prepared.tasks}
        at_chance = [name for name, facts in standings.items() if facts["at_chance"]]
        done = [
            _stages(engine, prepared, task, prepared.conditions, task.protocols, options)
            for task in prepared.tasks
        ]
        for stages in done:
            _warn_of_stages(stages, reporter)
        health.warn_of_solver(
            {one.task: chain(*one.predictions.values()) for one in done}, reporter
        )
        answers = [
            _answers(engine, prepared, one, one.task.name in at_chance, options) for one in done
        ]
        observations = finished_observations(pl.concat(_each(Stages.observations, done)))
        inference = result_tables(observations, options, engine.workers, reporter, at_chance)
    tables: dict[str, pl.DataFrame | Parts] = {
        **inference.tables,
        **{name: pl.concat(one[name] for one in answers) for name in answers[0]},
        "test_predictions": partial(_each, Stages.test_predictions, done),
        "fits": pl.concat(_each(Stages.fits, done)),
        "example_spectra": pl.concat(shown.example_spectra(prepared)),
        "metrics": partial(_each, Stages.metrics, done),
        "outcomes": partial(_each, Stages.outcomes, done),
    }
    if options.keep_perturbed:
        tables["perturbed"] = partial(shown.perturbed, prepared)
    manifest = new_manifest(
        settings=options.settings(),
        study=prepared.settings(),
        inputs=prepared.files.digests,
        dropped_clusters={},
        standings=standings,
        tuned_grids={one.name: one.grid.tolist() for one in prepared.tasks if options.tune},
        **inference.facts,
        warnings=reporter.warnings,
    )
    return Results(tables, manifest, prepared.files.paths)


def _standing(engine: Engine, study: Study, task: Task) -> Row:
    [clean] = _predictions(engine, study, task, [], task.protocols[:1])[task.protocols[0]][:1]
    facts = standing(task, clean.test)
    health.say_standing(task, clean, facts["at_chance"], engine.reporter)
    return facts


def _stages(
    engine: Engine,
    study: Study,
    task: Task,
    conditions: list[Condition],
    protocols: list[str],
    options: RunOptions,
) -> Stages:
    variants = [Variant(one) for one in conditions]
    bands = [Bands(task.grid)] if options.tune else []
    native = engine.values(task, [CLEAN, *variants], [*study.measures, *bands], None)
    energies, values = native.pop() if bands else None, {"native": np.stack(native)}
    if options.controls:
        values["common"] = np.stack(
            engine.values(task, [CLEAN, *variants], study.measures, task.grid)
        )
    predictions = _predictions(engine, study, task, variants, protocols)
    return Stages(task, conditions, study.measures, predictions, values, energies)


def _warn_of_stages(stages: Stages, reporter: Reporter) -> None:
    for grid, values in stages.values.items():
        by_measure = dict(zip(stages.measures, values, strict=True))
        health.warn_of_undefined(stages.task, grid, stages.task.tested, by_measure, reporter)
    health.warn_of_alphas(stages, reporter)


def _tolerances(
    engine: Engine, study: Study, stages: Stages, at_chance: bool, options: RunOptions
) -> Iterator[Row]:
    """A line from no damage to the first alpha can be wrong fourfold, so weaker ones are tried."""
    task = stages.task
    weights = draw_weights(len(task.tested_clusters[0]), options.draws, options.seed)
    can_search = not at_chance and task.name not in study.predictions
    native_only = replace(options, controls=False)
    for protocol in task.protocols:
        searched = stages
        for _ in range(_SEARCHES if can_search else 0):
            if weaker := weaker_conditions(searched, protocol, options.tolerance):
                further = _stages(engine, study, task, weaker, [protocol], native_only)
                searched = searched.with_weaker(further)
        yield from tolerance_rows(searched, protocol, options.tolerance, weights, at_chance)


def _answers(
    engine: Engine, study: Study, stages: Stages, at_chance: bool, options: RunOptions
) -> dict[str, pl.DataFrame]:
    task = stages.task
    labelled = stages.labelled()
    clean: Any = labelled[0][1]
    tuned = [
        row
        for protocol, own in stages.tuning.items()
        for row in weight_rows(
            {"task": task.name, "protocol": protocol}, task.grid, own.weights, engine.reporter
        )
    ]
    suspects = regression_suspects(task, clean) if task.kind == "regression" else iter(())
    return {
        **({"tuned_weights": from_rows("tuned_weights", tuned)} if options.tune else {}),
        "performance": performance(task, labelled),
        "tolerances": from_rows(
            "tolerances", _tolerances(engine, study, stages, at_chance, options)
        ),
        "suspects": from_rows("suspects", suspects),
        "clusters": clusters(task),
    }


def _predictions(
    engine: Engine, study: Study, task: Task, variants: list[Variant], protocols: list[str]
) -> Predictions:
    if task.name in study.predictions:
        return study.predictions[task.name]
    steps = study.preprocess[task.name]
    trials = {
        protocol: [
            Trial(CLEAN if protocol == "fixed" else one, one).then(steps)
            for one in (CLEAN, *variants)
        ]
        for protocol in protocols
    }
    done = engine.predictions(task, list(chain(*trials.values())), [CLEAN.then(steps, CLEAN)])
    return {protocol: [done[one] for one in own] for protocol, own in trials.items()}


def _each(
    table: Callable[[Stages], Iterator[pl.DataFrame]], done: list[Stages]
) -> Iterator[pl.DataFrame]:
    return (part for stages in done for part in table(stages))


def check_run(given: StudySource, options: RunOptions, reporter: Reporter) -> Study:
    study = prepare(given, reporter)
    options = replace(options, controls=options.controls or study.file.controls)
    with within(study.source):
        names = [measure.name for measure in study.measures]
        if options.tune:
            _check_tunable(study, names)
        check_measures(names + [TUNED] * options.tune, options)
        study.check_draws(options.draws)
    if options.keep_perturbed:
        shown.check_ids_agree(study)
    return study


def _check_tunable(study: Study, measures: list[str]) -> None:
    if taken := {TUNED, TUNED_UNSEEN}.intersection(measures):
        raise InputError(f"--tune makes a measure called {min(taken)!r}. Give yours another name.")
    for task in study.tasks:
        if (clusters := len(task.tested_clusters[0])) < FOLDS:
            raise InputError(
                f"--tune deals clusters into {FOLDS} folds, and task {task.name!r} tests only "
                f"{clusters}. Add clusters, or leave out --tune."
            )
