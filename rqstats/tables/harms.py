"""From per-spectrum values to observations: oriented changes, averaged within clusters."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from rqstats.core.arrays import Floats
from rqstats.io.frames import crossed
from rqstats.measures.registry import Better
from rqstats.perturbations.damage import Damage
from rqstats.schemas.fields import GRIDS, PROTOCOLS
from rqstats.schemas.tables import checked, dtypes


def badness(values: Floats, better: Better) -> Floats:
    """The values, turned so that lower is better."""
    if isinstance(better, str):
        return 0.0 - values if better == "higher" else values
    return np.asarray(np.abs(values - better))


def harm(values: Floats, better: Better) -> Floats:
    """The last axis holds the unperturbed value, then each condition's."""
    bad = badness(values, better)
    return bad[..., 1:] - bad[..., :1]


def observation_rows(
    key: Mapping[str, str],
    clusters: Sequence[str],
    conditions: pl.DataFrame,
    metric_harms: Mapping[str, Floats],
    task_harm: Floats,
) -> pl.DataFrame:
    """Harms have a row for each cluster, and a column for each condition."""
    return crossed(
        measure=list(metric_harms), cluster=clusters, conditions=conditions
    ).with_columns(
        **{name: pl.lit(value) for name, value in key.items()},
        metric_harm=pl.Series(np.ravel(list(metric_harms.values()))).fill_nan(None),
        task_harm=np.tile(task_harm.ravel(), len(metric_harms)),
    )


def finished_observations(rows: pl.DataFrame) -> pl.DataFrame:
    """The table's columns, in its one row order, checked."""

    def rank(name: str) -> pl.Expr:  # numbers sort several times as fast as text
        return pl.col(name).cast(pl.Enum(rows[name].unique().sort())).to_physical()

    order = [rank("task"), pl.col("protocol") != PROTOCOLS[0], pl.col("grid") != GRIDS[0]]
    order += [rank("cluster"), rank("perturbation"), pl.col("alpha"), rank("measure")]
    return checked("observations", rows.select(list(dtypes("observations"))).sort(order))


def damage_frame(damages: Sequence[Damage], moves_axis: bool = False) -> pl.DataFrame:
    """The columns `perturbation` and `alpha`, and perhaps `moves_axis`."""
    rows = [(*damage.key, damage.perturbation.moves_axis) for damage in damages]
    frame = pl.DataFrame(rows, ["perturbation", "alpha", "moves_axis"], orient="row")
    return frame if moves_axis else frame.drop("moves_axis")
