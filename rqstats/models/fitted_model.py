"""The one way from spectra to predictions: a grid, fitted steps and an estimator."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from rqstats.core.arrays import Floats
from rqstats.core.interpolation import interpolated
from rqstats.core.spectrum import Spectrum
from rqstats.core.stored import stored
from rqstats.models.estimators import Estimator
from rqstats.preprocessing.step import CONSTANT, Failures, FittedStep, Step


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
    for spectrum, row in zip(spectra, x, strict=True):
        put_on_grid(spectrum, early, grid, row)
    return x, steps[len(early) :]


def steps_before_grid(steps: Sequence[Step]) -> tuple[Step, ...]:
    """The first steps, as far as they work on the measured points."""
    return tuple(takewhile(lambda step: step.needs_measured_points, steps))


def put_on_grid(spectrum: Spectrum, early: Sequence[Step], grid: Floats, out: Floats) -> None:
    """Apply the `early` steps to the measured points, and interpolate the result into `out`."""
    for step in early:
        [intensity] = step.apply({}, spectrum.intensity[None], spectrum.wavenumber)
        spectrum = Spectrum(spectrum.id, spectrum.wavenumber, intensity)
    interpolated(spectrum, grid, out)


def after_steps(x: Floats, steps: Sequence[FittedStep], grid: Floats, ids: Sequence[str]) -> Floats:
    """Rows on the grid, after each step in turn. A failure names its spectrum."""
    for step in steps if len(x) else ():
        x = step(x, grid, ids)
    return x
