"""The tables of a run's stages. The large ones come a part at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from rqstats.arrays import Floats
from rqstats.io.spectra_table import spectra_frame
from rqstats.perturbations.conditions import Conditions
from rqstats.schemas.tables import checked, dtypes, from_rows
from rqstats.study.harms import cluster_observations, crossed, harm
from rqstats.study.prepare import Study
from rqstats.study.scoring import Scores
from rqstats.tasks.task import Task

_ROWS_A_PART = 2**18
_POINTS_A_PART = 2**22


def condition_frame(conditions: Conditions) -> pl.DataFrame:
    rows = [(one.name, alpha, one.moves_axis) for one, alpha in conditions]
    return pl.DataFrame(rows, schema=["perturbation", "alpha", "moves_axis"], orient="row")


@dataclass(frozen=True)
class Stages:
    study: Study
    values: dict[tuple[str, str], Floats]  # by task and grid
    scores: dict[str, Scores]

    def _grids(self, task: Task) -> Iterator[tuple[str, Floats]]:
        return ((grid, values) for (name, grid), values in self.values.items() if name == task.name)

    def observations(self) -> Iterator[pl.DataFrame]:
        conditions = condition_frame(self.study.conditions)
        for task in self.study.tasks:
            spectrum = task.pairs[1]
            clusters, tested = (
                [task.clusters[at] for at in spectrum],
                task.tested.searchsorted(spectrum),
            )
            for grid, values in self._grids(task):
                x = {
                    measure.name: harm(own[tested], measure.better)
                    for measure, own in zip(self.study.measures, values, strict=True)
                }
                for protocol in task.protocols:
                    key = {"task": task.name, "protocol": protocol, "grid": grid}
                    y = harm(self.scores[task.name].of(protocol), "lower")
                    yield cluster_observations(key, clusters, conditions, x, y)

    def metrics(self) -> Iterator[pl.DataFrame]:
        measures, conditions = self.study.measures, condition_frame(self.study.conditions)
        size = max(1, _ROWS_A_PART // (len(measures) * conditions.height))
        for task in self.study.tasks:
            for grid, values in self._grids(task):
                for at in range(0, len(task.tested), size):
                    part = values[:, at : at + size]
                    harms = [harm(own, one.better) for one, own in zip(measures, part, strict=True)]
                    table = crossed(
                        task=[task.name],
                        grid=[grid],
                        spectrum_id=[task.spectra.ids[row] for row in task.tested[at : at + size]],
                        conditions=conditions.drop("moves_axis"),
                        measure=[one.name for one in measures],
                    )
                    yield table.with_columns(
                        value=np.stack(list(part[:, :, 1:]), axis=2).ravel(),
                        metric_harm=np.stack(harms, axis=2).ravel(),
                    ).fill_nan(None)

    def outcomes(self) -> Iterator[pl.DataFrame]:
        conditions = condition_frame(self.study.conditions).drop("moves_axis")
        size = max(1, _ROWS_A_PART // conditions.height)
        for task in self.study.tasks:
            ids = [task.spectra.ids[at] for at in task.pairs[1]]
            pairs = pl.DataFrame({"split": task.pairs[0], "spectrum_id": ids})
            for protocol in task.protocols:
                scores = self.scores[task.name].of(protocol)
                for at in range(0, pairs.height, size):
                    part = scores[at : at + size]
                    yield crossed(
                        task=[task.name],
                        protocol=[protocol],
                        pairs=pairs[at : at + size],
                        conditions=conditions,
                    ).with_columns(score=part[:, 1:].ravel(), task_harm=harm(part, "lower").ravel())

    def fits(self) -> pl.DataFrame:
        rows: list[dict[str, Any]] = []
        for task in self.study.tasks:
            scores = self.scores[task.name]
            fitted: list[tuple[str, tuple[Any, float], Any]] = [
                ("fixed", (None, 0.0), scores.unperturbed)
            ]
            for label, scored in zip(
                self.study.conditions.labels(), scores.perturbed.get("adapted", ()), strict=False
            ):
                fitted.append(("adapted", label, scored))
            rows += [
                {"task": task.name, "protocol": protocol, "split": split}
                | {"perturbation": perturbation, "alpha": alpha}
                | {
                    key: scored[key][split].item()
                    for key in ("setting", "validation_score", "test_score")
                }
                for protocol, (perturbation, alpha), scored in fitted
                for split in range(len(task.roles))
            ]
        return from_rows("fits", rows)

    def example_spectra(self) -> pl.DataFrame:
        """Each task's first tested spectrum, at the largest alpha."""
        strongest = replace(self.study.conditions, alphas=self.study.conditions.alphas[-1:])
        parts = []
        for task in self.study.tasks:
            clean = task.spectra[task.tested[0]]
            labels, spectra = [(None, 0.0), *strongest.labels()], [clean, *strongest.apply(clean)]
            for (name, alpha), one in zip(labels, spectra, strict=True):
                columns = [task.name, one.id, name, alpha, one.wavenumber, one.intensity]
                schema = dtypes("example_spectra")
                parts.append(pl.DataFrame(dict(zip(schema, columns, strict=True)), schema=schema))
        return checked("example_spectra", pl.concat(parts))

    def perturbed(self) -> Iterator[pl.DataFrame]:
        conditions, seen = self.study.conditions, set()
        labels = condition_frame(conditions).drop("moves_axis")
        for task in self.study.tasks:
            rows = [at for at, one in enumerate(task.spectra.ids) if one not in seen]
            seen.update(task.spectra.ids)
            size = max(1, _POINTS_A_PART // (len(conditions) * max(map(len, task.spectra.axes))))
            for at in range(0, len(rows), size):
                part = [
                    one
                    for row in rows[at : at + size]
                    for one in conditions.apply(task.spectra[row])
                ]
                frame = spectra_frame(
                    [one.id for one in part],
                    [one.wavenumber for one in part],
                    [one.intensity for one in part],
                )
                table = frame.hstack(pl.concat([labels] * (len(part) // len(conditions))))
                yield table.select(list(dtypes("perturbed")))
