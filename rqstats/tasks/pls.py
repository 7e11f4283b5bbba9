"""`PLSRegression(scale=True)` for every number of components, from one fit.

X is never deflated: each component updates only X'Y and costs one pass over X (Dayal and
MacGregor, J. Chemometrics 11, 73, 1997). A model with k components is the least-squares fit on
the first k scores.
"""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

from rqstats.arrays import Floats, compiled

_EXHAUSTED = 1e-13  # of the first component's size: what is left is rounding


class PlsScores(BaseEstimator):  # type: ignore[misc]
    takes_float32 = True  # and widens as it reads, which halves the memory traffic

    def __init__(self, components: int) -> None:
        self.components = components

    def fit(self, x: Floats, y: Floats) -> Self:
        self.fit_transform(x, y)
        return self

    def fit_transform(self, x: Floats, y: Floats) -> Floats:
        y = y.reshape(len(x), -1)
        spread = np.where(np.ptp(y, axis=0) > 0, y.std(axis=0, ddof=1), np.inf)
        self.mean_, scale, cross = _moments(x, (y - y.mean(axis=0)) / spread)
        floor = _EXHAUSTED * np.linalg.norm(cross)
        rotations, loadings = np.zeros((2, self.components, x.shape[1]))
        scores = np.zeros((self.components, len(x)))
        for k in range(self.components):
            usable = np.linalg.norm(cross, axis=1) > floor
            if not usable.any():
                break
            weights = _power_iteration(cross, cross[usable.argmax()])
            rotation = weights - (loadings[:k] @ weights) @ rotations[:k]
            score, product = _project(x, self.mean_, rotation / scale)
            squares = score @ score
            if squares <= _EXHAUSTED**2 * x.size:
                break
            rotations[k], scores[k], loadings[k] = rotation, score, product / scale / squares
            cross -= np.outer(cross @ rotation, loadings[k])
        self.rotations_ = (rotations / scale).T
        return scores.T

    def transform(self, x: Floats) -> Floats:
        blocks = np.array_split(x, -(-len(x) // 96))  # small enough to stay in the cache
        return np.concatenate([(block - self.mean_) @ self.rotations_ for block in blocks])


class LeadingScores(BaseEstimator):  # type: ignore[misc]
    def __init__(self, components: int) -> None:
        self.components = components

    def fit(self, scores: Floats, y: Floats) -> Self:
        self.mean_ = y.mean(axis=0)
        self.coefficients_ = np.linalg.lstsq(scores[:, : self.components], y - self.mean_)[0]
        return self

    def predict(self, scores: Floats) -> Floats:
        return np.asarray(scores[:, : self.components] @ self.coefficients_ + self.mean_)


def _power_iteration(cross: Floats, start: Floats) -> Floats:
    """With scikit-learn's start and early stop; exact eigenvectors would predict differently."""
    weights = start / np.linalg.norm(start)
    for _ in range(499 if len(cross) > 1 else 0):
        following = (cross @ weights) @ cross
        following /= np.sqrt(following @ following)
        change, weights = following - weights, following
        if change @ change < 1e-6:
            break
    return weights


@compiled(reorder_sums=True)
def _moments(x: Floats, y: Floats) -> tuple[Floats, Floats, Floats]:
    """Each column's mean and standard deviation (1 if constant), and Y'X of the scaled X."""
    rows, points = x.shape
    mean, squares, centred = np.zeros(points), np.zeros(points), np.empty(points)
    cross = np.zeros((y.shape[1], points))
    for i in range(rows):
        for j in range(points):
            mean[j] += x[i, j]
    mean /= rows
    for i in range(rows):
        for j in range(points):
            centred[j] = x[i, j] - mean[j]
            squares[j] += centred[j] ** 2
        for target in range(y.shape[1]):
            total, weight = cross[target], y[i, target]
            for j in range(points):
                total[j] += weight * centred[j]
    scale = np.where(squares > 0, np.sqrt(squares / (rows - 1)), 1.0)
    return mean, scale, cross / scale


@compiled(reorder_sums=True)
def _project(x: Floats, mean: Floats, direction: Floats) -> tuple[Floats, Floats]:
    """t = X r and X't for the centred X. Four rows at a time keep the memory bus busy."""
    rows, points = x.shape
    scores, product, last = np.empty(rows + 3), np.zeros(points), rows - 1
    for i in range(0, rows, 4):
        a, b, c, d = x[i], x[min(i + 1, last)], x[min(i + 2, last)], x[min(i + 3, last)]
        ta = tb = tc = td = 0.0
        for j in range(points):
            m, r = mean[j], direction[j]
            ta += (a[j] - m) * r
            tb += (b[j] - m) * r
            tc += (c[j] - m) * r
            td += (d[j] - m) * r
        scores[i], scores[i + 1], scores[i + 2], scores[i + 3] = ta, tb, tc, td
        scores[rows:] = 0  # the last row stands in for those beyond it
        ta, tb, tc, td = scores[i], scores[i + 1], scores[i + 2], scores[i + 3]
        for j in range(points):
            m = mean[j]
            product[j] += ta * (a[j] - m) + tb * (b[j] - m) + tc * (c[j] - m) + td * (d[j] - m)
    return scores[:rows], product
