"""Fitted estimators. The built-in ones predict from plain arrays, without scikit-learn.

An estimator has a front, which all of a model's candidates share, and the chosen one's head.
"""

from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from rqstats.core.arrays import Floats, Ints

_ROWS_A_BLOCK = 256
_ROUNDING = 1e-13  # BLAS can give two copies of one spectrum different last digits


class Front(Protocol):
    """What all of a model's candidates do first to their inputs."""

    def transform(self, x: Floats) -> Any:
        """What the heads take, from model inputs."""


class Head(Protocol):
    """What one candidate does after the front."""

    def predict(self, x: Any) -> Any:
        """A class number for each row, or a row of targets."""

    def decide(self, x: Any) -> tuple[Any, Floats]:
        """The predictions, and by how much each class beats the next; 0 if that is not known."""


@dataclass(frozen=True)
class Candidates:
    """A model's fitted candidates, by their settings."""

    front: Front
    heads: dict[str, Head]
    stopped_short: bool = False  # a solver ran out of iterations


@dataclass(frozen=True)
class Estimator:
    """From model inputs to predictions."""

    front: Front
    head: Head

    def predict(self, x: Floats) -> Any:
        """A class number for each model input, or a row of targets."""
        return self.head.predict(self.front.transform(x))

    def decide(self, x: Floats) -> tuple[Any, Floats]:
        """The predictions, and by how much each class beats the next."""
        return self.head.decide(self.front.transform(x))


def lead(scores: Floats) -> Floats:
    """Each row's best score less its second, or the size of its only one."""
    if scores.ndim == 1 or scores.shape[1] == 1:
        return np.abs(scores).ravel()
    second, best = np.partition(scores, -2, axis=1)[:, -2:].T
    return np.asarray(best - second)


@dataclass(frozen=True)
class Unchanged:
    """The front of a model that needs none."""

    def transform(self, x: Floats) -> Floats:
        return x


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
            np.matmul(x[block] - self.mean, self.directions, out=scores[block])
        return scores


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

    def decide(self, x: Floats) -> tuple[Any, Floats]:
        return self.predict(x), lead(self.scores(x)) if len(self.classes) else np.zeros(len(x))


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

    def decide(self, x: Floats) -> tuple[Ints, Floats]:
        """The classes, and by how much each beats the next."""
        # With the scores of scikit-learn's `decision_function`: votes, and under a third more.
        margins = []
        for contests in map(self.contests, self._blocks(x)):
            support = contests.sum(axis=2)
            scores = (contests > 0).sum(axis=2) + support / (3 * (np.abs(support) + 1))
            margins.append(lead(support[:, 0] if len(self.classes) == 2 else scores))
        return self.predict(x), np.concatenate(margins)

    def _blocks(self, x: Floats) -> list[Floats]:
        """The rows in blocks whose kernel values fit in memory."""
        rows = max(1, 2**22 // max(len(self.classes) ** 2, len(self.vectors)))
        return np.split(x, range(rows, len(x), rows))


@dataclass(frozen=True)
class Library:
    """Search by cosine similarity. It is sorted by class, so a tie goes to the lower class."""

    spectra: Floats  # of length 1
    classes: Ints
    order: Ints  # the train row of each

    @classmethod
    def of(cls, spectra: Floats, classes: Ints) -> "Library":
        """From train inputs and their classes."""
        order = np.argsort(classes, kind="stable")
        return cls(_unit(spectra[order]), classes[order], order)

    def predict(self, x: Floats, groups: tuple[Ints, Ints] | None = None) -> Ints:
        """The class of each row's best match."""
        # With the `groups` of these spectra and of the library's, none meets its own group.
        matches = []
        for start in range(0, len(x), _ROWS_A_BLOCK):
            block = slice(start, start + _ROWS_A_BLOCK)
            similarity = _unit(x[block]) @ self.spectra.T
            if groups:
                similarity[groups[0][block, None] == groups[1][self.order]] = -np.inf
            best = similarity.max(axis=1, keepdims=True)
            matches.append((similarity >= best - _ROUNDING).argmax(axis=1))
        return np.asarray(self.classes[np.concatenate(matches)])

    def decide(self, x: Floats) -> tuple[Ints, Floats]:
        """The classes, and how clearly each beats the next."""
        # A lead counts for more, the nearer the best match is to a perfect one.
        classes, starts = np.unique(self.classes, return_index=True)
        scores = np.maximum.reduceat(_unit(x) @ self.spectra.T, starts, axis=1)
        best = scores.max(axis=1)
        matches = (scores >= best[:, None] - _ROUNDING).argmax(axis=1)
        return classes[matches], lead(scores) / (1 - best + 1e-9)


def _unit(spectra: Floats) -> Floats:
    """Each row over its length; a row of zeros stays."""
    wide = spectra.astype(np.float64)
    lengths = np.linalg.norm(wide, axis=1, keepdims=True)
    return np.asarray(wide / np.where(lengths > 0, lengths, 1))
