"""One task's predictions and measure values as tables. The large ones come a part at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
import polars as pl

from rqstats.core.arrays import Floats
from rqstats.core.names import TUNED, TUNED_UNSEEN
from rqstats.inference.harms import crossed, harm, observation_rows
from rqstats.measures.registry import Measure
from rqstats.perturbations.damage import Condition
from rqstats.schemas.tables import from_rows
from rqstats.stats.errors import cluster_means
from rqstats.stats.tuning import fit_weights, held_out
from rqstats.study.predictions import Predictions, pair_frame
from rqstats.tables.performance import Labelled, condition_key, prediction_parts
from rqstats.tasks.task import Task

_ROWS_A_PART = 2**18


def condition_frame(conditions: list[Condition]) -> pl.DataFrame:
    return pl.DataFrame([one.key for one in conditions], ["perturbation", "alpha"], orient="row")


class Tuning(NamedTuple):
    weights: Floats  # from all clusters
    harms: dict[str, Floats]


@dataclass(frozen=True)
class Stages:
    """Along the conditions, `predictions` and `values` have the clean spectra first."""

    task: Task
    conditions: list[Condition]
    measures: list[Measure]
    predictions: Predictions
    values: dict[str, Floats]  # by grid: (measures, tested spectra, 1 + conditions)
    energies: Floats | None  # to tune a measure: (tested spectra, conditions, bands)
    searched: int = 0  # the last conditions only serve the search for tolerances

    def with_weaker(self, weaker: "Stages") -> "Stages":
        """These stages in the protocol of `weaker`, with its conditions at the end."""
        native = np.concatenate([self.values["native"], weaker.values["native"][..., 1:]], axis=2)
        energies = [stages.energies for stages in (self, weaker) if stages.energies is not None]
        return replace(
            weaker,
            conditions=self.conditions + weaker.conditions,
            predictions={
                protocol: self.predictions[protocol] + predictions[1:]
                for protocol, predictions in weaker.predictions.items()
            },
            values={"native": native},
            energies=np.concatenate(energies, axis=1) if energies else None,
            searched=self.searched + len(weaker.conditions),
        )

    def scores(self, protocol: str) -> Floats:
        """Of shape (pairs, 1 + conditions)."""
        return np.column_stack([self.task.scores(one) for one in self.predictions[protocol]])

    def cluster_scores(self, protocol: str) -> Floats:
        return cluster_means(self.scores(protocol), self.task.tested_clusters[1])

    def cluster_means(self, values: Floats) -> Floats:
        """From a row for each tested spectrum. One that is tested twice counts twice."""
        task = self.task
        return cluster_means(
            values[task.tested.searchsorted(task.pairs[1])], task.tested_clusters[1]
        )

    def task_harm(self, protocol: str) -> Floats:
        return cluster_means(harm(self.scores(protocol), "lower"), self.task.tested_clusters[1])

    def metric_harms(self, protocol: str, grid: str = "native") -> dict[str, Floats]:
        """By measure, of shape (clusters, conditions)."""
        return self._harms[grid] | (self.tuning[protocol].harms if self.tuning else {})

    @cached_property
    def _harms(self) -> dict[str, dict[str, Floats]]:
        """By grid, for the measures that are the same in every protocol."""
        return {
            grid: {
                one.name: self.cluster_means(harm(own, one.better))
                for one, own in zip(self.measures, values, strict=True)
            }
            for grid, values in self.values.items()
        }

    @cached_property
    def tuning(self) -> dict[str, Tuning]:
        """By protocol, if the run tunes."""
        if self.energies is None:
            return {}
        energies, tuned = self.cluster_means(self.energies), {}
        kind = np.unique([one.perturbation.name for one in self.conditions], return_inverse=True)[1]
        listed = np.arange(len(kind)) < len(kind) - self.searched
        for protocol in self.predictions:
            y = self.task_harm(protocol)
            harms = dict(
                zip((TUNED, TUNED_UNSEEN), held_out(energies, y, kind, listed), strict=True)
            )
            for x in harms.values():
                if np.isnan(x).any():  # weights that are missing in one fold are so in all
                    x[:] = np.nan
            tuned[protocol] = Tuning(fit_weights(energies[:, listed], y[:, listed]), harms)
        return tuned

    def observations(self) -> Iterator[pl.DataFrame]:
        moves_axis = pl.Series([one.perturbation.moves_axis for one in self.conditions])
        conditions = condition_frame(self.conditions).with_columns(moves_axis=moves_axis)
        for grid, protocol in product(self.values, self.task.protocols):
            key = {"task": self.task.name, "protocol": protocol, "grid": grid}
            x, y = self.metric_harms(protocol, grid), self.task_harm(protocol)
            yield observation_rows(key, self.task.tested_clusters[0], conditions, x, y)

    def labelled(self) -> list[Labelled]:
        """The clean spectra's predictions count once, as `fixed`."""
        clean = self.predictions[self.task.protocols[0]][0]
        return [({"protocol": "fixed"} | condition_key(None), clean.test)] + [
            ({"protocol": protocol} | condition_key(damage), one.test)
            for protocol, own in self.predictions.items()
            for damage, one in zip(self.conditions, own[1:], strict=True)
        ]

    def test_predictions(self) -> Iterator[pl.DataFrame]:
        return prediction_parts(self.task, self.labelled())

    def metrics(self) -> Iterator[pl.DataFrame]:
        task, measures, conditions = self.task, self.measures, condition_frame(self.conditions)
        size = max(1, _ROWS_A_PART // (len(measures) * conditions.height))
        for grid, values in self.values.items():
            for at in range(0, len(task.tested), size):
                part = values[:, at : at + size]
                harms = [harm(own, one.better) for one, own in zip(measures, part, strict=True)]
                table = crossed(
                    task=[task.name],
                    grid=[grid],
                    spectrum_id=[task.spectra.ids[row] for row in task.tested[at : at + size]],
                    conditions=conditions,
                    measure=[one.name for one in measures],
                )
                yield table.with_columns(
                    value=np.stack(list(part[:, :, 1:]), axis=2).ravel(),
                    metric_harm=np.stack(harms, axis=2).ravel(),
                ).fill_nan(None)

    def outcomes(self) -> Iterator[pl.DataFrame]:
        conditions, pairs = condition_frame(self.conditions), pair_frame(self.task)
        size = max(1, _ROWS_A_PART // conditions.height)
        for protocol in self.task.protocols:
            scores = self.scores(protocol)
            for at in range(0, pairs.height, size):
                part = scores[at : at + size]
                yield crossed(
                    task=[self.task.name],
                    protocol=[protocol],
                    pairs=pairs[at : at + size],
                    conditions=conditions,
                ).with_columns(score=part[:, 1:].ravel(), task_harm=harm(part, "lower").ravel())

    def fits(self) -> Iterator[pl.DataFrame]:
        task, (splits, rows) = self.task, self.task.pairs
        keys = [("fixed", None, 0.0), *(("adapted", *one.key) for one in self.conditions)]
        fitted = self.predictions.get("adapted") or self.predictions["fixed"][:1]
        yield from_rows(
            "fits",
            (
                {"task": task.name, "protocol": protocol, "split": k}
                | {"perturbation": perturbation, "alpha": alpha}
                | {"setting": str(one.setting[k]), "validation_score": one.validation_score[k]}
                | {"test_score": task.targets.criterion(rows[splits == k], one.test[splits == k])}
                for (protocol, perturbation, alpha), one in zip(keys, fitted, strict=False)
                for k in task.splits
            ),
        )
