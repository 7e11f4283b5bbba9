"""A task with several setups, as the moves that it allows: from home to each new setup."""

from dataclasses import dataclass, replace

import numpy as np

from rqstats.core import gaps
from rqstats.core.arrays import Bools, Floats
from rqstats.core.console import Reporter
from rqstats.core.errors import InputError, count, quoted, suggest, within
from rqstats.core.options import StudyOptions
from rqstats.core.spectrum import FEWEST_POINTS
from rqstats.models.training import Training
from rqstats.perturbations.damage import covered
from rqstats.setups import standards
from rqstats.setups.remedies import NONE, REMEDIES, Remedy
from rqstats.study.building import grid_of, in_setups, refuse_constant
from rqstats.study.file import RUN_KEYS, TaskFile
from rqstats.study.labels import Labels, Levels
from rqstats.study.prepare import Study, StudySource, open_study
from rqstats.tasks.task import TRAIN, VALIDATION, Task


@dataclass(frozen=True)
class Move:
    """`task` has the spectra of home and of one new setup, on the grid that both cover."""

    keys: TaskFile
    setup: str
    homes: list[str]
    task: Task
    labels: Labels

    def check(self, reporter: Reporter) -> None:
        """Refuse constant spectra and false standards, and name the samples that home lacks."""
        task = self.task
        refuse_constant(task)
        if false := [task.group_names[group] for group in standards.with_other_targets(task)]:
            raise InputError(
                f"{quoted(false)} have other targets in {self.setup!r} than at home, so they are "
                "not the same samples. If each setup numbers its own, add the setup's column to "
                f"`cluster`, as in {[self.keys.setup, *(self.keys.cluster or [])]}; otherwise "
                "correct the values."
            )
        alone = np.setdiff1d(task.groups[task.whole.new_train], task.groups[task.home_rows])
        if len(alone) and standards.shares_groups(task):
            reporter.warn(
                f"Task {task.name!r}: {quoted(task.group_names[group] for group in alone)} of "
                f"{self.setup!r} cannot serve as standards, since home has no sample of that name."
            )

    def part(self, study: Study, new: bool) -> tuple[Task, Training]:
        """The task in the new setup alone or at home alone, and its training there."""
        rows = self.task.whole.new_train if new else self.task.home_rows
        task = self.task.take(rows)
        return task, study.training(self.keys, task, self.labels.take(rows))

    def candidates(self, study: Study, training: Training) -> dict[Remedy, Training]:
        """`none`, and each remedy of the study that applies, with each number of standards."""
        listed = study.file.transfer.remedies or REMEDIES
        remedies = [
            remedy
            for name, remedy in REMEDIES.items()
            if name in listed and not remedy.obstacle(self.task)
        ]
        most = max(
            len(standards.possible_standards(self.task, split)) for split in self.task.splits
        )
        counts = sorted({min(number, most) for number in study.file.transfer.standards})
        trainings = {NONE: training}
        for remedy in remedies:
            if remedy.hardens and not training.copies:
                trainings[remedy] = replace(training, copies=study.copies(True))
        for number in counts if most >= standards.FEWEST else ():
            for remedy in remedies:
                if remedy.needs_standards:
                    counted = replace(remedy, standards=number)
                    trainings[counted] = replace(training, remedy=counted)
        return trainings


