"""`PLSRegression(scale=True)` for every number of components, from one fit.

X is never deflated: each component updates only X'Y and costs one pass over X (Dayal and
MacGregor, J. Chemometrics 11, 73, 1997). A model with k components is the least-squares fit on
the first k scores. Splits share most of their rows, so several fits can share each pass.
"""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

from rqstats.core.arrays import Floats, Ints
from rqstats.tasks.pls_kernels import moments, project_all, project_one, project_three

_EXHAUSTED = 1e-13  # of the first component's size: what is left is rounding


class PlsScores(BaseEstimator):  # type: ignore[misc]
    takes_float32 = True  # and widens as it reads, which halves the memory traffic
    mean_: Floats
    rotations_: Floats

    def __init__(self, components: int) -> None:
        self.components = components

    def fit(self, x: Floats, y: Floats) -> Self:
        self.fit_transform(x, y)
        return self

    def fit_transform(self, x: Floats, y: Floats) -> Floats:
        return self.fit_together([self], x, [np.arange(len(x))], [y])[0]

    @staticmethod
    def fit_together(
        steps: Sequence["PlsScores"], x: Floats, rows: Sequence[Ints], ys: Sequence[Floats]
    ) -> list[Floats]:
        """`fit_transform` of each step, on its own rows of `x`."""
        components, passes = max(one.components for one in steps), _passes(rows, len(x))
        paths = [_Path(x, own, y, components) for own, y in zip(rows, ys, strict=True)]
        # The last, spare fit stays 0. It makes a pair up to three.
        directions, offsets = np.zeros((len(paths) + 1, x.shape[1])), np.zeros(len(paths) + 1)
        scores = np.zeros((len(directions), len(x)))
        for k in range(components):
            for at, path in enumerate(paths):
                directions[at] = path.direction(k)
                offsets[at] = path.mean @ directions[at]
            products = np.zeros_like(directions)
            for fits, own in passes:
                project = project_one if len(fits) == 1 else project_three
                project(x, own, fits, directions, offsets, scores, products)
            for at, path in enumerate(paths):
                path.add(k, scores[at, rows[at]], products[at])
            # Going back starts with the rows that this pass left in the processor's cache.
            passes = [(fits, own[::-1].copy()) for fits, own in passes[::-1]]
        for step, path in zip(steps, paths, strict=True):
            step.mean_ = path.mean
            step.rotations_ = (path.rotations[: step.components] / path.scale).T
        return [path.scores[: one.components].T for one, path in zip(steps, paths, strict=True)]

    def transform(self, x: Floats) -> Floats:
        scores = np.empty((self.components, len(x)))
        project_all(x, np.arange(len(x)), self.rotations_.T, scores)
        return np.asarray(scores.T - self.mean_ @ self.rotations_)


class LeadingScores(BaseEstimator):  # type: ignore[misc]
    def __init__(self, components: int) -> None:
        self.components = components

    def fit(self, scores: Floats, y: Floats) -> Self:
        self.mean_ = y.mean(axis=0)
        own = scores[:, : self.components]
        own = own / (sizes := np.where(own.any(axis=0), np.linalg.norm(own, axis=0), 1))
        # Scores are orthogonal but for rounding, so the normal equations lose nothing.
        self.coefficients_ = (np.linalg.lstsq(own.T @ own, own.T @ (y - self.mean_))[0].T / sizes).T
        return self

    def predict(self, scores: Floats) -> Floats:
        return np.asarray(scores[:, : self.components] @ self.coefficients_ + self.mean_)


class _Path:
    """One fit, between its passes over X. Components beyond what the data hold are 0."""

    def __init__(self, x: Floats, rows: Ints, y: Floats, components: int) -> None:
        size, y = len(rows), y.reshape(len(rows), -1)
        spread = np.where(np.ptp(y, axis=0) > 0, y.std(axis=0, ddof=1), np.inf)
        sums, cross = np.zeros((2, x.shape[1])), np.zeros((y.shape[1], x.shape[1]))
        y = (y - y.mean(axis=0)) / spread
        moments(x, rows, y, sums, cross)
        # Y sums to 0 but for rounding, which late components would magnify.
        cross -= np.outer(y.sum(axis=0), sums[0] / size)
        self.mean, squares = x[rows[0]] + sums[0] / size, sums[1] - sums[0] ** 2 / size
        self.scale = np.where(squares > 0, np.sqrt(squares / (size - 1)), np.inf)
        self.cross = cross / self.scale
        self.floor = _EXHAUSTED * np.linalg.norm(self.cross)
        self.rotations, self.loadings = np.zeros((2, components, x.shape[1]))
        self.scores = np.zeros((components, size))

    def direction(self, k: int) -> Floats:
        gram = self.cross @ self.cross.T
        if (usable := gram.diagonal() > self.floor**2).any():
            weights = _power_iteration(gram, int(usable.argmax())) @ self.cross
            self.rotations[k] = weights - (self.loadings[:k] @ weights) @ self.rotations[:k]
        return np.asarray(self.rotations[k] / self.scale)

    def add(self, k: int, score: Floats, product: Floats) -> None:
        """`score` is t, the centred X times the direction, and `product` is X't."""
        size = score @ score
        if size <= _EXHAUSTED**2 * len(score) * len(product):
            self.rotations[k] = 0
            return
        self.scores[k] = score
        self.loadings[k] = (product - score.sum() * self.mean) / (self.scale * size)
        self.cross -= np.outer(self.cross @ self.rotations[k], self.loadings[k])


def _passes(rows: Sequence[Ints], size: int) -> list[tuple[Ints, Ints]]:
    """One fit or three, each time with rows that they all have."""
    users = np.zeros(size, np.int64)
    for at, own in enumerate(rows):
        users[own] |= 1 << at
    passes: list[tuple[Ints, Ints]] = []
    for bits in np.unique(users):
        fits = np.flatnonzero(bits >> np.arange(len(rows)) & 1)
        fits = np.r_[fits, len(rows)] if len(fits) % 3 == 2 else fits
        passes += [
            (fits[at : at + 3], np.flatnonzero(users == bits)) for at in range(0, len(fits), 3)
        ]
    return passes


def _power_iteration(gram: Floats, start: int) -> Floats:
    """The mix of the rows of Y'X that gives the weights, from those rows' inner products.

    It has scikit-learn's start and early stop; exact eigenvectors would predict differently.
    """
    mix = np.eye(len(gram))[start] / math.sqrt(gram[start, start])
    image = gram @ mix
    for _ in range(499 if len(gram) > 1 else 0):
        following = gram @ image
        size = math.sqrt(image @ following)
        change = 2 - 2 * (image @ image) / size  # squared, between two unit vectors
        mix, image = image / size, following / size
        if change < 1e-6:
            break
    return np.asarray(mix)
