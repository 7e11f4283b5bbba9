"""A library's rule for substances that it may not hold."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rqstats.core.arrays import Bools, Floats
from rqstats.core.stored import stored
from rqstats.models.estimators import Decision
from rqstats.models.training import Fit, Inputs
from rqstats.tasks.task import Task

_FEWEST_CLASSES = 3
_FEWEST_RIGHT = 10
_FARTHEST = 1.25  # times the 95% point of 1 - similarity among right matches
_ROWS_A_BLOCK = 256
_NO_MATCH = -2.0  # under any similarity


@stored("open_world")
@dataclass(frozen=True)
class OpenWorld:
    """A match is unknown unless its value is above that of most spectra without their class.

    A blank or a mixture can be nearer to a class than the few other classes are, so a match must
    also be nearly as close as right matches are.
    """

    weights: Floats  # of log(1 - similarity) and log(1 + margin)
    limit: float
    least_similarity: float
    strangers_passing: float  # each by the limit of the others

    @classmethod
    def of(cls, task: Task, fit: Fit, familiar: Inputs) -> "OpenWorld":
        """From each library spectrum's matches without its own group, and without its class."""
        from sklearn.linear_model import LogisticRegression

        classes = task.targets.values
        of_others = _matched_without(task.groups, fit, familiar)
        of_strangers = _matched_without(classes, fit, familiar)
        is_right = of_others.predicted == classes[familiar.rows]
        known = len(np.unique(classes[fit.rows]))
        weights = np.array([-1.0, 0.0])  # which orders matches as their similarity does
        if known >= _FEWEST_CLASSES and is_right.sum() >= _FEWEST_RIGHT:
            signs = np.vstack([_signs(of_others), _signs(of_strangers)])
            outcomes = np.r_[is_right, np.zeros_like(is_right)]
            weights = LogisticRegression(max_iter=1000).fit(signs, outcomes).coef_[0]
        point = min(0.95 * (known + 1) / known, 1)
        least = _NO_MATCH
        if is_right.sum() >= _FEWEST_RIGHT:
            distances = 1.000001 - np.asarray(of_others.similarity)[is_right]
            least = 1 - _FARTHEST * float(np.quantile(distances, 0.95))
        values = np.sort(_signs(of_strangers) @ weights)
        # Without a value from above it, the quantile falls to this place among all.
        passing = np.mean(values > np.interp(point * (len(values) - 2), range(len(values)), values))
        return cls(weights, float(np.quantile(values, point)), least, float(passing))

    def is_unknown(self, decision: Decision) -> Bools:
        is_far = decision.similarity < self.least_similarity
        return np.asarray(is_far | (_signs(decision) @ self.weights <= self.limit))


def _signs(decision: Decision) -> Floats:
    return np.column_stack([np.log(1.000001 - decision.similarity), np.log1p(decision.margin)])


def _matched_without(labels: Any, fit: Fit, queries: Inputs) -> Decision:
    """Each query's match among the library spectra with another label than its own."""
    estimator: Any = fit.model.estimator
    of_library = labels[fit.rows[estimator.head.order]]
    decisions = []
    for start in range(0, len(queries.x), _ROWS_A_BLOCK):
        block = slice(start, start + _ROWS_A_BLOCK)
        similarities = estimator.head.similarities(estimator.front.transform(queries.x[block]))
        similarities[labels[queries.rows[block], None] == of_library] = _NO_MATCH
        decisions.append(estimator.head.decision(similarities)._replace(scores=None))
    predicted, margin, similarity = (
        np.hstack([getattr(decision, name) for decision in decisions])
        for name in ("predicted", "margin", "similarity")
    )
    return Decision(predicted, margin, similarity=similarity)
