"""The one way from spectra to predictions: a grid, fitted steps and an estimator."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, takewhile

import numpy as np

from rqstats.core.arrays import Floats
from rqstats.core.interpolation import interpolated
from rqstats.core.spectrum import Spectrum
from rqstats.core.stored import stored
from rqstats.models.estimators import Estimator
from rqstats.preprocessing.step import CONSTANT, Failures, FittedStep, Step

_ROWS_A_BLOCK = 32


@stored("fitted_model")
@dataclass(frozen=True, eq=False)
class FittedModel:
    """What is evaluated in a split, and what a user keeps."""

    grid: Floats
    steps: tuple[FittedStep, ...]
    estimator: Estimator

    def attempt(self, spectra: Sequence[Spectrum]) -> tuple[Floats, Failures]:
        """What the estimator sees of each spectrum, in float32; or zeros, and the reason."""
        return self.after_grid(on_grid(spectra, self.steps, self.grid)[0])

    def after_grid(self, x: Floats) -> tuple[Floats, Failures]:
        """The rest of `attempt`, for rows on the grid, which it may change."""
        failures = dict.fromkeys(np.flatnonzero(np.ptp(x, axis=1) == 0).tolist(), CONSTANT)
        early = steps_before_grid([fitted.step for fitted in self.steps])
        for fitted in self.steps[len(early) :]:
            rows = np.setdiff1d(np.arange(len(x)), list(failures))
            if len(rows):
                processed, failed = fitted.attempt(x[rows], self.grid)
                x = np.zeros(x.shape)
                x[rows] = processed
                for place, reason in failed.items():
                    failures[int(rows[place])] = f"the step {fitted.step.name!r} failed: {reason}"
        x[list(failures)] = 0
        return x.astype(np.float32, copy=False), failures


def on_grid(
    spectra: Sequence[Spectrum], steps: Sequence[FittedStep], grid: Floats
) -> tuple[Floats, Sequence[FittedStep]]:
    """The spectra on the grid, and the steps that are still to come."""
    early = steps_before_grid([fitted.step for fitted in steps])
    x = np.empty((len(spectra), len(grid)), np.float32)
    put_on_grid(spectra, early, grid, x)
    return x, steps[len(early) :]


def steps_before_grid(steps: Sequence[Step]) -> tuple[Step, ...]:
    """The first steps, as far as they work on the measured points."""
    return tuple(takewhile(lambda step: step.needs_measured_points, steps))


def put_on_grid(
    spectra: Iterable[Spectrum], early: Sequence[Step], grid: Floats, out: Floats
) -> None:
    """Apply the `early` steps to the measured points, and interpolate the results into `out`."""
    for spectrum, row in zip(_after(early, spectra) if early else spectra, out, strict=True):
        interpolated(spectrum, grid, row)


def _after(steps: Sequence[Step], spectra: Iterable[Spectrum]) -> Iterator[Spectrum]:
    """Neighbours that share an axis go through the steps together."""
    runs = groupby(enumerate(spectra), lambda at: (id(at[1].wavenumber), at[0] // _ROWS_A_BLOCK))
    for _, run in runs:
        alike = [spectrum for _, spectrum in run]
        axis = alike[0].wavenumber
        x = np.array([spectrum.intensity for spectrum in alike])
        for step in steps:
            x = step.apply({}, x, axis)
        yield from (Spectrum(each.id, axis, row) for each, row in zip(alike, x, strict=True))


def after_steps(x: Floats, steps: Sequence[FittedStep], grid: Floats, ids: Sequence[str]) -> Floats:
    """Rows on the grid, after each step in turn. A failure names its spectrum."""
    for step in steps if len(x) else ():
        x = step(x, grid, ids)
    return x
