"""A task's targets, clusters and splits, from the label columns of its spectra."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import polars as pl

from rqstats.core.arrays import Ints
from rqstats.core.console import Reporter
from rqstats.core.errors import InputError, count, quoted, suggest
from rqstats.io.numbers import AMBIGUOUS, doubtful, to_numbers
from rqstats.io.table import UserTable, as_text
from rqstats.schemas.fields import ROLES
from rqstats.study.file import TaskFile
from rqstats.tasks import splits
from rqstats.tasks.models import task_model
from rqstats.tasks.task import TEST, TRAIN, UNUSED, VALIDATION, Targets

_FEWEST_CLASS_CLUSTERS = 10


@dataclass(frozen=True)
class Labelling:
    """Of the spectra that have a role in some split; `rows` says which those are."""

    rows: Ints
    targets: Targets
    clusters: list[str]
    groups: Ints
    roles: Ints


def label(task: TaskFile, labels: pl.DataFrame, reporter: Reporter) -> Labelling:
    """`labels` is sorted by id."""
    rows = np.arange(labels.height)
    if task.role:
        rows = np.flatnonzero(_roles(labels, task.role) != UNUSED)
        if not len(rows):
            raise InputError(f"{task.role!r} is 'unused' throughout. Mark train and test spectra.")
        labels = labels[rows]
    targets = _targets(task, labels)
    cluster = task.cluster or _default_cluster(task, targets)
    by_class = targets.classes is not None and _name(labels, cluster) == _name(
        labels, task.target[0]
    )
    group = task.group or ("spectrum_id" if by_class else cluster)
    group_names, groups = _levels(_texts(labels, group))
    roles = _split(task, labels, targets, groups)
    if len(leaks := splits.on_two_sides(roles, groups)):
        raise InputError(
            f"a split puts {group} {quoted(group_names[at] for at in leaks)} on two sides, which "
            "leaks into the score. Give each one fold or role, or name a finer `group`."
        )
    clusters = _texts(labels, cluster)
    _check_roles(task, roles, targets, clusters, reporter)
    for names in (list(targets.classes or ()), clusters.unique().to_list(), group_names):
        _warn_of_lookalikes(task, names, reporter)
    if "source_file" in labels:
        file_names, files = _levels(as_text(labels["source_file"]).fill_null(""))
        if shared := [file_names[at] for at in splits.on_two_sides(roles, files) if file_names[at]]:
            reporter.warn(
                f"Task {task.name!r}: spectra from one source_file fall on both sides of a split "
                f'({quoted(shared)}). If a file is one sample, set group = "source_file".'
            )
    used = np.flatnonzero((roles != UNUSED).any(axis=0))
    targets = Targets(targets.columns, targets.values[used], targets.classes, targets.loss_scale)
    return Labelling(
        rows[used], targets, clusters.gather(used).to_list(), groups[used], roles[:, used]
    )


def replicates(name: str, labels: pl.DataFrame, groups: Ints) -> Ints:
    """Number the sets of replicates. A twin made across groups would carry test spectra along."""
    names, own = _levels(_texts(labels, name))
    if alone := [names[at] for at in np.flatnonzero(np.bincount(own) < 2)]:
        raise InputError(
            f"`replicates`: {name} {quoted(alone)} has one spectrum, and so no twin. Leave those "
            "out, or give a `clean` file."
        )
    spread = np.bincount(np.unique([own, groups], axis=1)[0])
    if straddling := [names[at] for at in np.flatnonzero(spread > 1)]:
        raise InputError(
            f"`replicates`: the spectra of {name} {quoted(straddling)} lie in several groups, so "
            f'twins would leak across a split. Set group = "{name}", or name a finer column.'
        )
    return own


def _warn_of_lookalikes(task: TaskFile, names: list[str], reporter: Reporter) -> None:
    spellings = defaultdict(list)
    for name in sorted(names):
        spellings[name.strip().casefold()].append(name)
    if alike := [name for own in spellings.values() if len(own) > 1 for name in own]:
        reporter.warn(
            f"Task {task.name!r}: the labels {quoted(alike)} differ only in letter case or spaces, "
            "and are kept apart. If they mean the same, spell them alike."
        )


def _name(labels: pl.DataFrame, name: str) -> str:
    found = UserTable("its spectra", labels, np.arange(0)).find(name)
    if found is None:
        raise InputError(f"its spectra have no column {name!r}. {suggest(name, labels.columns)}")
    return found


def _refuse(labels: pl.DataFrame, faulty: pl.Series, problem: str) -> None:
    if faulty.any():
        raise InputError(f"for spectra {quoted(labels['spectrum_id'].filter(faulty))}, {problem}.")


def _texts(labels: pl.DataFrame, name: str) -> pl.Series:
    text = as_text(labels[_name(labels, name)])
    _refuse(labels, text.is_null(), f"the label {name!r} is missing. Fill it in, or leave them out")
    return text


def _levels(values: pl.Series) -> tuple[list[str], Ints]:
    return values.unique().sort().to_list(), values.rank("dense").to_numpy().astype(np.int64) - 1


def _whole_numbers(labels: pl.DataFrame, name: str) -> pl.Series | None:
    column, whole = labels[_name(labels, name)], _texts(labels, name).cast(pl.Int64, strict=False)
    return whole if column.dtype.is_numeric() and not whole.has_nulls() else None


def _roles(labels: pl.DataFrame, name: str) -> Ints:
    words = _texts(labels, name).str.strip_chars().str.to_lowercase()
    _refuse(labels, ~words.is_in(ROLES), f"{name!r} must be one of {', '.join(ROLES)}")
    return words.replace_strict(ROLES, range(len(ROLES)), return_dtype=pl.Int64).to_numpy()


def _targets(task: TaskFile, labels: pl.DataFrame) -> Targets:
    if task.kind != "regression":
        text, whole = _texts(labels, task.target[0]), _whole_numbers(labels, task.target[0])
        numbers = _levels(text)[1] if whole is None else whole.to_numpy()
        return Targets(task.target, numbers, dict(zip(text, numbers.tolist(), strict=True)))
    columns = []
    for name in task.target:
        text, column = _texts(labels, name), labels[_name(labels, name)]
        values = column.cast(pl.Float64) if column.dtype.is_numeric() else to_numbers(text)
        _refuse(labels, ~values.is_finite().fill_null(False), f"{name!r} is no number. Correct it")
        _refuse(labels, doubtful(text), f"{name!r} {AMBIGUOUS}")
        if values.n_unique() == 1:
            raise InputError(f"the target {name!r} is constant. Leave it out.")
        columns.append(values.to_numpy())
    table = np.column_stack(columns)
    scale = np.ptp(table, axis=0) if task.loss_scale is None else np.array(task.loss_scale)
    return Targets(task.target, table, loss_scale=scale)


def _default_cluster(task: TaskFile, targets: Targets) -> str:
    if len(targets.classes or ()) < _FEWEST_CLASS_CLUSTERS:
        raise InputError(
            "`cluster` is needed for regression, and with under ten classes. Name the column of "
            'the independent unit, such as the patient or the well; "spectrum_id" will do if '
            "each spectrum is its own sample."
        )
    return task.target[0]


def _split(task: TaskFile, labels: pl.DataFrame, targets: Targets, groups: Ints) -> Ints:
    classes = np.asarray(targets.values if targets.classes else np.zeros(len(groups)), np.int64)
    if task.fold:
        whole = _whole_numbers(labels, task.fold)
        return splits.from_folds(_levels(_texts(labels, task.fold) if whole is None else whole)[1])
    if task.role and task.shots and targets.classes:
        names = {number: name for name, number in targets.classes.items()}
        return splits.few_shot(_roles(labels, task.role), classes, names, task.shots)
    if task.role:
        return splits.from_roles(_roles(labels, task.role))
    if task.kind == "retrieval":
        return splits.retrieval(groups, classes)
    return splits.from_folds(splits.make_folds(groups, classes))


def _check_roles(
    task: TaskFile, roles: Ints, targets: Targets, clusters: pl.Series, reporter: Reporter
) -> None:
    model = task_model(task.kind, task.model, task.settings)
    chooses = task.predictions is None and len(model.settings) > 1
    needed = {TEST: 1, TRAIN: 2, VALIDATION: int(chooses)}
    for split, role in enumerate(roles):
        for which, fewest in needed.items():
            if (found := int((role == which).sum())) < fewest:
                fix = "Change the split."
                if task.kind == "retrieval":
                    fix = "A class is tested only if it has two groups or more."
                spectra = count(found, f"{ROLES[which]} spectrum", f"{ROLES[which]} spectra")
                raise InputError(f"split {split} has {spectra}, which is too few. {fix}")
        if targets.classes:
            known, tested = (set(targets.values[role == which]) for which in (TRAIN, TEST))
            if len(known) < 2:
                raise InputError(f"split {split} trains on one class only. Change the split.")
            if unseen := sorted(
                n for n, number in targets.classes.items() if number in tested - known
            ):
                reporter.warn(
                    f"Task {task.name!r}: split {split} tests the classes {quoted(unseen)}, but "
                    "does not train on them."
                )
    if clusters.filter((roles == TEST).any(axis=0)).n_unique() < 2:
        raise InputError("the test spectra are all in one cluster. At least two are needed.")
