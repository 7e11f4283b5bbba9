"""The real studies that the benchmarks of kept models measure on."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from rqstats.io.spectra_table import spectra_frame

DATA = Path(os.environ.get("RQSTATS_DATA", Path(__file__).parents[2] / "shared")) / "data"
TARGETS = {
    "sugar": ["sucrose", "fructose", "maltose", "glucose"],
    "bioprocess": ["glucose", "acetate", "mgso4"],
    "salmon": ["fat"],
    "corn": ["moisture", "oil", "protein", "starch"],
}


def with_setups(name: str) -> pl.DataFrame:
    """With the columns `sample`, `instrument` and `fold`, which is dealt in turn."""
    spectra = pl.read_parquet(DATA / name / "spectra.parquet")
    if name == "sugar":
        long = pl.read_parquet(DATA / name / "long_exposure.parquet")
        both = [
            spectra.with_columns(instrument=pl.lit("0.5 s")),
            long.with_columns(instrument=pl.lit("5 s")),
        ]
        spectra = pl.concat(both, how="diagonal_relaxed").rename({"well": "sample"})
    spectra = spectra.rename({"setup": "instrument"}, strict=False)
    return spectra.with_columns(fold=(pl.col("sample").rank("dense") - 1) % 5)


def thinned(name: str) -> pl.DataFrame:
    """About eight spectra of a sample in each setup, without sugar's two cosmic rays."""
    place = pl.int_range(pl.len()).over("sample", "instrument")
    size = pl.len().over("sample", "instrument")
    has_ray = pl.col("spectrum_id").str.contains(
        "s005-a05-p03-r05-m01-rep04|s022-b10-p01-r04-m01-rep01"
    )
    return with_setups(name).filter(place % (size // 8).clip(1) == 0, ~has_ray)


def minerals() -> pl.DataFrame:
    """The raw spectra, from 200 to 1800 cm-1 in steps of 2."""
    table = pl.read_parquet(DATA / "rruff/spectra.parquet")
    grid = np.arange(200.0, 1801, 2)
    pairs = zip(table["wavenumber"], table["intensity"], strict=True)
    x = [np.interp(grid, axis.to_numpy(), values.to_numpy()) for axis, values in pairs]
    return spectra_frame(list(table["spectrum_id"]), [grid] * len(x), x).hstack(
        table["mineral", "group"]
    )


def regression(name: str, spectra: pl.DataFrame, **keys: Any) -> dict[str, Any]:
    """A study of one task. Raman spectra are cropped to the fingerprint region."""
    task = {"name": name, "kind": "regression", "spectra": spectra, "target": TARGETS[name]}
    crop = {} if name in ("corn", "salmon") else {"crop": [400, 1800]}
    return {"task": [task | {"cluster": "sample"} | crop | keys]}
