"""A task, ready to run: its spectra, labels, splits and model."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rqstats.core.arrays import Bools, Floats, Ints
from rqstats.core.spectrum import SpectrumSet
from rqstats.models.registry import Model
from rqstats.stats.errors import cluster_means

TRAIN, VALIDATION, TEST, UNUSED = range(4)
_SPLITS_TOGETHER = 5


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
        return replace(self, values=self.values[rows])

    def of(self, rows: Ints) -> Floats | Ints:
        """As scikit-learn takes them: a single target is no column."""
        return self.values[rows, 0] if self.values.shape[1:] == (1,) else self.values[rows]

    def scores(self, rows: Ints, predicted: Floats | Ints) -> Floats:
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
class Task:
    name: str
    kind: str
    protocols: list[str]
    spectra: SpectrumSet  # sorted by id
    targets: Targets
    clusters: list[str]
    groups: Ints
    roles: Ints  # (splits, spectra)
    grid: Floats
    model: Model

    @property
    def splits(self) -> range:
        return range(len(self.roles))

    def rows(self, split: int, role: int) -> Ints:
        return np.flatnonzero(self.roles[split] == role)

    def first_alike(self, split: int) -> int:
        """The first split that is bound to give the same fit."""
        return (
            split if self.model.seeded else int((self.roles == self.roles[split]).all(1).argmax())
        )

    @property
    def fit_groups(self) -> list[list[int]]:
        """The splits that need a fit of their own, in the groups that are fitted together."""
        splits = sorted(set(map(self.first_alike, self.splits)))
        size = _SPLITS_TOGETHER if self.model.fits_together else 1
        return [splits[at : at + size] for at in range(0, len(splits), size)]

    @cached_property
    def pairs(self) -> tuple[Ints, Ints]:
        """The split and the spectrum of everything that is scored."""
        split, spectrum = np.nonzero(self.roles == TEST)
        return split, spectrum

    @cached_property
    def checks(self) -> tuple[Ints, Ints]:
        """The split and the spectrum of everything that preprocessing may be chosen by.

        In a library search, these are the library's spectra whose class has another group there.
        """
        chosen = self.roles == VALIDATION
        for split in self.splits if self.model.is_library else ():
            train = self.rows(split, TRAIN)
            classes = np.unique([self.targets.values[train], self.groups[train]], axis=1)[0]
            shared = np.isin(self.targets.values, classes[1:][np.diff(classes) == 0])
            chosen[split] = shared & (self.roles[split] == TRAIN)
        split_of, spectrum = np.nonzero(chosen)
        return split_of, spectrum

    @cached_property
    def tested(self) -> Ints:
        return np.unique(self.pairs[1])

    @cached_property
    def tested_clusters(self) -> tuple[list[str], Ints]:
        """The clusters that are tested, sorted as text, and each pair's number among them."""
        own = [self.clusters[row] for row in self.pairs[1]]
        numbers = {name: at for at, name in enumerate(sorted(set(own)))}
        return list(numbers), np.array([numbers[name] for name in own])

    def constant_answer(self) -> Floats:
        """The best one for all tested spectra together, each cluster counting once."""
        cluster, observed = self.tested_clusters[1], self.targets.values[self.pairs[1]]
        weights = 1 / np.bincount(cluster)[cluster]
        if self.targets.classes is None:
            return np.asarray(np.average(observed, axis=0, weights=weights))
        classes, number = np.unique(observed, return_inverse=True)
        return np.asarray(classes[np.bincount(number, weights).argmax()])

    def cluster_scores(self, predicted: Floats | Ints) -> Floats:
        """Each tested cluster's mean score, from a prediction for each pair."""
        return cluster_means(self.targets.scores(self.pairs[1], predicted), self.tested_clusters[1])

    def scores(self, predicted: "Predicted") -> Floats:
        """The score of each pair."""
        return self.targets.scores(self.pairs[1], predicted.test)


class Predicted(NamedTuple):
    """What the models say of one variant of the spectra."""

    test: Floats | Ints  # for each pair
    setting: NDArray[np.str_]  # the candidate chosen in each split
    validation_score: Floats  # and what it was chosen by
    stopped_short: Bools  # a candidate's solver ran out of iterations
    checks: Floats | Ints = np.empty(0)  # for each of the task's checks, if they were asked for
    failure: NDArray[np.str_] = np.empty(0, str)  # why there are no predictions

    @classmethod
    def failed(cls, reason: str) -> "Predicted":
        nothing: Any = np.empty(0)
        return cls(nothing, nothing, nothing, nothing, failure=np.array([reason]))
