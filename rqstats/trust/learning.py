"""Learn the gauge and the limits from the trial, for the model and for each fold's check."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from rqstats.core.arrays import Bools, Floats, Ints
from rqstats.stats.errors import error
from rqstats.stats.tuning import FOLDS
from rqstats.trust.gauges import Confidence, ExpectedError
from rqstats.trust.statuses import Intervals, Judgement, Trust
from rqstats.trust.trial import TrialRows

_HIGHEST_QUANTILE = 0.995
_USUAL_LEVEL = 0.95
_FOREIGN_MULTIPLES = {"foreign": 1.25, "extreme": 2, "far": 1.25}  # of their 95% points
_ROUNDING = 1e-12

Gauges = dict[int, ExpectedError | Confidence]


def fitted_gauge(rows: TrialRows) -> ExpectedError | Confidence:
    """What predicts these rows' errors from their signs."""
    if not rows.task.regression:
        return Confidence.fitted(rows.readings, rows.scores == 0, rows.cluster)
    targets = np.asarray(rows.task.targets.values, np.float64)
    return ExpectedError.fitted(
        rows.readings, rows.observed, targets.min(axis=0), targets.max(axis=0)
    )


def _others(folds: Ints, number: int) -> Bools:
    """The rows of the other folds; all, if there is no other."""
    return np.asarray((folds != number) | (np.ptp(folds) == 0))


@dataclass(frozen=True)
class Learning:
    """`trial` has some of the task's pairs in every condition, and `clean` all of them clean."""

    trial: TrialRows
    clean: TrialRows
    level: float
    at_chance: bool

    @cached_property
    def trust(self) -> Trust:
        """What the kept model goes by."""
        return self._trust(fitted_gauge(self.trial), number=-1)

    def held_out(self, rows: TrialRows) -> Judgement:
        """Each row's judgement, by weights and limits from the other folds."""
        folds = self._folds[rows.pair]
        parts = [
            trust(rows.readings.take(folds == number)) for number, trust in self._by_fold.items()
        ]
        order = np.argsort(np.argsort(folds, kind="stable"))
        return Judgement(*(np.concatenate(arrays)[order] for arrays in zip(*parts, strict=True)))

    def predicted_scores(self) -> Floats:
        """The score to expect of each trial row, by a gauge that has not seen its cluster."""
        folds = self.trial.task.pair_clusters % FOLDS
        gauges = self._gauges if np.array_equal(folds, self._folds) else self._fitted_without(folds)
        value = self._gauged(gauges, folds)
        scale = self.trial.task.targets.loss_scale
        return 1 - value if scale is None else np.asarray(((value / scale) ** 2).mean(axis=1))

    @cached_property
    def _folds(self) -> Ints:
        """Each pair's fold. Where the clusters are the classes, each class lies in several."""
        task = self.trial.task
        groups = np.unique(task.groups[task.pairs.row], return_inverse=True)[1]
        is_finer = groups.max() > task.pair_clusters.max()
        return np.asarray((groups if is_finer else task.pair_clusters) % FOLDS)

    @cached_property
    def _gauges(self) -> Gauges:
        return self._fitted_without(self._folds)

    def _fitted_without(self, folds: Ints) -> Gauges:
        """For each fold, the gauge of the others."""
        of_rows = folds[self.trial.pair]
        numbers = np.unique(folds).tolist()
        return {
            number: fitted_gauge(self.trial.take(_others(of_rows, number))) for number in numbers
        }

    def _gauged(self, gauges: Gauges, folds: Ints) -> Floats:
        """Each trial row's value, by its fold's gauge."""
        value = np.empty(self.trial.readings.predicted.shape)
        for number, gauge in gauges.items():
            inside = folds[self.trial.pair] == number
            value[inside] = gauge(self.trial.readings.take(inside))
        return value

    @cached_property
    def _by_fold(self) -> dict[int, Trust]:
        return {number: self._trust(gauge, number) for number, gauge in self._gauges.items()}

    @cached_property
    def _held_out_ratios(self) -> Floats:
        return _ratios(self.trial, self._gauged(self._gauges, self._folds))

    def _trust(self, gauge: ExpectedError | Confidence, number: int) -> Trust:
        """The gauge with its limits, from the rows outside that fold."""
        is_used = _others(self._folds[self.trial.pair], number)
        trial = self.trial.take(is_used)
        clean = self.clean.take(_others(self._folds[self.clean.pair], number))
        errors = error(trial.by_condition(trial.scores), trial.task.regression)
        judged: Intervals | Confidence
        if isinstance(gauge, ExpectedError):
            is_tolerated = errors <= 2 * errors[0]
            judged = self._intervals(gauge, trial, clean, self._held_out_ratios[is_used])
        else:
            is_tolerated = 1 - errors >= 0.9 * (1 - errors[0])
            judged = gauge
        tolerated = trial.readings.take(is_tolerated[trial.condition]).relative_energies
        energy_limits = np.maximum(2 * np.quantile(tolerated, 0.999, axis=0), _ROUNDING)
        usual = np.median(clean.readings.energies, axis=0)
        return Trust(judged, energy_limits, usual, _foreign_limits(clean), self.at_chance)

    def _intervals(
        self, gauge: ExpectedError, trial: TrialRows, clean: TrialRows, held_out_ratios: Floats
    ) -> Intervals:
        """The factors that give intervals of the wanted level, and the limits of `uncertain`."""
        clusters = len(trial.task.tested_clusters)
        is_clean = trial.condition == 0
        expected = gauge(trial.readings)
        ratios = _ratios(trial, expected)
        point = min(self.level * (clusters + 1) / clusters, _HIGHEST_QUANTILE)
        quantiles = [np.quantile(rows, point, axis=0) for rows in (ratios, ratios[is_clean])]
        student = stdtrit(clusters - 1, (1 + self.level) / 2)
        if self.level > _USUAL_LEVEL >= _HIGHEST_QUANTILE * clusters / (clusters + 1):
            # The usual level has taken the highest quantile already.
            further = student / stdtrit(clusters - 1, (1 + _USUAL_LEVEL) / 2)
            quantiles = [further * each for each in quantiles]
        # Few samples hold no high quantile.
        spread = np.sqrt(np.mean(held_out_ratios[is_clean] ** 2, axis=0))
        floor = student * spread
        largest = largest_expected(expected[is_clean], clean.rmse)
        return Intervals(gauge, np.max([*quantiles, floor], axis=0), largest)


