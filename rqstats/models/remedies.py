"""Remedies: what is done to a model that was fitted at home, so that it works in a new setup."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from rqstats.core.arrays import Floats
from rqstats.models.estimators import Estimator
from rqstats.models.inputs import FittedSteps, TaskInputs
from rqstats.models.standards import (
    FEWEST,
    Corrected,
    Mapped,
    Standards,
    possible_standards,
    shares_groups,
)
from rqstats.models.training import Fit, Inputs, Training
from rqstats.perturbations.conditions import CLEAN
from rqstats.tasks.task import Split, Task

# A name's parts are a mapping of the inputs, a change to the estimator, or both.
WITH_STANDARDS = (
    *("offset", "rescale", "pds", "slope_bias"),
    *("update", "rescale+update", "rescale+differences"),
)
REMEDIES = (*WITH_STANDARDS, "harden")
MAPPINGS = {"offset": Standards.offset, "rescale": Standards.rescale, "pds": Standards.pds}


def obstacle(remedy: str, task: Task) -> str | None:
    """Why the remedy does not apply to the task, if so."""
    if remedy == "slope_bias" and task.kind != "regression":
        return "it is for regression"
    if remedy in WITH_STANDARDS and remedy != "update" and not shares_groups(task):
        return "no sample was measured in both setups"
    return None


@dataclass(frozen=True)
class Remedied(Training):
    """A training at home, and then a remedy with the first so many standards."""

    remedy: str = "none"
    standards: int = 0

    @classmethod
    def of(cls, training: Training, remedy: str, standards: int) -> "Remedied":
        """That training, followed by the remedy."""
        return cls(**vars(training), remedy=remedy, standards=standards)

    @property
    def estimators_training(self) -> Training:
        """The training at home, whose fits all remedies start from."""
        return Training(**{field.name: getattr(self, field.name) for field in fields(Training)})

    def treated(
        self, fits: Sequence[Fit], inputs: TaskInputs, splits: Sequence[Split]
    ) -> list[Fit]:
        """The fits at home, each after the remedy."""
        return [self._moved(fit, inputs, split) for fit, split in zip(fits, splits, strict=True)]

    def familiar_inputs(self, inputs: TaskInputs, steps: FittedSteps, split: Split) -> Floats:
        """The home inputs as the new setup would give them, and the standards' own."""
        x = super().familiar_inputs(inputs, steps, split)
        standards = Standards.of(inputs, steps, split, self.standards)
        x = (x - standards.home.mean(axis=0)) / (standards.gain or 1) + standards.new.mean(axis=0)
        return np.vstack([x, inputs.of(CLEAN, steps, standards.new_rows)])

    def _moved(self, fit: Fit, inputs: TaskInputs, split: Split) -> Fit:
        """One split's fit after the remedy; unchanged if the standards are too few."""
        if (
            self.remedy not in WITH_STANDARDS
            or len(possible_standards(inputs.task, split)) < FEWEST
        ):
            return fit
        parts = self.remedy.split("+")
        steps = fit.model.steps
        standards = Standards.of(inputs, steps, split, self.standards)
        to_home = MAPPINGS[parts[0]](standards) if parts[0] in MAPPINGS else None
        x = inputs.of(CLEAN, steps, standards.new_rows)
        new = Inputs(to_home.transform(x) if to_home else x, standards.new_rows)
        if "update" in parts:
            fit = self._updated(inputs, steps, split, new)
        if "differences" in parts and to_home:
            differences = to_home.transform(standards.new) - standards.home
            fit = self._with_differences(inputs, steps, split, differences)
        front = fit.model.estimator.front
        head = fit.model.estimator.head
        if "slope_bias" in parts:
            head = _corrected(fit.model.estimator, new, inputs.task)
        estimator = Estimator(Mapped(to_home, front) if to_home else front, head)
        return replace(fit, model=replace(fit.model, estimator=estimator))

    def _updated(self, inputs: TaskInputs, steps: FittedSteps, split: Split, new: Inputs) -> Fit:
        """Fit again, with the standards repeated to weigh up to half as much as home."""
        repeats = max(1, len(split.train) // (2 * len(new.rows)))
        train = _joined(self.inputs(inputs, steps, split.train), *[new] * repeats)
        validation = self.inputs(inputs, steps, split.validation)
        return self._refitted(inputs.task, steps, split, train, validation)

    def _with_differences(
        self, inputs: TaskInputs, steps: FittedSteps, split: Split, differences: Floats
    ) -> Fit:
        """Fit again, with copies that carry what still differs between the setups."""

        def with_copies(home: Inputs) -> Inputs:
            added = differences[np.arange(len(home.x)) % len(differences)]
            return _joined(home, Inputs(home.x + added, home.rows))

        train = with_copies(self.inputs(inputs, steps, split.train))
        validation = with_copies(self.inputs(inputs, steps, split.validation))
        return self._refitted(inputs.task, steps, split, train, validation)

    def _refitted(
        self, task: Task, steps: FittedSteps, split: Split, train: Inputs, validation: Inputs
    ) -> Fit:
        """Fit the candidates on these inputs, and choose one. The steps stay as they are."""
        candidates = self.candidates(task, split, train)
        return self.chosen(task, split, steps, candidates, validation, train.rows)


def _joined(*parts: Inputs) -> Inputs:
    """One above the other."""
    x, rows = zip(*parts, strict=True)
    return Inputs(np.vstack(x, dtype=np.float32), np.concatenate(rows))


def _corrected(estimator: Estimator, new: Inputs, task: Task) -> Corrected:
    """The estimator's head, followed by the least-squares line from predicted to observed."""
    observed = task.targets.values[new.rows]
    predicted = np.reshape(estimator.predict(new.x), observed.shape)
    centred = predicted - predicted.mean(axis=0)
    spread = (centred**2).sum(axis=0)
    slope = (centred * observed).sum(axis=0) / np.where(spread > 0, spread, np.inf)
    return Corrected(estimator.head, slope, observed.mean(axis=0) - slope * predicted.mean(axis=0))
