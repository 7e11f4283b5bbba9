"""The statistics that rest on isotonic curves: AG, corrected AG and held-out R-squared."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rqstats.core.arrays import Bools, Floats, Ints
from rqstats.stats.bootstrap import drawn_sums, ratio
from rqstats.stats.holdout import held_out
from rqstats.stats.isotonic import Curve, fit, sort_curves
from rqstats.stats.refit import explained_squares, in_lanes
from rqstats.stats.statistic import Bootstrapped, CorrectedGap, Ratio
from rqstats.stats.ties import dense_ranks


def alignment_gap(x: Floats, y: Floats, kind: Ints) -> float:
    """AG: what knowing the kind of damage adds to knowing the measure. Lower is better.

    y is fitted on x by increasing isotonic regression, once over all observations and once for
    each perturbation. AG = (SSE pooled - SSE separate) / SST.

    >>> x, y = np.array([[1, 1], [2, 2]]), np.array([[0, 2], [1, 3]])
    >>> round(alignment_gap(x, y, kind=np.array([0, 1])), 9)
    0.8
    """
    pooled, separate = sort_curves(dense_ranks(x), y.astype(np.float64), kind)
    errors = [np.sum((curve.y - fit(curve)) ** 2) for curve in (pooled, *separate)]
    return float((errors[0] - sum(errors[1:])) / np.sum((pooled.y - pooled.y.mean()) ** 2))


@dataclass(frozen=True)
class Alignment:
    """One measure's statistics, with each perturbation's share of its AG."""

    ag: Bootstrapped
    ag_corrected: CorrectedGap
    r2_holdout: Ratio
    perturbation_shares: Floats


class TaskHarm:
    """What all measures of an analysis share: y, which must not be constant, and the draws."""

    def __init__(self, y: Floats, kind: Ints, weights: Floats) -> None:
        # The statistics ignore y's unit and origin; their rounding errors do not.
        centred = y - np.nanmedian(y)
        self.y: Floats = np.ldexp(centred, -np.frexp(np.nanmax(np.abs(centred)))[1])
        self.kind = kind
        self.lanes = in_lanes(weights)
        cells = np.sum(~np.isnan(y), axis=1) + 0.0
        sums = np.nansum(self.y, axis=1)
        means = sums / cells
        within = np.nansum((self.y - means[:, None]) ** 2, axis=1)

        def squares_about(centre: Floats) -> Floats:
            """Each cluster's sum of squares about that centre."""
            return np.asarray(within + cells * (means - centre) ** 2)

        mean = sums.sum() / cells.sum()
        others_mean = (sums.sum() - sums) / (cells.sum() - cells)
        squares = squares_about(mean)
        self.sst = squares.sum()
        self.held_out_squares = squares_about(others_mean)
        others = self.sst - squares - (cells.sum() - cells) * (others_mean - mean) ** 2
        # Without the cluster that holds most of SST, that difference may be only rounding.
        rest = np.delete(self.y, others.argmin(), axis=0)
        others[others.argmin()] = np.nansum((rest - np.nanmean(rest)) ** 2) * varies(rest)
        self.inflation = ratio(self.sst, others)
        self.drawn_means = ratio(drawn_sums(weights, sums), drawn_sums(weights, cells))
        self.drawn_squares = np.array(
            [
                weight @ squares_about(mean)
                for weight, mean in zip(weights, self.drawn_means, strict=True)
            ]
        )
        self.drawn_squares[constant_draws(y, weights)] = np.nan


def varies(y: Floats) -> bool:
    """Whether y has two values, NaN aside."""
    return bool(np.nanmin(y) < np.nanmax(y))


def constant_draws(y: Floats, weights: Floats) -> Bools:
    """The draws in which y is constant, so that AG is undefined."""
    low = np.nanmin(y, axis=1)
    high = np.nanmax(y, axis=1)
    constant: Bools = np.count_nonzero(weights[:, low < high], axis=1) == 0
    constant[constant] = [len(set(low[drawn > 0])) < 2 for drawn in weights[constant]]
    return constant


def drawn_ag(pooled: Curve, separate: list[Curve], harm: TaskHarm) -> Floats:
    """AG in each draw, with all curves and SST refitted."""
    explained = [
        explained_squares(curve, harm.lanes, harm.drawn_means) for curve in (pooled, *separate)
    ]
    gap: Floats = (sum(explained[1:]) - explained[0]) / harm.drawn_squares
    return gap


def alignment(ranks: Ints, harm: TaskHarm) -> Alignment:
    """The statistics of a measure with these ranks."""
    y = harm.y
    pooled, separate = sort_curves(ranks, y, harm.kind)

    def squared_errors(curves: list[Curve], predict: Callable[[Curve], Floats]) -> Floats:
        """Each cell's, from the curve that it lies on; 0 for a missing cell."""
        errors = np.zeros(y.size)
        for curve in curves:
            errors[curve.cell] = (curve.y - predict(curve)) ** 2
        return errors.reshape(y.shape)

    def leave_out(curve: Curve) -> Floats:
        return held_out(curve, len(y))

    sst = harm.sst
    shares = (squared_errors([pooled], fit) - squared_errors(separate, fit)) / sst
    pooled_errors = squared_errors([pooled], leave_out)
    held_out_shares = (pooled_errors - squared_errors(separate, leave_out)) / sst
    totals = harm.held_out_squares
    gains = totals - pooled_errors.sum(axis=1)
    return Alignment(
        ag=Bootstrapped(shares.sum(axis=1), drawn_ag(pooled, separate, harm)),
        ag_corrected=CorrectedGap(shares.sum(axis=1), held_out_shares.sum(axis=1), harm.inflation),
        r2_holdout=Ratio(gains / totals.sum(), totals / totals.sum()),
        perturbation_shares=np.asarray(np.bincount(harm.kind, shares.sum(axis=0)), np.float64),
    )