@dataclass(frozen=True)
class Setups:
    """A task with the spectra of all its setups, whose groups keep one fold in all of them."""

    keys: TaskFile
    task: Task
    labels: Labels
    setups: Levels

    @classmethod
    def of(cls, study: Study, keys: TaskFile) -> "Setups":
        """Build the task from the spectra of all its setups."""
        if keys.setup is None:
            raise InputError("give `setup`, the column that names the instrument, site or day.")
        if keys.predictions is not None or keys.shots:
            raise InputError("moving needs a whole model to fit. Remove `predictions` and `shots`.")
        task, labels = study.without_grid(keys.model_copy(update={"home": None}), ["fixed"])
        whole = cls(keys, task, labels, labels.levels([keys.setup]))
        in_setups("`home`", keys.home or [], whole.setups)
        if len(whole.setups.names) < 2 or not whole.new:
            raise InputError(f"{keys.setup!r} has no other setup to move to. Add its spectra.")
        return whole

    @property
    def new(self) -> list[str]:
        """The setups that are not at home."""
        return [name for name in self.setups.names if name not in (self.keys.home or ())]

    def move(self, setup: str, reporter: Reporter) -> Move:
        """The move to that setup. Without `home`, all the other setups are at home."""
        homes = self.keys.home or [name for name in self.setups.names if name != setup]
        at_home = in_setups("`home`", homes, self.setups)
        is_new = in_setups("--to", [setup], self.setups)
        rows = np.flatnonzero(at_home | is_new)
        task = self.task.take(rows)
        task = replace(task, grid=self._grid(task, at_home, reporter), is_new=is_new[rows])
        return Move(self.keys, setup, homes, task, self.labels.take(rows))

    def _grid(self, both: Task, at_home: Bools, reporter: Reporter) -> Floats:
        """The grid of the largest home setup, as far as all spectra of the move cover it."""
        largest = np.flatnonzero(self.setups.of == np.bincount(self.setups.of[at_home]).argmax())
        grid = grid_of(self.keys, self.task.spectra.take(largest), [], reporter)
        grid = gaps.covered_by_all(covered(both.spectra, []), grid)
        if len(grid) < FEWEST_POINTS:
            raise InputError("its spectra and those at home have no range in common.")
        return grid


def can_be_fitted(task: Task, training: Training) -> bool:
    """Whether each split has spectra to fit on, and to choose a setting by if there are several."""
    chooses = len(training.model.settings) > 1
    return all(
        (roles == TRAIN).sum() >= 2 and (roles == VALIDATION).sum() >= chooses
        for roles in task.roles
    )


@dataclass(frozen=True)
class Moves:
    """A study's moves that can be tested, and why the others cannot."""

    study: Study
    testable: list[Move]
    untestable: list[dict[str, str]]


def check_transfer(source: StudySource, options: StudyOptions, reporter: Reporter) -> Moves:
    """Read and check all that `transfer` needs, without computing anything."""
    study = open_study(source, reporter, blends=True)
    study.warn_of_unused("transfer", *RUN_KEYS, "perturbations", "method")
    for name in study.file.transfer.remedies or ():
        if name not in REMEDIES:
            raise InputError(
                f"{study.source}: there is no remedy {name!r}. {suggest(name, REMEDIES)}"
            )
    moves = Moves(study, [], [])
    some_have_setups = any(keys.setup for keys in study.file.task)

    def add(keys: TaskFile) -> None:
        if keys.setup is None and some_have_setups:
            reporter.warn(f"Task {keys.name!r} has no `setup`, so it is left out.")
            return
        setups = Setups.of(study, keys)
        for setup in setups.new:
            try:
                move = setups.move(setup, reporter)
                _check_testable(move.task)
            except InputError as error:
                moves.untestable.append({"task": keys.name, "setup": setup, "reason": str(error)})
                continue
            with within(f"setup {setup!r}"):
                move.check(reporter)
                home, training = move.part(study, new=False)
                if not can_be_fitted(home, training):
                    raise InputError("a split has too few spectra at home. Add samples there.")
            moves.testable.append(move)
            if keys.name not in study.trainings:
                study.add(replace(setups.task, grid=home.grid), training)

    study.each_task(add)
    if not moves.testable:
        problems = (
            "task {task!r}, setup {setup!r}: {reason}".format(**why) for why in moves.untestable
        )
        raise InputError(f"{study.source}: no setup can be tested. {' '.join(problems)}")
    return moves


def _check_testable(task: Task) -> None:
    """Refuse a move that tests under two clusters."""
    if (tested := len(task.tested_clusters)) < 2:
        raise InputError(f"it has {count(tested, 'tested cluster')}, and at least two are needed.")
