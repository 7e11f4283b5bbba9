"""The trial of a model under damage: what trust is learned from, and how well that holds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from rqstats.core.arrays import Arrays, Bools, Floats, Ints, Row
from rqstats.inference.harms import finished_observations, observation_rows
from rqstats.models.signs import Readings
from rqstats.models.trust import (
    OK,
    Confidence,
    ExpectedError,
    Trust,
    familiar_limits,
    interval_factors,
    largest_certain,
)
from rqstats.perturbations.conditions import Condition
from rqstats.stats.bootstrap import ratio
from rqstats.stats.errors import error
from rqstats.stats.tuning import FOLDS
from rqstats.tables.run_tables import damage_frame
from rqstats.tasks.task import Task

_MOST_PAIRS = 2_000


def trial_pairs(task: Task, seed: int) -> Ints:
    """The places of up to 2,000 of the task's pairs, dealt evenly from the clusters."""
    shuffled = np.random.default_rng([seed, 2]).permutation(len(task.pairs.row))
    by_cluster = shuffled[np.argsort(task.pair_clusters[shuffled], kind="stable")]
    clusters = task.pair_clusters[by_cluster]
    turn = np.arange(len(clusters)) - clusters.searchsorted(clusters)
    return np.sort(by_cluster[np.lexsort((np.argsort(shuffled)[by_cluster], turn))[:_MOST_PAIRS]])


