"""The pieces of a task's work: the unperturbed fits, and both protocols in some conditions."""

from collections.abc import Sequence

import numpy as np

from rqstats.arrays import Floats
from rqstats.perturbations.conditions import Conditions
from rqstats.tasks.fitting import Fit, fit, predict
from rqstats.tasks.task import TEST, Scored, Task, scored


def fit_unperturbed(task: Task, split: int) -> tuple[Fit, Floats]:
    """The split's fit and its predictions."""
    features = task.clean_features()
    fitted = fit(task, split, features, "unperturbed")
    return fitted, predict(task, split, fitted, features[task.rows(split, TEST)], "unperturbed")


def score_fits(task: Task, fits: Sequence[Fit], predicted: Sequence[Floats]) -> Scored:
    settings = [one.setting for one in fits]
    return scored(task, predicted, settings, [one.validation_score for one in fits])


def score_conditions(
    task: Task, unperturbed: Sequence[Fit], conditions: Conditions, protocols: list[str]
) -> list[Scored]:
    """For each condition in turn, each protocol."""
    rows, splits = task.perturbed_rows(protocols), range(len(task.roles))
    tests = [np.searchsorted(rows, task.rows(split, TEST)) for split in splits]
    all_features, done = conditions.features(task.spectra, rows, task.grid), []
    for (name, alpha), features in zip(conditions.labels(), all_features, strict=True):
        label = f"under {name} at alpha {alpha:g}"
        for protocol in protocols:
            fits = unperturbed
            if protocol == "adapted":
                fits = [fit(task, split, features, label) for split in splits]
            predicted = [predict(task, k, fits[k], features[tests[k]], label) for k in splits]
            done.append(score_fits(task, fits, predicted))
    return done
