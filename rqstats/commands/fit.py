"""`rqstats.fit`: validate one task's model, learn when to trust it, and keep it."""

from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from rqstats.core.arrays import Floats, Row
from rqstats.core.console import Reporter
from rqstats.core.errors import InputError
from rqstats.core.options import FitOptions, takes
from rqstats.engine.engine import Engine, start_engine
from rqstats.engine.fitting import training_routes
from rqstats.engine.predicting import Trial
from rqstats.engine.shared_inputs import SharedInputs
from rqstats.engine.trying import Asked
from rqstats.inference.diagnostics import warn_of_clusters
from rqstats.inference.rankings import tested_gain
from rqstats.models.final import check_storable, final_model
from rqstats.models.inputs import TaskInputs
from rqstats.models.kept import KeptModel
from rqstats.models.storage import to_files
from rqstats.models.training import Training
from rqstats.perturbations.conditions import CLEAN, Condition
from rqstats.results.folder import new_manifest
from rqstats.results.results import Results
from rqstats.schemas.result_tables import Parts, no_inference
from rqstats.schemas.tables import from_rows
from rqstats.study.keeping import check_fit
from rqstats.study.prepare import Study, StudySource
from rqstats.tables import health, model_facts
from rqstats.tables.chance import standing
from rqstats.tables.learning_curve import SHARES, curve_row, with_fewer_groups
from rqstats.tables.performance import clusters, fit_rows, performance, prediction_parts
from rqstats.tables.suspects import class_suspects, regression_suspects
from rqstats.tables.trial import TrialRows, trial_pairs
from rqstats.tasks.task import TRAIN, UNUSED, VALIDATION, Task

_KEY = {"protocol": "fixed"} | CLEAN.columns


@takes(FitOptions)
def fit(study: StudySource, options: FitOptions) -> Results:
    """Validate one task's model, fit it on all spectra, and keep it. `load_model` opens it.

    Parameters
    ----------
    study : the path of a study file, or a dict with the same keys
    """
    reporter = Reporter(options.quiet)
    keeping = check_fit(study, options, reporter)
    task, training = keeping.task, keeping.training
    warn_of_clusters(task.name, len(task.tested_clusters), reporter)
    with start_engine(options, reporter) as engine:
        check_storable(TaskInputs(task), training)
        predicted = engine.prediction(task, Trial(training, CLEAN))
        facts = standing(task, predicted.test)
        health.say_standing(task, predicted.test, facts["at_chance"], reporter)
        health.warn_of_solver(training.model, [predicted], reporter)

        setting, model = training.model.settled(predicted.setting.tolist(), task.grid)
        final = replace(training, model=model)
        # Nothing is left to choose. Standards are few, so in a new setup all others train.
        spare = TRAIN if options.to else UNUSED
        settled = replace(task, roles=np.where(task.roles == VALIDATION, spare, task.roles))
        damaged, clean = _trial(engine, keeping.study, settled, final, options.seed)
        misses = predicted.test - task.targets.values[task.pairs.row]
        rmse = np.sqrt(np.mean(misses**2, axis=0))
        trust = damaged.trust(options.level, rmse, task.targets.values, facts["at_chance"])
        inputs = SharedInputs(task, training_routes(final), task.every_row)
        kept = final_model(inputs, final, trust, keeping.keys.crop)

        refitted = predicted.test.copy()
        refitted[clean.pair] = clean.readings.predicted
        curve, gain = _learning_curve(engine, settled, final, setting, refitted, options)
        observations = damaged.observations()
    tables: dict[str, pl.DataFrame | Parts] = {
        **no_inference(),
        "observations": observations,
        "performance": performance(task, [(_KEY, predicted.test)]),
        "test_predictions": partial(prediction_parts, task, [(_KEY, predicted.test)]),
        "fits": from_rows("fits", fit_rows(task, _KEY, predicted)),
        "clusters": clusters(task),
        "suspects": _suspects(clean, predicted.test, kept),
        "reliability": from_rows("reliability", damaged.reliability(trust)),
        "coefficients": model_facts.coefficients(task.name, kept),
        "learning_curve": from_rows("learning_curve", curve),
    }
    manifest = new_manifest(
        command="fit",
        settings=options.settings(),
        study=keeping.study.settings(),
        inputs=keeping.study.files.digests,
        standings={task.name: facts},
        at_chance=[task.name] * facts["at_chance"],
        model={
            "setting": setting,
            "gain_from_half": gain,
            "repeatability": model_facts.repeatability(task, predicted.test),
            "splits": [
                np.bincount(roles, minlength=UNUSED)[:UNUSED].tolist() for roles in task.roles
            ],
            **model_facts.of_clean_spectra(clean, kept),
        },
        warnings=reporter.warnings,
    )
    files = to_files(kept, model if model.kind is None else None)
    return Results(tables, manifest, keeping.study.files.paths, files)


def _trial(
    engine: Engine, study: Study, task: Task, final: Training, seed: int
) -> tuple[TrialRows, TrialRows]:
    """Some pairs in every condition, and all pairs clean."""
    conditions = [CLEAN, *map(Condition, study.damages)]
    some = trial_pairs(task, seed)
    asked = [
        [
            Asked(task.pairs.row[some[task.pairs.split[some] == number]], conditions),
            Asked(task.pairs.rows_of(number), [CLEAN]),
        ]
        for number in range(len(task.splits))
    ]
    found = engine.readings(task, final, asked)
    damaged = TrialRows.of(task, conditions, some, found[0::2])
    if not (damaged.condition == 0).any():
        raise InputError(f"Task {task.name!r}: all tested spectra are constant. Check the spectra.")
    return damaged, TrialRows.of(task, [CLEAN], np.arange(len(task.pairs.row)), found[1::2])


def _learning_curve(
    engine: Engine, task: Task, final: Training, setting: str, full: Floats, options: FitOptions
) -> tuple[list[Row], Row | None]:
    """Its rows, and what all groups gain on half of them."""
    last = curve_row(task, full)
    rows, gain = {}, None
    for share in SHARES:
        fewer = with_fewer_groups(task, share, options.seed)
        if min(len(split.train) for split in fewer.splits) < 2:
            continue
        found = engine.prediction(fewer, Trial(final, CLEAN, may_fail=True))
        if set(found.setting) != {setting}:  # it failed, or has fewer components
            continue
        if (row := curve_row(fewer, found.test))["groups"] < last["groups"]:
            rows[row["groups"]] = row
            if share == SHARES[-1]:
                scores = task.cluster_scores(found.test), task.cluster_scores(full)
                gain = tested_gain(*scores, task.kind == "regression", options)
    return [*rows.values(), last], gain


def _suspects(clean: TrialRows, predicted: Floats, kept: KeptModel) -> pl.DataFrame:
    task = clean.task
    if task.kind == "regression":
        return from_rows("suspects", regression_suspects(task, predicted))
    confidence = kept.trust.gauge(clean.readings)
    rows = task.pairs.row[clean.pair]
    return from_rows("suspects", class_suspects(task, rows, clean.readings.predicted, confidence))
