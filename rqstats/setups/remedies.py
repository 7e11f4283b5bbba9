"""Remedies: what is done to a model that was fitted at home, so that it works in a new setup."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from rqstats.core.arrays import Floats
from rqstats.models.estimators import Estimator
from rqstats.models.inputs import FittedSteps, TaskInputs
from rqstats.models.mappings import Corrected, Mapped
from rqstats.models.training import Fit, Inputs, Training
from rqstats.perturbations.conditions import CLEAN
from rqstats.setups.standards import FEWEST, Mapping, Standards, possible_standards, shares_groups
from rqstats.tasks.task import Split, Task

# From the home train and validation inputs, the standards' new ones, and what still differs
# between the setups: the inputs to fit on, and those to choose on.
MoreRows = Callable[[Inputs, Inputs, Inputs, Floats], tuple[Inputs, Inputs]]


@dataclass(frozen=True)
class Remedy:
    """A mapping of the new inputs, more rows to learn from, or both; or a correction after."""

    name: str
    mapping: Mapping | None = None
    more_rows: MoreRows | None = None
    corrects: bool = False  # each target, by a line
    hardens: bool = False
    standards: int = 0  # it uses the first so many

    @property
    def needs_standards(self) -> bool:
        return bool(self.mapping or self.more_rows or self.corrects)

    def obstacle(self, task: Task) -> str | None:
        """Why it does not apply to the task, if so."""
        if self.corrects and task.kind != "regression":
            return "it is for regression"
        if (self.mapping or self.corrects) and not shares_groups(task):
            return "no sample was measured in both setups"
        return None

    def familiar(
        self, home: Inputs, inputs: TaskInputs, steps: FittedSteps, split: Split
    ) -> Inputs:
        """The home inputs as the new setup would give them, and the standards' own."""
        standards = Standards.of(inputs, steps, split, self.standards)
        x = (home.x - standards.home.mean(axis=0)) / (standards.gain or 1)
        new = Inputs(inputs.of(CLEAN, steps, standards.new_rows), standards.new_rows)
        return _joined(Inputs(x + standards.new.mean(axis=0), home.rows), new)

    def moved(self, fit: Fit, home: Training, inputs: TaskInputs, split: Split) -> Fit:
        """One split's fit after the remedy; unchanged if the standards are too few."""
        task = inputs.task
        if not self.needs_standards or len(possible_standards(task, split)) < FEWEST:
            return fit
        steps = fit.model.steps
        standards = Standards.of(inputs, steps, split, self.standards)
        to_home = self.mapping(standards) if self.mapping else None
        mapped = to_home.transform if to_home else np.asarray
        new = Inputs(mapped(inputs.of(CLEAN, steps, standards.new_rows)), standards.new_rows)
        if self.more_rows:  # the steps stay as they are
            train, validation = self.more_rows(
                home.inputs(inputs, steps, split.train),
                home.inputs(inputs, steps, split.validation),
                new,
                mapped(standards.new) - standards.home,
            )
            candidates = home.candidates(task, split, train)
            fit = home.chosen(task, split, steps, candidates, validation, train.rows)
        estimator = fit.model.estimator
        head = _corrected(estimator, new, task) if self.corrects else estimator.head
        front = Mapped(to_home, estimator.front) if to_home else estimator.front
        return replace(fit, model=replace(fit.model, estimator=Estimator(front, head)))


def _with_standards(
    train: Inputs, validation: Inputs, new: Inputs, differences: Floats
) -> tuple[Inputs, Inputs]:
    """The standards join, repeated to weigh up to half as much as home."""
    repeats = max(1, len(np.unique(train.rows)) // (2 * len(new.rows)))
    return _joined(train, *[new] * repeats), validation


def _with_differences(
    train: Inputs, validation: Inputs, new: Inputs, differences: Floats
) -> tuple[Inputs, Inputs]:
    """Copies join, which carry what still differs between the setups."""

    def with_copies(home: Inputs) -> Inputs:
        added = differences[np.arange(len(home.x)) % len(differences)]
        return _joined(home, Inputs(home.x + added, home.rows))

    return with_copies(train), with_copies(validation)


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


NONE = Remedy("none")
REMEDIES = {
    remedy.name: remedy
    for remedy in (
        Remedy("offset", Standards.offset),
        Remedy("rescale", Standards.rescale),
        Remedy("pds", Standards.pds),
        Remedy("slope_bias", corrects=True),
        Remedy("update", more_rows=_with_standards),
        Remedy("rescale+update", Standards.rescale, _with_standards),
        Remedy("rescale+differences", Standards.rescale, _with_differences),
        Remedy("harden", hardens=True),
    )
}
