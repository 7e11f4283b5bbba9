"""`transfer` on real pairs of setups, and on pairs that do not differ."""

import warnings
from typing import Any

import numpy as np
import polars as pl

import rqstats

from real_data import TARGETS, regression, thinned
from timing import print_header, print_row

CASES = [("sugar", "5 s", []), ("bioprocess", "anton_785", ["snv"]), ("corn", "m5", [])]
_DEALS = 20


def study(name: str, spectra: pl.DataFrame, home: str, steps: list[str]) -> dict[str, Any]:
    """With PLS, and errors in SDs of the home targets."""
    scale = list(spectra.filter(instrument=home)[TARGETS[name]].std().row(0))
    keys = {"setup": "instrument", "home": home, "fold": "fold", "loss_scale": scale}
    return regression(name, spectra, preprocess=steps, model="pls", **keys)


def real_pairs() -> None:
    print_header(
        "Home to new", "`none`", "Best remedy with 5, 10, 20", "`chosen`", "`harden`", "`own`"
    )
    for name, home, steps in CASES:
        rows = rqstats.transfer(study(name, thinned(name), home, steps), quiet=True).table(
            "transfers"
        )
        for (setup,), part in rows.group_by("setup", maintain_order=True):
            remedies = part.filter(pl.col("standards") > 0, pl.col("remedy") != "chosen")
            best = remedies.group_by("standards", maintain_order=True).agg(pl.col("error").min())
            named = (part.filter(remedy=remedy) for remedy in ("chosen", "harden", "own"))
            cells = (
                ", ".join(f"{error:.2f}" for error in each["error"])
                for each in (part.head(1), best, *named)
            )
            print_row(" ".join([name, home, "to", setup, *steps]), *cells)


def equal_pairs() -> None:
    """Each sample's replicates are dealt at random into two setups."""
    print_header("Replicates of", "No standard is needed")
    for name, home, steps in CASES[:2]:
        spectra = thinned(name).filter(instrument=home)
        needless = 0
        for seed in range(_DEALS):
            draw = pl.Series(np.random.default_rng(seed).random(spectra.height))
            side = (
                pl.col("draw").rank().over("sample") + pl.col("draw").first().over("sample") * 2
            ).floor() % 2
            dealt = spectra.with_columns(draw=draw).with_columns(
                instrument=side.cast(int).cast(str)
            )
            given = study(name, dealt, "0", steps) | {"transfer": {"remedies": "offset"}}
            rows = rqstats.transfer(given, quiet=True, flips=1000, jobs=1).table("transfers")
            needless += rows["recommended"][0]
        print_row(f"{name} {home}", f"{needless} of {_DEALS}")


if __name__ == "__main__":
    warnings.simplefilter("ignore", rqstats.RqstatsWarning)
    real_pairs()
    equal_pairs()
