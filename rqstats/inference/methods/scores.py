"""One task and protocol of a comparison: its candidates' predictions and values, as tables."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from rqstats.core.arrays import Floats, Ints, Row
from rqstats.engine.predicting import Predicted
from rqstats.inference.methods.candidates import Comparison
from rqstats.io.frames import crossed
from rqstats.measures.registry import Measure
from rqstats.stats.best_set import best_sets
from rqstats.stats.errors import cluster_means, error, first_lowest
from rqstats.tables import choosing
from rqstats.tables.families import Families
from rqstats.tables.harms import badness, observation_rows
from rqstats.tables.performance import Labelled
from rqstats.tables.rankings import error_columns, excess_columns, ranking_rows, unitless
from rqstats.tasks.task import Task

_STRESSED = 5


class Chooser(NamedTuple):
    """What picks a candidate in each split, and among which."""

    name: str  # `task`, or a measure's
    among: str  # `all` or `restoring`


BY_TASK = Chooser("task", "all")


@dataclass(frozen=True)
class ComparisonScores:
    """One protocol's candidates, by number. Arrays have a column for each, or NaN."""

    comparison: Comparison
    protocol: str
    predicted: list[Predicted]
    values: dict[Measure, Floats]  # a row for each of the task's pairs, and then its checks
    stressed: dict[int, list[Labelled]] = field(default_factory=dict)

    @property
    def task(self) -> Task:
        return self.comparison.task

    @property
    def key(self) -> Row:
        """The columns that name it in the tables."""
        return {"task": self.task.name, "protocol": self.protocol}

    @cached_property
    def names(self) -> list[str]:
        """The candidates' names."""
        return [candidate.name for candidate in self.comparison.candidates]

    @cached_property
    def available(self) -> list[int]:
        """The candidates that gave predictions."""
        return [number for number, outcome in enumerate(self.predicted) if not len(outcome.failure)]

    @cached_property
    def restoring(self) -> list[int]:
        """The available candidates that keep the spectrum's own scale."""
        return [number for number in self.available if self.comparison.candidates[number].restores]

    def by_cluster(self, values: Floats) -> Floats:
        """The clusters' means, from the rows that belong to the task's pairs."""
        return cluster_means(values[: len(self.task.pairs.row)], self.task.pair_clusters)

    @cached_property
    def scores(self) -> Floats:
        """Each cluster's mean test score."""
        scores = np.full((len(self.task.tested_clusters), len(self.predicted)), np.nan)
        for number in self.available:
            scores[:, number] = self.task.cluster_scores(self.predicted[number].test)
        return scores

    @cached_property
    def merits(self) -> dict[Chooser, Floats | None]:
        """What each chooser minimises, with a row for each split. No test spectrum is in it."""
        task = self.task
        scores = np.full((len(task.checks.row), len(self.predicted)), np.nan)
        for number in self.available:
            scores[:, number] = task.targets.scores(task.checks.row, self.predicted[number].checks)
        by_chooser = {BY_TASK: choosing.merits(task, scores, self.available)}
        if self.comparison.twins:
            by_chooser[Chooser("task", "restoring")] = choosing.merits(task, scores, self.restoring)
        for measure, values in self.values.items():
            checked = badness(values[len(task.pairs.row) :], measure.better)
            by_chooser[Chooser(measure.name, "restoring")] = choosing.merits(
                task, checked, self.restoring
            )
        return by_chooser

    @property
    def recommended(self) -> int | None:
        """The candidate that validates best over all splits; None if there is no choice."""
        merit = self.merits[BY_TASK]
        return None if merit is None else int(first_lowest(merit.mean(axis=0)))

    @property
    def leaders(self) -> list[int]:
        """`none`, and the five candidates made of steps that validate best."""
        merit = self.merits[BY_TASK]
        if merit is None:
            return []
        rivals = [
            number
            for number in np.argsort(merit.mean(axis=0), kind="stable").tolist()
            if number in self.available[1:] and self.names[number] not in self.comparison.files
        ]
        return [0, *rivals[:_STRESSED]]

    @cached_property
    def stressed_scores(self) -> dict[int, Floats]:
        """By candidate: each cluster's mean score over all the stresses."""
        return {
            number: np.mean([self.task.cluster_scores(predicted) for _, predicted in sets], axis=0)
            for number, sets in self.stressed.items()
        }

    def picks(self, chooser: Chooser) -> list[int]:
        """The candidate that it picks in each split; none if it cannot choose."""
        merit = self.merits[chooser]
        return [] if merit is None else list(first_lowest(merit).tolist())

    def picked(self, chooser: Chooser) -> Floats | Ints:
        """The test predictions of each split's pick."""
        tests = [predicted.test for predicted in self.predicted]
        return choosing.picked(self.task, tests, self.picks(chooser))

    def rankings(self, families: Families) -> list[Row]:
        """Rows of the table `rankings`, whose tests `families` fills in."""
        keys = [
            self.key
            | {"method": candidate.name, "steps": self.comparison.to_paste(candidate)}
            | {"restores": candidate.restores, "recommended": number == self.recommended}
            for number, candidate in enumerate(self.comparison.candidates)
        ]
        contest = -unitless(self.scores).T[self.available]
        [best] = best_sets([contest], families.options.flips, families.options.seed)
        for number, is_best in zip(self.available, best.tolist(), strict=True):
            keys[number]["in_best_set"] = is_best
        for number, scores in self.stressed_scores.items():
            keys[number]["stressed_error"] = error(scores.mean(), self.task.regression)
        family = "methods", *self.key.values()
        return list(ranking_rows(keys, self.scores, self.task.regression, families, family))

    def choices(self) -> Iterator[Row]:
        """Rows of the table `choices`."""
        for chooser in self.merits:
            row = self.key | {"chooser": chooser.name, "among": chooser.among}
            if picks := self.picks(chooser):
                scores = self.task.cluster_scores(self.picked(chooser))
                by_task = self.task.cluster_scores(self.picked(chooser._replace(name="task")))
                row |= error_columns(scores, self.task.regression)
                row |= excess_columns("regret", scores, by_task, self.task.regression)
                row["picks"] = " ".join(self.names[number] for number in picks)
            yield row

    def method_scores(self) -> pl.DataFrame:
        """Its rows of the table `method_scores`."""
        table = crossed(
            key=pl.DataFrame([self.key]),
            method=[self.names[number] for number in self.available],
            cluster=self.task.tested_clusters,
        )
        return table.with_columns(score=self.scores.T[self.available].ravel())

    def labelled(self, choosers: bool = False) -> list[Labelled]:
        """Each available candidate's test predictions, and perhaps each chooser's."""
        key = {"protocol": self.protocol} | self.comparison.inputs.columns
        sets = [
            (key | {"method": self.names[number]}, self.predicted[number].test)
            for number in self.available
        ]
        for chooser in self.merits if choosers else ():
            if chooser != ("task", "restoring") and self.picks(chooser):
                sets.append((key | {"chooser": chooser.name}, self.picked(chooser)))
        return sets

    def observations(self, usable: list[int]) -> pl.DataFrame:
        """Its rows of the table `observations`, for the `usable` candidates."""
        # Methods stand for perturbations, and their candidates' numbers for alphas.
        conditions = pl.DataFrame(
            {
                "perturbation": candidate.method,
                "alpha": float(candidate.number),
                "moves_axis": False,
            }
            for candidate in (self.comparison.candidates[number] for number in usable)
        )
        x = {}
        for measure, values in self.values.items():
            bad = badness(values, measure.better)
            x[measure.name] = self.by_cluster(bad[:, usable] - bad[:, :1])
        y = self.scores[:, usable] - self.scores[:, :1]
        key = self.key | {"grid": "native"}
        return observation_rows(key, self.task.tested_clusters, conditions, x, y)


def method_observations(by_protocol: list[ComparisonScores]) -> list[pl.DataFrame]:
    """One task's rows of the table `observations`, a part for each protocol."""
    # The paper's question needs twins, and two restoring methods besides `none`.
    first = by_protocol[0]
    usable = [
        number
        for number in first.restoring[1:]
        if all(number in scores.restoring for scores in by_protocol)
    ]
    methods = {first.comparison.candidates[number].method for number in usable}
    if not first.values or len(methods) < 2:
        return []
    return [scores.observations(usable) for scores in by_protocol]
