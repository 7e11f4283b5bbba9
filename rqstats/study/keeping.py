"""The task and the training of a model that is to be kept."""

from dataclasses import dataclass, replace

import numpy as np

from rqstats.core import gaps
from rqstats.core.arrays import Floats, Ints
from rqstats.core.console import Reporter
from rqstats.core.errors import InputError, suggest, within
from rqstats.core.names import PAPER_PERTURBATIONS
from rqstats.core.options import FitOptions
from rqstats.core.spectrum import FEWEST_POINTS
from rqstats.models.remedies import REMEDIES, Remedied, obstacle
from rqstats.models.standards import possible_standards
from rqstats.models.training import Training
from rqstats.perturbations import PERTURBATIONS
from rqstats.perturbations.damage import Damage, covered
from rqstats.study.building import grid_of
from rqstats.study.file import TaskFile
from rqstats.study.prepare import Study, StudySource, open_study
from rqstats.study.setups import Setups
from rqstats.tasks import splits
from rqstats.tasks.task import TEST, TRAIN, UNUSED, Task
from rqstats.words.transfers import STANDARDS_FOR_INTERVALS

_SPARE_ENDS = 5  # cm-1
_FURTHER = ("broadening", "stretch", "gain", "tilt", "cosmic_rays", "fluorescence")
_ALPHAS = [0.8 / 4**power for power in (4, 3, 2, 1, 0)]


@dataclass(frozen=True)
class Keeping:
    """The one task whose model is kept, with its keys and its training."""

    study: Study
    keys: TaskFile
    task: Task
    training: Training


def check_fit(source: StudySource, options: FitOptions, reporter: Reporter) -> Keeping:
    """Read and check all that `fit` needs, without computing anything."""
    study = open_study(source, reporter)
    keys = study.named_task(options.task)
    with within(study.source):
        study.damages = _trial_damages(study)
    with within(f"{study.source}: task {keys.name!r}"):
        if keys.predictions is not None:
            raise InputError("`predictions` come from a model that is not here. Remove them.")
        if keys.shots:
            raise InputError("a few-shot task has no one model to keep. Remove `shots`.")
        task, training = _moved(study, keys, options) if options.to else _at_home(study, keys)
    distinct = np.sort(np.unique(task.roles, axis=0, return_index=True)[1])
    task = replace(task, roles=task.roles[distinct])
    study.add(task, training)
    study.files.forget_spectra()
    return Keeping(study, keys, task, training)


def _trial_damages(study: Study) -> list[Damage]:
    """The eleven built-in kinds, and the study's own."""
    kinds = [PERTURBATIONS.get(name) for name in PAPER_PERTURBATIONS.values()]
    kinds += [PERTURBATIONS.optional[name] for name in _FURTHER]
    kinds += map(PERTURBATIONS.get, study.file.perturbations or ())
    by_name = {kind.name: kind for kind in kinds}
    seed = study.file.perturbation_seed
    return [Damage(kind, alpha, seed) for kind in by_name.values() for alpha in _ALPHAS]


def _at_home(study: Study, keys: TaskFile) -> tuple[Task, Training]:
    """The task in its home setup, and its training."""
    task, labels = study.without_grid(keys, ["fixed"])
    task = replace(task, grid=grid_of(keys, task.spectra, [], study.files.reporter))
    task = replace(task, grid=_with_spare_ends(keys, task))
    return task, study.training(keys, task, labels)


def _with_spare_ends(keys: TaskFile, task: Task) -> Floats:
    """The task's grid, without its ends unless the user gave it."""
    # A default grid stays clear of the ends, so that a recalibrated instrument still covers it.
    if keys.task_grid:
        return task.grid
    grid = gaps.covered_by_all(covered(task.spectra, []), task.grid, slack=-_SPARE_ENDS)
    if len(grid) < FEWEST_POINTS:
        raise InputError(f"{_SPARE_ENDS} cm-1 from each end leaves no grid. Give a `task_grid`.")
    return grid


def _moved(study: Study, keys: TaskFile, options: FitOptions) -> tuple[Task, Training]:
    """The task at home and in the new setup, and the training that moves its model."""
    # Every group that can be a standard is one. They are what the folds test.
    known = ("none", *REMEDIES)
    remedy = str(options.remedy).strip().lower()
    if remedy not in known:
        raise InputError(f"there is no remedy {options.remedy!r}. {suggest(remedy, known)}")
    if options.to in (keys.home or ()):
        raise InputError(f"{options.to!r} is at home, so there is nothing to move. Leave out --to.")
    move = Setups.of(study, keys).move(str(options.to), study.files.reporter)
    if why := obstacle(remedy, move.task):
        raise InputError(f"the remedy {remedy!r} does not apply, since {why}. Choose another.")
    standards = possible_standards(move.task, move.task.whole)
    if len(standards) < STANDARDS_FOR_INTERVALS:
        raise InputError(
            f"intervals in {options.to!r} need {STANDARDS_FOR_INTERVALS} standards, and there are "
            f"{len(standards)}. Measure more samples in both setups; `rqstats transfer` lists them."
        )
    move = replace(move, task=replace(move.task, grid=_with_spare_ends(keys, move.task)))
    training = move.part(study, new=False)[1]
    if remedy == "harden":
        training = replace(training, copies=training.copies or study.copies(True))
    task = move.task
    is_new = np.isin(move.task.every_row, move.task.whole.new_train)
    rows = np.flatnonzero(~is_new | np.isin(task.groups, standards))
    if left_out := len(is_new) - len(rows):
        study.files.reporter.warn(
            f"Task {keys.name!r}: {left_out:,} spectra of {options.to!r} are not used, since their "
            "samples were not measured at home."
        )
    task = replace(task.take(rows), is_new=is_new[rows])
    task = replace(task, roles=_dealt_roles(task, standards))
    return task, Remedied.of(training, remedy, len(standards))


def _dealt_roles(task: Task, standards: Ints) -> Ints:
    """New splits for the moved task."""
    # The standards go into the folds in turn, class by class, and then the other groups.
    groups, firsts, group_of = np.unique(task.groups, return_index=True, return_inverse=True)
    classes = task.targets.values[firsts] if task.targets.classes else np.zeros(len(groups))
    order = np.lexsort((groups, classes, ~np.isin(groups, standards)))
    roles = splits.from_folds((order.argsort() % splits.SPLITS)[group_of])
    if task.searches_library:  # which chooses no setting, and cannot find what it lacks
        roles[roles != TEST] = TRAIN
        for split in roles:
            held = task.targets.values[split == TRAIN]
            split[~np.isin(task.targets.values, held)] = UNUSED
    return roles
