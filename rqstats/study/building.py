"""From a [[task]] of the study file to a checked `Task`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rqstats.core import gaps
from rqstats.core.arrays import Bools, Floats, Ints
from rqstats.core.console import Reporter
from rqstats.core.errors import InputError, quoted, suggest
from rqstats.core.spectrum import FEWEST_POINTS, SpectrumSet
from rqstats.models.registry import ModelKind
from rqstats.perturbations.damage import Damage, covered
from rqstats.schemas.fields import PROTOCOLS
from rqstats.study.file import TaskFile
from rqstats.study.input_files import InputFiles, LabelledSpectra
from rqstats.study.labels import Labels, Levels, read_targets
from rqstats.study.splitting import check_splits, split_task, untested_library
from rqstats.tasks.grid import task_grid
from rqstats.tasks.task import UNUSED, Task

_SPARE_ENDS = 5  # cm-1


def build_task(
    given: TaskFile, model: ModelKind, protocols: Sequence[str], files: InputFiles, must_test: bool
) -> tuple[Task, Labels]:
    """The task, as yet without a grid, and the labels of its spectra."""
    reporter = files.reporter
    stored = files.spectra(given.spectra, given.name, given.exclude)
    rows = _wanted_rows(given, stored)
    labels = stored.labels.take(rows)
    spectra = stored.spectra.take(rows)
    spectra = spectra.cropped(*given.crop) if given.crop else spectra
    targets = read_targets(given, labels)
    splitting = (
        untested_library(given, labels, targets) if model.built_in and not must_test else None
    )
    if splitting is None:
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
        searches_library=model.built_in and given.kind == "retrieval",
        unscored=splitting.unscored,
    ).take(used)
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


def with_spare_ends(given: TaskFile, task: Task) -> Task:
    """Without the ends of a default grid, so that a recalibrated instrument still covers it."""
    if given.task_grid:
        return task
    grid = gaps.covered_by_all(covered(task.spectra, []), task.grid, slack=-_SPARE_ENDS)
    if len(grid) < FEWEST_POINTS:
        raise InputError(f"{_SPARE_ENDS} cm-1 from each end leaves no grid. Give a `task_grid`.")
    return replace(task, grid=grid)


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


def constant_spectra(task: Task) -> str | None:
    """A sentence on the task's spectra that are constant on its grid, if there are any."""
    bounds = [axis.searchsorted(task.grid[[0, -1]]) for axis in task.spectra.axes]
    flat = []
    for row, axis in enumerate(task.spectra.axis_of):
        start, stop = bounds[axis]
        if not np.ptp(task.spectra.stored(row)[start : stop + 1]):
            flat.append(task.spectra.ids[row])
    if not flat:
        return None
    return (
        f"the spectra {quoted(flat)} are constant, as when they are all zero or the detector was "
        "saturated, and hold nothing to predict from. `exclude` them."
    )


def refuse_constant(task: Task) -> None:
    """A kept model calls such spectra invalid, so it must not learn from them."""
    if problem := constant_spectra(task):
        raise InputError(problem)
