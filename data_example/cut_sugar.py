"""Cut data_example/sugar from the whole sugar data: python data_example/cut_sugar.py DATA.

DATA holds spectra.parquet (0.5 s), long_exposure.parquet (5 s) and, somewhere below it, one of the
instrument's own files, whose axes the files to predict are given.
"""

import sys
from pathlib import Path

import polars as pl

HERE = Path(__file__).with_name("sugar")
TARGETS = ["sucrose", "fructose", "maltose", "glucose"]
# The third has a real cosmic ray, at 863 cm-1.
TO_PREDICT = [
    "a01-p01-r02-m01-rep01",
    "d12-p03-r02-m01-rep01",
    "b10-p01-r04-m01-rep01",
    "c06-p02-r02-m01-rep01",
]
OTHER_RAY = "a05-p03-r05-m01-rep04"


def cut(spectra: pl.DataFrame, wells: pl.Series, exposure: str) -> pl.DataFrame:
    """Four spectra of each well, spread over the day, from 300 to 1500 cm-1."""
    axis = spectra["wavenumber"][0]
    points = pl.col("wavenumber", "intensity").list.slice(
        (axis < 300).sum(), axis.is_between(300, 1500).sum()
    )
    spread = pl.int_range(pl.len()).over("well") % (pl.len().over("well") // 4) == 0
    kept = spectra.sort("spectrum_id").filter(pl.col("well").is_in(wells.implode()), spread)
    name = pl.format(
        "{}-{}-{}",
        "well",
        pl.lit(exposure.replace(" ", "")),
        pl.int_range(1, pl.len() + 1).over("well"),
    )
    return kept.select(
        name.alias("spectrum_id"), "well", pl.lit(exposure).alias("exposure"), *TARGETS, points
    )


def main(data: Path) -> None:
    short, long = (
        pl.read_parquet(data / f"{name}.parquet") for name in ("spectra", "long_exposure")
    )
    new = short.filter(pl.col("spectrum_id").str.contains_any(TO_PREDICT))
    rayed = short.filter(pl.col("spectrum_id").str.ends_with(OTHER_RAY))
    wells = pl.Series(sorted({*short["well"]} - {*new["well"], *rayed["well"]})[::2])
    (HERE / "new").mkdir(parents=True, exist_ok=True)
    both = pl.concat([cut(short, wells, "0.5 s"), cut(long, wells, "5 s")], how="vertical_relaxed")
    both.write_parquet(HERE / "spectra.parquet", compression_level=19)
    axes = pl.read_csv(
        min(data.rglob("*_RD1_M1_R1.csv")), columns=["Pixel", "wl", "cm-1"]
    ).drop_nulls()
    for well, intensity in new["well", "intensity"].rows():
        axes.with_columns(Intensity=pl.Series(intensity)).write_csv(HERE / "new" / f"{well}.csv")
    new.select(pl.col("well").alias("spectrum_id"), "well", *TARGETS).write_csv(HERE / "known.csv")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