@dataclass(frozen=True)
class TrialRows:
    """A row is one of the task's pairs in one condition. The first condition is the clean one."""

    task: Task
    conditions: Sequence[Condition]
    pair: Ints
    condition: Ints
    readings: Readings

    @classmethod
    def of(
        cls, task: Task, conditions: Sequence[Condition], pairs: Ints, by_split: Sequence[Arrays]
    ) -> "TrialRows":
        """From the engine's readings, without the rows that failed."""
        *columns, failed = (
            np.concatenate([arrays[name] for arrays in by_split if arrays])
            for name in (*Readings._fields, "failed")
        )
        pair, condition = np.divmod(np.flatnonzero(~failed), len(conditions))
        return cls(task, conditions, pairs[pair], condition, Readings(*columns).take(~failed))

    @cached_property
    def observed(self) -> Floats | Ints:
        """Each row's targets."""
        return self.task.targets.values[self.task.pairs.row[self.pair]]

    @cached_property
    def scores(self) -> Floats:
        """Each row's score: whether it is wrong, or its scaled squared error."""
        return self.task.targets.scores(self.task.pairs.row[self.pair], self.readings.predicted)

    @property
    def cluster(self) -> Ints:
        """Each row's number among the tested clusters."""
        return self.task.pair_clusters[self.pair]

    @property
    def regression(self) -> bool:
        return self.task.kind == "regression"

    def by_condition(self, values: Floats | Bools) -> Floats:
        """The mean of each condition's rows; NaN if all failed."""
        size = len(self.conditions)
        return ratio(
            np.bincount(self.condition, values, size), np.bincount(self.condition, None, size)
        )

    def trust(self, level: float, validated: Floats, at_chance: bool) -> Trust:
        """Learn from these rows when to trust an answer. `validated` are the test predictions."""
        errors = error(self.by_condition(self.scores), self.regression)
        gauge: ExpectedError | Confidence
        if self.regression:
            is_tolerated = errors <= 2 * errors[0]
            gauge = self._expected_error(level, validated)
        else:
            is_tolerated = 1 - errors >= 0.9 * (1 - errors[0])
            gauge = Confidence.fitted(self.readings, self.scores == 0, self.cluster)
        limits = familiar_limits(self.readings.take(is_tolerated[self.condition]))
        return Trust(gauge, limits, at_chance)

    def _expected_error(self, level: float, validated: Floats) -> ExpectedError:
        """A regression's gauge, with intervals of that level."""
        task = self.task
        is_clean = self.condition == 0
        misses = np.abs(self.readings.predicted - self.observed)
        weights = ExpectedError.fitted_weights(self.readings, misses)
        expected = np.sqrt(ExpectedError.signs(self.readings) @ weights)
        ratios = misses / np.where(expected > 0, expected, np.inf)
        factors = interval_factors(ratios, is_clean, level, len(task.tested_clusters))
        targets = np.asarray(task.targets.values, np.float64)
        clean_rmse = np.sqrt(np.mean((validated - targets[task.pairs.row]) ** 2, axis=0))
        largest = largest_certain(expected[is_clean], clean_rmse)
        return ExpectedError(weights, factors, largest, targets.min(axis=0), targets.max(axis=0))

    def reliability(self, trust: Trust) -> Iterator[Row]:
        """Rows of the table `reliability`. With several targets, a share is their mean."""
        status, value = trust(self.readings)
        wrong = self.scores
        shares = {"error": error(self.by_condition(self.scores), self.regression)}
        if isinstance(trust.gauge, ExpectedError):
            misses = np.abs(self.readings.predicted - self.observed)
            wrong = (misses > trust.gauge.factors * value).mean(axis=1)
            shares["covered"] = self.by_condition(1 - wrong)
        shares["ok"] = self.by_condition(status == OK)
        shares["missed"] = self.by_condition((status == OK) * wrong)
        for number, condition in enumerate(self.conditions):
            figures = {name: values[number] for name, values in shares.items()}
            yield {"task": self.task.name, **condition.columns, **figures}

    def observations(self) -> pl.DataFrame:
        """The paper's harms, for the measures that need no twin."""
        measures = {
            "q_residual": self.readings.energies.sum(axis=1),
            "t2": self.readings.t2,
            "expected_error": self._held_out_gauge(),
        }
        task_harm = self._harm(self.scores)
        clusters = np.flatnonzero(~np.isnan(task_harm).all(axis=1))
        # A condition in which a step failed on a whole cluster would leave holes.
        whole = np.flatnonzero(~np.isnan(task_harm[clusters]).any(axis=0))
        cells = np.ix_(clusters, whole)
        damages = [damage for condition in self.conditions if (damage := condition.damage)]
        rows = observation_rows(
            {"task": self.task.name, "protocol": "fixed", "grid": "native"},
            [self.task.tested_clusters[number] for number in clusters],
            damage_frame(damages, moves_axis=True)[whole],
            {name: self._harm(values)[cells] for name, values in measures.items()},
            task_harm[cells],
        )
        return finished_observations(rows)

    def _harm(self, values: Floats) -> Floats:
        """Each cluster's mean rise from the clean value, of shape (clusters, damages)."""
        clean = np.full(len(self.task.pairs.row), np.nan)
        clean[self.pair[self.condition == 0]] = values[self.condition == 0]
        rises = values - clean[self.pair]
        known = ~np.isnan(rises)
        shape = len(self.task.tested_clusters), len(self.conditions)
        cell = np.ravel_multi_index((self.cluster[known], self.condition[known]), shape)
        sums, sizes = (
            np.bincount(cell, weights, shape[0] * shape[1]) for weights in (rises[known], None)
        )
        return ratio(sums, sizes).reshape(shape)[:, 1:]

    def _held_out_gauge(self) -> Floats:
        """The predicted score of each row, from a fit that has not seen its cluster's fold."""
        expected = np.full(len(self.pair), np.nan)
        fold = self.cluster % FOLDS
        for number in np.unique(fold) if np.ptp(fold) else ():
            inside = self.readings.take(fold == number)
            others = fold != number
            readings = self.readings.take(others)
            if self.regression:
                misses = (readings.predicted - self.observed[others]) / self.task.targets.loss_scale
                weights = ExpectedError.fitted_weights(readings, misses)
                expected[fold == number] = ExpectedError.signs(inside) @ weights.mean(axis=1)
            else:
                gauge = Confidence.fitted(readings, self.scores[others] == 0, self.cluster[others])
                expected[fold == number] = 1 - gauge(inside)
        return expected
