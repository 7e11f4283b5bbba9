"""`rqstats.fit`: validate one task's model, learn when to trust it, and keep it."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from rqstats.commands.record import Command
from rqstats.commands.results import Results
from rqstats.core.console import Reporter
from rqstats.core.errors import InputError, within
from rqstats.core.options import FitOptions, takes
from rqstats.engine.engine import start_engine
from rqstats.models.training import Training
from rqstats.perturbations.conditions import CLEAN, Condition
from rqstats.results.folder import new_manifest
from rqstats.schemas.result_tables import Parts
from rqstats.schemas.tables import from_rows
from rqstats.setups.moving import Moving, moving
from rqstats.setups.standards import ordered_standards, standard_rows
from rqstats.study.file import RUN_KEYS, TaskFile
from rqstats.study.prepare import Study, StudySource, open_study
from rqstats.tables import health
from rqstats.tables.chance import standing
from rqstats.tables.health import warn_of_clusters
from rqstats.tables.performance import clusters, fit_rows, performance, prediction_parts
from rqstats.tasks.task import Task
from rqstats.trust import facts
from rqstats.trust.final_fit import check_storable, final_model
from rqstats.trust.learning import Learning
from rqstats.trust.learning_curve import learning_curve
from rqstats.trust.preparing import at_home, trial_damages
from rqstats.trust.statuses import OK
from rqstats.trust.storage import to_files
from rqstats.trust.validation import validate
from rqstats.words.fit import WORDS

_KEY = {"protocol": "fixed"} | CLEAN.columns


@dataclass(frozen=True)
class Plan:
    """The one task whose model is kept, with its keys and its training."""

    study: Study
    keys: TaskFile
    task: Task
    training: Training
    move: Moving | None


def check_fit(source: StudySource, options: FitOptions, reporter: Reporter) -> Plan:
    """Read and check all that `fit` needs, without computing anything."""
    study = open_study(source, reporter)
    study.warn_of_unused("fit", *RUN_KEYS, "method")
    keys = study.named_task(options.task)
    with within(study.source):
        study.damages = trial_damages(study)
    with within(f"{study.source}: task {keys.name!r}"):
        if keys.predictions is not None:
            raise InputError("`predictions` come from a model that is not here. Remove them.")
        if keys.shots:
            raise InputError("a few-shot task has no one model to keep. Remove `shots`.")
        move = moving(study, keys, str(options.to), str(options.remedy)) if options.to else None
        task, training = (move.task, move.training) if move else at_home(study, keys)
    distinct = np.sort(np.unique(task.roles, axis=0, return_index=True)[1])
    task = replace(task, roles=task.roles[distinct])
    study.add(task, training)
    study.files.forget_spectra()
    return Plan(study, keys, task, training, move)


@takes(FitOptions)
def fit(study: StudySource, options: FitOptions) -> Results:
    """Validate one task's model, fit it on all spectra, and keep it. `load_model` opens it.

    Parameters
    ----------
    study : the path of a study file, or a dict with the same keys
    """
    reporter = Reporter(options.quiet)
    plan = check_fit(study, options, reporter)
    task = plan.task
    training = plan.training
    warn_of_clusters(task.name, len(task.tested_clusters), reporter)
    check_storable(task, training)
    with start_engine(options, reporter) as engine:
        # How good is each split's model, and how does it fail under damage?
        conditions = [CLEAN, *map(Condition, plan.study.damages)]
        validation = validate(engine, task, training, conditions, options.seed)
        predicted = validation.predicted.test
        stands = plan.move.standing(engine, predicted) if plan.move else standing(task, predicted)
        health.say_standing(task, predicted, stands["at_chance"], reporter)
        health.warn_of_solver(training.model, [validation.predicted], reporter)

        # Which signs show that, and how well do they hold in the other folds?
        learning = Learning(validation.trial, validation.clean, options.level, stands["at_chance"])
        clean = learning.held_out(validation.clean)
        is_ok = np.isin(np.arange(len(predicted)), validation.clean.pair[clean.status == OK])
        suspects = facts.suspects(validation.clean, predicted, clean)
        curve, gain = learning_curve(task, validation.curve, predicted, options)
        order = ordered_standards(engine, task, training.base)["order"]

        model = training.model.settled(validation.settings, task.grid)
        kept = final_model(task, replace(training, model=model), learning.trust, plan.keys.crop)
        reliability = validation.trial.reliability(learning.held_out(validation.trial))
        tables: dict[str, pl.DataFrame | Parts] = {
            "observations": validation.trial.observations(learning.predicted_scores()),
            "performance": pl.concat(
                [
                    performance(task, [(_KEY, predicted)]),
                    performance(task, [(_KEY | {"method": "ok"}, predicted)], among=is_ok),
                ]
            ),
            "test_predictions": partial(prediction_parts, task, [(_KEY, predicted)]),
            "fits": from_rows("fits", fit_rows(task, _KEY, validation.predicted)),
            "clusters": clusters(task),
            "suspects": suspects,
            "reliability": from_rows("reliability", reliability),
            "unknowns": from_rows("unknowns", facts.unknowns(validation.unknown, learning)),
            "coefficients": facts.coefficients(task, kept),
            "learning_curve": from_rows("learning_curve", curve),
            "standards": from_rows("standards", standard_rows(task, order, options.to)),
        }
        model_facts: facts.ModelFacts = {
            **facts.of_clean_spectra(validation.clean, clean, suspects),
            "setting": model.label(model.settings[0] if model.settings else validation.settings[0]),
            "gain_from_half": gain,
            "repeatability": facts.repeatability(task, predicted),
            "splits": facts.split_sizes(task),
            "blanks_ok": facts.blanks_ok(task, kept),
            "groups": len(np.unique(task.groups[task.home_rows])),
            "standards": plan.move.standards if plan.move else None,
        }
    manifest = new_manifest(
        command="fit",
        settings=options.settings(),
        study=plan.study.settings(),
        inputs=plan.study.files.digests,
        standings={task.name: stands},
        at_chance=[task.name] * stands["at_chance"],
        model=model_facts,
        warnings=reporter.warnings,
    )
    return Results(tables, manifest, plan.study.files.paths, to_files(kept, model))


COMMAND = Command(
    FitOptions, check_fit, fit, WORDS, "fit", ("performance", "reliability"), keeps_model=True
)
