"""Standards, which are samples measured in both setups, and the mappings that they teach."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from rqstats.core.arrays import Arrays, Floats, Ints, Row
from rqstats.engine.engine import Engine, Piece
from rqstats.models.inputs import FittedSteps, TaskInputs
from rqstats.models.mappings import ToHome, windows_about
from rqstats.models.training import Training
from rqstats.perturbations.conditions import CLEAN
from rqstats.stats.errors import cluster_means
from rqstats.tasks.task import Split, Task

FEWEST = 3  # with fewer, a remedy does nothing
_WINDOW = 11
_MOST_ORDERED = 2_000
_SHOWN = 5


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


def with_other_targets(task: Task) -> Ints:
    """The groups that have one value of the targets at home, and another in the new setup."""
    values = task.targets.values.reshape(len(task.groups), -1)
    slack = 0 if task.targets.classes else np.ptp(values, axis=0) / 100  # for rounding
    is_new = np.isin(task.every_row, task.whole.new_train)
    shared = np.intersect1d(task.groups[is_new], task.groups[~is_new])
    differing = []
    varied = 0
    for group in shared:
        home, new = (values[(task.groups == group) & (is_new == side)] for side in (False, True))
        if (np.maximum(np.ptp(home, axis=0), np.ptp(new, axis=0)) > slack).any():
            varied += 1
        elif (np.abs(home[0] - new[0]) > slack).any():
            differing.append(group)
    # Where a group is a batch or an animal with several values, setups may well see different ones.
    return np.array(differing if varied <= len(shared) / 10 else [], np.int64)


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

    def offset(self) -> ToHome:
        """The mapping that only moves the new setup's mean to that at home."""
        return self._to_home(np.ones((self.home.shape[1], 1)))

    def rescale(self) -> ToHome:
        """The mapping that also multiplies by one gain."""
        return self._to_home(np.full((self.home.shape[1], 1), self.gain))

    def pds(self) -> ToHome:
        """Piecewise direct standardisation: ridge regressions that shrink to `rescale`."""
        home = _centred(self.home)
        new = _centred(self.new)
        windows = new.T[windows_about(new.shape[1], _WINDOW)]  # (points, window, standards)
        penalty = float((new**2).sum(axis=0).mean()) or 1.0
        gram = windows @ windows.transpose(0, 2, 1) + penalty * np.eye(_WINDOW)
        filters = np.linalg.solve(gram, windows @ (home - self.gain * new).T[:, :, None])[:, :, 0]
        filters[:, _WINDOW // 2] += self.gain
        return self._to_home(filters)

    def _to_home(self, filters: Floats) -> ToHome:
        """The mapping with these filters, about the standards' means."""
        return ToHome(self.new.mean(axis=0), self.home.mean(axis=0), filters)


Mapping = Callable[[Standards], ToHome]


def _centred(x: Floats) -> Floats:
    """Each row less the mean row."""
    return np.asarray(x - x.mean(axis=0))


def ordered_standards(
    engine: Engine, task: Task, training: Training, mapping: Mapping | None = None
) -> Arrays:
    """`look_at_standards`, through the cache."""
    piece = Piece(partial(look_at_standards, task, training), [mapping])
    return engine.compute(f"Task {task.name!r}, standards", [piece], lambda _: "standards")[0]


def standard_rows(task: Task, order: Ints, setup: str | None) -> Iterator[Row]:
    """Rows of the table `standards`."""
    for rank, group in enumerate(order, 1):
        yield {"task": task.name, "setup": setup, "rank": rank, "cluster": task.group_names[group]}


def look_at_standards(
    task: Task, training: Training, mappings: Sequence[Mapping | None]
) -> list[Arrays]:
    """The `order` in which to measure the home groups, and the first standards' mean inputs.

    Those are at `home`, in the `new` setup, and `after` a mapping that all standards teach.
    """
    inputs = TaskInputs(task)
    steps = inputs.fit_steps(training.steps, training.examples, task.whole)
    picks = kennard_stone(group_means(inputs, steps, task.home_rows), _MOST_ORDERED)
    order: Arrays = {"order": np.unique(task.groups[task.home_rows])[picks]}
    if not shares_groups(task):
        return [order for _ in mappings]
    standards = Standards.of(inputs, steps, task.whole, _MOST_ORDERED)
    new = standards.new[:_SHOWN]
    shown = order | {"home": standards.home[:_SHOWN], "new": new}
    return [
        shown | {"after": (mapping or Standards.rescale)(standards).transform(new)}
        for mapping in mappings
    ]
