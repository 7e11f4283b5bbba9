"""An instrument's drift: what it does to spectra on a grid, and how that is undone."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rqstats.core import gaps
from rqstats.core.arrays import Floats

FWHM_OF_SIGMA = 2.355


@dataclass(frozen=True, eq=False)
class Axis:
    """A grid, and what every drift on it needs."""

    grid: Floats

    @cached_property
    def stretches(self) -> list[slice]:
        return gaps.stretches(self.grid)

    @cached_property
    def step(self) -> float:
        return float(np.median(np.diff(self.grid)))

    @cached_property
    def cubics(self) -> Floats:
        """The first four Legendre polynomials of the grid, mapped to [-1, 1]; a row each."""
        u = 2 * (self.grid - self.grid[0]) / np.ptp(self.grid) - 1
        return np.polynomial.legendre.legvander(u, 3).T

    def blurred(self, x: Floats, variance: float) -> Floats:
        """By a Gaussian of that variance, in cm-2. A negative one sharpens."""
        from scipy.ndimage import gaussian_filter1d

        sigma = np.sqrt(abs(variance)) / self.step
        parts = [
            gaussian_filter1d(x[..., part], max(sigma, 1), mode="nearest")
            for part in self.stretches
        ]
        # A filter of under one point does next to nothing, so a part of a wider one stands in.
        share = np.sign(variance) * min(sigma, 1) ** 2
        return np.asarray(x + share * (np.concatenate(parts, axis=-1) - x))


class Curves:
    """One spectrum or several, as cubic splines on each stretch."""

    def __init__(self, x: Floats, axis: Axis) -> None:
        from scipy.interpolate import make_interp_spline

        self.axis = axis
        self._splines = [
            make_interp_spline(
                axis.grid[part], x[..., part], min(3, part.stop - part.start - 1), axis=-1
            )
            for part in axis.stretches
        ]

    def moved(self, by: Floats | float) -> Floats:
        """Up by that many cm-1 at each point. Beyond a stretch, its end value stands."""
        grid = self.axis.grid
        sources = grid - by
        parts = [
            spline(sources[part].clip(grid[part.start], grid[part.stop - 1]))
            for spline, part in zip(self._splines, self.axis.stretches, strict=True)
        ]
        return np.concatenate(parts, axis=-1)


@dataclass(frozen=True)
class Drift:
    """Today's spectrum is the reference moved, blurred and scaled, on a background."""

    shift: float = 0  # cm-1
    stretch: float = 0  # cm-1 more at the high end, and less at the low one
    variance: float = 0  # of the blur, in cm-2
    log_gain: float = 0
    tilt: float = 0
    bend: float = 0
    background: tuple[float, ...] = (0, 0, 0, 0)  # of `Axis.cubics`

    def moves(self, axis: Axis) -> Floats:
        return np.asarray(self.shift + self.stretch * axis.cubics[1])

    def response(self, axis: Axis) -> Floats:
        return np.asarray(np.exp([self.log_gain, self.tilt, self.bend] @ axis.cubics[:3]))

    def applied(self, curves: Curves) -> Floats:
        """The spectra, as the drifted instrument would measure them."""
        axis = curves.axis
        blurred = axis.blurred(curves.moved(self.moves(axis)), self.variance)
        return np.asarray(self.response(axis) * blurred + self.background @ axis.cubics)

    def undone(self, x: Floats, axis: Axis) -> Floats:
        """Today's spectra, as they would have been on the reference days."""
        scaled = (x - self.background @ axis.cubics) / self.response(axis)
        return axis.blurred(Curves(scaled, axis).moved(-self.moves(axis)), -self.variance)

    def figures(self) -> dict[str, float]:
        """In cm-1 and per cent, as the table `checks` has them."""
        return {
            "shift": self.shift,
            "stretch": self.stretch,
            "broadening": float(np.sign(self.variance) * FWHM_OF_SIGMA * abs(self.variance) ** 0.5),
            "gain": 100 * float(np.expm1(self.log_gain)),
            "tilt": 100 * self.tilt,
        }
