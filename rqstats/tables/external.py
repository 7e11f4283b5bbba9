"""An external validation: new predictions against the targets that their spectra carry."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from rqstats.core.arrays import Floats, Ints, Row
from rqstats.core.console import Reporter
from rqstats.core.errors import count, quoted
from rqstats.core.spectrum import SpectrumSet
from rqstats.io.labels import spelt_as_missing, tidied
from rqstats.io.table import UserTable, as_text
from rqstats.models.kept import KeptModel
from rqstats.study.labels import Labels
from rqstats.tasks.task import TEST, Targets, Task


@dataclass(frozen=True)
class External:
    """The spectra with targets and predictions, as a task that tests them all."""

    task: Task
    predicted: Floats | Ints
    facts: Row
    described: Row  # the task, for the manifest


def external_validation(
    described: Row, kept: KeptModel, labels: Labels, table: pl.DataFrame, reporter: Reporter
) -> External | None:
    """Compare new predictions with the targets that their spectra carry."""
    # None if no predicted spectrum has a target. `described` is the model's task.
    has = UserTable("the spectra", labels.frame, np.arange(0)).find
    known = {name: _is_known(labels.column(name)) for name in kept.targets if has(name)}
    columns = [name for name, is_known in known.items() if is_known.any()]
    if not columns:
        return None
    places = [kept.targets.index(name) for name in columns]
    is_known = np.all([known[name] for name in columns], axis=0)
    if unknown := labels.frame["spectrum_id"].filter(~is_known).to_list():
        lacking = count(len(unknown), "spectrum", "spectra")
        reporter.warn(f"The validation leaves out {lacking} without a target: {quoted(unknown)}.")
    status = table["status"].to_numpy()[:: len(kept.targets)]
    rows = np.flatnonzero(is_known & (status != "invalid"))
    if not len(rows):
        return None
    labels = labels.take(rows)

    def column(name: str) -> Floats:
        """That column of the table, with a row for each spectrum that has targets."""
        return table[name].to_numpy().reshape(len(status), -1)[rows][:, places]

    facts: Row = {}
    is_ok = status[rows] == "ok"
    if kept.classes is None:
        observed = np.column_stack([labels.numbers(name) for name in columns])
        scale = np.broadcast_to(described["loss_scale"], len(kept.targets))[places]
        targets = Targets(columns, observed, loss_scale=scale)
        predicted = column("predicted")
        holds = ((column("conf_low") <= observed) & (observed <= column("conf_high"))).mean(axis=1)
        facts["covered"] = float(holds.mean())
        if 0 < is_ok.sum() < len(rows):
            facts["ok_rmse"] = np.sqrt(((predicted - observed)[is_ok] ** 2).mean(axis=0)).tolist()
        described = described | {"loss_scale": scale.tolist()}
    else:
        names = labels.texts(columns[0]).to_list()
        facts["unseen"] = sorted(set(names) - kept.classes.keys())
        first_free = max(kept.classes.values()) + 1
        classes = kept.classes | {
            name: first_free + place for place, name in enumerate(facts["unseen"])
        }
        targets = Targets(columns, np.array([classes[name] for name in names]), classes)
        predicted = np.array([classes[name] for name in column("predicted_class").ravel().tolist()])
        holds = predicted == targets.values
    facts["ok_hold"] = float(holds[is_ok].mean()) if is_ok.any() else None
    has_clusters = all(
        has(name) and _is_known(labels.column(name)).all() for name in described["cluster"]
    )
    cluster_columns = described["cluster"] if has_clusters else ["spectrum_id"]
    task = _tested(described, targets, labels, cluster_columns)
    changed = {"target": columns, "cluster": cluster_columns, "spectra": len(rows)}
    return External(task, predicted, facts | {"has_clusters": has_clusters}, described | changed)


def _is_known(column: pl.Series) -> np.ndarray:
    """Which spectra have a value in this column."""
    text = tidied(as_text(column))
    return (text.is_not_null() & ~spelt_as_missing(text)).fill_null(False).to_numpy()


def _tested(described: Row, targets: Targets, labels: Labels, cluster: list[str]) -> Task:
    """A task that tests all these spectra in one split. It needs no intensities."""
    ids = labels.frame["spectrum_id"].to_list()
    clusters = labels.levels(cluster)
    return Task(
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
