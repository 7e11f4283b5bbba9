"""An external validation: new predictions against the targets that their spectra carry."""

from dataclasses import dataclass
from typing import NotRequired, TypedDict

import numpy as np
import polars as pl

from rqstats.core.arrays import Bools, Floats, Ints, Row
from rqstats.core.console import Reporter
from rqstats.core.errors import count, quoted
from rqstats.core.spectrum import SpectrumSet
from rqstats.io.labels import spelt_as_missing, tidied
from rqstats.io.table import UserTable, as_text
from rqstats.study.labels import Labels
from rqstats.tasks.task import TEST, Targets, Task
from rqstats.trust.kept_model import KeptModel


class ValidationFacts(TypedDict):
    """What the answer needs beyond the tables."""

    has_clusters: bool
    ok_hold: float | None  # the share of `ok` answers that are right, or inside their interval
    covered: NotRequired[float]
    ok_rmse: NotRequired[list[float]]
    unseen: NotRequired[list[str]]  # classes


@dataclass(frozen=True)
class Tested:
    """The spectra that have one target, as a task that tests them all."""

    task: Task
    predicted: Floats | Ints
    holds: Bools  # the class is right, or the value inside its interval
    is_ok: Bools


@dataclass(frozen=True)
class External:
    by_target: list[Tested]
    facts: ValidationFacts
    described: Row  # the task, for the manifest


def external_validation(
    described: Row,
    kept: KeptModel,
    labels: Labels,
    table: pl.DataFrame,
    fitted_on: list[int],
    reporter: Reporter,
) -> External | None:
    """Compare new predictions with what is known; None if nothing is.

    `described` is the model's task, and `fitted_on` has the places of its own spectra.
    """
    has = UserTable("the spectra", labels.frame, np.arange(0)).find
    known = {name: _is_known(labels.column(name)) for name in kept.targets if has(name)}
    known = {name: is_known for name, is_known in known.items() if is_known.any()}
    ids = labels.frame["spectrum_id"]
    is_own = np.isin(np.arange(len(ids)), fitted_on)
    is_usable = (table["status"].to_numpy()[:: len(kept.targets)] != "invalid") & ~is_own
    if known and is_own.any():
        own = count(int(is_own.sum()), "spectrum", "spectra")
        reporter.warn(
            f"The validation leaves out {own} that the model was fitted on: "
            f"{quoted(ids.filter(is_own))}. `fit` gave the error for new samples."
        )
    for name, is_known in known.items():
        if not is_known.all():
            lacking = count(int((~is_known).sum()), "spectrum", "spectra")
            reporter.warn(
                f"The validation of {name} leaves out {lacking} without a target: "
                f"{quoted(ids.filter(~is_known))}."
            )
    rows = {name: np.flatnonzero(is_known & is_usable) for name, is_known in known.items()}
    rows = {name: its_rows for name, its_rows in rows.items() if len(its_rows)}
    if not rows:
        return None
    used = labels.take(np.unique(np.concatenate(list(rows.values()))))
    has_clusters = all(
        has(name) and _is_known(used.column(name)).all() for name in described["cluster"]
    )
    described = described | {"target": list(rows), "spectra": used.frame.height}
    described["cluster"] = described["cluster"] if has_clusters else ["spectrum_id"]
    if kept.classes is None:
        scales = np.broadcast_to(described["loss_scale"], len(kept.targets)).tolist()
        described["loss_scale"] = [scales[kept.targets.index(name)] for name in rows]
    by_target = [
        _tested(described, kept, name, labels.take(its_rows), table.filter(target=name)[its_rows])
        for name, its_rows in rows.items()
    ]
    return External(by_target, _facts(kept, by_target, has_clusters), described)


def _is_known(column: pl.Series) -> Bools:
    """Which spectra have a value in this column."""
    text = tidied(as_text(column))
    return (text.is_not_null() & ~spelt_as_missing(text)).fill_null(False).to_numpy()


def _tested(
    described: Row, kept: KeptModel, name: str, labels: Labels, answers: pl.DataFrame
) -> Tested:
    """One target's values, against these rows of `new_predictions`."""
    if kept.classes is None:
        observed = labels.numbers(name)
        scale = described["loss_scale"][described["target"].index(name)]
        targets = Targets([name], observed[:, None], loss_scale=np.array([scale]))
        predicted = answers["predicted"].to_numpy()[:, None]
        holds = pl.Series(observed).is_between(answers["conf_low"], answers["conf_high"]).to_numpy()
    else:
        names = labels.texts(name).to_list()
        every = [
            *sorted(kept.classes, key=kept.classes.__getitem__),
            *sorted(set(names) - kept.classes.keys()),
        ]
        classes = {label: number for number, label in enumerate(every)}
        targets = Targets([name], np.array([classes[label] for label in names]), classes)
        predicted = np.array([classes[label] for label in answers["predicted_class"]])
        holds = predicted == targets.values
    ids = labels.frame["spectrum_id"].to_list()
    clusters = labels.levels(described["cluster"])
    task = Task(
        name=described["name"],
        kind=described["kind"],
        protocols=["fixed"],
        spectra=SpectrumSet.on_one_axis(ids, np.empty(0), np.empty((len(ids), 0))),
        targets=targets,
        clusters=[clusters.names[number] for number in clusters.of],
        groups=clusters.of,
        group_names=clusters.names,
        roles=np.full((1, len(ids)), TEST),
        grid=np.empty(0),
        searches_library=False,
    )
    return Tested(task, predicted, holds, (answers["status"] == "ok").to_numpy())


def _facts(kept: KeptModel, by_target: list[Tested], has_clusters: bool) -> ValidationFacts:
    holds = np.concatenate([tested.holds for tested in by_target])
    is_ok = np.concatenate([tested.is_ok for tested in by_target])
    ok_hold = float(holds[is_ok].mean()) if is_ok.any() else None
    facts: ValidationFacts = {"has_clusters": has_clusters, "ok_hold": ok_hold}
    if kept.classes:
        facts["unseen"] = sorted(
            (by_target[0].task.targets.classes or {}).keys() - kept.classes.keys()
        )
        return facts
    facts["covered"] = float(holds.mean())
    if all(tested.is_ok.any() for tested in by_target) and not is_ok.all():
        misses = (
            (tested.predicted - tested.task.targets.values)[tested.is_ok] for tested in by_target
        )
        facts["ok_rmse"] = [float(np.sqrt(np.mean(miss**2))) for miss in misses]
    return facts
