"""Ridge regression on a kernel's Nystrom features, validated in closed form for every penalty."""

from collections.abc import Iterator

import numpy as np

from rqstats.core.arrays import Floats, Ints

PENALTIES = 10 ** np.arange(-8, 1.1, 0.5)  # times the centred features' mean squared length
_SMALLEST_EIGENVALUE = 1e-11  # of the largest
_VALUES_A_BLOCK = 2**17  # of the features, so that they stay in the processor's cache


class Ridge:
    """The features are turned until they are orthogonal, so that no penalty needs a solve."""

    def __init__(self, kernel: Floats, landmarks: Ints, y: Floats, counts: Ints) -> None:
        """`kernel` is between the inputs and the landmarks, which are those rows.

        Each input stands for `counts` equal ones.
        """
        values, vectors = np.linalg.eigh(kernel[landmarks])
        is_kept = values > _SMALLEST_EIGENVALUE * values[-1]
        self._whitening = vectors[:, is_kept] / np.sqrt(values[is_kept])
        self._total = counts.sum()
        self._roots = np.sqrt(counts)[:, None]
        self._features = kernel @ self._whitening
        self._mean = counts @ self._features / self._total
        self._features -= self._mean
        self._features *= self._roots
        sizes, self._turn = np.linalg.eigh(self._features.T @ self._features)
        self._y_mean = counts @ y / self._total
        self._y = (y - self._y_mean) * self._roots
        self._along = self._turn.T @ (self._features.T @ self._y)
        self._penalties = PENALTIES * sizes.sum() / self._total
        self._shrinking = 1 / (np.maximum(sizes, 0) + self._penalties[:, None])

    def solution(self, penalties: Ints) -> tuple[Floats, Floats]:
        """The coefficients of the kernel, and the intercepts, with each target's own penalty."""
        of_features = self._turn @ (self._shrinking[penalties].T * self._along)
        return self._whitening @ of_features, self._y_mean - self._mean @ of_features

    def least_errors(self) -> Floats:
        """Each target's error on the fitted rows at the least penalty. None held out is lower."""
        shrinking = self._shrinking[0]
        explained = (shrinking + self._penalties[0] * shrinking**2) @ self._along**2
        return np.asarray(((self._y**2).sum(axis=0) - explained) / self._total)

    def held_out_errors(self, groups: Ints) -> Floats:
        """Of shape (penalties, targets): the mean squared error, without each row's group."""
        # The intercept is one more feature, which no penalty shrinks.
        shrinking = np.column_stack([self._shrinking, np.full(len(PENALTIES), 1 / self._total)])
        along = np.vstack([self._along, np.zeros_like(self._y_mean)])
        coefficients = (shrinking.T[:, :, None] * along[:, None]).reshape(len(along), -1)
        squares = np.zeros((len(PENALTIES), self._y.shape[1]))
        for block in _blocks(groups, len(along)):
            rows = block.ravel()
            features = np.hstack([self._features[rows] @ self._turn, self._roots[rows]])
            fitted = (features @ coefficients).reshape(*block.shape, *squares.shape)
            residuals = (self._y[block][:, :, None] - fitted).swapaxes(1, 2)
            inside = features.reshape(*block.shape, -1)
            squares += (_held_out(inside, shrinking, residuals) ** 2).sum(axis=(0, 2))
        return np.asarray(squares / self._total)


def _blocks(groups: Ints, features: int) -> Iterator[Ints]:
    """The rows of some groups of one size, with a row for each group."""
    _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    by_group = np.argsort(group, kind="stable")
    for size in np.unique(sizes).tolist():
        rows = by_group[sizes[group[by_group]] == size].reshape(-1, size)
        step = max(1, _VALUES_A_BLOCK // (size * features))
        yield from np.split(rows, range(step, len(rows), step))


def _held_out(inside: Floats, shrinking: Floats, residuals: Floats) -> Floats:
    """(I - H)^-1 r, for residuals of shape (groups, penalties, size, targets)."""
    _, size, features = inside.shape
    if size == 1:
        return np.asarray(residuals / (1 - _hats(inside, shrinking)))
    if size <= features:
        return np.linalg.solve(np.eye(size) - _hats(inside, shrinking), residuals)
    # A large group is solved in the space of the features, by Woodbury's identity.
    turned = inside.swapaxes(1, 2)
    systems = np.eye(features) / shrinking[:, None] - (turned @ inside)[:, None]
    return np.asarray(
        residuals + inside[:, None] @ np.linalg.solve(systems, turned[:, None] @ residuals)
    )


def _hats(inside: Floats, shrinking: Floats) -> Floats:
    """Each group's block of the hat matrix, of shape (groups, penalties, size, size)."""
    groups, size, features = inside.shape
    hats = np.empty((groups, size, size, len(shrinking)))
    for row in range(size):
        # One product of two rows serves every penalty, and both halves.
        pairs = (inside[:, row, None] * inside[:, row:]).reshape(-1, features)
        entries = (pairs @ shrinking.T).reshape(groups, size - row, -1)
        hats[:, row, row:] = hats[:, row:, row] = entries
    return np.moveaxis(hats, 3, 1)
