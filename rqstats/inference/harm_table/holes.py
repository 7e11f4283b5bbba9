"""Keep the cells that are present. A cell is a cluster and a condition."""

import polars as pl
from scipy.special import bdtrc

from rqstats.core.console import Reporter
from rqstats.core.errors import count, quoted, some
from rqstats.io.frames import crossed

_CONDITION = ["perturbation", "alpha"]
_CELL = ["cluster", *_CONDITION]
_SERIES = ["protocol", "grid", "measure"]


def whole_cells(rows: pl.DataFrame) -> pl.DataFrame:
    """One task's rows, without the cells that lack anything, or the clusters left without a pair.

    A measure that has no value at all in a protocol and grid is just unavailable there.
    """
    valued = rows.drop_nulls("metric_harm").select(_SERIES).unique()
    series = crossed(**{name: rows[name].unique().to_list() for name in _SERIES})
    analyses = series.n_unique(_SERIES[:2])
    cells = (
        rows.drop_nulls("task_harm")
        .group_by("task", *_CELL, "moves_axis")
        .agg(pl.count("metric_harm"), analyses=pl.struct(_SERIES[:2]).n_unique())
        .filter(metric_harm=valued.height, analyses=analyses)
        .filter(pl.n_unique("perturbation").over("cluster") > 1)
        .drop("metric_harm", "analyses")
    )
    cell = [*_CELL, "protocol"]
    whole = crossed(cells=cells, series=series).join(
        rows.select(*_CELL, *_SERIES, "row", "metric_harm"), on=[*_CELL, *_SERIES], how="left"
    )
    return whole.join(rows.group_by(cell).agg(pl.min("task_harm")), on=cell).select(rows.columns)


def scarce_perturbations(kept: pl.DataFrame) -> list[str]:
    """Those that are left in one cluster, which then cannot be held out."""
    return sorted(set(kept.filter(pl.n_unique("cluster").over("perturbation") < 2)["perturbation"]))


def missing_cells(rows: pl.DataFrame, kept: pl.DataFrame, reporter: Reporter) -> pl.DataFrame:
    """List the cells of one task that were left out, and say what that assumes."""
    every = crossed(clusters=rows.select("cluster").unique(), cells=rows[_CONDITION].unique())
    missing = every.join(kept, on=_CELL, how="anti").sort(_CELL)
    about = f"Task {rows['task'][0]!r}"
    if missing.height:
        reporter.warn(
            f"{about}: {missing.height:,} of {count(every.height, 'cell')} are missing or "
            "incomplete, and are left out for all measures; the manifest lists them. This is sound "
            "only if they are missing for reasons unrelated to their harm."
        )
    if gone := sorted(set(rows["perturbation"]) - set(kept["perturbation"])):
        reporter.warn(f"{about}: no cell of {quoted(gone)} is left.")
    for factor in (_CONDITION, ["perturbation"], ["alpha"]):
        levels = every.group_by(factor).len("cells").join(missing.group_by(factor).len(), on=factor)
        crowded = [
            ", ".join(map("{} {!r}".format, factor, level)) + f" ({lost} of {size})"
            for *level, size, lost in levels.sort(factor).rows()
            # Were they missing at random, so many in any one level would be this unlikely.
            if bdtrc(lost - 1, missing.height, size / every.height) * every.n_unique(factor) < 0.01
        ]
        if crowded:
            reporter.warn(
                f"{about}: the missing cells gather in {some(crowded, separator='; ')}. If the "
                "damage is why they are missing, the results are biased. Fill them in, or leave "
                "those conditions out."
            )
            break
    return missing
