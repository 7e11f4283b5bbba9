"""The parts of the classifiers that ignore the intensities' unit."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator

from rqstats.core.arrays import Floats
from rqstats.stats.components import leading_components
from rqstats.tasks.pls import LeadingScores, PlsScores


class Leading(BaseEstimator):  # type: ignore[misc]
    def __init__(self, components: int) -> None:
        self.components = components

    def fit(self, x: Floats, y: Any = None) -> Self:
        return self

    def transform(self, x: Floats) -> Floats:
        return x[:, : self.components]


class ExactPca(Leading):
    takes_float32 = True

    def fit(self, x: Floats, y: Any = None) -> Self:
        self.mean_, self.components_ = leading_components(x, self.components)
        return self

    def transform(self, x: Floats) -> Floats:
        return np.asarray((x - self.mean_) @ self.components_.T)


class ClassScores(PlsScores):
    """PLS of one indicator for each class."""

    def fit_transform(self, x: Floats, y: Floats) -> Floats:
        return super().fit_transform(x, _indicators(y))


class LargestClass(LeadingScores):
    def fit(self, scores: Floats, y: Floats) -> Self:
        self.classes_ = np.unique(y)
        return super().fit(scores, _indicators(y))

    def predict(self, scores: Floats) -> Floats:
        return np.asarray(self.classes_[super().predict(scores).argmax(axis=1)])


def _indicators(y: Floats) -> Floats:
    return np.asarray(y[:, None] == np.unique(y), np.float64)
