"""From a [[task]] of the study file to a checked `Task`."""

from collections.abc import Sequence

import numpy as np

from rqstats.core.arrays import Ints
from rqstats.core.console import Reporter
from rqstats.core.errors import InputError, quoted, suggest
from rqstats.core.spectrum import SpectrumSet
from rqstats.models.registry import Model
from rqstats.perturbations.damage import Damage, covered
from rqstats.schemas.fields import PROTOCOLS
from rqstats.study.file import TaskFile
from rqstats.study.input_files import InputFiles, LabelledSpectra
from rqstats.study.labels import Labels, read_targets
from rqstats.study.splitting import check_splits, split_task
from rqstats.tasks.grid import task_grid
from rqstats.tasks.task import UNUSED, Task


def build_task(
    given: TaskFile,
    model: Model,
    protocols: Sequence[str],
    damages: Sequence[Damage],
    files: InputFiles,
) -> tuple[Task, Labels]:
    """The task, on a grid that it covers in all conditions, and the labels of its spectra."""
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
    spectra = spectra.take(used)
    wanted = given.task_grid
    even = (wanted.start, wanted.stop, wanted.step) if wanted else None
    grid, cautions = task_grid(spectra, covered(spectra, damages), even)
    for caution in cautions:
        reporter.warn(f"Task {given.name!r}: {caution}")
    _warn_of_flat(given.name, spectra, reporter)
    task = Task(
        name=given.name,
        kind=given.kind,
        protocols=[protocol for protocol in PROTOCOLS if protocol in protocols],
        spectra=spectra,
        targets=targets.take(used),
        clusters=[splitting.clusters[row] for row in used],
        groups=splitting.groups[used],
        roles=splitting.roles[:, used],
        grid=grid,
        searches_library=model.is_library,
    )
    return task, labels.take(used)


def _wanted_rows(given: TaskFile, stored: LabelledSpectra) -> Ints:
    """The spectra that are neither excluded nor marked as unused."""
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
    if given.role:
        rows = rows[stored.labels.take(rows).roles(given.role) != UNUSED]
        if not len(rows):
            raise InputError(f"{given.role!r} is 'unused' throughout. Mark train and test spectra.")
    return rows


def _warn_of_flat(task: str, spectra: SpectrumSet, reporter: Reporter) -> None:
    if flat := [name for row, name in enumerate(spectra.ids) if not np.ptp(spectra.stored(row))]:
        reporter.warn(
            f"Task {task!r}: the spectra {quoted(flat)} are constant, as when they are all zero or "
            "the detector was saturated, and hold nothing to predict from. `exclude` them."
        )