def largest_expected(clean: Floats, rmse: Floats) -> Floats:
    """Each target's limit of `uncertain`, from the clean spectra's expected errors."""
    if (clean > 2 * rmse).any(axis=1).mean() <= 0.1:
        return 2 * rmse
    # Damage without any sign raises every expected error, and clean spectra must still be `ok`.
    points = np.quantile(clean, 0.9, axis=0)
    # One target is enough to refuse a spectrum, so nine in ten must be within all the points.
    together = np.quantile((clean / np.where(points > 0, points, np.inf)).max(axis=1), 0.9)
    return np.asarray(np.maximum(2 * rmse, 1.25 * together * points))


def _ratios(rows: TrialRows, expected: Floats) -> Floats:
    """Each miss over its expected size."""
    return np.asarray(rows.misses / np.where(expected > 0, expected, np.inf))


def _foreign_limits(clean: TrialRows) -> dict[str, float]:
    """The limits of those signs of a foreign sample that the task has."""
    task = clean.task
    if task.searches_library:
        return {}
    # Spectra without noise leave nothing but rounding.
    floors = {"foreign": _ROUNDING * float(np.median(clean.readings.size)), "extreme": _ROUNDING}
    if task.targets.classes:
        floors["far"] = 1e-6 * len(task.grid)
    points = {name: float(np.quantile(getattr(clean.readings, name), 0.95)) for name in floors}
    return {name: max(_FOREIGN_MULTIPLES[name] * points[name], floors[name]) for name in floors}
