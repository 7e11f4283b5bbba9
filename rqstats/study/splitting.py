"""Settle a task's clusters, groups and splits, so that no sample is tested on itself."""

from dataclasses import dataclass

import numpy as np

from rqstats.core.arrays import Ints
from rqstats.core.console import Reporter
from rqstats.core.errors import InputError, count, quoted
from rqstats.core.spectrum import SpectrumSet
from rqstats.schemas.fields import ROLES
from rqstats.study import leaks
from rqstats.study.file import TaskFile
from rqstats.study.labels import Labels, Levels, divided
from rqstats.tasks import splits
from rqstats.tasks.task import TEST, TRAIN, VALIDATION, Targets

_FEWEST_CLASS_CLUSTERS = 10
_FEWEST_TESTED_CLASSES = 5


@dataclass(frozen=True)
class Splitting:
    """A row of `roles` for each split; the others have an entry for each spectrum."""

    clusters: list[str]
    groups: Ints
    group_names: list[str]
    roles: Ints
    unscored: tuple[str, ...]  # the ids of test spectra with a copy in training


def split_task(
    task: TaskFile, labels: Labels, targets: Targets, spectra: SpectrumSet, reporter: Reporter
) -> Splitting:
    """Make or read the splits, and refuse those that leak."""
    cluster_columns = task.cluster or _default_cluster(task, targets)
    clusters = labels.levels(cluster_columns)
    group_columns = _group_columns(task, labels, targets, cluster_columns, clusters)
    named_groups = labels.levels(group_columns)
    copies = leaks.copies(spectra)
    groups = named_groups.of
    if task.fold or task.role:
        roles = _given_roles(task, labels, targets)
    elif task.kind == "retrieval":
        groups = leaks.merged(groups, copies, within=_classes(targets))
        roles = splits.retrieval(groups, _classes(targets))
        leaks.drop_tested_copies(roles, copies)
    else:
        groups = leaks.merged(groups, copies)
        strata = _strata(task, labels, targets)
        if targets.classes:
            roles = splits.from_folds(splits.make_folds(groups, strata))
        else:
            roles = splits.from_folds(
                splits.deal_folds(groups, strata, targets.values[:, 0].astype(np.float64))
            )
    if len(leaking := splits.on_two_sides(roles, groups)):
        names = quoted(named_groups.names[number] for number in leaking)
        raise InputError(
            f"a split puts {' / '.join(group_columns)} {names} on two sides, which leaks into the "
            "score. Give each one fold or role, or name a finer `group`."
        )
    unscored = tuple(spectra.ids[row] for row in leaks.leave_copies_unscored(roles, copies))
    if unscored:
        reporter.warn(
            f"Task {task.name!r}: {count(len(unscored), 'test spectrum has', 'test spectra have')} "
            f"an identical copy in training, so the scores leave out {quoted(unscored)}."
        )
    for caution in leaks.cautions(labels, targets, groups, roles):
        reporter.warn(f"Task {task.name!r}: {caution}")
    return Splitting(
        [clusters.names[number] for number in clusters.of],
        groups,
        _names(groups, named_groups),
        roles,
        unscored,
    )


def untested_library(task: TaskFile, labels: Labels, targets: Targets) -> Splitting | None:
    """One split that only trains, if too few classes have a second sample to test with."""
    if task.kind != "retrieval" or task.fold or task.role:
        return None
    groups = labels.levels(task.group or ["spectrum_id"])
    classes = labels.levels(task.target)
    testable = len(divided(classes.of, groups.of))
    if testable >= min(_FEWEST_TESTED_CLASSES, max(2, len(classes.names) / 2)):
        return None
    if len(classes.names) < 2:
        raise InputError("a library needs two classes or more. Add spectra of others.")
    roles = np.full((1, len(groups.of)), TRAIN)
    return Splitting(
        [classes.names[each] for each in classes.of], groups.of, groups.names, roles, ()
    )


def _default_cluster(task: TaskFile, targets: Targets) -> list[str]:
    """The classes, if they are enough to serve as clusters."""
    if len(targets.classes or ()) < _FEWEST_CLASS_CLUSTERS:
        raise InputError(
            "`cluster` is needed for regression, and with under ten classes. Name the column of "
            'the independent unit, such as the patient or the well; "spectrum_id" will do if '
            "each spectrum is its own sample."
        )
    return task.target


