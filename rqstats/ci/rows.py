"""What an expectation needs to know of results, beyond their stored rows."""

import numpy as np
import polars as pl

from rqstats.commands.results import Results
from rqstats.core.arrays import Row
from rqstats.stats.intervals import share_interval


def table_of(results: Results, name: str) -> pl.DataFrame | None:
    """The stored table. For `predict`, `reliability` is one row about its new spectra."""
    if name != "reliability" or results.new_predictions is None:
        table: pl.DataFrame | None = getattr(results, name)
        return table
    spectra = results.table("new_predictions").unique("spectrum_id")
    is_ok = (spectra["status"] == "ok").to_numpy().astype(np.float64)
    low, high = share_interval(is_ok, np.ones(len(is_ok)), is_ok.mean())
    row = {
        "task": results.manifest["study"]["tasks"][0]["name"],
        "perturbation": None,
        "alpha": 0.0,
        "ok": is_ok.mean(),
        "conf_low": low,
        "conf_high": high,
        "covered": (results.manifest["validation"] or {}).get("covered"),
        "missed": None,
    }
    return pl.DataFrame([row])


def is_at_chance(row: Row, results: Results) -> bool:
    """Whether the row is of a model that is not shown to beat guessing."""
    manifest = results.manifest
    for name, key in (("comparisons", "protocol"), ("transfers", "setup")):
        if name in manifest:
            hopeless = [
                (facts["task"], facts[key]) for facts in manifest[name] if facts["at_chance"]
            ]
            return (row["task"], row[key]) in hopeless
    return row["task"] in manifest["at_chance"]


def with_least(row: Row, results: Results) -> Row:
    """The row, where a tolerance that was not reached gets `least`: the strongest damage tried."""
    if row.get("status") != "above_range" or row["measure"] or results.performance is None:
        return row
    tried = results.performance.filter(task=row["task"], perturbation=row["perturbation"])
    return row | {"least": tried["strength"].max()}
