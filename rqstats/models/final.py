"""Fit the final model on all spectra, and make sure that it can be stored."""

from dataclasses import replace

import numpy as np

from rqstats.core.errors import within
from rqstats.models.inputs import TaskInputs
from rqstats.models.kept import KeptModel
from rqstats.models.signs import Familiar
from rqstats.models.storage import from_files, to_files
from rqstats.models.training import Training
from rqstats.models.trust import Trust
from rqstats.perturbations.conditions import CLEAN

_CANNOT = "The model cannot be stored, so nothing was computed"


def has_users_code(training: Training) -> bool:
    """Whether the model or a step is not built in."""
    return training.model.kind is None or not all(step.kind.built_in for step in training.steps)


def check_storable(inputs: TaskInputs, training: Training) -> None:
    """Refuse a user's code whose fitted model cannot be stored and opened again."""
    # Only a fitted object shows what it holds, so one is fitted before the long work.
    if has_users_code(training):
        [fit] = training.fit(inputs, inputs.task.splits[:1])
        with within(_CANNOT):
            from_files(to_files(fit.model, None))


def final_model(
    inputs: TaskInputs, training: Training, trust: Trust, crop: list[float] | None
) -> KeptModel:
    """Fit on all spectra, and add what predicting needs. `training` has one setting."""
    task = inputs.task
    [fit] = training.fit(inputs, [task.whole])
    x = training.familiar_inputs(inputs, fit.model.steps, task.whole)
    kept = KeptModel(
        model=fit.model,
        familiar=Familiar.of(x, task.grid),
        trust=trust,
        targets=task.targets.columns,
        classes=task.targets.classes,
        crop=crop,
        band=np.quantile(x[:: max(1, len(x) // 1000)], [0.01, 0.99], axis=0),
    )
    if not has_users_code(training):
        return kept
    mean = inputs.of(CLEAN, (), task.home_rows).mean(axis=0, dtype=np.float64)
    return replace(kept, probe=kept.probed(mean))
