"""What to fit, and fitting it: steps and candidates on train, and the choice on validation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from rqstats.core.arrays import Floats, Ints
from rqstats.core.errors import InputError
from rqstats.models.checks import blaming, checked_predictions
from rqstats.models.estimators import Candidates, Estimator, Setting, TrainingData
from rqstats.models.fitted_model import FittedModel
from rqstats.models.inputs import Examples, FittedSteps, TaskInputs, stacked
from rqstats.models.registry import ModelKind
from rqstats.perturbations.conditions import CLEAN, Condition
from rqstats.perturbations.hardening import DamagedCopy
from rqstats.preprocessing.step import Step
from rqstats.tasks.task import Split, Targets, Task


@dataclass(frozen=True)
class Fit:
    """A fitted model, and how its candidate was chosen."""

    model: FittedModel
    setting: Setting
    validation_score: float
    stopped_short: bool  # a candidate's solver ran out of iterations
    rows: Ints  # the task's row of each input that it was fitted on


class Inputs(NamedTuple):
    """Model inputs, and the task's row that each one's targets are in."""

    x: Floats
    rows: Ints


@dataclass(frozen=True)
class Treatment:
    """Steps that learn from poor spectra, and go in front of a model that is built on good ones."""

    steps: tuple[Step, ...]
    poor: Condition
    twins: Condition
    restores: bool  # then the good spectra do not pass through them


class Remedy(Protocol):
    """What makes a model that was fitted at home work in a new setup."""

    def moved(self, fit: Fit, home: "Training", inputs: TaskInputs, split: Split) -> Fit:
        """The fit for the new setup, from that of the training at `home`."""

    def familiar(
        self, home: Inputs, inputs: TaskInputs, steps: FittedSteps, split: Split
    ) -> Inputs:
        """What a spectrum of the new setup is expected to resemble, from the inputs at `home`."""


@dataclass(frozen=True)
class Training:
    """A model's candidates and steps, and the condition of the spectra that they are fitted on."""

    model: ModelKind
    steps: tuple[Step, ...] = ()
    condition: Condition = CLEAN
    treatment: Treatment | None = None
    copies: tuple[DamagedCopy, ...] = ()  # which harden it
    twins: Condition | None = None  # only if a step learns from them
    remedy: Remedy | None = None

    def __str__(self) -> str:
        return ", then ".join([str(self.condition), *(step.name for step in self.all_steps)])

    @property
    def all_steps(self) -> tuple[Step, ...]:
        """The steps that a new spectrum passes through."""
        return (*self.treatment.steps, *self.steps) if self.treatment else self.steps

    @property
    def examples(self) -> Examples:
        """What its steps and its estimator learn from."""
        return Examples(self.condition, self.copies, self.twins)

    @property
    def base(self) -> "Training":
        """The same training, without its remedy, or a treatment that the estimator never sees."""
        if self.remedy:
            return replace(self, remedy=None)
        return replace(self, treatment=None) if self.treatment and self.treatment.restores else self

    def fit(self, inputs: TaskInputs, splits: Sequence[Split]) -> list[Fit]:
        """A model for each split."""
        if self.base != self:
            return self.completed(self.base.fit(inputs, splits), inputs, splits)
        steps = [self._fit_steps(inputs, split) for split in splits]
        if self.model.fit_together and not any(step.learns for step in self.all_steps):
            candidates = self._fit_together(inputs, steps[0], splits)
        else:
            candidates = [
                self.candidates(inputs.task, split, self.inputs(inputs, fitted, split.train))
                for fitted, split in zip(steps, splits, strict=True)
            ]
        fits = []
        for fitted, split, its_candidates in zip(steps, splits, candidates, strict=True):
            validation = self.inputs(inputs, fitted, split.validation)
            rows = self.examples.rows(split.train)
            fits.append(self.chosen(inputs.task, split, fitted, its_candidates, validation, rows))
        return fits

    def refitted(self, inputs: TaskInputs, split: Split) -> Fit:
        """Choose the setting as `fit` does, and fit it on the train and validation spectra."""
        if not self.model.may_choose:
            return self.fit(inputs, [split.merged])[0]
        [chosen] = self.fit(inputs, [split])
        [fit] = self.with_setting(chosen.setting).fit(inputs, [split.merged])
        stopped_short = fit.stopped_short or chosen.stopped_short
        return replace(fit, validation_score=chosen.validation_score, stopped_short=stopped_short)

    def with_setting(self, setting: Setting) -> "Training":
        """The same training, with no other candidate."""
        return replace(self, model=self.model.with_setting(setting))

    def completed(
        self, fits: Sequence[Fit], inputs: TaskInputs, splits: Sequence[Split]
    ) -> list[Fit]:
        """The fits of `base`, each after the remedy or with its split's treatment in front."""
        completed = []
        for fit, split in zip(fits, splits, strict=True):
            if self.remedy:
                completed.append(self.remedy.moved(fit, self.base, inputs, split))
            else:
                steps = self._fit_treatment(inputs, split) + fit.model.steps
                completed.append(replace(fit, model=replace(fit.model, steps=steps)))
        return completed

    def _fit_treatment(self, inputs: TaskInputs, split: Split) -> FittedSteps:
        """The treatment's steps, fitted on the split's poor train spectra."""
        if self.treatment is None:
            return ()
        poor = Examples(self.treatment.poor, twins=self.treatment.twins)
        return inputs.fit_steps(self.treatment.steps, poor, split)

    def _fit_steps(self, inputs: TaskInputs, split: Split) -> FittedSteps:
        """All steps of one split, fitted: the treatment's, and then the model's own."""
        before = self._fit_treatment(inputs, split)
        return before + inputs.fit_steps(self.steps, self.examples, split, before)

    def inputs(self, inputs: TaskInputs, steps: FittedSteps, rows: Ints) -> Inputs:
        """What these rows give to fit or choose on, with any copies."""
        x = stacked([inputs.of(condition, steps, rows) for condition in self.examples.conditions])
        return Inputs(x, self.examples.rows(rows))

    def familiar_inputs(self, inputs: TaskInputs, steps: FittedSteps, split: Split) -> Inputs:
        """The inputs that a new spectrum is expected to resemble."""
        home = Inputs(inputs.of(self.condition, steps, split.train), split.train)
        return self.remedy.familiar(home, inputs, steps, split) if self.remedy else home

    def candidates(self, task: Task, split: Split, train: Inputs) -> Candidates:
        """The model, fitted with each of its settings."""
        data = TrainingData(
            x=train.x,
            y=task.targets.of(train.rows),
            kind=task.kind,
            groups=task.groups[train.rows],
            originals=np.unique(train.rows, return_index=True)[1],
            grid=task.grid,
            seed=split.seed,
        )
        with blaming(self.model.name, task.name, split.name, self):
            return self.model.fit(data)

    def _fit_together(
        self, inputs: TaskInputs, steps: FittedSteps, splits: Sequence[Split]
    ) -> list[Candidates]:
        """Each split's candidates, where the steps are the same in all of them."""
        # Splits share most of their rows, so PLS can pass over those once for all of them.
        assert self.model.fit_together
        task = inputs.task
        x, rows = self.inputs(
            inputs, steps, np.unique(np.hstack([split.train for split in splits]))
        )
        trains = [np.flatnonzero(np.isin(rows, split.train)) for split in splits]
        with blaming(self.model.name, task.name, splits[0].name, self):
            ys = [task.targets.of(rows[train]) for train in trains]
            return self.model.fit_together(x, trains, ys, self.model.settings)

    def chosen(
        self,
        task: Task,
        split: Split,
        steps: FittedSteps,
        candidates: Candidates,
        validation: Inputs,
        train_rows: Ints,
    ) -> Fit:
        """The fit of the candidate that validates best."""
        with blaming(self.model.name, task.name, split.name, self):
            setting, score = best_setting(candidates, validation.x, task.targets, validation.rows)
        model = FittedModel(
            task.grid, steps, Estimator(candidates.front, candidates.heads[setting])
        )
        return Fit(model, setting, score, candidates.stopped_short, train_rows)


def best_setting(
    candidates: Candidates, x: Floats, targets: Targets, rows: Ints
) -> tuple[Setting, float]:
    """The candidate that does best on these inputs, and its score. Of equals, the first."""
    if not len(rows):
        if len(candidates.heads) > 1:
            raise InputError("there are no validation spectra to choose by. Give one candidate.")
        return next(iter(candidates.heads)), np.nan
    shared = candidates.front.transform(x)
    scores = {
        setting: targets.criterion(rows, checked_predictions(head.predict(shared), len(x), targets))
        for setting, head in candidates.heads.items()
    }
    best = (min if targets.classes is None else max)(scores, key=scores.__getitem__)
    return best, scores[best]
