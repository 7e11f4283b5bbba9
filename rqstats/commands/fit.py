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
from rqstats.engine.predicting import Predicted, Trial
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
    task = keeping.task
    with start_engine(options, reporter) as engine:
        # How good is it, with its setting chosen afresh in each split?
        predicted, facts = _validate(engine, task, keeping.training)

        # With that setting settled, how does it fail under damage, and what shows it?
        setting, model = keeping.training.model.settled(predicted.setting.tolist(), task.grid)
        final = replace(keeping.training, model=model)
        settled = _without_validation(task, is_moved=bool(options.to))
        damaged, clean = _trial(engine, keeping.study, settled, final, options.seed)
        trust = damaged.trust(options.level, predicted.test, facts["at_chance"])

        # Fit it on all spectra, and see whether more would help.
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
            "splits": model_facts.split_sizes(task),
            **model_facts.of_clean_spectra(clean, kept),
        },
        warnings=reporter.warnings,
    )
    files = to_files(kept, model if model.kind is None else None)
    return Results(tables, manifest, keeping.study.files.paths, files)


def _validate(engine: Engine, task: Task, training: Training) -> tuple[Predicted, Row]:
    """The clean test predictions, and whether they beat guessing."""
    reporter = engine.reporter
    warn_of_clusters(task.name, len(task.tested_clusters), reporter)
    check_storable(TaskInputs(task), training)
    predicted = engine.prediction(task, Trial(training, CLEAN))
    facts = standing(task, predicted.test)
    health.say_standing(task, predicted.test, facts["at_chance"], reporter)
    health.warn_of_solver(training.model, [predicted], reporter)
    return predicted, facts


def _without_validation(task: Task, is_moved: bool) -> Task:
    """The task for a model that has nothing left to choose."""
    spare = TRAIN if is_moved else UNUSED  # standards are too few to leave any unused
    return replace(task, roles=np.where(task.roles == VALIDATION, spare, task.roles))


def _trial(
    engine: Engine, study: Study, task: Task, final: Training, seed: int
) -> tuple[TrialRows, TrialRows]:
    """The answers and signs of some pairs in every condition, and of all pairs clean."""
    conditions = [CLEAN, *map(Condition, study.damages)]
    sampled = trial_pairs(task, seed)
    asked = [
        [
            Asked(task.pairs.row[sampled[task.pairs.split[sampled] == number]], conditions),
            Asked(task.pairs.rows_of(number), [CLEAN]),
        ]
        for number in range(len(task.splits))
    ]
    readings = engine.readings(task, final, asked)
    damaged = TrialRows.of(task, conditions, sampled, readings[0::2])
    if not (damaged.condition == 0).any():
        raise InputError(f"Task {task.name!r}: all tested spectra are constant. Check the spectra.")
    return damaged, TrialRows.of(task, [CLEAN], np.arange(len(task.pairs.row)), readings[1::2])


def _learning_curve(
    engine: Engine, task: Task, final: Training, setting: str, full: Floats, options: FitOptions
) -> tuple[list[Row], Row | None]:
    """The rows of `learning_curve`, and what all groups gain on half of them."""
    last = curve_row(task, full)
    rows = {}
    gain = None
    for share in SHARES:
        fewer = with_fewer_groups(task, share, options.seed)
        if min(len(split.train) for split in fewer.splits) < 2:
            continue
        predicted = engine.prediction(fewer, Trial(final, CLEAN, may_fail=True))
        if set(predicted.setting) != {setting}:  # it failed, or has fewer components
            continue
        if (row := curve_row(fewer, predicted.test))["groups"] < last["groups"]:
            rows[row["groups"]] = row
            if share == SHARES[-1]:
                scores = task.cluster_scores(predicted.test), task.cluster_scores(full)
                gain = tested_gain(*scores, task.kind == "regression", options)
    return [*rows.values(), last], gain


def _suspects(clean: TrialRows, predicted: Floats, kept: KeptModel) -> pl.DataFrame:
    """The table `suspects`: large errors, or wrong classes that the model is sure of."""
    task = clean.task
    if task.kind == "regression":
        return from_rows("suspects", regression_suspects(task, predicted))
    confidence = kept.trust.gauge(clean.readings)
    rows = task.pairs.row[clean.pair]
    return from_rows("suspects", class_suspects(task, rows, clean.readings.predicted, confidence))
