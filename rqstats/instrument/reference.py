"""Find the drift that turns the reference's check spectrum into a day's."""

from dataclasses import replace

import numpy as np

from rqstats.core import gaps
from rqstats.core.arrays import Floats
from rqstats.core.errors import InputError
from rqstats.instrument.drift import Axis, Curves, Drift

_END_CM = 10
_FEWEST_POINTS = 20
_FIRST_SHIFTS = np.arange(-10, 10.1, 0.5)
# Of shift, stretch, variance, log gain, tilt and bend: the sizes to expect, and the largest.
_SCALES = np.array([3, 3, 20, 0.3, 0.3, 0.3])
_BOUNDS = np.array([50, 50, 2_000, 50, 5, 5])
_HELD_NEAR_ZERO = [1, 4, 5]  # which a spectrum of few bands cannot show
_MOST_EVALUATIONS = 210
_TINY = 1e-150


class Reference:
    """The check sample's spectrum on the days of the calibration."""

    def __init__(self, spectrum: Floats, axis: Axis) -> None:
        self.spectrum = spectrum
        self._axis = axis
        self._curve = Curves(spectrum, axis)
        self._inner = gaps.covers(gaps.stretch_ends(axis.grid), axis.grid, slack=-_END_CM)
        if self._inner.sum() < _FEWEST_POINTS:
            raise InputError("the model's grid is too short to show a drift. Fit on a wider crop.")
        self._cubics = np.linalg.qr(axis.cubics[:, self._inner].T)[0]
        moved = np.array([self._bands(self._curve.moved(shift)) for shift in _FIRST_SHIFTS])
        self._shapes = moved / _length(moved)[:, None]

    def _bands(self, x: Floats) -> Floats:
        """What is compared: a spectrum without its ends, and without any cubic."""
        inner = x[self._inner]
        return np.asarray(inner - self._cubics @ (inner @ self._cubics))

    def _residual(self, drift: Drift, today: Floats) -> Floats:
        """The difference, over the length of today's spectrum. The sharper one is blurred."""
        expected = self._curve.moved(drift.moves(self._axis))
        if drift.variance >= 0:
            expected = self._axis.blurred(expected, drift.variance)
        else:
            today = self._axis.blurred(today, -drift.variance)
        bands = self._bands(today)
        return (self._bands(drift.response(self._axis) * expected) - bands) / _length(bands)

    def drift_to(self, today: Floats) -> tuple[Drift, float]:
        """The drift, and the share of today's spectrum that it leaves unexplained."""
        from scipy.optimize import least_squares

        bands = self._bands(today)
        start = np.zeros(len(_SCALES))
        start[0] = _FIRST_SHIFTS[(self._shapes @ bands).argmax()]
        start[3] = np.log(_length(bands) / _length(self._bands(self.spectrum)))

        def drift_at(steps: Floats) -> Drift:
            return Drift(*(start + steps * _SCALES).clip(-_BOUNDS, _BOUNDS).tolist())

        def weighted(steps: Floats) -> Floats:
            weight = 1 + (steps[_HELD_NEAR_ZERO] ** 2).sum() / 20
            return np.asarray(self._residual(drift_at(steps), today) * np.sqrt(weight))

        found = least_squares(
            weighted, 0 * start, method="lm", x_scale=1, ftol=1e-5, max_nfev=_MOST_EVALUATIONS
        )
        drift = drift_at(found.x)
        rest = (today - drift.applied(self._curve))[self._inner]
        background = np.linalg.lstsq(self._axis.cubics[:, self._inner].T, rest, rcond=None)[0]
        unexplained = float((self._residual(drift, today) ** 2).sum())
        return replace(drift, background=tuple(background.tolist())), unexplained


def _length(x: Floats) -> Floats:
    return np.asarray(np.maximum(np.linalg.norm(x, axis=-1), _TINY))
