"""The task of `fit --to`: at home and in the new setup, with every possible standard."""

from dataclasses import dataclass, replace

import numpy as np

from rqstats.core.arrays import Floats, Ints, Row
from rqstats.core.errors import InputError, suggest
from rqstats.core.names import FEWEST_STANDARDS
from rqstats.engine.engine import Engine
from rqstats.engine.predicting import Evaluation
from rqstats.models.training import Training
from rqstats.perturbations.conditions import CLEAN
from rqstats.setups.moves import Setups, can_be_fitted
from rqstats.setups.remedies import NONE, REMEDIES
from rqstats.setups.standards import possible_standards
from rqstats.stats.errors import error
from rqstats.study.building import with_spare_ends
from rqstats.study.file import TaskFile
from rqstats.study.labels import Labels
from rqstats.study.prepare import Study
from rqstats.tables.chance import chance_score, standing
from rqstats.tasks import splits
from rqstats.tasks.task import TEST, TRAIN, UNUSED, Task


@dataclass(frozen=True)
class Moving:
    """The folds of `task` test the standards' new spectra."""

    task: Task
    training: Training
    labels: Labels
    home: Task
    standards: int

    def standing(self, engine: Engine, predicted: Floats) -> Row:
        """As `chance.standing`, where the standards may be too few to prove anything."""
        facts = standing(self.task, predicted)
        home = self.home
        if not facts["at_chance"] or not can_be_fitted(home, self.training):
            return facts
        at_home = engine.prediction(home, Evaluation(self.training.base, CLEAN)).test
        on_standards = error(self.task.cluster_scores(predicted).mean(), home.regression)
        by_guessing = error(chance_score(home), home.regression)
        if standing(home, at_home)["at_chance"] or on_standards >= by_guessing:
            return facts
        return {"at_chance": False, "worse_than_guessing": False}


def moving(study: Study, keys: TaskFile, setup: str, name: str) -> Moving:
    """Check the move to that setup by the named remedy."""
    known = {NONE.name: NONE} | REMEDIES
    if (remedy := known.get(name.strip().lower())) is None:
        raise InputError(f"there is no remedy {name!r}. {suggest(name, known)}")
    if setup in (keys.home or ()):
        raise InputError(f"{setup!r} is at home, so there is nothing to move. Leave out --to.")
    move = Setups.of(study, keys).move(setup, study.files.reporter)
    move.check(study.files.reporter)
    if why := remedy.obstacle(move.task):
        raise InputError(f"the remedy {remedy.name!r} does not apply, since {why}. Choose another.")
    standards = possible_standards(move.task, move.task.whole)
    if len(standards) < FEWEST_STANDARDS:
        raise InputError(
            f"intervals in {setup!r} need {FEWEST_STANDARDS} standards, and there are "
            f"{len(standards)}. Measure more samples in both setups; the table `standards` of "
            "`fit` or `transfer` lists them."
        )
    move = replace(move, task=with_spare_ends(keys, move.task))
    home, training = move.part(study, new=False)
    if remedy.hardens:
        training = replace(training, copies=training.copies or study.copies(True))
    is_new = np.isin(move.task.every_row, move.task.whole.new_train)
    rows = np.flatnonzero(~is_new | np.isin(move.task.groups, standards))
    task = replace(move.task.take(rows), is_new=is_new[rows])
    task = replace(task, roles=_dealt_roles(task, standards))
    training = replace(training, remedy=replace(remedy, standards=len(standards)))
    return Moving(task, training, move.labels, home, len(standards))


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
