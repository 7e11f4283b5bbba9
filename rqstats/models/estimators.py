"""Fitted estimators. The built-in ones predict from plain arrays, without scikit-learn.

An estimator has a front, which all of a model's candidates share, and the chosen one's head.
"""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np

from rqstats.core.arrays import Floats, Ints
from rqstats.core.stored import stored

_ROWS_A_BLOCK = 64

Setting = Hashable  # a number of components, a value of C, or the name of a user's candidate


class TrainingData(NamedTuple):
    """What a model is fitted on."""

    x: Floats
    y: Any  # class numbers, one target's values, or a row of targets for each input
    kind: str  # of task
    groups: Ints
    originals: Ints  # the inputs that are no copy or repeat of another, in the order of their ids
    grid: Floats
    seed: int


class Decision(NamedTuple):
    """Predictions, and what the estimator itself knows of their worth; 0 if nothing."""

    predicted: Any  # a class number for each input, or a row of targets
    margin: Floats | float = 0  # by which the class beats the next
    spread: Floats | float = 0  # the variance of its members' predictions, for each target
    similarity: Floats | float = 0  # of a library's best match
    scores: Floats | None = None  # of each class; of two, perhaps the second's less the first's


class Front(Protocol):
    """What all of a model's candidates do first to their inputs."""

    def transform(self, x: Floats) -> Any:
        """What the heads take, from model inputs."""


class Head(Protocol):
    """What one candidate does after the front."""

    def predict(self, x: Any) -> Any:
        """A class number for each row, or a row of targets."""

    def decide(self, x: Any) -> Decision:
        """The predictions, with their margins."""


@dataclass(frozen=True)
class Candidates:
    """A model's fitted candidates, by their settings."""

    front: Front
    heads: dict[Setting, Head]
    stopped_short: bool = False  # a solver ran out of iterations


@stored("estimator")
@dataclass(frozen=True)
class Estimator:
    """From model inputs to predictions."""

    front: Front
    head: Head

    def predict(self, x: Floats) -> Any:
        """A class number for each model input, or a row of targets."""
        return self.head.predict(self.front.transform(x))

    def decide(self, x: Floats) -> Decision:
        """The predictions, with their margins."""
        return self.head.decide(self.front.transform(x))

    def gradient(self, x: Floats) -> Floats | None:
        """A regression's mean gradient at these inputs, a row a point; None if it is not known."""
        head: Any = self.head
        front: Any = self.front
        if not hasattr(head, "gradient"):
            return None
        on_front = head.gradient(front.transform(x))
        return None if on_front is None else np.asarray(front.pulled_back(on_front))


def lead(scores: Floats) -> Floats:
    """Each row's best score less its second, or the size of its only one."""
    if scores.ndim == 1 or scores.shape[1] == 1:
        return np.abs(scores).ravel()
    second, best = np.partition(scores, -2, axis=1)[:, -2:].T
    return np.asarray(best - second)


def by_scores(predicted: Any, scores: Floats) -> Decision:
    return Decision(predicted, lead(scores), scores=scores.reshape(len(scores), -1))


@stored("unchanged")
@dataclass(frozen=True)
class Unchanged:
    """The front of a model that needs none."""

    def transform(self, x: Floats) -> Floats:
        return x

    def pulled_back(self, gradient: Floats) -> Floats:
        return gradient


@stored("projection")
@dataclass(frozen=True)
class Projection:
    """Scores along some directions, about a mean."""

    mean: Floats
    directions: Floats  # (points, components)

    def transform(self, x: Floats) -> Floats:
        """The scores of each row."""
        scores = np.empty((len(x), self.directions.shape[1]))
        # In blocks, so that no float64 copy of all the spectra is made.
        for start in range(0, len(x), _ROWS_A_BLOCK):
            block = slice(start, start + _ROWS_A_BLOCK)
            centred = x[block].astype(np.float64)  # quicker than subtracting across types
            centred -= self.mean
            np.matmul(centred, self.directions, out=scores[block])
        return scores

    def pulled_back(self, gradient: Floats) -> Floats:
        """A gradient in the leading scores, as one in the inputs."""
        return self.directions[:, : len(gradient)] @ gradient


@stored("linear")
@dataclass(frozen=True)
class Linear:
    """A linear function of the leading scores: a column for each target, or for each class."""

    coefficients: Floats  # (components, columns)
    intercept: Floats
    classes: Ints = field(default_factory=lambda: np.empty(0, np.int64))

    def scores(self, x: Floats) -> Floats:
        """Each row's predicted targets, or its score for each class."""
        return np.asarray(x[:, : len(self.coefficients)] @ self.coefficients + self.intercept)

    def predict(self, x: Floats) -> Any:
        """The targets, or the class with the highest score."""
        scores = self.scores(x)
        return self.classes[scores.argmax(axis=1)] if len(self.classes) else scores

    def decide(self, x: Floats) -> Decision:
        if not len(self.classes):
            return Decision(self.predict(x))
        return by_scores(self.predict(x), self.scores(x))

    def gradient(self, x: Floats) -> Floats:
        return self.coefficients


@stored("radial_kernel")
@dataclass(frozen=True)
class RadialKernel:
    """A support vector machine in libsvm's layout, in which each pair of classes votes."""

    vectors: Floats  # sorted by class
    vector_counts: Ints
    weights: Floats  # (classes - 1, vectors)
    intercepts: Floats  # of the pairs (0, 1), (0, 2) and so on
    gamma: float
    classes: Ints

    def contests(self, x: Floats) -> Floats:
        """Of shape (spectra, classes, classes): how strongly the first class beats the second."""
        distances = (x**2).sum(axis=1)[:, None] - 2 * x @ self.vectors.T
        kernel = np.exp(-self.gamma * (distances + (self.vectors**2).sum(axis=1)))
        size = len(self.classes)
        support = np.zeros((len(x), size, size))
        stops = np.cumsum(self.vector_counts)
        for number, (start, stop) in enumerate(zip(stops - self.vector_counts, stops, strict=True)):
            rivals = np.arange(size) != number
            support[:, number, rivals] = kernel[:, start:stop] @ self.weights[:, start:stop].T
        first, second = np.triu_indices(size, 1)
        decisions = support[:, first, second] + support[:, second, first] + self.intercepts
        support[:, first, second] = decisions
        support[:, second, first] = -decisions
        return support

    def predict(self, x: Floats) -> Ints:
        """The class with most votes; of equals, the first."""
        votes = [(self.contests(block) > 0).sum(axis=2) for block in self._blocks(x)]
        return np.asarray(self.classes[np.concatenate(votes).argmax(axis=1)])

    def decide(self, x: Floats) -> Decision:
        """The classes, and by how much each beats the next."""
        # With the scores of scikit-learn's `decision_function`: votes, and under a third more.
        parts = []
        for contests in map(self.contests, self._blocks(x)):
            support = contests.sum(axis=2)
            scores = (contests > 0).sum(axis=2) + support / (3 * (np.abs(support) + 1))
            parts.append(support[:, 1] if len(self.classes) == 2 else scores)
        return by_scores(self.predict(x), np.concatenate(parts))

    def _blocks(self, x: Floats) -> list[Floats]:
        """The rows in blocks whose kernel values fit in memory."""
        rows = max(1, 2**22 // max(len(self.classes) ** 2, len(self.vectors)))
        return np.split(x, range(rows, len(x), rows))
