"""The real studies that `trust.py` and `transfers.py` measure on."""

import os
from pathlib import Path
from typing import Any

import polars as pl

DATA = Path(os.environ.get("RQSTATS_DATA", Path(__file__).parents[2] / "shared")) / "data"
TARGETS = {
    "sugar": ["sucrose", "fructose", "maltose", "glucose"],
    "bioprocess": ["glucose", "acetate", "mgso4"],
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
    return spectra.with_columns(fold=(pl.col("sample").rank("dense") - 1) % 5)


def regression(name: str, spectra: pl.DataFrame, **keys: Any) -> dict[str, Any]:
    """A study of one task. Raman spectra are cropped to the fingerprint region."""
    task = {"name": name, "kind": "regression", "spectra": spectra, "target": TARGETS[name]}
    crop = {} if name == "corn" else {"crop": [400, 1800]}
    return {"task": [task | {"cluster": "sample"} | crop | keys]}
