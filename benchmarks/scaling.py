"""Time and memory at ten times the size, on synthetic data; the largest is Bacteria-ID's size."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from rqstats.stats.best_set import best_sets

from simulation import Simulated, as_table
from timing import Cost, command, print_header, print_row, timed

_STUDY = """\
protocols = ["fixed"]

[[task]]
name = "stand-in"
kind = "classification"
spectra = "spectra.parquet"
target = "isolate"
role = "role"
"""
_MOVED = """\
[[task]]
name = "stand-in"
kind = "regression"
spectra = "spectra.parquet"
target = ["a", "b", "c", "d"]
cluster = "sample"
setup = "instrument"
home = 0
"""


def infer(clusters: int, folder: Path) -> tuple[Cost, float]:
    simulated = Simulated("heavy-tailed", clusters, np.random.default_rng(0))
    names = ["mse", *(f"m{number}" for number in range(12))]
    table = as_table(
        simulated.y, {name: simulated.measure(at / 12) for at, name in enumerate(names)}
    )
    table.write_parquet(folder / "harms.parquet")
    return command(
        "infer", folder / "harms.parquet", "-o", folder / "out"
    ), table.estimated_size() / 1e6


def run(size: int, folder: Path) -> tuple[Cost, float]:
    """Thirty classes of 1,000 points; one spectrum in 22 is tested, as in Bacteria-ID."""
    rng = np.random.default_rng(0)
    axis = np.linspace(382, 1792, 1000, dtype=np.float32)
    bands = np.exp(-(((axis - rng.uniform(400, 1780, (40, 1))) / 9) ** 2)).astype(np.float32)
    heights = rng.uniform(0.2, 0.8, 40) + rng.normal(0, 0.05, (30, 40))
    isolate = np.arange(size) % 30
    turn = np.arange(size) // 30
    intensity = (heights[isolate] + rng.normal(0, 0.05, (size, 40))).astype(np.float32) @ bands
    intensity += 0.05 * rng.standard_normal(intensity.shape, np.float32)
    table = pl.DataFrame(
        {
            "spectrum_id": [f"s{number:06d}" for number in range(size)],
            "wavenumber": pl.Series(np.tile(axis, (size, 1))).arr.to_list(),
            "intensity": pl.Series(intensity).arr.to_list(),
            "isolate": isolate,
            "role": np.select([turn % 22 == 0, turn % 220 == 1], ["test", "validation"], "train"),
        }
    )
    table.write_parquet(folder / "spectra.parquet")
    (folder / "study.toml").write_text(_STUDY)
    return command(
        "run", folder / "study.toml", "-o", folder / "out", "--no-cache"
    ), table.estimated_size() / 1e6


def _two_setups(name: str, size: int, folder: Path, points: int = 1000) -> tuple[Cost, float]:
    """Four amounts in ten replicates of each sample, half of them on another instrument."""
    rng = np.random.default_rng(0)
    axis = np.linspace(400, 1800, points, dtype=np.float32)
    sample = np.arange(size) // 10
    is_new = np.arange(size) % 2
    amounts = rng.random((size // 10, 4), np.float32)[sample]
    bands = np.exp(-(((axis - rng.uniform(450, 1750, (4, 5, 1))) / 9) ** 2)).sum(axis=1)
    intensity = (1 + amounts @ bands + rng.normal(0, 0.05, (size, points))) * (1 + is_new[:, None])
    table = pl.DataFrame(amounts, list("abcd"), orient="row").with_columns(
        spectrum_id=pl.int_range(size).cast(str),
        wavenumber=pl.Series(np.tile(axis, (size, 1))).arr.to_list(),
        intensity=pl.Series(intensity.astype(np.float32)).arr.to_list(),
        sample=sample,
        instrument=is_new,
    )
    table.write_parquet(folder / "spectra.parquet")
    (folder / "study.toml").write_text(_MOVED)
    cost = command(name, folder / "study.toml", "-o", folder / name, "--no-cache")
    return cost, table.estimated_size() / 1e6


def fit(size: int, folder: Path) -> tuple[Cost, float]:
    return _two_setups("fit", size, folder)


def small_fit(points: int, folder: Path) -> tuple[Cost, float]:
    return _two_setups("fit", 200, folder, points)


def transfer(size: int, folder: Path) -> tuple[Cost, float]:
    return _two_setups("transfer", size, folder)


def best_set_seconds(candidates: int) -> float:
    """For twenty contests of 240 clusters, from close ones to clear ones."""
    rng = np.random.default_rng(0)
    contests = [
        rng.normal(np.linspace(0, spread, candidates)[:, None], 1, (candidates, 240)) / 100
        for spread in np.linspace(0.1, 1, 20)
    ]
    return timed(lambda: [best_sets([contest], 100_000, 1) for contest in contests], 3)[0] / 20


if __name__ == "__main__":
    few = best_set_seconds(40)
    many = best_set_seconds(400)
    print(f"A best set of 400 takes {many:.2f} s, {many / few:.1f} times that of 40.")
    print_header("Work", "Input in memory", "Time", "Peak memory", "Time, memory against a tenth")
    with tempfile.TemporaryDirectory() as scratch:
        for work, size, unit in (
            (infer, 500, "clusters"),
            (run, 6_600, "spectra"),
            (fit, 4_000, "spectra"),
            (small_fit, 2_000, "points"),
            (transfer, 4_000, "spectra"),
        ):
            before = None
            for scaled in (size, 10 * size):
                cost, megabytes = work(scaled, Path(scratch))
                ratios = (
                    ""
                    if before is None
                    else ", ".join(f"{a / b:.1f}x" for a, b in zip(cost, before, strict=True))
                )
                print_row(
                    f"`{work.__name__}`, {scaled:,} {unit}",
                    f"{megabytes:,.0f} MB",
                    f"{cost.seconds:.1f} s",
                    f"{cost.megabytes:,.0f} MB",
                    ratios,
                )
                before = cost
