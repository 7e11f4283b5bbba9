"""The kernels between a blend's train inputs and its landmarks, a view at a time."""

import hashlib
from typing import NamedTuple

import numpy as np

from rqstats.core.arrays import Floats, Ints
from rqstats.models.blend import members
from rqstats.models.blend.members import Member
from rqstats.models.blend.ridge import Ridge
from rqstats.models.blend.views import Layout, Views
from rqstats.models.estimators import TrainingData

_ROUNDING = 1e-12


class Distinct(NamedTuple):
    """The train inputs without repeats, of which `update` adds hundreds to a group."""

    data: TrainingData
    rows: Ints  # of the data
    counts: Ints
    groups: Ints
    y: Floats
    landmarks: Ints  # places among `rows`

    @classmethod
    def of(cls, data: TrainingData, y: Floats, landmarks: Ints) -> "Distinct":
        first: dict[object, int] = {}
        keys = (
            (group, hashlib.sha256(x.tobytes() + targets.tobytes()).digest())
            for group, x, targets in zip(data.groups, data.x, y, strict=True)
        )
        same_as = [first.setdefault(key, row) for row, key in enumerate(keys)]
        rows, place, counts = np.unique(same_as, return_inverse=True, return_counts=True)
        return cls(data, rows, counts, data.groups[rows], y[rows], place[landmarks])


class Kernels:
    """One view's two kernels, which share one product of the inputs and the landmarks."""

    def __init__(self, distinct: Distinct, view: str) -> None:
        data = distinct.data
        layout = Layout(data.grid)
        centred = np.empty((len(distinct.rows), Views(data.x[:1], layout)[view].shape[1]))
        for block in _blocks(len(centred), len(data.grid)):
            centred[block] = Views(data.x[distinct.rows[block]], layout)[view]
        self.view = view
        self._distinct = distinct
        self._mean = distinct.counts @ centred / distinct.counts.sum()
        centred -= self._mean
        self._landmarks = centred[distinct.landmarks]
        self._kernel = centred @ self._landmarks.T
        self._lengths = members.squared_lengths(centred)
        between = self._squared_distances(distinct.landmarks)
        rounding = _ROUNDING * self._lengths.max() + _ROUNDING**2 * (self._mean @ self._mean)
        apart = between[between > rounding]
        self.median_distance = float(np.median(np.sqrt(apart))) if len(apart) else 0.0

    def _squared_distances(self, rows: Ints | slice) -> Floats:
        of_landmarks = self._lengths[self._distinct.landmarks]
        return members.squared_distances(self._kernel[rows], self._lengths[rows], of_landmarks)

    def ridge(self, kind: str) -> Ridge:
        """`curved` must come last, since its kernel takes the linear one's place in memory."""
        for block in _blocks(*self._kernel.shape) if kind == "curved" else ():
            distances = np.sqrt(self._squared_distances(block))
            self._kernel[block] = members.curved(distances / self.median_distance)
        distinct = self._distinct
        return Ridge(self._kernel, distinct.landmarks, distinct.y, distinct.counts)

    def member(self, kind: str, ridge: Ridge, penalties: Ints, errors: Floats) -> Member:
        """As yet without weight."""
        coefficients, intercepts = ridge.solution(penalties)
        if kind == "linear":
            coefficients = self._landmarks.T @ coefficients
        return Member(
            self.view,
            kind,
            self._mean,
            self.median_distance,
            coefficients,
            intercepts,
            errors,
            0 * errors,
        )


def _blocks(rows: int, columns: int) -> list[slice]:
    size = max(1, members.VALUES_A_BLOCK // columns)
    return [slice(start, start + size) for start in range(0, rows, size)]
