"""Other spectra of a task's samples: their clean twins, or a file that was processed elsewhere."""

from collections.abc import Iterable

import numpy as np

from rqstats.core import gaps
from rqstats.core.arrays import Ints
from rqstats.core.errors import InputError, quoted, some, within
from rqstats.core.spectrum import SpectrumSet
from rqstats.models.inputs import TaskInputs
from rqstats.perturbations.conditions import CLEAN, Condition
from rqstats.perturbations.damage import covered
from rqstats.preprocessing.step import NO_TWINS, Step
from rqstats.study.file import TaskFile
from rqstats.study.input_files import InputFiles
from rqstats.study.labels import Labels, read_replicates
from rqstats.tasks.task import Task


def task_twins(keys: TaskFile, task: Task, labels: Labels, files: InputFiles) -> Condition | None:
    """The twins that `replicates` or `clean` give, if the task has either."""
    if keys.replicates:
        replicates = read_replicates(keys.replicates, labels, task.groups)
        return Condition(substitutes=_means_of_others(task, replicates))
    if keys.clean is None:
        return None
    with within("clean"):
        spectra = matched_spectra(keys.clean, f"{task.name}, clean", keys, task, files)
    return Condition(substitutes=spectra)


def twins_for(steps: Iterable[Step], twins: Condition | None) -> Condition | None:
    """The twins, if one of the steps learns from them."""
    needy = [step.name for step in steps if step.needs_twins]
    if needy and twins is None:
        raise InputError(f"the step {needy[0]!r} {NO_TWINS}")
    return twins if needy else None


def _means_of_others(task: Task, replicates: Ints) -> SpectrumSet:
    """The mean of each spectrum's other replicates, on the task grid."""
    x = TaskInputs(task).of(CLEAN, (), task.every_row)
    order = replicates.argsort(kind="stable")
    for rows in np.split(order, np.bincount(replicates).cumsum()[:-1]):
        x[rows] = (x[rows].sum(axis=0, dtype=np.float64) - x[rows]) / (len(rows) - 1)
    return SpectrumSet.on_one_axis(task.spectra.ids, task.grid, x)


def matched_spectra(
    source: object, owner: str, keys: TaskFile, task: Task, files: InputFiles
) -> SpectrumSet:
    """The source's spectra of the task's ids, which must cover its grid."""
    stored = files.spectra(source, owner, keys.exclude).spectra
    where = source if isinstance(source, str) else "its table"
    rows = {spectrum_id: row for row, spectrum_id in enumerate(stored.ids)}
    if missing := [spectrum_id for spectrum_id in task.spectra.ids if spectrum_id not in rows]:
        raise InputError(
            f"{where} lacks the spectra {quoted(missing)}. It needs all of the task's ids; its own "
            f"are like {stored.ids[0]!r}."
        )
    spectra = stored.take(np.array([rows[spectrum_id] for spectrum_id in task.spectra.ids]))
    short = [
        f"{spectrum_id!r} ({gaps.in_words(coverage)})"
        for spectrum_id, coverage in zip(spectra.ids, covered(spectra, []), strict=True)
        if not gaps.nearly_covers(coverage, task.grid)
    ]
    if short:
        raise InputError(
            f"{where} does not cover the task grid, {gaps.in_words(gaps.stretch_ends(task.grid))} "
            f"cm-1, with {some(short)}. Nothing is extrapolated: `crop` the task."
        )
    return spectra
