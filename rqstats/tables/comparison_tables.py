"""One task and protocol of a comparison: its candidates' predictions and values, as tables."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from rqstats.core.arrays import Floats, Ints
from rqstats.core.options import LEVEL, Options
from rqstats.inference.design import Row
from rqstats.inference.families import Families
from rqstats.inference.harms import badness, crossed, observation_rows
from rqstats.inference.rankings import error_columns, excess_columns, ranking_rows, unitless
from rqstats.measures.registry import Measure
from rqstats.stats.best_set import best_sets
from rqstats.stats.errors import cluster_means, error, first_lowest
from rqstats.stats.flips import flip_p_values, holm
from rqstats.study.candidates import Contest
from rqstats.tables.chance import standing
from rqstats.tables.performance import Labelled, condition_key
from rqstats.tasks.task import Predicted

_STRESSED = 5

Chooser = tuple[str, str]  # `task` or a measure; and `all` or `restoring`


@dataclass(frozen=True)
class Judged:
    """Arrays have a column for each candidate, which is NaN if there is nothing to put there."""

    contest: Contest
    protocol: str
    predicted: list[Predicted]
    values: dict[Measure, Floats]  # a row for each of the task's pairs, and then its checks
    stressed: dict[int, list[Labelled]] = field(default_factory=dict)  # by candidate

    @property
    def key(self) -> Row:
        return {"task": self.contest.task.name, "protocol": self.protocol}

    @property
    def names(self) -> list[str]:
        return [one.name for one in self.contest.candidates]

    @cached_property
    def available(self) -> list[int]:
        return [at for at, one in enumerate(self.predicted) if not len(one.failure)]

    @cached_property
    def restoring(self) -> list[int]:
        return [at for at in self.available if self.contest.candidates[at].restores]

    def _scores(self, rows: Ints, field: str) -> Floats:
        scores = np.full((len(rows), len(self.predicted)), np.nan)
        for at in self.available:
            scores[:, at] = self.contest.task.targets.scores(
                rows, getattr(self.predicted[at], field)
            )
        return scores

    def _by_cluster(self, values: Floats) -> Floats:
        task = self.contest.task
        return cluster_means(values[: len(task.pairs[0])], task.tested_clusters[1])

    @cached_property
    def scores(self) -> Floats:
        """L, with a row for each cluster."""
        return self._by_cluster(self._scores(self.contest.task.pairs[1], "test"))

    @cached_property
    def merits(self) -> dict[Chooser, Floats | None]:
        """What each chooser minimises, with a row for each split. No test spectrum is in it."""
        task, (splits, rows) = self.contest.task, self.contest.task.checks
        clusters = np.array(task.clusters)[rows]

        def averaged(values: Floats, among: list[int]) -> Floats | None:
            if set(splits) != set(task.splits) or np.isnan(values[:, among]).any():
                return None
            merits = np.full((len(task.splits), values.shape[1]), np.nan)
            for k in task.splits:
                cluster = np.unique(clusters[splits == k], return_inverse=True)[1]
                merits[k, among] = cluster_means(values[splits == k], cluster).mean(axis=0)[among]
            return merits

        scores = self._scores(rows, "checks")
        found = {("task", "all"): averaged(scores, self.available)}
        if self.contest.twins:
            found["task", "restoring"] = averaged(scores, self.restoring)
        for measure, values in self.values.items():
            own = badness(values[len(task.pairs[0]) :], measure.better)
            found[measure.name, "restoring"] = averaged(own, self.restoring)
        return found

    @property
    def recommended(self) -> int | None:
        merits = self.merits["task", "all"]
        return None if merits is None else int(first_lowest(merits.mean(axis=0)))

    @property
    def regression(self) -> bool:
        return self.contest.task.kind == "regression"

    @property
    def leaders(self) -> list[int]:
        """`none`, and the five candidates made of steps that validate best."""
        merits = self.merits["task", "all"]
        if merits is None:
            return []
        order = np.argsort(merits.mean(axis=0), kind="stable").tolist()
        rivals = [at for at in order if at in self.available[1:]]
        return [0, *[at for at in rivals if not self.contest.candidates[at].spectra][:_STRESSED]]

    @cached_property
    def stressed_scores(self) -> dict[int, Floats]:
        """By candidate: each cluster's mean score over all the stresses."""
        task = self.contest.task
        return {
            at: np.mean([task.cluster_scores(predicted) for _, predicted in stresses], axis=0)
            for at, stresses in self.stressed.items()
        }

    def picks(self, chooser: Chooser) -> list[int]:
        merits = self.merits[chooser]
        return [] if merits is None else list(first_lowest(merits).tolist())

    def _picked(self, chooser: Chooser) -> Any:
        """The test predictions of each split's pick."""
        splits = self.contest.task.pairs[0]
        own = enumerate(self.picks(chooser))
        return np.concatenate([self.predicted[at].test[splits == k] for k, at in own])

    def _scores_of(self, chooser: Chooser) -> Floats:
        task = self.contest.task
        return self._by_cluster(task.targets.scores(task.pairs[1], self._picked(chooser)))

    def rankings(self, families: Families) -> list[Row]:
        keys = [
            self.key
            | {"method": one.name, "steps": self.contest.to_paste(one), "restores": one.restores}
            | {"recommended": at == self.recommended}
            for at, one in enumerate(self.contest.candidates)
        ]
        options, contest = families.options, -unitless(self.scores).T[self.available]
        [best] = best_sets([contest], options.flips, options.seed)
        for at, is_best in zip(self.available, best.tolist(), strict=True):
            keys[at]["in_best_set"] = is_best
        for at, scores in self.stressed_scores.items():
            keys[at]["stressed_error"] = error(scores.mean(), self.regression)
        family = "methods", *self.key.values()
        return list(ranking_rows(keys, self.scores, self.regression, families, family))

    def choices(self) -> Iterator[Row]:
        for name, among in self.merits:
            row = self.key | {"chooser": name, "among": among}
            if picks := self.picks((name, among)):
                own, by_task = self._scores_of((name, among)), self._scores_of(("task", among))
                row |= error_columns(own, self.regression)
                row |= excess_columns("regret", own, by_task, self.regression)
                row["picks"] = " ".join(self.names[at] for at in picks)
            yield row

    def method_scores(self) -> pl.DataFrame:
        table = crossed(
            key=pl.DataFrame([self.key]),
            method=[self.names[at] for at in self.available],
            cluster=self.contest.task.tested_clusters[0],
        )
        return table.with_columns(score=self.scores.T[self.available].ravel())

    def labelled(self, choosers: bool = False) -> list[Labelled]:
        key = {"protocol": self.protocol} | condition_key(self.contest.inputs.damage)
        own = [(key | {"method": self.names[at]}, self.predicted[at].test) for at in self.available]
        wanted = [one for one in self.merits if one != ("task", "restoring") and self.picks(one)]
        return own + [(key | {"chooser": one[0]}, self._picked(one)) for one in wanted if choosers]

    def observations(self, usable: list[int]) -> pl.DataFrame:
        """Methods stand for perturbations, and their candidates' numbers for alphas."""
        own = [self.contest.candidates[at] for at in usable]
        conditions = pl.DataFrame(
            {"perturbation": one.method, "alpha": float(one.number), "moves_axis": False}
            for one in own
        )
        harms = {}
        for measure, values in self.values.items():
            bad = badness(values, measure.better)
            harms[measure.name] = self._by_cluster(bad[:, usable] - bad[:, :1])
        key, y = self.key | {"grid": "native"}, self.scores[:, usable] - self.scores[:, :1]
        return observation_rows(key, self.contest.task.tested_clusters[0], conditions, harms, y)

    def _most_robust(self, options: Options) -> str | None:
        """The leader with the lowest stressed error, if it beats `none` there."""
        stressed = list(self.stressed_scores)
        if stressed[:1] != [0] or len(stressed) < 2:
            return None
        scores = unitless(np.column_stack(list(self.stressed_scores.values())))
        gains = scores[:, :1] - scores[:, 1:]
        best = int(first_lowest(scores[:, 1:].mean(axis=0)))
        p_values = np.ones(len(self.leaders) - 1)  # one that fails under stress keeps its place
        p_values[: gains.shape[1]] = flip_p_values(gains, options.flips, options.seed)
        beats_none = gains[:, best].sum() > 0 and holm(p_values)[best] < LEVEL
        return self.names[stressed[1 + best]] if beats_none else None

    def _choice(self, options: Options) -> Row:
        """What choosing by the task gains, and what is to be said of the recommended candidate."""
        if self.recommended is None:
            return {"gain": None}
        scores = np.column_stack([self.scores[:, 0], self._scores_of(("task", "all"))])
        gain = excess_columns("estimate", scores[:, 0], scores[:, 1], self.regression)
        gains = -np.diff(unitless(scores))
        gain["p_value"] = float(flip_p_values(gains, options.flips, options.seed)[0])
        candidate = self.contest.candidates[self.recommended]
        settings = Counter(self.predicted[self.recommended].setting.tolist())
        return {
            "gain": gain,
            "setting": settings.most_common(1)[0][0],
            "at_ends": candidate.at_ends,
            "may_be_pretrained": candidate.may_be_pretrained,
        }

    def facts(self, options: Options) -> Row:
        """What the answer and the figures need beyond the tables."""
        if self.recommended is None:
            predicted = self.predicted[first_lowest(self.scores.mean(axis=0))].test
        else:
            predicted = self._picked(("task", "all"))
        means = {one.name: self._by_cluster(own).mean(axis=0) for one, own in self.values.items()}
        failures = zip(self.names, self.predicted, strict=True)
        return self.key | {
            **self._choice(options),
            **standing(self.contest.task, predicted),
            "most_robust": self._most_robust(options),
            "unavailable": {
                name: str(one.failure[0]) for name, one in failures if len(one.failure)
            },
            "picks": {
                name: [self.names[at] for at in self.picks((name, among))]
                for name, among in reversed(self.merits)
            },
            "measure_means": {
                name: {self.names[at]: own[at] for at in self.restoring if not np.isnan(own[at])}
                for name, own in means.items()
            },
        }
