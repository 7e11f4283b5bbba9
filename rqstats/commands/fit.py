"""`rqstats.fit`: validate one task's model, learn when to trust it, and keep it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rqstats.commands.record import Command
from rqstats.commands.results import Results
from rqstats.core.arrays import Row
from rqstats.core.console import Reporter
from rqstats.core.errors import InputError, within
from rqstats.core.options import FitOptions, takes
from rqstats.engine.engine import Engine, start_engine
from rqstats.models.training import Training
from rqstats.perturbations.conditions import CLEAN, Condition
from rqstats.results.folder import new_manifest
from rqstats.schemas.tables import from_rows
from rqstats.setups.moving import Moving, moving
from rqstats.setups.standards import ordered_standards, standard_rows
from rqstats.study.file import RUN_KEYS, TaskFile
from rqstats.study.implied import implied_study, is_study
from rqstats.study.labels import Labels
from rqstats.study.prepare import Study, open_study
from rqstats.tables import health
from rqstats.tables.chance import standing
from rqstats.tables.health import warn_of_clusters
from rqstats.tasks.task import Task
from rqstats.trust import overview
from rqstats.trust.describing import described
from rqstats.trust.final_fit import check_storable, final_model
from rqstats.trust.kept_model import KeptModel
from rqstats.trust.learning import Learning
from rqstats.trust.preparing import at_home, trial_damages
from rqstats.trust.storage import to_files
from rqstats.trust.untested import untested
from rqstats.trust.validation import validate, yardstick
from rqstats.words.fit import WORDS


@dataclass(frozen=True)
class Plan:
    """The one task whose model is kept, with its keys and its training."""

    study: Study
    keys: TaskFile
    task: Task
    training: Training
    labels: Labels
    move: Moving | None
    files: dict[str, bytes]  # of the study, if the user gave none


def check_fit(source: Any, options: FitOptions, reporter: Reporter) -> Plan:
    """Read and check all that `fit` needs, without computing anything."""
    if is_study(source, options):
        return _plan(open_study(source, reporter, blends=True), options, {})
    implied = implied_study(source, options, reporter)
    study = open_study(implied.study, reporter, blends=True, name=implied.given.name)
    study.files.paths += implied.given.paths
    study.files.digests |= implied.given.digests
    try:
        return _plan(study, options, implied.files())
    except InputError as error:
        advice = " Without a study file, leave out their files or rows." * (
            "`exclude`" in str(error)
        )
        raise InputError(f"{error}{advice}") from error


def _plan(study: Study, options: FitOptions, files: dict[str, bytes]) -> Plan:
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
        task, training, labels = (
            (move.task, move.training, move.labels) if move else at_home(study, keys)
        )
    distinct = np.sort(np.unique(task.roles, axis=0, return_index=True)[1])
    task = replace(task, roles=task.roles[distinct])
    study.add(task, training)
    study.files.forget_spectra()
    return Plan(study, keys, task, training, labels, move, files)


@takes(FitOptions)
def fit(study: Any, options: FitOptions) -> Results:
    """Validate one task's model, fit it on all spectra, and keep it. `load_model` opens it.

    Parameters
    ----------
    study : the path of a study file, or a dict with the same keys
        With `target` and `cluster`, it is a spectra table, or paths as for `read_spectra`.
    """
    reporter = Reporter(options.quiet)
    plan = check_fit(study, options, reporter)
    task = plan.task
    check_storable(task, plan.training)
    with start_engine(options, reporter) as engine:
        if len(task.tested):
            warn_of_clusters(task.name, len(task.tested_clusters), reporter)
            kept, tables, entries = _validated(engine, plan, options)
        else:
            kept, tables, entries = untested(engine, task, plan.training, plan.keys.crop)
        order = ordered_standards(engine, task, plan.training.base)["order"]
        tables["standards"] = from_rows("standards", standard_rows(task, order, options.to))
    manifest = new_manifest(
        command="fit",
        settings=options.settings(),
        study=plan.study.settings(),
        inputs=plan.study.files.digests,
        **entries,
        warnings=reporter.warnings,
    )
    files = to_files(kept, plan.training.model) | plan.files
    return Results(tables, manifest, plan.study.files.paths, files)


def _validated(
    engine: Engine, plan: Plan, options: FitOptions
) -> tuple[KeptModel, dict[str, Any], Row]:
    """The model, its tables, and its entries of the manifest."""
    task = plan.task
    training = plan.training

    # How good is each split's model, and how does it fail under damage?
    conditions = [CLEAN, *map(Condition, plan.study.damages)]
    validation = validate(engine, task, training, conditions, options.seed)
    predicted = validation.predicted.test
    stands = plan.move.standing(engine, predicted) if plan.move else standing(task, predicted)
    health.say_standing(task, predicted, stands["at_chance"], engine.reporter)
    health.warn_of_solver(training.model, [validation.predicted], engine.reporter)
    simple = yardstick(engine, task, training)

    # Which signs show that, and how well do they hold in the other folds?
    learning = Learning(validation.trial, validation.clean, options.level, stands["at_chance"])
    model = training.model.settled(validation.settings, task.grid)
    rmse = validation.clean.rmse if task.regression else np.zeros(1)
    settled = replace(training, model=model)
    kept = final_model(engine, task, settled, learning.trust, plan.keys.crop, rmse)
    tables, model_facts = described(validation, learning, kept, simple, options)
    tables["scores"] = overview.scores(task, kept, plan.labels.frame)
    tables["example_spectra"] = overview.example_spectra(task, task.tested)
    model_facts["setting"] = model.label(
        model.settings[0] if model.settings else validation.settings[0]
    )
    model_facts["standards"] = plan.move.standards if plan.move else None
    if model_facts["has_axis_by_class"]:
        engine.reporter.warn(
            f"Task {task.name!r}: each class has its own axis, so the model may learn the "
            "instrument or the day."
        )
    at_chance = [task.name] * stands["at_chance"]
    return (
        kept,
        tables,
        {"standings": {task.name: stands}, "at_chance": at_chance, "model": model_facts},
    )


COMMAND = Command(
    FitOptions, check_fit, fit, WORDS, "fit", ("performance", "reliability"), keeps_model=True
)
