"""What else is reported of a kept model: its coefficients, and facts for the manifest."""

from typing import Any

import numpy as np
import polars as pl

from rqstats.core.arrays import Floats, Row
from rqstats.io.frames import crossed
from rqstats.models.estimators import Linear
from rqstats.models.kept import KeptModel
from rqstats.models.standards import Corrected, Mapped
from rqstats.models.trust import OK, ExpectedError
from rqstats.schemas.tables import from_rows
from rqstats.stats.errors import cluster_means
from rqstats.tables.trial import TrialRows
from rqstats.tasks.task import UNUSED, Task


def coefficients(task: str, kept: KeptModel) -> pl.DataFrame:
    """The table `coefficients`, which is empty unless the model is PLS."""
    estimator = kept.model.estimator
    front: Any = estimator.front.front if isinstance(estimator.front, Mapped) else estimator.front
    head = estimator.head.head if isinstance(estimator.head, Corrected) else estimator.head
    if not isinstance(head, Linear) or kept.classes:
        return from_rows("coefficients", [])
    slopes = front.directions[:, : len(head.coefficients)] @ head.coefficients
    if isinstance(estimator.head, Corrected):
        slopes *= estimator.head.slope
    if isinstance(estimator.front, Mapped):
        slopes = estimator.front.to_home.on_new_inputs(slopes)
    intercepts = estimator.predict(np.zeros((1, len(slopes))))
    table = crossed(task=[task], target=kept.targets, wavenumber=[None, *kept.model.grid.tolist()])
    return table.with_columns(coefficient=np.vstack([intercepts, slopes]).T.ravel())


def of_clean_spectra(clean: TrialRows, kept: KeptModel) -> Row:
    """The share that is `ok`, and the typical interval or how often an `ok` class is right."""
    status, value = kept.trust(clean.readings)
    is_ok = status == OK
    facts: Row = {"ok": float(is_ok.mean())}
    if isinstance(gauge := kept.trust.gauge, ExpectedError):
        typical = np.median(value, axis=0)
        rmse = np.sqrt(np.mean((clean.readings.predicted - clean.observed) ** 2, axis=0))
        facts["is_widened"] = bool((typical > 2 * rmse).any())
        return facts | {"half_widths": (gauge.factors * typical).tolist()}
    return facts | {"ok_right": float(1 - clean.scores[is_ok].mean()) if is_ok.any() else None}


def split_sizes(task: Task) -> list[list[int]]:
    """For each split, its numbers of train, validation and test spectra."""
    return [np.bincount(roles, minlength=UNUSED)[:UNUSED].tolist() for roles in task.roles]


def repeatability(task: Task, predicted: Floats) -> list[float] | None:
    """Among a group's spectra with one reference value, if there are several.

    It is each target's pooled SD, or the share that gets the class most often given to its group.
    """
    rows = task.pairs.row
    keys = np.column_stack([task.pairs.split, task.groups[rows], task.targets.values[rows]])
    sample = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
    sizes = np.bincount(sample)
    if sizes.max() < 2:
        return None
    if task.targets.classes is None:
        squares = ((predicted - cluster_means(predicted, sample)[sample]) ** 2).sum(axis=0)
        return list(np.sqrt(squares / (len(rows) - len(sizes))).tolist())
    votes, counts = np.unique([sample, predicted], axis=1, return_counts=True)
    most = np.zeros(len(sizes))
    np.maximum.at(most, votes[0], counts)
    return [float(most[sizes > 1].sum() / sizes[sizes > 1].sum())]