def _group_columns(
    task: TaskFile, labels: Labels, targets: Targets, cluster_columns: list[str], clusters: Levels
) -> list[str]:
    """The columns whose spectra must stay on one side of a split."""
    classes = _classes(targets)
    cluster_is_class = targets.classes is not None and not (
        len(divided(clusters.of, classes)) or len(divided(classes, clusters.of))
    )
    if task.fold or task.role:
        return task.group or (["spectrum_id"] if cluster_is_class else cluster_columns)
    if cluster_is_class and not task.group:
        raise InputError(
            "`group` is needed, since the clusters are the classes and replicates of one sample "
            "could fall on both sides of a split. Name the column of the physical sample, or write "
            'group = "spectrum_id" if each spectrum is its own sample.'
        )
    if task.group and not cluster_is_class:
        parted = divided(clusters.of, labels.levels(task.group).of)
        if len(parted):
            raise InputError(
                f"`group` divides {' / '.join(cluster_columns)} "
                f"{quoted(clusters.names[number] for number in parted)}, so the model would be "
                "tested on what it was trained on. Remove `group`, or name it as the `cluster` too "
                "if those groups are independent."
            )
    return task.group or cluster_columns


def _classes(targets: Targets) -> Ints:
    """Each spectrum's class number. A regression has one class."""
    values = targets.values if targets.classes else np.zeros(len(targets.values))
    return np.asarray(values, np.int64)


def _strata(task: TaskFile, labels: Labels, targets: Targets) -> Ints:
    """What the folds share out evenly: each class, in each setup."""
    setups = labels.levels([task.setup]).of if task.setup else np.zeros(1, np.int64)
    return np.unique(_classes(targets), return_inverse=True)[1] * (int(setups.max()) + 1) + setups


def _names(groups: Ints, named: Levels) -> list[str]:
    """Each group's name, by number. One that was merged goes by one of its names."""
    names = dict(zip(groups.tolist(), named.of.tolist(), strict=True))
    return [named.names[names.get(number, 0)] for number in range(groups.max() + 1)]


def _given_roles(task: TaskFile, labels: Labels, targets: Targets) -> Ints:
    """The splits that the task's `fold` or `role` column gives."""
    if task.fold:
        _, folds = labels.categories(task.fold)
        return splits.from_folds(np.unique(folds, return_inverse=True)[1])
    roles = labels.roles(str(task.role))
    if task.shots:
        return splits.few_shot(roles, _classes(targets), targets.class_names, task.shots)
    return splits.from_roles(roles)


def check_splits(
    task: TaskFile, splitting: Splitting, targets: Targets, chooses: bool, reporter: Reporter
) -> None:
    """Refuse splits on which no model can be fitted, tested or, if it `chooses`, validated."""
    needed = {TEST: 1, TRAIN: 2, VALIDATION: int(chooses)}
    for split, roles in enumerate(splitting.roles):
        for role, fewest in needed.items():
            if (present := int((roles == role).sum())) < fewest:
                fix = "Change the split."
                if task.kind == "retrieval":
                    fix = "A class is tested only if it has two groups or more."
                spectra = count(present, f"{ROLES[role]} spectrum", f"{ROLES[role]} spectra")
                raise InputError(f"split {split} has {spectra}, which is too few. {fix}")
        if targets.classes and (unseen := _unseen_classes(split, roles, targets)):
            reporter.warn(
                f"Task {task.name!r}: split {split} tests the classes {quoted(unseen)}, but "
                "does not train on them."
            )
    tested = (splitting.roles == TEST).any(axis=0)
    if len({splitting.clusters[row] for row in np.flatnonzero(tested)}) < 2:
        raise InputError("the test spectra are all in one cluster. At least two are needed.")


def _unseen_classes(split: int, roles: Ints, targets: Targets) -> list[str]:
    """The classes that a split tests but does not train on. Some must be in both."""
    trained = set(targets.values[roles == TRAIN])
    tested = set(targets.values[roles == TEST])
    if len(trained) < 2:
        raise InputError(f"split {split} trains on one class only. Change the split.")
    if not tested & trained:
        raise InputError(
            f"split {split} trains on none of the classes that it tests. Each class needs several "
            "groups: name the column of the physical sample as `group`."
        )
    return sorted(targets.class_names[number] for number in tested - trained)
