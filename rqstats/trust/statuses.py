"""Whether to trust an answer: the limits that give each spectrum its status."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rqstats.core.arrays import Bools, Floats, Ints
from rqstats.core.names import SPECTRUM_STATUSES
from rqstats.core.stored import stored
from rqstats.trust.gauges import Confidence, ExpectedError
from rqstats.trust.signs import Readings

OK, OUTSIDE, UNCERTAIN, UNFAMILIAR, INVALID = range(len(SPECTRUM_STATUSES))
LEAST_CONFIDENCE = 0.8


class Judgement(NamedTuple):
    """Each spectrum's status, and the figures that it rests on."""

    status: Ints
    value: Floats  # each spectrum's confidence, or its row of expected errors
    half_width: Floats  # of its intervals; 0 for a class
    is_damaged: Bools  # beyond what the model tolerates


class Allowance(NamedTuple):
    """What a check of the instrument means for some spectra."""

    correction: Callable[[Floats], Floats] | None = None  # of rows on the grid
    widening: float = 0  # in clean RMSEs
    noisier: float = 1  # times the limits of `foreign` and `extreme`
    doubt: str | None = None  # why none is `ok`


@stored("intervals")
@dataclass(frozen=True)
class Intervals:
    """A regression's expected error, and what is made of it for each target."""

    expected: ExpectedError
    factors: Floats  # from the expected error to half of the interval
    largest: Floats  # that is not uncertain

    def beyond_range(self, predicted: Floats, half: Floats) -> Bools:
        """For each target, whether the interval lies wholly outside what was fitted on."""
        return (predicted + half < self.expected.low) | (predicted - half > self.expected.high)


@stored("trust")
@dataclass(frozen=True)
class Trust:
    """Gives each spectrum its status."""

    gauge: Intervals | Confidence | None  # none for a library that could not be tested
    energy_limits: Floats  # of the relative energies
    usual_energies: Floats  # of a clean spectrum
    foreign_limits: dict[
        str, float
    ]  # of the signs `foreign`, `extreme` and `far`, where they apply
    at_chance: bool

    def __call__(self, readings: Readings, added: Floats | float = 0) -> Judgement:
        """`added` is an error that the signs do not show, for each target."""
        if isinstance(self.gauge, Intervals):
            value = np.hypot(self.gauge.expected(readings), added)
            half_width = self.gauge.factors * value
            uncertain = (value > self.gauge.largest).any(axis=1)
            outside = self.gauge.beyond_range(readings.predicted, half_width).any(axis=1)
        else:
            value = self.gauge(readings) if self.gauge else np.full(len(readings.t2), np.nan)
            half_width = np.zeros(len(value))
            uncertain = value < LEAST_CONFIDENCE
            outside = np.zeros(len(value), bool)
        is_damaged = np.asarray((readings.relative_energies > self.energy_limits).any(axis=1))
        unfamiliar = is_damaged | readings.is_unknown
        for multiple in self.multiples(readings).values():
            unfamiliar |= multiple > 1
        flags = [unfamiliar, uncertain | self.at_chance, outside]
        status = np.select(flags, [UNFAMILIAR, UNCERTAIN, OUTSIDE], OK)
        return Judgement(status, value, half_width, is_damaged)

    def multiples(self, readings: Readings) -> dict[str, Floats]:
        """Each sign of a foreign sample, over its limit."""
        return {
            name: getattr(readings, name) / limit for name, limit in self.foreign_limits.items()
        }
