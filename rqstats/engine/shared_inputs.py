"""Model inputs of several conditions and steps at once, which share draws and first steps."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from rqstats.core.arrays import Floats, Ints
from rqstats.core.errors import InputError
from rqstats.models.fitted_model import put_on_grid, steps_before_grid
from rqstats.models.inputs import Examples, FittedSteps, TaskInputs, fixed_steps
from rqstats.perturbations.conditions import Condition
from rqstats.preprocessing.step import FittedStep, Step
from rqstats.tasks.task import Split, Task

_ROWS_A_BLOCK = 64


class Route(NamedTuple):
    """Spectra in a condition, and then through steps."""

    condition: Condition
    steps: tuple[Step, ...] = ()

    @property
    def fixed_part(self) -> "Route":
        """Its beginning, as far as that is the same in every split."""
        return Route(self.condition, fixed_steps(self.steps))

    @property
    def until_grid(self) -> "Route":
        """Its beginning, as far as that works on the measured points."""
        return Route(self.condition, steps_before_grid(self.steps))


class SharedInputs(TaskInputs):
    """Holds some rows along the fixed parts of some routes, and remembers the fitted steps.

    Anything else is computed the plain way.
    """

    def __init__(self, task: Task, routes: Iterable[Route], rows: Ints) -> None:
        super().__init__(task)
        routes = list(routes)
        self._rows = rows
        self._copies: SharedInputs | None = None
        if len(home := np.intersect1d(rows, task.home_rows)) < len(rows):
            # Only home spectra are hardened, and a new setup may have many more.
            self._copies = SharedInputs(
                task, [route for route in routes if route.condition.copy], home
            )
            routes = [route for route in routes if not route.condition.copy]
        # Only what further steps will take needs more than float32.
        going_on = {route.fixed_part for route in routes if route.fixed_part != route}
        self._held = {
            part: np.empty(
                (len(rows), len(task.grid)), "f8" if part.steps and part in going_on else "f4"
            )
            for part in dict.fromkeys(route.fixed_part for route in routes)
        }
        self._failures: dict[Route, InputError] = {}
        self._fitted: dict[tuple[object, ...], FittedStep] = {}
        for start in range(0, len(rows), _ROWS_A_BLOCK):
            self._fill(slice(start, start + _ROWS_A_BLOCK))

    def after_fixed_steps(
        self, condition: Condition, steps: tuple[Step, ...], rows: Ints
    ) -> Floats:
        """The rows after steps that learn nothing, from what is held if possible."""
        if condition.copy and self._copies:
            return self._copies.after_fixed_steps(condition, steps, rows)
        route = Route(condition, steps)
        if route in self._failures:
            raise self._failures[route]
        if route not in self._held or not np.isin(rows, self._rows).all():
            return super().after_fixed_steps(condition, steps, rows)
        x = self._held[route]
        return x if np.array_equal(rows, self._rows) else x[self._rows.searchsorted(rows)]

    def fit_step(
        self, step: Step, examples: Examples, split: Split, before: FittedSteps
    ) -> FittedStep:
        """The fitted step, which is fitted only the first time that it is asked for."""
        key = step, examples, split, before
        if key not in self._fitted:
            self._fitted[key] = super().fit_step(step, examples, split, before)
        return self._fitted[key]

    def _fill(self, block: slice) -> None:
        """Compute one block of rows along all the routes that are held."""
        rows = self._rows[block]
        known = self._on_grid(block)
        for route, x in self._held.items():
            if route != route.until_grid and route not in self._failures:
                try:
                    x[block] = self._follow(route, known, self.ids(rows))
                except InputError as error:
                    self._failures[route] = error  # the other routes go on
            elif route.steps and route not in self._failures:
                x[block] = known[route]

    def _on_grid(self, block: slice) -> dict[Route, Floats]:
        """A block of rows on the grid, for each distinct beginning of the routes."""
        # A spectrum at a time, so that all of its conditions find its random draws at hand.
        task = self.task
        rows = self._rows[block]
        spectra = [task.spectra[row] for row in rows]
        starts = dict.fromkeys(route.until_grid for route in self._held)
        conditions = list(dict.fromkeys(start.condition for start in starts))
        changed = zip(
            *([each(spectrum) for each in conditions] for spectrum in spectra), strict=True
        )
        by_condition = dict(zip(conditions, changed, strict=True))
        by_route = {}
        for start in starts:
            is_held = start in self._held and not start.steps
            x = self._held[start][block] if is_held else np.empty((len(rows), len(task.grid)), "f4")
            put_on_grid(by_condition[start.condition], start.steps, task.grid, x)
            by_route[start] = x
        return by_route

    def _follow(self, route: Route, known: dict[Route, Floats], ids: list[str]) -> Floats:
        """The route's result, from the longest beginning of it that is `known`."""
        if route not in known:
            before = self._follow(Route(route.condition, route.steps[:-1]), known, ids)
            known[route] = FittedStep(route.steps[-1])(before, self.task.grid, ids)
        return known[route]
