"""From per-spectrum values to observations: oriented changes, averaged within clusters."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from rqstats.arrays import Floats
from rqstats.measures.evaluate import Better


def harm(values: Floats, better: Better) -> Floats:
    """The last axis holds the unperturbed value, then each condition's."""
    if not isinstance(better, str):
        values = np.abs(values - better)
    change: Floats = values[..., 1:] - values[..., :1]
    return 0.0 - change if better == "higher" else change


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


def cluster_observations(
    key: Mapping[str, str],
    clusters: Sequence[str],
    conditions: pl.DataFrame,
    metric_harms: Mapping[str, Floats],
    task_harm: Floats,
) -> pl.DataFrame:
    """Harms have a row for each (split, test spectrum) pair, and a column for each condition."""
    names = sorted(set(clusters))
    cluster = pl.Series(clusters).rank("dense").to_numpy() - 1
    order, sizes = np.argsort(cluster, kind="stable"), np.bincount(cluster)

    def means(harms: Floats) -> Floats:
        sums: Floats = np.add.reduceat(harms[order], np.cumsum(sizes) - sizes)
        return (sums / sizes[:, None]).ravel()

    return crossed(measure=list(metric_harms), cluster=names, conditions=conditions).with_columns(
        **{name: pl.lit(value) for name, value in key.items()},
        metric_harm=pl.Series(np.concatenate(list(map(means, metric_harms.values())))).fill_nan(
            None
        ),
        task_harm=np.tile(means(task_harm), len(metric_harms)),
    )
