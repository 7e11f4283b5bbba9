"""From a [[task]] of the study file to a checked `Task`."""

from collections.abc import Sequence

import numpy as np

from rqstats.core.arrays import Bools, Floats, Ints
from rqstats.core.console import Reporter
from rqstats.core.errors import InputError, quoted, suggest
from rqstats.core.spectrum import SpectrumSet
from rqstats.models.registry import Model
from rqstats.perturbations.damage import Damage, covered
from rqstats.schemas.fields import PROTOCOLS
from rqstats.study.file import TaskFile
from rqstats.study.input_files import InputFiles, LabelledSpectra
from rqstats.study.labels import Labels, Levels, read_targets
from rqstats.study.splitting import check_splits, split_task
from rqstats.tasks.grid import task_grid
from rqstats.tasks.task import UNUSED, Task


def build_task(
    given: TaskFile, model: Model, protocols: Sequence[str], files: InputFiles
) -> tuple[Task, Labels]:
    """The task, as yet without a grid, and the labels of its spectra."""
    reporter = files.reporter
    stored = files.spectra(given.spectra, given.name, given.exclude)
    rows = _wanted_rows(given, stored)
    labels = stored.labels.take(rows)
    spectra = stored.spectra.take(rows)
    spectra = spectra.cropped(*given.crop) if given.crop else spectra
    targets = read_targets(given, labels)
    splitting = split_task(given, labels, targets, spectra, reporter)
    chooses = given.predictions is None and len(model.settings) > 1
    check_splits(given, splitting, targets, chooses, reporter)
    used = np.flatnonzero((splitting.roles != UNUSED).any(axis=0))
    task = Task(
        name=given.name,
        kind=given.kind,
        protocols=[protocol for protocol in PROTOCOLS if protocol in protocols],
        spectra=spectra,
        targets=targets,
        clusters=splitting.clusters,
        groups=splitting.groups,
        group_names=splitting.group_names,
        roles=splitting.roles,
        grid=np.empty(0),
        searches_library=model.is_library,
    ).take(used)
    _warn_of_flat(given.name, task.spectra, reporter)
    return task, labels.take(used)


def grid_of(
    given: TaskFile, spectra: SpectrumSet, damages: Sequence[Damage], reporter: Reporter
) -> Floats:
    """A grid that these spectra cover in all conditions."""
    wanted = given.task_grid
    even = (wanted.start, wanted.stop, wanted.step) if wanted else None
    grid, cautions = task_grid(spectra, covered(spectra, damages), even)
    for caution in cautions:
        reporter.warn(f"Task {given.name!r}: {caution}")
    return grid


def in_setups(key: str, names: Sequence[str], setups: Levels) -> Bools:
    """Which spectra are of the setups that this key or option names."""
    for name in names:
        if name not in setups.names:
            raise InputError(f"{key}: there is no setup {name!r}. {suggest(name, setups.names)}")
    return np.isin(setups.names, names)[setups.of]


def _wanted_rows(given: TaskFile, stored: LabelledSpectra) -> Ints:
    """The spectra that are at home, and neither excluded nor marked as unused."""
    ids = stored.spectra.ids
    known = {*ids, *stored.rejected}
    if unknown := [name for name in given.exclude if name not in known]:
        raise InputError(
            f"`exclude` has {quoted(unknown)}, but no spectrum has that id. "
            + suggest(unknown[0], ids, otherwise=f"Ids are like {ids[0]!r}.")
        )
    excluded = set(given.exclude)
    rows = np.flatnonzero([name not in excluded for name in ids])
    if not len(rows):
        raise InputError("`exclude` leaves no spectrum. Exclude fewer.")
    if given.setup and given.home:
        rows = rows[in_setups("`home`", given.home, stored.labels.take(rows).levels([given.setup]))]
    if given.role:
        rows = rows[stored.labels.take(rows).roles(given.role) != UNUSED]
        if not len(rows):
            raise InputError(f"{given.role!r} is 'unused' throughout. Mark train and test spectra.")
    return rows


def _warn_of_flat(task: str, spectra: SpectrumSet, reporter: Reporter) -> None:
    """Name the task's spectra that are constant."""
    if flat := [name for row, name in enumerate(spectra.ids) if not np.ptp(spectra.stored(row))]:
        reporter.warn(
            f"Task {task!r}: the spectra {quoted(flat)} are constant, as when they are all zero or "
            "the detector was saturated, and hold nothing to predict from. `exclude` them."
        )
