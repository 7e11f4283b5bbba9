"""The statistics that rest on isotonic curves: AG, corrected AG and held-out R-squared."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rqstats.arrays import Bools, Floats, Ints
from rqstats.stats.bootstrap import drawn_ratio, drawn_sums
from rqstats.stats.holdout import held_out
from rqstats.stats.isotonic import Curve, fit, sort_curves
from rqstats.stats.refit import explained_squares, in_lanes
from rqstats.stats.statistic import Statistic


@dataclass(frozen=True)
class Alignment:
    ag: Statistic
    ag_corrected: Statistic
    r2_holdout: Statistic
    perturbation_shares: Floats


class TaskHarm:
    """What all measures of an analysis share: y, which must not be constant, and the draws."""

    def __init__(self, y: Floats, kind: Ints, weights: Floats) -> None:
        # The statistics ignore y's unit and origin; their rounding errors do not.
        centred = y - np.median(y)
        self.y: Floats = np.ldexp(centred, -np.frexp(np.abs(centred).max())[1])
        self.kind, self.weights, self.lanes = kind, weights, in_lanes(weights)
        clusters, conditions = y.shape
        means = self.y.mean(axis=1)
        within = ((self.y - means[:, None]) ** 2).sum(axis=1)
        self.squares = within + conditions * (means - means.mean()) ** 2
        others_mean = (means.sum() - means) / (clusters - 1)
        self.held_out_squares = within + conditions * (means - others_mean) ** 2
        self.drawn_means = drawn_sums(weights, means) / clusters
        self.drawn_squares = np.array(
            [
                drawn @ (within + conditions * (means - mean) ** 2)
                for drawn, mean in zip(weights, self.drawn_means, strict=True)
            ]
        )
        self.drawn_squares[constant_draws(y, weights)] = np.nan


def constant_draws(y: Floats, weights: Floats) -> Bools:
    """The draws in which y is constant, so that AG is undefined."""
    low, high = y.min(axis=1), y.max(axis=1)
    constant: Bools = np.count_nonzero(weights[:, low < high], axis=1) == 0
    constant[constant] = [np.ptp(low[drawn > 0]) == 0 for drawn in weights[constant]]
    return constant


def drawn_ag(pooled: Curve, separate: list[Curve], harm: TaskHarm) -> Floats:
    """AG in each draw, with all curves and SST refitted."""
    explained = [
        explained_squares(curve, harm.lanes, harm.drawn_means) for curve in (pooled, *separate)
    ]
    gap: Floats = (sum(explained[1:]) - explained[0]) / harm.drawn_squares
    return gap


def alignment(ranks: Ints, harm: TaskHarm) -> Alignment:
    y = harm.y
    pooled, separate = sort_curves(ranks, y, harm.kind)

    def squared_errors(curves: list[Curve], predict: Callable[[Curve], Floats]) -> Floats:
        errors = np.empty(y.size)
        for curve in curves:
            errors[curve.cell] = (curve.y - predict(curve)) ** 2
        return errors.reshape(y.shape)

    def leave_out(curve: Curve) -> Floats:
        return held_out(curve, len(y))

    sst = harm.squares.sum()
    shares = (squared_errors([pooled], fit) - squared_errors(separate, fit)) / sst
    pooled_errors = squared_errors([pooled], leave_out)
    held_out_shares = (pooled_errors - squared_errors(separate, leave_out)) / sst
    totals = harm.held_out_squares
    gains = totals - pooled_errors.sum(axis=1)
    return Alignment(
        ag=Statistic(shares.sum(axis=1), drawn_ag(pooled, separate, harm)),
        ag_corrected=Statistic(
            (shares + held_out_shares).sum(axis=1) / 2, denominator=harm.squares / sst
        ),
        r2_holdout=Statistic(
            gains / totals.sum(), drawn_ratio(harm.weights, gains, totals), totals / totals.sum()
        ),
        perturbation_shares=np.asarray(np.bincount(harm.kind, shares.sum(axis=0)), np.float64),
    )
