"""Whether a model does better than guessing."""

import numpy as np

from rqstats.core.arrays import Floats, Ints, Row
from rqstats.stats.errors import error, error_estimate, error_excess
from rqstats.tables.performance import figures
from rqstats.tasks.task import Task

_ROUNDING = 1e-12


def chance_score(task: Task) -> Floats:
    """The mean score of the best constant answer for all tested spectra together."""
    return np.asarray(task.cluster_scores(task.constant_answer()).mean())


def standing(task: Task, predicted: Floats | Ints) -> Row:
    """Whether test predictions are `at_chance` or even `worse_than_guessing`.

    For classes it also has the best constant `guess`, and that guess's accuracy.
    """
    chance = float(error(chance_score(task), task.regression))
    scores = task.cluster_scores(predicted)
    tested = error_estimate(scores, task.regression)
    works = tested.conf_high < chance * (1 - _ROUNDING)
    facts: Row = {}
    if task.regression:
        # One far-off spectrum can stretch the interval of even an excellent RMSE beyond chance.
        gain = error_excess(task.cluster_scores(task.constant_answer()), scores, task.regression)
        works |= tested.estimate < chance / 2 and gain.conf_low > 0
    else:
        observed = task.targets.values[task.pairs.row]
        rows = {row["statistic"]: row for row in figures(task, predicted)}
        works |= rows["balanced_accuracy"]["conf_low"] > 1 / len(np.unique(observed))
        guess = int(task.constant_answer())
        facts["guess"] = task.targets.class_names[guess]
        facts["guess_accuracy"] = float(np.mean(observed == guess))
    worse = not works and tested.conf_low > chance * (1 + _ROUNDING)
    return {"at_chance": not works, "worse_than_guessing": bool(worse), **facts}
