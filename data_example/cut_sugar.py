"""Cut data_example/sugar from the whole sugar data: python data_example/cut_sugar.py DATA.

DATA holds spectra.parquet (0.5 s), long_exposure.parquet (5 s) and, somewhere below it, one of the
instrument's own files, whose axes the files to predict are given.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d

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


def save_drifted(spectra: pl.DataFrame, share: float, path: Path) -> None:
    """With that share of an imitated drift: 2 cm-1 higher, a little wider, and 15% weaker."""
    axis = spectra["wavenumber"][0].to_numpy().astype(float)
    x = np.array(spectra["intensity"].to_list(), float)
    x = CubicSpline(axis, x, axis=1)(axis - 2 * share)
    x += 0.5 * share * (gaussian_filter1d(x, 1) - x)
    columns = {f"scan {number}": row * (1 - 0.15 * share) for number, row in enumerate(x, 1)}
    table = pl.DataFrame(columns).select(pl.all().round().cast(int))
    table = table.insert_column(0, pl.Series("Raman shift", axis.round(3)))
    path.parent.mkdir(exist_ok=True)
    table.filter(pl.col("Raman shift").is_between(300, 1500)).write_csv(path)


def save_checks(well: pl.DataFrame) -> None:
    """Three of one well's spectra for each weekday of four weeks. The last two drift."""
    rng = np.random.default_rng(0)
    for number in range(20):
        name = f"2026-03-{2 + number + number // 5 * 2:02d}_check.csv"
        drawn = well[rng.choice(well.height, 3, replace=False)]
        save_drifted(drawn, max(0, number - 9) / 10, HERE / "checks" / name)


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
        if well != "B10_1":
            save_drifted(new.filter(well=well), 1, HERE / "drifted" / f"{well}.csv")
        axes.with_columns(Intensity=pl.Series(intensity)).write_csv(HERE / "new" / f"{well}.csv")
    spare = short.remove(pl.col("well").is_in([*wells, *new["well"], *rayed["well"]]))
    save_checks(
        spare.filter(pl.min_horizontal(TARGETS) > 0.1).filter(pl.col("well") == pl.min("well"))
    )
    new.select(pl.col("well").alias("spectrum_id"), "well", *TARGETS).write_csv(HERE / "known.csv")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
