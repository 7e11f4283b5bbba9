"""What else is reported of a kept model: some tables, and facts for the manifest."""

from collections.abc import Iterator
from typing import Any, TypedDict

import numpy as np
import polars as pl

from rqstats.core.arrays import Floats, Row
from rqstats.core.spectrum import MAD_OF_NORMAL, Spectrum
from rqstats.io.frames import crossed
from rqstats.models.blend.members import Blend
from rqstats.models.inputs import TaskInputs
from rqstats.models.mappings import Corrected
from rqstats.perturbations.conditions import CLEAN
from rqstats.schemas.tables import from_rows
from rqstats.stats.errors import cluster_means
from rqstats.study.labels import divided
from rqstats.tables.suspects import class_suspects, regression_suspects
from rqstats.tasks.task import UNUSED, Task
from rqstats.trust.kept_model import KeptModel
from rqstats.trust.learning import Learning
from rqstats.trust.statuses import OK, Judgement
from rqstats.trust.trial import TrialRows

_BLANKS = 100
_BLANK_SMOOTHING = 150  # cm-1, which is wider than any band


class CleanFacts(TypedDict, total=False):
    """Of the clean test spectra, by weights and limits from the other folds."""

    ok: float
    half_widths: list[float]  # of a typical interval, for each target
    is_widened: bool
    ok_right: float | None
    by_class: dict[str, list[float]]  # the shares that are `ok`, and missed
    faulty: list[str]  # the suspects that show damage themselves


class ModelFacts(CleanFacts):
    """The manifest's entry `model`."""

    setting: str
    gain_from_half: Row | None
    repeatability: list[float] | None
    splits: list[list[int]]
    blanks_ok: float | None
    groups: int | None  # that it was fitted on, at home
    yardstick: Row | None  # the simple model's `name`, its `error`, and the blend's `gain` on it
    has_axis_by_class: bool
    standards: int | None  # that moved it


def of_clean_spectra(clean: TrialRows, judgement: Judgement, suspects: pl.DataFrame) -> CleanFacts:
    """The share that is `ok`, and the typical interval or how often an `ok` class is wrong."""
    task = clean.task
    is_ok = judgement.status == OK
    damaged = {task.spectra.ids[row] for row in task.pairs.row[clean.pair[judgement.is_damaged]]}
    faulty = [
        name for name in suspects["spectrum_id"].unique(maintain_order=True) if name in damaged
    ]
    facts: CleanFacts = {"ok": float(is_ok.mean()), "faulty": faulty}
    if clean.task.regression:
        facts["is_widened"] = bool((np.median(judgement.value, axis=0) > 2 * clean.rmse).any())
        facts["half_widths"] = np.median(judgement.half_width, axis=0).tolist()
        return facts
    facts["ok_right"] = float(1 - clean.scores[is_ok].mean()) if is_ok.any() else None
    facts["by_class"] = {
        name: [
            float(share[clean.observed == number].mean()) for share in (is_ok, is_ok * clean.scores)
        ]
        for number, name in task.targets.class_names.items()
        if number in clean.observed
    }
    return facts


def suspects(clean: TrialRows, predicted: Floats, judgement: Judgement) -> pl.DataFrame:
    """The table `suspects`: large errors, or wrong classes that the model is sure of."""
    task = clean.task
    if clean.task.regression:
        return from_rows("suspects", regression_suspects(task, predicted))
    rows = task.pairs.row[clean.pair]
    return from_rows(
        "suspects", class_suspects(task, rows, clean.readings.predicted, judgement.value)
    )


def unknowns(rows: TrialRows | None, learning: Learning) -> Iterator[Row]:
    """Rows of the table `unknowns`: for each class that was left out, or for a library's all."""
    if rows is None:
        return
    task = rows.task
    is_ok = learning.held_out(rows).status == OK
    classes = {name: rows.observed == number for number, name in task.targets.class_names.items()}
    for name, is_it in [(None, rows.pair >= 0)] if task.kind == "retrieval" else classes.items():
        if is_it.any():
            yield {
                "task": task.name,
                "class": name,
                "spectra": is_it.sum(),
                "ok": is_ok[is_it].mean(),
            }


def blanks_ok(task: Task, kept: KeptModel) -> float | None:
    """For classes, the share of imitated blanks that is `ok`: a background, and the usual noise."""
    from scipy.ndimage import median_filter, uniform_filter1d

    if not task.targets.classes:
        return None
    rows = task.tested[:: -(-len(task.tested) // _BLANKS)]
    x = TaskInputs(task).of(CLEAN, (), rows).astype(np.float64)
    window = max(3, round(_BLANK_SMOOTHING / np.median(np.diff(task.grid))))
    backgrounds = uniform_filter1d(
        [median_filter(row, window, mode="nearest") for row in x], window
    )
    noise = np.median(np.abs(np.diff(x)), axis=1, keepdims=True) / MAD_OF_NORMAL / np.sqrt(2)
    blanks = backgrounds + noise * np.random.default_rng(0).standard_normal(x.shape)
    answers = kept.answers(
        kept.gridded([Spectrum("a blank", task.grid, blank) for blank in blanks])
    )
    return float(np.mean(answers.judgement.status == OK))


def coefficients(task: Task, kept: KeptModel) -> pl.DataFrame:
    """The table `coefficients`, which is empty unless a regression knows its gradient."""
    centre = kept.familiar.inputs.mean[None]
    slopes = None if kept.classes else kept.model.estimator.gradient(centre)
    if slopes is None:
        return from_rows("coefficients", [])
    intercepts = kept.model.estimator.predict(centre) - centre @ slopes
    table = crossed(task=[task.name], target=kept.targets, wavenumber=[None, *task.grid.tolist()])
    return table.with_columns(coefficient=np.vstack([intercepts, slopes]).T.ravel())


def members(task: Task, kept: KeptModel) -> Iterator[Row]:
    """Rows of the table `members`: for each target, those of a blend that have weight."""
    head: Any = kept.model.estimator.head
    head = head.head if isinstance(head, Corrected) else head
    for place, target in enumerate(kept.targets if isinstance(head, Blend) else ()):
        for member in sorted(head.members, key=lambda each: -each.weights[place]):
            if weight := member.weights[place]:
                key = {
                    "task": task.name,
                    "target": target,
                    "view": member.view,
                    "kind": member.kind,
                }
                yield key | {"error": np.sqrt(member.errors[place]), "weight": weight}


def has_axis_by_class(task: Task) -> bool:
    """Whether nearly every spectrum shares its axis with other samples of its class alone."""
    if not task.targets.classes:
        return False
    axis = task.spectra.axis_of
    is_telling = ~np.isin(axis, divided(axis, task.targets.values.astype(np.int64)))
    return bool(np.mean(is_telling & np.isin(axis, divided(axis, task.groups))) >= 0.9)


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
