"""Ridge regression on a kernel's Nystrom features, validated in closed form for every penalty."""

from collections.abc import Iterator

import numpy as np

from rqstats.core.arrays import Floats, Ints

PENALTIES = 10 ** np.arange(-8, 1.1, 0.5)  # times the centred features' mean squared length
_SMALLEST_EIGENVALUE = 1e-11  # of the largest
_VALUES_A_BLOCK = 2**14  # of the features; with each penalty, they stay in the processor's cache


class Ridge:
    """The features are turned until they are orthogonal, so that no penalty needs a solve."""

    def __init__(self, kernel: Floats, landmarks: Ints, y: Floats) -> None:
        """`kernel` is between the inputs and the landmarks, which are those rows. It is changed."""
        values, vectors = np.linalg.eigh(kernel[landmarks])
        is_kept = values > _SMALLEST_EIGENVALUE * values[-1]
        whitening = vectors[:, is_kept] / np.sqrt(values[is_kept])
        self._kernel_mean = kernel.mean(axis=0)
        kernel -= self._kernel_mean
        self._features = kernel @ whitening
        sizes, self._turn = np.linalg.eigh(self._features.T @ self._features)
        self._whitening = whitening
        self._y_mean = y.mean(axis=0)
        self._y = y - self._y_mean
        self._along = self._turn.T @ (self._features.T @ self._y)
        penalties = PENALTIES * sizes.sum() / len(y)
        self._shrinking = 1 / (np.maximum(sizes, 0) + penalties[:, None])  # (penalties, features)

    def solution(self, penalties: Ints) -> tuple[Floats, Floats]:
        """The coefficients of the kernel, and the intercepts, with each target's own penalty."""
        coefficients = self._whitening @ (self._turn @ (self._shrinking[penalties].T * self._along))
        return coefficients, self._y_mean - self._kernel_mean @ coefficients

    def held_out_errors(self, groups: Ints) -> Floats:
        """Of shape (penalties, targets): the mean squared error, without each row's group."""
        # The intercept is one more feature, which no penalty shrinks.
        rows = len(groups)
        features = np.column_stack([self._features @ self._turn, np.ones(rows)])
        shrinking = np.column_stack([self._shrinking, np.full(len(PENALTIES), 1 / rows)])
        along = np.vstack([self._along, np.zeros_like(self._y_mean)])
        coefficients = (shrinking.T[:, :, None] * along[:, None]).reshape(len(along), -1)
        squares = np.zeros((len(PENALTIES), self._y.shape[1]))
        for block in _blocks(groups, features.shape[1]):
            inside = features[block]  # (groups, size, features)
            fitted = (inside.reshape(block.size, -1) @ coefficients).reshape(
                *block.shape, *squares.shape
            )
            residuals = (self._y[block][:, :, None] - fitted).swapaxes(1, 2)
            squares += (_held_out(inside, shrinking, residuals) ** 2).sum(axis=(0, 2))
        return squares / rows


def _blocks(groups: Ints, features: int) -> Iterator[Ints]:
    """The rows of some groups of one size, with a row for each group."""
    _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    by_group = np.argsort(group, kind="stable")
    for size in np.unique(sizes).tolist():
        rows = by_group[sizes[group[by_group]] == size].reshape(-1, size)
        step = max(1, _VALUES_A_BLOCK // (size * features)) * (16 if size == 1 else 1)
        yield from np.split(rows, range(step, len(rows), step))


def _held_out(inside: Floats, shrinking: Floats, residuals: Floats) -> Floats:
    """(I - H)^-1 r, for residuals of shape (groups, penalties, size, targets)."""
    groups, size, features = inside.shape
    turned = inside.swapaxes(1, 2)
    if size == 1:
        return np.asarray(residuals / (1 - inside[:, 0] ** 2 @ shrinking.T)[:, :, None, None])
    if size <= features:
        shrunk = (inside[:, None] * shrinking[:, None]).reshape(groups, -1, features)
        hats = (shrunk @ turned).reshape(groups, -1, size, size)
        return np.linalg.solve(np.eye(size) - hats, residuals)
    # A large group is solved in the space of the features, by Woodbury's identity.
    systems = np.eye(features) / shrinking[:, None] - (turned @ inside)[:, None]
    return np.asarray(
        residuals + inside[:, None] @ np.linalg.solve(systems, turned[:, None] @ residuals)
    )
