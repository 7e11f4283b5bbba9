"""The measures that need no twin: a regression's expected error, and a class's confidence."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from rqstats.core.arrays import Bools, Floats, Ints
from rqstats.core.stored import stored
from rqstats.stats.gamma import gamma_weights
from rqstats.trust.signs import Readings

BySign = dict[str, Floats]  # an entry's last axis, or its first, has the parts of that sign

_FEWEST_OF_EACH = 10  # right and wrong rows, for a logistic regression
_FLOOR = 1e-12


def _by_sign(weights: Floats, signs: BySign) -> BySign:
    """Weights for the columns of all signs together, split by sign."""
    stops = np.cumsum([sign.shape[1] for sign in signs.values()])
    return dict(zip(signs, np.split(weights, stops[:-1]), strict=True))


def _error_signs(readings: Readings, target: int, low: float, high: float) -> BySign:
    """What one target's squared error may grow with. Each has a row for each spectrum."""
    value = readings.predicted[:, [target]] - low
    return {
        "constant": np.ones_like(value),
        "t2": readings.t2[:, None],
        "shift": readings.shift[:, None] ** 2,
        "energies": readings.energies,
        "value": value**2 + ((high - low) / 20) ** 2,
        "spread": readings.spread[:, [target]],
    }


@stored("expected_error")
@dataclass(frozen=True)
class ExpectedError:
    """A regression's gauge. Everything has an entry for each target."""

    weights: tuple[BySign, ...]
    low: Floats  # the range that was fitted on
    high: Floats

    @classmethod
    def fitted(
        cls, readings: Readings, observed: Any, low: Floats, high: Floats
    ) -> "ExpectedError":
        """The weights by which the signs predict each target's squared miss."""
        weights = []
        for target, misses in enumerate((readings.predicted - observed).T):
            signs = _error_signs(readings, target, low[target], high[target])
            weights.append(
                _by_sign(gamma_weights(np.hstack(list(signs.values())), misses**2), signs)
            )
        return cls(tuple(weights), low, high)

    def parts(self, readings: Readings, target: int) -> BySign:
        """What each sign adds to that target's expected squared error."""
        signs = _error_signs(readings, target, self.low[target], self.high[target])
        return {name: signs[name] @ weights for name, weights in self.weights[target].items()}

    def __call__(self, readings: Readings) -> Floats:
        squares = [sum(self.parts(readings, target).values()) for target in range(len(self.low))]
        return np.asarray(np.sqrt(np.column_stack(squares)))


def _class_signs(readings: Readings) -> BySign:
    """What a class's being right may depend on. Each has a row for each spectrum."""
    return {
        "margin": np.log1p(readings.margin[:, None]),
        "t2": np.log(readings.t2[:, None] + _FLOOR),
        "shift": np.log(readings.shift[:, None] ** 2 + _FLOOR),
        "energies": np.log(readings.relative_energies + _FLOOR),
    }


@stored("confidence")
@dataclass(frozen=True)
class Confidence:
    """The chance that a class is right."""

    centres: BySign
    weights: BySign  # none, if the chance is a constant
    intercept: float

    @classmethod
    def fitted(cls, readings: Readings, is_right: Bools, cluster: Ints) -> "Confidence":
        """A logistic regression of being right; a constant if either outcome is rare."""
        from sklearn.linear_model import LogisticRegression

        if min(is_right.sum(), (~is_right).sum()) < _FEWEST_OF_EACH:
            # A cluster is not wrong for a rare miss under the strongest damage.
            number = np.unique(cluster, return_inverse=True)[1]
            clusters = number.max() + 1
            wrong = (np.bincount(number, is_right) <= np.bincount(number) / 2).sum()
            return cls({}, {}, float(np.log((clusters - wrong + 1) / (wrong + 1))))
        signs = _class_signs(readings)
        x = np.hstack(list(signs.values()))
        centres = x.mean(axis=0)
        spreads = np.where(np.ptp(x, axis=0) > 1e-9, x.std(axis=0), np.inf)
        logistic = LogisticRegression(max_iter=1000).fit((x - centres) / spreads, is_right)
        weights = _by_sign(logistic.coef_[0] / spreads, signs)
        return cls(_by_sign(centres, signs), weights, float(logistic.intercept_[0]))

    def parts(self, readings: Readings) -> BySign:
        """What each sign adds to the log odds of being right."""
        signs = _class_signs(readings)
        return {
            name: (signs[name] - self.centres[name]) @ weights
            for name, weights in self.weights.items()
        }

    def __call__(self, readings: Readings) -> Floats:
        constant = np.full(len(readings.t2), self.intercept)
        return np.asarray(expit(sum(self.parts(readings).values(), constant)))
