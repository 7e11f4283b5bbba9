"""A task, ready to run: its spectra, labels, splits and model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rqstats.arrays import Floats, Ints
from rqstats.interpolation import features
from rqstats.spectrum import SpectrumSet
from rqstats.tasks.models import Model

TRAIN, VALIDATION, TEST, UNUSED = range(4)

# `scores` for each (split, test spectrum) pair; `setting` and both criteria for each split.
Scored = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Targets:
    """Class numbers of shape (spectra,), or values of shape (spectra, targets)."""

    columns: list[str]
    values: Floats | Ints
    classes: dict[str, int] | None = None
    loss_scale: Floats | None = None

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


@dataclass(frozen=True)
class Task:
    name: str
    kind: str
    protocols: list[str]
    spectra: SpectrumSet  # sorted by id
    targets: Targets
    clusters: list[str]
    roles: Ints  # (splits, spectra)
    grid: Floats
    model: Model

    def rows(self, split: int, role: int) -> Ints:
        return np.flatnonzero(self.roles[split] == role)

    @cached_property
    def pairs(self) -> tuple[Ints, Ints]:
        """The split and the spectrum of everything that is scored."""
        split, spectrum = np.nonzero(self.roles == TEST)
        return split, spectrum

    @cached_property
    def tested(self) -> Ints:
        return np.unique(self.pairs[1])

    def perturbed_rows(self, protocols: list[str]) -> Ints:
        return np.arange(len(self.spectra)) if "adapted" in protocols else self.tested

    def clean_features(self) -> Floats:
        values = np.empty((len(self.spectra), len(self.grid)), np.float32)
        for row, spectrum in enumerate(self.spectra):
            values[row] = features(spectrum, self.grid)
        return values


def scored(
    task: Task, predicted: Sequence[Floats], settings: list[str], validation: list[float]
) -> Scored:
    """From each split's predictions for its test spectra."""
    tests = [(task.rows(split, TEST), values) for split, values in enumerate(predicted)]
    return {
        "scores": np.concatenate([task.targets.scores(*test) for test in tests]),
        "setting": np.array(settings),
        "validation_score": np.array(validation),
        "test_score": np.array([task.targets.criterion(*test) for test in tests]),
    }
