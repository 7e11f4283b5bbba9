"""Whether to trust an answer, by a measure that is learned from the harm that damage did."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from rqstats.core.arrays import Bools, Floats, Ints
from rqstats.core.names import SPECTRUM_STATUSES
from rqstats.models.signs import Readings
from rqstats.stats.gamma import gamma_weights

OK, OUTSIDE, UNCERTAIN, UNFAMILIAR, INVALID = range(len(SPECTRUM_STATUSES))
LEAST_CONFIDENCE = 0.8
_HIGHEST_QUANTILE = 0.995
_FEWEST_OF_EACH = 10  # right and wrong rows, for a logistic regression
_FLOOR = 1e-12


@dataclass(frozen=True)
class ExpectedError:
    """A regression's expected error. All but the weights have an entry for each target."""

    weights: Floats  # (signs, targets)
    factors: Floats  # from the expected error to half of the interval
    largest: Floats  # that is not uncertain
    low: Floats  # the range that was fitted on
    high: Floats

    @staticmethod
    def signs(readings: Readings) -> Floats:
        """A row for each spectrum: 1, T2, the squared shift, and the octaves' energies."""
        constant = np.ones(len(readings.t2))
        return np.column_stack([constant, readings.t2, readings.shift**2, readings.energies])

    @classmethod
    def fitted_weights(cls, readings: Readings, misses: Floats) -> Floats:
        """The weights by which the signs predict each target's squared miss."""
        signs = cls.signs(readings)
        return np.column_stack([gamma_weights(signs, miss**2) for miss in misses.T])

    def __call__(self, readings: Readings) -> Floats:
        return np.asarray(np.sqrt(self.signs(readings) @ self.weights))


def interval_factors(ratios: Floats, is_clean: Bools, level: float, clusters: int) -> Floats:
    """Each target's half interval over its expected error, for clean and damaged rows."""
    point = min(level * (clusters + 1) / clusters, _HIGHEST_QUANTILE)
    both = [np.quantile(rows, point, axis=0) for rows in (ratios, ratios[is_clean])]
    return np.asarray(np.max(both, axis=0))


def largest_certain(clean_expected: Floats, clean_rmse: Floats) -> Floats:
    """Each target's largest expected error that is not uncertain: twice the clean RMSE.

    Damage without any sign raises every spectrum's expected error. So that clean spectra can still
    be `ok`, the limit then lies a quarter above the 90% point of theirs.
    """
    usual = np.quantile(clean_expected, 0.9, axis=0)
    return np.where(usual > 2 * clean_rmse, 1.25 * usual, 2 * clean_rmse)


@dataclass(frozen=True)
class Confidence:
    """The chance that a class is right."""

    centre: Floats
    weights: Floats
    intercept: float

    @staticmethod
    def signs(readings: Readings) -> Floats:
        """A row for each spectrum: the logs of its margin and of its other signs."""
        others = np.column_stack([readings.t2, readings.shift**2, readings.relative_energies])
        return np.column_stack([np.log1p(readings.margin), np.log(others + _FLOOR)])

    @classmethod
    def fitted(cls, readings: Readings, is_right: Bools, cluster: Ints) -> "Confidence":
        """A logistic regression of being right; a constant if either outcome is rare."""
        from sklearn.linear_model import LogisticRegression

        signs = cls.signs(readings)
        centre = signs.mean(axis=0)
        if min(is_right.sum(), (~is_right).sum()) < _FEWEST_OF_EACH:
            clusters = len(np.unique(cluster))
            wrong = len(np.unique(cluster[~is_right]))
            return cls(centre, 0 * centre, float(np.log((clusters - wrong + 1) / (wrong + 1))))
        spreads = np.where(np.ptp(signs, axis=0) > 1e-9, signs.std(axis=0), np.inf)
        logistic = LogisticRegression(max_iter=1000).fit((signs - centre) / spreads, is_right)
        return cls(centre, logistic.coef_[0] / spreads, float(logistic.intercept_[0]))

    def __call__(self, readings: Readings) -> Floats:
        return np.asarray(
            expit((self.signs(readings) - self.centre) @ self.weights + self.intercept)
        )


class Judgement(NamedTuple):
    """Each spectrum's status, and the figure that it rests on."""

    status: Ints
    value: Floats  # each spectrum's confidence, or its row of expected errors


@dataclass(frozen=True)
class Trust:
    """Gives each spectrum its status."""

    gauge: ExpectedError | Confidence
    familiar_limits: Floats  # of the relative energies
    at_chance: bool

    def __call__(self, readings: Readings) -> Judgement:
        value = self.gauge(readings)
        if isinstance(self.gauge, ExpectedError):
            uncertain = (value > self.gauge.largest).any(axis=1)
            outside = self.beyond_range(readings.predicted, value).any(axis=1)
        else:
            uncertain = value < LEAST_CONFIDENCE
            outside = np.zeros(len(value), bool)
        unfamiliar = (readings.relative_energies > self.familiar_limits).any(axis=1)
        flags = [unfamiliar, uncertain | self.at_chance, outside]
        return Judgement(np.select(flags, [UNFAMILIAR, UNCERTAIN, OUTSIDE], OK), value)

    def beyond_range(self, predicted: Floats, expected: Floats) -> Bools:
        """For each target, whether the interval lies wholly outside what was fitted on."""
        assert isinstance(self.gauge, ExpectedError)
        half = self.gauge.factors * expected
        return np.asarray(
            (predicted + half < self.gauge.low) | (predicted - half > self.gauge.high)
        )


def familiar_limits(tolerated: Readings) -> Floats:
    """Twice the 99.9% point of each relative energy, and well above rounding."""
    return np.asarray(
        np.maximum(2 * np.quantile(tolerated.relative_energies, 0.999, axis=0), _FLOOR)
    )
