"""One task's predictions and measure values in a run, as tables. Large ones come in parts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
import polars as pl

from rqstats.core.arrays import Floats
from rqstats.core.names import TUNED, TUNED_UNSEEN
from rqstats.io.frames import crossed
from rqstats.measures.registry import Measure
from rqstats.perturbations.conditions import CLEAN, Condition
from rqstats.perturbations.damage import Damage
from rqstats.schemas.tables import from_rows
from rqstats.stats.errors import cluster_means
from rqstats.stats.tuning import fit_weights, held_out
from rqstats.study.predictions import Predictions, pair_frame
from rqstats.tables.harms import damage_frame, harm, observation_rows
from rqstats.tables.performance import Labelled, fit_rows
from rqstats.tasks.task import Task

_ROWS_A_PART = 2**18


class Tuning(NamedTuple):
    """The tuned weights, and the held-out harms of `tuned` and `tuned_unseen`."""

    weights: Floats  # from all clusters
    harms: dict[str, Floats]


@dataclass(frozen=True)
class RunScores:
    """One task's predictions and values: for the clean spectra first, then each damage."""

    task: Task
    damages: list[Damage]
    measures: list[Measure]
    predictions: Predictions
    values: dict[str, Floats]  # by grid: (measures, tested spectra, 1 + damages)
    energies: Floats | None  # to tune a measure: (tested spectra, damages, bands)
    searched: int = 0  # the last damages only serve the search for tolerances

    @property
    def weaker(self) -> list[Damage]:
        """The damages that were added in the search for tolerances."""
        return self.damages[len(self.damages) - self.searched :]

    def with_weaker(self, damages: list[Damage], predictions: Predictions) -> "RunScores":
        """In the protocol of these predictions, with the damages at the end, as yet unmeasured."""
        return replace(
            self,
            damages=self.damages + damages,
            predictions={
                protocol: self.predictions[protocol] + by_condition[1:]
                for protocol, by_condition in predictions.items()
            },
            searched=self.searched + len(damages),
        )

    def with_values(
        self, places: list[int], values: dict[str, Floats], energies: Floats | None
    ) -> "RunScores":
        """With the measures of the weaker damages, which are at these places among some others."""
        native = np.concatenate([self.values["native"], values["native"][..., 1:][..., places]], 2)
        if self.energies is not None and energies is not None:
            energies = np.concatenate([self.energies, energies[:, places]], axis=1)
        return replace(self, values={"native": native}, energies=energies)

    @property
    def clean(self) -> Floats:
        """The test predictions of the clean spectra, which are the same in both protocols."""
        return np.asarray(next(iter(self.predictions.values()))[0].test)

    def scores(self, protocol: str) -> Floats:
        """Each pair's score, of shape (pairs, 1 + damages)."""
        predictions = self.predictions[protocol]
        return np.column_stack([self.task.scores(predicted.test) for predicted in predictions])

    def cluster_scores(self, protocol: str) -> Floats:
        """Each cluster's mean score, of shape (clusters, 1 + damages)."""
        return cluster_means(self.scores(protocol), self.task.pair_clusters)

    def task_harm(self, protocol: str) -> Floats:
        """Each cluster's mean rise in score, of shape (clusters, damages)."""
        return cluster_means(harm(self.scores(protocol), "lower"), self.task.pair_clusters)

    def metric_harms(self, protocol: str, grid: str = "native") -> dict[str, Floats]:
        """Each measure's mean harm, of shape (clusters, damages)."""
        return self._harms[grid] | (self.tuning[protocol].harms if self.tuning else {})

    def _by_cluster(self, values: Floats) -> Floats:
        """Each cluster's mean, from a row for each tested spectrum, once for each test."""
        task = self.task
        return cluster_means(values[task.tested.searchsorted(task.pairs.row)], task.pair_clusters)

    @cached_property
    def _harms(self) -> dict[str, dict[str, Floats]]:
        """The harms by grid, of the measures that are the same in every protocol."""
        return {
            grid: {
                measure.name: self._by_cluster(harm(values, measure.better))
                for measure, values in zip(self.measures, by_measure, strict=True)
            }
            for grid, by_measure in self.values.items()
        }

    @cached_property
    def tuning(self) -> dict[str, Tuning]:
        """Each protocol's tuned measure; none unless the run tunes."""
        if self.energies is None:
            return {}
        energies = self._by_cluster(self.energies)
        names = [damage.perturbation.name for damage in self.damages]
        kind = np.unique(names, return_inverse=True)[1]
        listed = np.arange(len(kind)) < len(kind) - self.searched
        tuned = {}
        for protocol in self.predictions:
            y = self.task_harm(protocol)
            harms = held_out(energies, y, kind, listed)
            for x in harms:
                if np.isnan(x).any():  # weights that are missing in one fold are so in all
                    x[:] = np.nan
            weights = fit_weights(energies[:, listed], y[:, listed])
            tuned[protocol] = Tuning(weights, dict(zip((TUNED, TUNED_UNSEEN), harms, strict=True)))
        return tuned

    def observations(self) -> Iterator[pl.DataFrame]:
        """Its parts of the table `observations`."""
        conditions = damage_frame(self.damages, moves_axis=True)
        for grid, protocol in product(self.values, self.task.protocols):
            key = {"task": self.task.name, "protocol": protocol, "grid": grid}
            x = self.metric_harms(protocol, grid)
            y = self.task_harm(protocol)
            yield observation_rows(key, self.task.tested_clusters, conditions, x, y)

    def labelled(self) -> list[Labelled]:
        """Each set of test predictions. The clean spectra's count once, as `fixed`."""
        return [({"protocol": "fixed"} | CLEAN.columns, self.clean)] + [
            ({"protocol": protocol} | Condition(damage).columns, predicted.test)
            for protocol, predictions in self.predictions.items()
            for damage, predicted in zip(self.damages, predictions[1:], strict=True)
        ]

    def metrics(self) -> Iterator[pl.DataFrame]:
        """Its parts of the table `metrics`."""
        task = self.task
        conditions = damage_frame(self.damages)
        size = max(1, _ROWS_A_PART // (len(self.measures) * conditions.height))
        for (grid, values), start in product(self.values.items(), range(0, len(task.tested), size)):
            part = values[:, start : start + size]
            harms = map(harm, part, (measure.better for measure in self.measures))
            table = crossed(
                task=[task.name],
                grid=[grid],
                spectrum_id=[task.spectra.ids[row] for row in task.tested[start : start + size]],
                conditions=conditions,
                measure=[measure.name for measure in self.measures],
            )
            yield table.with_columns(
                value=np.stack(list(part[:, :, 1:]), axis=2).ravel(),
                metric_harm=np.stack(list(harms), axis=2).ravel(),
            ).fill_nan(None)

    def outcomes(self) -> Iterator[pl.DataFrame]:
        """Its parts of the table `outcomes`."""
        conditions = damage_frame(self.damages)
        pairs = pair_frame(self.task)
        size = max(1, _ROWS_A_PART // conditions.height)
        for protocol in self.task.protocols:
            scores = self.scores(protocol)
            for start in range(0, pairs.height, size):
                part = scores[start : start + size]
                yield crossed(
                    task=[self.task.name],
                    protocol=[protocol],
                    pairs=pairs[start : start + size],
                    conditions=conditions,
                ).with_columns(score=part[:, 1:].ravel(), task_harm=harm(part, "lower").ravel())

    def fits(self) -> Iterator[pl.DataFrame]:
        """Its part of the table `fits`: the clean fit, and when adapted each damage's."""
        clean, *adapted = self.predictions.get("adapted") or self.predictions["fixed"][:1]
        rows = list(fit_rows(self.task, {"protocol": "fixed"} | CLEAN.columns, clean))
        for damage, predicted in zip(self.damages, adapted, strict=False):
            key = {"protocol": "adapted"} | Condition(damage).columns
            rows += fit_rows(self.task, key, predicted)
        yield from_rows("fits", rows)
