"""A task's observations as arrays, and the analyses that its design allows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from rqstats.core import limits
from rqstats.core.arrays import Bools, Floats, Ints
from rqstats.core.console import Reporter
from rqstats.core.errors import InputError, within
from rqstats.core.limits import check_limit
from rqstats.core.names import spelling
from rqstats.core.options import InferenceOptions
from rqstats.schemas.fields import GRIDS, PROTOCOLS
from rqstats.stats.ties import tie_metric_harm, tie_task_harm


class View(NamedTuple):
    """The main analysis, or one of its three controls."""

    grid: str
    scope: str


MAIN = View("native", "all")


@dataclass(frozen=True)
class Design:
    """One task's harms as arrays, with a row for each cluster and a column for each condition."""

    task: str
    clusters: list[str]
    measures: list[str]
    reference: str
    focus: str
    conditions: list[tuple[str, float]]
    moves_axis: Bools
    protocols: list[str]
    views: list[View]
    x: dict[tuple[str, str], Floats]  # by protocol and grid: (measures, clusters, conditions)
    y: dict[str, Floats]  # by protocol: (clusters, conditions)

    @property
    def candidates(self) -> list[str]:
        """The measures other than the reference."""
        return [measure for measure in self.measures if measure != self.reference]

    @property
    def present(self) -> Bools:
        """Which clusters have which conditions."""
        return ~np.isnan(self.y[self.protocols[0]])

    def available(self, protocol: str, grid: str) -> dict[str, Floats]:
        """The harms of the measures that have a value in every cell that is present."""
        harms = zip(self.measures, self.x[protocol, grid], strict=True)
        return {name: x for name, x in harms if not np.isnan(x[self.present]).any()}

    def scope(self, scope: str = "all") -> tuple[Bools, list[str], Ints]:
        """The scope's conditions, its perturbations, and which of them each condition has."""
        kept = ~self.moves_axis if scope == "intensity" else np.ones_like(self.moves_axis)
        names = [name for (name, _), keep in zip(self.conditions, kept, strict=True) if keep]
        perturbations = sorted(set(names))
        return kept, perturbations, np.array([perturbations.index(name) for name in names])


def check_options(observations: pl.DataFrame, options: InferenceOptions) -> None:
    """Refuse options that do not fit this table."""
    tasks = observations.group_by("task").agg(pl.col("measure").unique(), pl.n_unique("cluster"))
    for task, measures, clusters in sorted(tasks.rows()):
        with within(f"task {task!r}"):
            check_measures(measures, options)
            check_limit(clusters * options.draws, limits.DRAWN_CLUSTERS, "draws times clusters")


def check_measures(measures: list[str], options: InferenceOptions) -> None:
    """Refuse a reference or a focus that is not among the measures."""
    wanted = {"reference": options.reference}
    if options.controls and options.focus != InferenceOptions.focus:
        wanted["focus"] = options.focus
    for option, name in wanted.items():
        if spelling(name, measures) not in measures:
            raise InputError(
                f"the {option} measure {name!r} is not among the measures, which are: "
                f"{', '.join(sorted(measures))}. Choose one with --{option}."
            )


def designs(
    observations: pl.DataFrame, options: InferenceOptions, reporter: Reporter
) -> Iterator[Design]:
    """Each task's observations as arrays, with NaN for a cell that has no rows."""
    for (task,), rows in observations.group_by("task", maintain_order=True):
        clusters, measures = (
            rows[name].unique().sort().to_list() for name in ("cluster", "measure")
        )
        cells = rows.select("perturbation", "alpha", "moves_axis").unique().sort(pl.all())
        protocols = [protocol for protocol in PROTOCOLS if protocol in rows["protocol"]]
        grids = [grid for grid in GRIDS if grid in rows["grid"]]
        levels = {"protocol": protocols, "grid": grids, "measure": measures, "cluster": clusters}
        places = rows.join(cells.with_row_index(), on=cells.columns, maintain_order="left").select(
            *(
                pl.col(name).cast(pl.Enum(present)).to_physical()
                for name, present in levels.items()
            ),
            "index",
        )
        x, harms = np.full((2, *map(len, levels.values()), cells.height), np.nan)
        # Adding 0 turns -0.0 into 0.0.
        indices = tuple(column.to_numpy() for column in places)
        x[indices] = rows["metric_harm"].to_numpy() + 0.0
        harms[indices] = rows["task_harm"].to_numpy() + 0.0
        y = harms.min(axis=(1, 2))
        if not options.exact_ties:
            y = np.array([tie_task_harm(harm) for harm in y])
            for index in np.ndindex(x.shape[:3]):
                x[index] = tie_metric_harm(x[index])
        views = (
            _views(task, cells, ~np.isnan(y[0]), grids, reporter) if options.controls else [MAIN]
        )
        yield Design(
            task=task,
            clusters=clusters,
            measures=measures,
            reference=spelling(options.reference, measures),
            focus=spelling(options.focus, measures),
            conditions=cells.select("perturbation", "alpha").rows(),
            moves_axis=cells["moves_axis"].to_numpy(),
            protocols=protocols,
            views=views,
            x={
                (protocol, grid): x[p, g]
                for p, protocol in enumerate(protocols)
                for g, grid in enumerate(grids)
                if (grid, "all") in views
            },
            y=dict(zip(protocols, y, strict=True)),
        )


def has_pair(present: Bools, kind: Ints) -> Bools:
    """The clusters that have conditions of two perturbations."""
    return np.asarray((present @ (kind[:, None] == np.unique(kind))).sum(axis=1) > 1)


def _enough(present: Bools, cells: pl.DataFrame) -> bool:
    """Whether enough cells are present for an analysis."""
    # A held-out curve needs each perturbation in two clusters.
    kind = cells["perturbation"].rank("dense").to_numpy()
    usable = present[has_pair(present, kind)]
    return all(usable[:, kind == number].any(axis=1).sum() > 1 for number in np.unique(kind))


def _views(
    task: str, cells: pl.DataFrame, present: Bools, grids: list[str], reporter: Reporter
) -> list[View]:
    """The main analysis and the controls that the table allows, with a warning for the rest."""
    scopes = ["all"]
    skipped = f"Task {task!r}: the controls with scope 'intensity' are skipped, since"
    if not cells["moves_axis"].any():
        reporter.warn(f"{skipped} no perturbation moves the axis and they would equal scope 'all'.")
    elif cells.filter(~pl.col("moves_axis"))["perturbation"].n_unique() < 2:
        reporter.warn(f"{skipped} they would have under two perturbations.")
    elif not _enough(
        present[:, ~cells["moves_axis"].to_numpy()], cells.filter(~pl.col("moves_axis"))
    ):
        reporter.warn(f"{skipped} too many of their cells are missing.")
    else:
        scopes.append("intensity")
    if "common" not in grids:
        left = "only the native-grid 'intensity' control" if len(scopes) > 1 else "no control"
        reporter.warn(f"Task {task!r} has no rows on the common grid, so {left} can be run.")
    return [View(grid, scope) for grid in grids for scope in scopes]
