"""A task, ready to run: its spectra, labels, splits and grid."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rqstats.core.arrays import Bools, Floats, Ints
from rqstats.core.spectrum import SpectrumSet
from rqstats.stats.errors import cluster_means

TRAIN, VALIDATION, TEST, UNUSED = range(4)


@dataclass(frozen=True)
class Targets:
    """Class numbers of shape (spectra,), or values of shape (spectra, targets)."""

    columns: list[str]
    values: Floats | Ints
    classes: dict[str, int] | None = None
    loss_scale: Floats | None = None

    @property
    def class_names(self) -> dict[int, str]:
        """By class number, in ascending order."""
        return dict(sorted((number, name) for name, number in (self.classes or {}).items()))

    def take(self, rows: Ints) -> "Targets":
        """Only these spectra's."""
        return replace(self, values=self.values[rows])

    def of(self, rows: Ints) -> Floats | Ints:
        """These rows' targets as scikit-learn takes them: a single target is no column."""
        return self.values[rows, 0] if self.values.shape[1:] == (1,) else self.values[rows]

    def scores(self, rows: Ints, predicted: Floats | Ints) -> Floats:
        """Each prediction's score: 1 for a wrong class, or the mean scaled squared error."""
        if self.loss_scale is None:
            return np.asarray(predicted != self.values[rows], np.float64)
        return np.asarray((((predicted - self.values[rows]) / self.loss_scale) ** 2).mean(axis=1))

    def criterion(self, rows: Ints, predicted: Floats | Ints) -> float:
        """What candidates are chosen by: accuracy, or the mean of RMSE / loss_scale."""
        if self.loss_scale is None:
            return float(np.mean(predicted == self.values[rows]))
        rmse = np.sqrt(((predicted - self.values[rows]) ** 2).mean(axis=0))
        return float(np.mean(rmse / self.loss_scale))


@dataclass(frozen=True, eq=False)
class Split:
    """The rows that a model is fitted on and chosen on, and the seed of its randomness."""

    name: str
    train: Ints
    validation: Ints
    seed: int
    new_train: Ints = field(default_factory=lambda: np.empty(0, np.int64))  # for a remedy
    new_validation: Ints = field(default_factory=lambda: np.empty(0, np.int64))

    @cached_property
    def merged(self) -> "Split":
        """For a model with nothing left to choose: the validation spectra train too."""
        train = np.union1d(self.train, self.validation)
        new_train = np.union1d(self.new_train, self.new_validation)
        return Split(self.name, train, train[:0], self.seed, new_train)

    def only(self, is_kept: Bools) -> "Split":
        """With only the train spectra that are kept; `is_kept` has an entry for each row."""
        train = self.train[is_kept[self.train]]
        return replace(self, train=train, new_train=self.new_train[is_kept[self.new_train]])


class Pairs(NamedTuple):
    """A split's number and a spectrum's row for each entry, sorted by split."""

    split: Ints
    row: Ints

    def rows_of(self, split: int) -> Ints:
        """The rows in that split."""
        return np.asarray(self.row[self.split == split])


