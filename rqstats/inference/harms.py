"""From per-spectrum values to observations: oriented changes, averaged within clusters."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from rqstats.core.arrays import Floats
from rqstats.measures.registry import Better


def badness(values: Floats, better: Better) -> Floats:
    """The values, turned so that lower is better."""
    if isinstance(better, str):
        return 0.0 - values if better == "higher" else values
    return np.asarray(np.abs(values - better))


def harm(values: Floats, better: Better) -> Floats:
    """The last axis holds the unperturbed value, then each condition's."""
    bad = badness(values, better)
    return bad[..., 1:] - bad[..., :1]


def crossed(**factors: pl.DataFrame | Sequence[object]) -> pl.DataFrame:
    """Every combination, the last factor changing fastest."""
    frames = [
        levels if isinstance(levels, pl.DataFrame) else pl.DataFrame({name: levels})
        for name, levels in factors.items()
    ]
    table = frames[0]
    for frame in frames[1:]:
        table = table.join(frame, how="cross", maintain_order="left_right")
    return table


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
