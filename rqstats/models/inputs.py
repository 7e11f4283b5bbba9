"""A task's spectra as model inputs, computed the plain way. The engine has a quicker one."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from rqstats.core.arrays import Floats, Ints
from rqstats.models.fitted_model import after_steps, on_grid
from rqstats.perturbations.conditions import Condition
from rqstats.perturbations.hardening import DamagedCopy
from rqstats.preprocessing.step import FittedStep, Step
from rqstats.tasks.task import Split, Task

FittedSteps = tuple[FittedStep, ...]
_ROWS_A_BLOCK = 256


def fixed_steps(steps: Sequence[Step]) -> tuple[Step, ...]:
    """The steps before any that learns, whose results are the same in every split."""
    return tuple(takewhile(lambda step: not step.learns, steps))


class Examples(NamedTuple):
    """What a fit learns from: spectra in a condition, any copies of them, and any twins."""

    condition: Condition
    copies: tuple[DamagedCopy, ...] = ()
    twins: Condition | None = None

    @property
    def conditions(self) -> list[Condition]:
        """The condition of the originals, and then that of each copy."""
        return [self.condition, *(replace(self.condition, copy=copy) for copy in self.copies)]

    def rows(self, rows: Ints) -> Ints:
        """The task's row of each example."""
        return np.tile(rows, 1 + len(self.copies))


def stacked(parts: Sequence[Floats]) -> Floats:
    """One above the other. A single part is not copied."""
    return parts[0] if len(parts) == 1 else np.vstack(parts)


class TaskInputs:
    """Gives rows of a task in a condition and after some steps, and fits those steps."""

    def __init__(self, task: Task) -> None:
        self.task = task

    def of(self, condition: Condition, steps: FittedSteps, rows: Ints) -> Floats:
        """The rows in that condition and after those steps, in float32 for an estimator."""
        return self.unrounded(condition, steps, rows).astype(np.float32, copy=False)

    def unrounded(self, condition: Condition, steps: FittedSteps, rows: Ints) -> Floats:
        """As `of`, but in the precision that a further step takes."""
        fixed = fixed_steps([fitted.step for fitted in steps])
        x = self.after_fixed_steps(condition, fixed, rows)
        return after_steps(x, steps[len(fixed) :], self.task.grid, self.ids(rows))

    def after_fixed_steps(
        self, condition: Condition, steps: tuple[Step, ...], rows: Ints
    ) -> Floats:
        """The rows after steps that learn nothing."""
        task = self.task
        fitted = [FittedStep(step) for step in steps]
        x = np.empty((len(rows), len(task.grid)), np.float64 if steps else np.float32)
        for start in range(0, len(rows), _ROWS_A_BLOCK):
            block = slice(start, start + _ROWS_A_BLOCK)
            spectra = [condition(task.spectra[row]) for row in rows[block]]
            x[block] = after_steps(
                *on_grid(spectra, fitted, task.grid), task.grid, self.ids(rows[block])
            )
        return x

    def fit_steps(
        self, steps: Sequence[Step], examples: Examples, split: Split, before: FittedSteps = ()
    ) -> FittedSteps:
        """Fit each step on the split's train spectra, as those before it leave them."""
        fitted = before
        for step in steps:
            fitted += (self.fit_step(step, examples, split, fitted),)
        return fitted[len(before) :]

    def fit_step(
        self, step: Step, examples: Examples, split: Split, before: FittedSteps
    ) -> FittedStep:
        """Fit one step on the split's train spectra, as the steps `before` leave them."""
        if not step.learns:
            return FittedStep(step)
        x = stacked(
            [self.unrounded(condition, before, split.train) for condition in examples.conditions]
        )
        rows = examples.rows(split.train)
        clean = None
        if step.needs_twins and examples.twins:
            clean = self.unrounded(examples.twins, before, rows)
        return FittedStep(step, step.fit(x, self.task.targets.of(rows), self.task.grid, clean))

    def ids(self, rows: Ints) -> list[str]:
        """The spectrum ids of these rows."""
        return [self.task.spectra.ids[row] for row in rows]