@dataclass(frozen=True, eq=False)
class Task:
    """`clusters` and `groups` have an entry for each spectrum, and `roles` a row for each split.

    Where some spectra are of a new setup, models are fitted at home and tried on those.
    """

    name: str
    kind: str
    protocols: list[str]
    spectra: SpectrumSet  # sorted by id
    targets: Targets
    clusters: list[str]
    groups: Ints
    group_names: list[str]  # by their numbers
    roles: Ints
    grid: Floats
    searches_library: bool
    is_new: Bools | None = None
    unscored: tuple[str, ...] = ()  # the ids of test spectra with a copy in training

    @property
    def regression(self) -> bool:
        return self.kind == "regression"

    @cached_property
    def splits(self) -> list[Split]:
        """The rows that each split fits on and validates on."""
        # The paper seeds each split's model by the split's number.
        splits = []
        for number in range(len(self.roles)):
            both = self.rows(number, TRAIN), self.rows(number, VALIDATION)
            train, validation = (np.intersect1d(rows, self.home_rows) for rows in both)
            new = (np.setdiff1d(rows, self.home_rows) for rows in both)
            splits.append(Split(f"split {number}", train, validation, number, *new))
        return splits

    @cached_property
    def whole(self) -> Split:
        """All spectra, for the final model."""
        new_rows = np.setdiff1d(self.every_row, self.home_rows)
        return Split("the final fit", self.home_rows, self.home_rows[:0], 0, new_rows)

    @cached_property
    def home_rows(self) -> Ints:
        """The rows that models are fitted on: all, but for those of a new setup."""
        return self.every_row if self.is_new is None else np.flatnonzero(~self.is_new)

    def take(self, rows: Ints) -> "Task":
        """Only these spectra, each with the roles that it had."""
        return replace(
            self,
            spectra=self.spectra.take(rows),
            targets=self.targets.take(rows),
            clusters=[self.clusters[row] for row in rows],
            groups=self.groups[rows],
            roles=self.roles[:, rows],
            is_new=None,
        )

    def _to_try(self, role: int) -> Bools:
        """By split, the spectra of that role in the setup that models are tried on."""
        return np.asarray((self.roles == role) & (True if self.is_new is None else self.is_new))

    @property
    def every_row(self) -> Ints:
        """The rows of all its spectra."""
        return np.arange(len(self.spectra))

    def rows(self, split: int, role: int) -> Ints:
        """The rows that have this role in that split."""
        return np.flatnonzero(self.roles[split] == role)

    @cached_property
    def pairs(self) -> Pairs:
        """The (split, test spectrum) pairs, which are what is scored."""
        return Pairs(*np.nonzero(self._to_try(TEST)))

    @cached_property
    def checks(self) -> Pairs:
        """Everything that preprocessing may be chosen by: the validation spectra.

        In a library search, these are the library's spectra whose class has another group there.
        """
        if not self.searches_library:
            return Pairs(*np.nonzero(self._to_try(VALIDATION)))
        is_check = self._to_try(TRAIN)
        for split, in_library in zip(self.splits, is_check, strict=True):
            both = self.targets.values[split.train], self.groups[split.train]
            classes, groups = np.unique(np.unique(both, axis=1)[0], return_counts=True)
            in_library &= np.isin(self.targets.values, classes[groups > 1])
        return Pairs(*np.nonzero(is_check))

    @cached_property
    def tested(self) -> Ints:
        """The rows that some split tests."""
        return np.unique(self.pairs.row)

    @cached_property
    def tested_clusters(self) -> list[str]:
        """The clusters that some split tests, sorted as text."""
        return sorted({self.clusters[row] for row in self.tested})

    @cached_property
    def pair_clusters(self) -> Ints:
        """Each pair's number among the tested clusters."""
        numbers = {name: number for number, name in enumerate(self.tested_clusters)}
        return np.array([numbers[self.clusters[row]] for row in self.pairs.row])

    def constant_answer(self) -> Floats:
        """The best guess for all tested spectra together, each cluster counting once."""
        observed = self.targets.values[self.pairs.row]
        weights = 1 / np.bincount(self.pair_clusters)[self.pair_clusters]
        if self.targets.classes is None:
            return np.asarray(np.average(observed, axis=0, weights=weights))
        classes, number = np.unique(observed, return_inverse=True)
        return np.asarray(classes[np.bincount(number, weights).argmax()])

    def scores(self, predicted: Floats | Ints) -> Floats:
        """The score of each pair, from a prediction for each."""
        return self.targets.scores(self.pairs.row, predicted)

    def cluster_scores(self, predicted: Floats | Ints) -> Floats:
        """Each tested cluster's mean score, from a prediction for each pair."""
        return cluster_means(self.scores(predicted), self.pair_clusters)
