"""The trial of a model under damage: what trust is learned from, and how well that holds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from rqstats.core.arrays import Arrays, Bools, Floats, Ints, Row
from rqstats.perturbations.conditions import Condition
from rqstats.stats.bootstrap import ratio
from rqstats.stats.errors import error
from rqstats.tables.harms import damage_frame, finished_observations, observation_rows
from rqstats.tasks.task import Task
from rqstats.trust.signs import Readings
from rqstats.trust.statuses import OK, Judgement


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

    def take(self, rows: Bools) -> "TrialRows":
        """Only these rows."""
        readings = self.readings.take(rows)
        return replace(
            self, pair=self.pair[rows], condition=self.condition[rows], readings=readings
        )

    @cached_property
    def observed(self) -> Floats | Ints:
        """Each row's targets."""
        return self.task.targets.values[self.task.pairs.row[self.pair]]

    @cached_property
    def scores(self) -> Floats:
        """Each row's score: whether it is wrong, or its scaled squared error."""
        return self.task.targets.scores(self.task.pairs.row[self.pair], self.readings.predicted)

    @property
    def misses(self) -> Floats:
        """The sizes of a regression's errors."""
        return np.asarray(np.abs(self.readings.predicted - self.observed))

    @property
    def rmse(self) -> Floats:
        """A regression's, for each target."""
        return np.asarray(np.sqrt(np.mean(self.misses**2, axis=0)))

    def wrong(self, judgement: Judgement) -> Floats:
        """Whether each row's class is wrong, or the share of its intervals that miss."""
        if self.task.regression:
            return np.asarray((self.misses > judgement.half_width).mean(axis=1))
        return self.scores

    @property
    def cluster(self) -> Ints:
        """Each row's number among the tested clusters."""
        return self.task.pair_clusters[self.pair]

    def by_condition(self, values: Floats | Bools) -> Floats:
        """The mean of each condition's rows; NaN if all failed."""
        size = len(self.conditions)
        return ratio(
            np.bincount(self.condition, values, size), np.bincount(self.condition, None, size)
        )

    def reliability(self, judgement: Judgement) -> Iterator[Row]:
        """Rows of the table `reliability`. With several targets, a share is their mean."""
        wrong = self.wrong(judgement)
        is_ok = judgement.status == OK
        shares = {
            "error": error(self.by_condition(self.scores), self.task.regression),
            "ok": self.by_condition(is_ok),
            "missed": self.by_condition(is_ok * wrong),
        }
        if self.task.regression:
            shares["covered"] = self.by_condition(1 - wrong)
        for number, condition in enumerate(self.conditions):
            figures = {name: values[number] for name, values in shares.items()}
            yield {"task": self.task.name, **condition.columns, **figures}

    def observations(self, predicted_scores: Floats) -> pl.DataFrame:
        """The paper's harms, for the measures that need no twin."""
        measures = {
            "q_residual": self.readings.energies.sum(axis=1),
            "t2": self.readings.t2,
            "expected_error": predicted_scores,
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
