"""Fit the final model on all spectra, and make sure that it can be stored."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from rqstats.core.arrays import Arrays, Floats
from rqstats.core.errors import within
from rqstats.core.parallel import Workers
from rqstats.engine.engine import Engine, Piece
from rqstats.engine.shared_fits import training_routes
from rqstats.engine.shared_inputs import SharedInputs
from rqstats.models.fitted_model import on_grid
from rqstats.models.inputs import TaskInputs
from rqstats.models.library import Library
from rqstats.models.training import Fit, Training
from rqstats.perturbations.conditions import CLEAN
from rqstats.tasks.task import Task
from rqstats.trust.kept_model import Entries, KeptModel, digests_of, median_step
from rqstats.trust.signs import Familiar
from rqstats.trust.statuses import Trust
from rqstats.trust.storage import from_arrays, from_files, to_arrays, to_files

_ANCHORS = 40
_CANNOT = "The model cannot be stored, so nothing was computed"


def has_users_code(training: Training) -> bool:
    """Whether the model or a step is not built in."""
    return not (training.model.built_in and all(step.kind.built_in for step in training.steps))


def check_storable(task: Task, training: Training) -> None:
    """Refuse a user's code whose fitted model cannot be stored and opened again."""
    # Only a fitted object shows what it holds, so one is fitted before the long work.
    if has_users_code(training):
        [fit] = training.fit(TaskInputs(task), task.splits[:1])
        with within(_CANNOT):
            from_files(to_files(fit.model, training.model))


def final_piece(task: Task, training: Training) -> Piece:
    """The work of fitting on all spectra. `training` has one setting."""
    return Piece(partial(_fit_on_all, task), [training])


def _fit_on_all(task: Task, trainings: Sequence[Training]) -> list[Arrays]:
    [training] = trainings
    inputs = SharedInputs(task, training_routes(training), task.every_row)
    [fit] = training.fit(inputs, [task.whole])
    familiar = training.familiar_inputs(inputs, fit.model.steps, task.whole)
    band = np.quantile(familiar.x[:: max(1, len(familiar.x) // 1000)], [0.01, 0.99], axis=0)
    parts = [fit.model, Familiar.of(task, fit, familiar), band, _entries(task, fit)]
    description, arrays = to_arrays(parts)
    return [arrays | {"description": np.array(json.dumps(description))}]


def _entries(task: Task, fit: Fit) -> Entries | None:
    library = fit.model.estimator.head
    if not isinstance(library, Library):
        return None
    rows, entry = np.unique(fit.rows[library.order], return_inverse=True)  # copies share a row
    inputs = fit.model.attempt([task.spectra[row] for row in rows])[0]
    return Entries([task.spectra.ids[row] for row in rows[entry]], inputs[entry])


def final_model(
    engine: Engine,
    task: Task,
    training: Training,
    trust: Trust,
    crop: list[float] | None,
    clean_rmse: Floats,
) -> KeptModel:
    """Fit on all spectra, and add what predicting needs."""
    # A user's code is stored by the names that it has in this process.
    [arrays] = engine.compute(
        f"Task {task.name!r}, final fit",
        [final_piece(task, training)],
        lambda _: "the model",
        workers=Workers(1),
    )
    model, familiar, band, entries = from_arrays(json.loads(arrays["description"].item()), arrays)
    kept = KeptModel(
        model=model,
        familiar=familiar,
        trust=trust,
        targets=task.targets.columns,
        classes=task.targets.classes,
        crop=crop,
        band=band,
        digests=np.unique(np.hstack([digests_of([each], task.grid) for each in task.spectra])),
        anchors=on_grid([task.spectra[row] for row in _anchor_rows(task)], model.steps, task.grid)[
            0
        ],
        clean_rmse=clean_rmse,
        widest_step=max(
            median_step(task.spectra.axes[each], task.grid) for each in set(task.spectra.axis_of)
        ),
        entries=entries,
    )
    if not has_users_code(training):
        return kept
    mean = TaskInputs(task).of(CLEAN, (), task.home_rows).mean(axis=0, dtype=np.float64)
    return replace(kept, probe=kept.probed(_probes(mean)))


def _anchor_rows(task: Task) -> list[int]:
    """Up to forty spectra over the range of the first target, of the setup that it is for."""
    rows = task.every_row if task.is_new is None else np.flatnonzero(task.is_new)
    values = task.targets.values[rows].reshape(len(rows), -1)[:, 0]
    places = (2 * np.arange(_ANCHORS) + 1) * len(rows) // (2 * _ANCHORS)
    return list(rows[np.argsort(values, kind="stable")][np.unique(places)])


def _probes(mean: Floats) -> Floats:
    """The mean spectrum; with noise; and with spikes too, of many heights and widths."""
    # A despiker or a denoiser does nothing to a smooth spectrum, however it is edited.
    rng = np.random.default_rng(0)
    noise = np.ptp(mean) / 100
    noisy = mean + noise * rng.standard_normal(len(mean))
    probes = [mean, noisy]
    for height in noise * np.geomspace(3, 300, 24):
        for width in (1, 3):
            start = rng.integers(len(mean))
            probes.append(noisy.copy())
            probes[-1][start : start + width] += height
    return np.array(probes)
