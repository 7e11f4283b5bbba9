"""scikit-learn's `PLSRegression` for every number of components, from one fit.

X is never deflated: each component updates only X'Y and costs one pass over X (Dayal and
MacGregor, J. Chemometrics 11, 73, 1997). A model with k components is the least-squares fit on
the first k scores. Splits share most of their rows, so several fits can share each pass.
"""

import math
from collections.abc import Sequence

import numpy as np

from rqstats.core.arrays import Floats, Ints
from rqstats.models.estimators import Candidates, Head, Linear, Projection, Setting, TrainingData

_EXHAUSTED = 1e-13  # of the first component's size: what is left is rounding


def pls(data: TrainingData, settings: Sequence[float], scaled: bool = False) -> Candidates:
    """With the spectra centred, or as in the paper `scaled` too, and the targets standardised."""
    return pls_together(data.x, [np.arange(len(data.x))], [data.y], settings, scaled)[0]


def pls_together(
    x: Floats,
    rows: Sequence[Ints],
    ys: Sequence[Floats],
    settings: Sequence[float],
    scaled: bool = False,
) -> list[Candidates]:
    """For each set of rows, a candidate for each number of components in `settings`."""
    ys = [y.reshape(len(y), -1) for y in ys]
    supported = [int(min(max(settings), len(y) - 1, x.shape[1])) for y in ys]
    paths = pls_scores(x, rows, ys, max(supported), scaled)
    fits = []
    for (front, scores), y, most in zip(paths, ys, supported, strict=True):
        counts = [min(int(count), most) for count in settings]
        heads: dict[Setting, Head] = {
            count: Linear(*least_squares(scores[:, :count], y)) for count in counts
        }
        fits.append(Candidates(front, heads))
    return fits


def least_squares(scores: Floats, y: Floats) -> tuple[Floats, Floats]:
    """The coefficients and the intercept of y on PLS scores."""
    mean = y.mean(axis=0)
    lengths = np.where(scores.any(axis=0), np.linalg.norm(scores, axis=0), 1)
    unit = scores / lengths
    # Scores are orthogonal but for rounding, so the normal equations lose nothing.
    coefficients = np.linalg.lstsq(unit.T @ unit, unit.T @ (y - mean))[0]
    return coefficients / lengths[:, None], mean


def pls_scores(
    x: Floats, rows: Sequence[Ints], ys: Sequence[Floats], components: int, scaled: bool
) -> list[tuple[Projection, Floats]]:
    """For each set of rows: the projection onto its components, and those rows' scores."""
    from rqstats.models.pls_kernels import project_one, project_three

    paths = [_Path(x, train, y, components, scaled) for train, y in zip(rows, ys, strict=True)]
    passes = _passes(rows, len(x))
    # The last, spare fit stays 0. It makes a pair up to three.
    directions = np.zeros((len(paths) + 1, x.shape[1]))
    offsets = np.zeros(len(directions))
    scores = np.zeros((len(directions), len(x)))
    for k in range(components):
        for number, path in enumerate(paths):
            directions[number] = path.direction(k)
            offsets[number] = path.mean @ directions[number]
        products = np.zeros_like(directions)
        for fits, shared_rows in passes:
            project = project_one if len(fits) == 1 else project_three
            project(x, shared_rows, fits, directions, offsets, scores, products)
        for number, path in enumerate(paths):
            path.add(k, scores[number, rows[number]], products[number])
        # Going back starts with the rows that this pass left in the processor's cache.
        passes = [(fits, shared_rows[::-1].copy()) for fits, shared_rows in passes[::-1]]
    return [
        (Projection(path.mean, (path.rotations / path.scale).T), path.scores.T) for path in paths
    ]


class _Path:
    """One fit, between its passes over X. Components beyond what the data hold are 0."""

    def __init__(self, x: Floats, rows: Ints, y: Floats, components: int, scaled: bool) -> None:
        from rqstats.models.pls_kernels import moments

        size = len(rows)
        spread = np.where(np.ptp(y, axis=0) > 0, y.std(axis=0, ddof=1), np.inf)
        sums = np.zeros((2, x.shape[1]))
        cross = np.zeros((y.shape[1], x.shape[1]))
        y = (y - y.mean(axis=0)) / spread
        moments(x, rows, y, sums, cross)
        # Y sums to 0 but for rounding, which late components would magnify.
        cross -= np.outer(y.sum(axis=0), sums[0] / size)
        self.mean = x[rows[0]] + sums[0] / size
        squares = sums[1] - sums[0] ** 2 / size
        # One scale for all points changes no prediction, and keeps the floors free of the unit.
        variance = np.maximum(squares if scaled else squares.mean(), 0) / (size - 1)
        self.scale = np.where(squares > 0, np.sqrt(variance), np.inf)
        self.cross = cross / self.scale
        self.floor = _EXHAUSTED * np.linalg.norm(self.cross)
        self.rotations, self.loadings = np.zeros((2, components, x.shape[1]))
        self.scores = np.zeros((components, size))

    def direction(self, k: int) -> Floats:
        """Find component k, and return what X must be multiplied by to give its scores."""
        gram = self.cross @ self.cross.T
        if (usable := gram.diagonal() > self.floor**2).any():
            weights = _power_iteration(gram, int(usable.argmax())) @ self.cross
            self.rotations[k] = weights - (self.loadings[:k] @ weights) @ self.rotations[:k]
        return np.asarray(self.rotations[k] / self.scale)

    def add(self, k: int, score: Floats, product: Floats) -> None:
        """Store component k, from its scores t and from X't, and take it out of X'Y."""
        size = score @ score
        if size <= _EXHAUSTED**2 * len(score) * len(product):
            self.rotations[k] = 0
            return
        self.scores[k] = score
        self.loadings[k] = (product - score.sum() * self.mean) / (self.scale * size)
        self.cross -= np.outer(self.cross @ self.rotations[k], self.loadings[k])


def _passes(rows: Sequence[Ints], size: int) -> list[tuple[Ints, Ints]]:
    """The passes over X: each is one fit or three, with rows that they all have."""
    users = np.zeros(size, np.int64)
    for fit, train in enumerate(rows):
        users[train] |= 1 << fit
    passes: list[tuple[Ints, Ints]] = []
    for bits in np.unique(users):
        fits = np.flatnonzero(bits >> np.arange(len(rows)) & 1)
        fits = np.r_[fits, len(rows)] if len(fits) % 3 == 2 else fits
        shared_rows = np.flatnonzero(users == bits)
        passes += [(fits[start : start + 3], shared_rows) for start in range(0, len(fits), 3)]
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
        mix = image / size
        image = following / size
        if change < 1e-6:
            break
    return np.asarray(mix)
