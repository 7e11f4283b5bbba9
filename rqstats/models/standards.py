"""Standards, which are samples measured in both setups, and the mappings that they teach."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rqstats.core.arrays import Floats, Ints
from rqstats.models.estimators import Front, Head
from rqstats.models.inputs import FittedSteps, TaskInputs
from rqstats.perturbations.conditions import CLEAN
from rqstats.stats.errors import cluster_means
from rqstats.tasks.task import Split, Task

FEWEST = 3  # with fewer, a remedy does nothing
_WINDOW = 11


def kennard_stone(means: Floats, count: int) -> Ints:
    """First the row nearest their mean, and then always the one farthest from its nearest pick.

    >>> kennard_stone(np.array([[0.0], [4], [5], [7], [20]]), 3)
    array([3, 4, 0])
    """
    centred = means - means.mean(axis=0)
    sizes = np.einsum("ij,ij->i", centred, centred)
    nearest = np.full(len(means), np.inf)
    picks = [int(sizes.argmin())]
    while len(picks) < min(count, len(means)):
        products = centred @ centred[picks[-1]]
        nearest = np.minimum(nearest, sizes + sizes[picks[-1]] - 2 * products)
        nearest[picks[-1]] = -np.inf
        picks.append(int(nearest.argmax()))
    return np.array(picks)


def group_means(inputs: TaskInputs, steps: FittedSteps, rows: Ints) -> Floats:
    """The mean input of each group among these rows, in the order of their numbers."""
    group = np.unique(inputs.task.groups[rows], return_inverse=True)[1]
    return cluster_means(inputs.of(CLEAN, steps, rows).astype(np.float64), group)


def shares_groups(task: Task) -> bool:
    """Whether some sample was measured in both setups."""
    return bool(np.isin(task.groups[task.whole.new_train], task.groups[task.home_rows]).any())


def possible_standards(task: Task, split: Split) -> Ints:
    """The train groups that are in both setups; if the task has none, those of the new one."""
    groups = np.unique(task.groups[split.new_train])
    return np.intersect1d(groups, task.groups[split.train]) if shares_groups(task) else groups


class Standards(NamedTuple):
    """Their mean inputs in both setups, in the order of their picking, and their new spectra."""

    home: Floats
    new: Floats
    new_rows: Ints

    @classmethod
    def of(cls, inputs: TaskInputs, steps: FittedSteps, split: Split, count: int) -> "Standards":
        """The split's first `count` standards."""
        # Samples that were not measured at home stand for themselves there.
        task = inputs.task
        possible = possible_standards(task, split)
        rows = split.train if shares_groups(task) else split.new_train
        home = group_means(inputs, steps, rows[np.isin(task.groups[rows], possible)])
        picks = kennard_stone(home, count)
        new_rows = split.new_train[np.isin(task.groups[split.new_train], possible[picks])]
        new = group_means(inputs, steps, new_rows)[np.sort(picks).searchsorted(picks)]
        return cls(home[picks], new, new_rows)

    @property
    def gain(self) -> float:
        """The least-squares factor from their differences in the new setup to those at home."""
        home = _centred(self.home)
        new = _centred(self.new)
        return float((home * new).sum() / (new**2).sum()) if new.any() else 1.0

    def offset(self) -> "ToHome":
        """The mapping that only moves the new setup's mean to that at home."""
        return self._to_home(np.ones((self.home.shape[1], 1)))

    def rescale(self) -> "ToHome":
        """The mapping that also multiplies by one gain."""
        return self._to_home(np.full((self.home.shape[1], 1), self.gain))

    def pds(self) -> "ToHome":
        """Piecewise direct standardisation: ridge regressions that shrink to `rescale`."""
        home = _centred(self.home)
        new = _centred(self.new)
        windows = new.T[_windows(new.shape[1], _WINDOW)]  # (points, window, standards)
        penalty = float((new**2).sum(axis=0).mean()) or 1.0
        gram = windows @ windows.transpose(0, 2, 1) + penalty * np.eye(_WINDOW)
        filters = np.linalg.solve(gram, windows @ (home - self.gain * new).T[:, :, None])[:, :, 0]
        filters[:, _WINDOW // 2] += self.gain
        return self._to_home(filters)

    def _to_home(self, filters: Floats) -> "ToHome":
        """The mapping with these filters, about the standards' means."""
        return ToHome(self.new.mean(axis=0), self.home.mean(axis=0), filters)


def _centred(x: Floats) -> Floats:
    """Each row less the mean row."""
    return np.asarray(x - x.mean(axis=0))


def _windows(points: int, size: int) -> Ints:
    """The places about each point, with the ends repeated."""
    return np.clip(np.arange(points)[:, None] + np.arange(size) - size // 2, 0, points - 1)


@dataclass(frozen=True)
class ToHome:
    """Makes a new setup's inputs look like those at home, by a short filter for each point."""

    new_mean: Floats
    home_mean: Floats
    filters: Floats  # (points, window)

    def transform(self, x: Floats) -> Floats:
        """The inputs as they would look at home."""
        size = self.filters.shape[1]
        padded = np.pad(x - self.new_mean, ((0, 0), (size // 2, size // 2)), mode="edge")
        windows = np.lib.stride_tricks.sliding_window_view(padded, size, axis=1)
        return np.asarray(self.home_mean + np.einsum("npw,pw->np", windows, self.filters))

    def on_new_inputs(self, coefficients: Floats) -> Floats:
        """What coefficients on the mapped inputs come to, with a row for each point."""
        on_new = np.zeros_like(coefficients)
        shares = self.filters[:, :, None] * coefficients[:, None]
        np.add.at(on_new, _windows(*self.filters.shape), shares)
        return on_new


@dataclass(frozen=True)
class Mapped:
    """An estimator's front, behind a mapping."""

    to_home: ToHome
    front: Front

    def transform(self, x: Floats) -> Any:
        return self.front.transform(self.to_home.transform(x))


@dataclass(frozen=True)
class Corrected:
    """A regression's head, followed by a line for each target."""

    head: Head
    slope: Floats
    intercept: Floats

    def predict(self, x: Any) -> Floats:
        predicted = np.reshape(self.head.predict(x), (-1, len(self.slope)))
        return np.asarray(predicted * self.slope + self.intercept)

    def decide(self, x: Any) -> tuple[Floats, Floats]:
        predicted = self.predict(x)
        return predicted, np.zeros(len(predicted))
