"""How kept models do on samples that `fit` never saw, beside a plain interval and Q and T2."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from scipy.ndimage import gaussian_filter1d, minimum_filter1d

import rqstats
from rqstats.io.spectra_table import spectra_frame, spectrum_set
from rqstats.perturbations import PERTURBATIONS
from rqstats.perturbations.damage import Damage

from real_data import DATA, TARGETS, regression, with_setups
from timing import print_header, print_row

# Data, home, steps, and the number of samples to fit on.
CASES = [
    ("sugar", "0.5 s", [], 192),
    ("sugar", "0.5 s", [], 15),
    ("sugar", "5 s", ["snv"], 192),
    ("bioprocess", "anton_785", ["snv"], 43),
    ("corn", "mp5", [], 64),
]
KINDS = (
    *("baseline", "independent_noise", "correlated_noise", "shift", "broadening", "gain", "tilt"),
    *("cosmic_rays", "fluorescence", "shot_noise"),
)
ALPHAS = (0.03, 0.1, 0.4)  # none of them is the trial's


class Judged:
    """A kept model, and the usual rivals that are set on its clean spectra alone."""

    def __init__(self, name: str, train: pl.DataFrame, steps: list[str]) -> None:
        self.targets = TARGETS[name]
        results = rqstats.fit(regression(name, train, preprocess=steps), quiet=True)
        self.model = rqstats.load_model(results)
        tested = results.table("test_predictions")
        misses = (
            (tested["predicted"] - tested["observed"]).to_numpy().reshape(-1, len(self.targets))
        )
        samples = train["sample"].n_unique()
        self.plain = np.quantile(abs(misses), min(0.95 * (samples + 1) / samples, 0.995), axis=0)
        self.limits = np.quantile(self._q_and_t2(train), 0.99, axis=0)

    def _q_and_t2(self, spectra: pl.DataFrame) -> Any:
        readings = self.model._kept.answers(list(spectrum_set(spectra))).readings
        return np.column_stack([readings.energies.sum(axis=1), readings.t2])

    def on(self, spectra: pl.DataFrame) -> dict[str, float]:
        table = self.model.predict(spectra)
        observed = spectra[self.targets].to_numpy()
        misses = abs(table["predicted"].to_numpy().reshape(observed.shape) - observed)
        half = (table["conf_high"] - table["predicted"]).to_numpy().reshape(observed.shape)
        is_ok = (table["status"] == "ok").to_numpy().reshape(observed.shape)
        passes = (self._q_and_t2(spectra) <= self.limits).all(axis=1, keepdims=True)
        return {
            "covers": (misses <= half).mean(),
            "plain": (misses <= self.plain).mean(),
            "ok": is_ok.mean(),
            "passes": passes.mean(),
            "width": np.mean(half.mean(axis=0) / self.plain),
            "missed": (is_ok & (misses > half)).mean(),
            "rivals_missed": (passes & (misses > self.plain)).mean(),
        }


def after(damage: Damage, spectra: pl.DataFrame) -> pl.DataFrame:
    done = list(map(damage, spectrum_set(spectra)))
    axes = [each.wavenumber for each in done]
    rows = [each.intensity for each in done]
    frame = spectra_frame([each.id for each in done], axes, rows)
    return frame.hstack(spectra.drop(frame.columns))


def damaged(spectra: pl.DataFrame) -> Iterator[pl.DataFrame]:
    for kind in KINDS:
        for alpha in ALPHAS:
            yield after(Damage(PERTURBATIONS.get(kind), alpha, 1), spectra)


def shares(*values: Any) -> str:
    return ", ".join(f"{value:.2f}" for value in values)


def regressions() -> None:
    print_header(
        "Fitted on (samples)",
        "Clean: covers, `ok`, width over plain",
        "Clean: plain covers, within Q and T²",
        "Damaged: worst coverage, plain's",
        "Damaged: worst missed, that of plain with Q and T²",
        "Other setups: covers, plain, `ok`",
    )
    for name, home, steps, samples in CASES:
        spectra = with_setups(name)
        train = spectra.filter(pl.col("fold") > 0, instrument=home)
        names = np.random.default_rng(0).permutation(train["sample"].unique().sort())[:samples]
        judged = Judged(name, train.filter(pl.col("sample").is_in(list(names))), steps)
        test = spectra.filter(fold=0)
        at_home = test.filter(instrument=home)
        clean = judged.on(at_home)
        under = pl.DataFrame(
            map(judged.on, damaged(at_home.gather_every(1 + at_home.height // 400)))
        )
        others = map(
            judged.on, test.filter(pl.col("instrument") != home).partition_by("instrument")
        )
        print_row(
            " ".join([name, home, *steps, f"({len(names)})"]),
            shares(clean["covers"], clean["ok"], clean["width"]),
            shares(clean["plain"], clean["passes"]),
            shares(under["covers"].min(), under["plain"].min()),
            shares(under["missed"].max(), under["rivals_missed"].max()),
            "; ".join(shares(other["covers"], other["plain"], other["ok"]) for other in others),
        )


def minerals() -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """The library, the groups that are held out of it, and the minerals that it lacks."""
    table = pl.read_parquet(DATA / "rruff/spectra.parquet")
    grid = np.arange(216.0, 1797, 2)
    x = np.array([np.interp(grid, each.wavenumber, each.intensity) for each in spectrum_set(table)])
    x -= gaussian_filter1d(minimum_filter1d(gaussian_filter1d(x, 1.5), 41), 15)
    table = spectra_frame(list(table["spectrum_id"]), [grid] * len(x), list(x)).hstack(
        table["mineral", "group"]
    )
    lacks = pl.col("mineral").rank("dense") % 7 == 0
    held = ((pl.col("group").n_unique() >= 3) & (pl.col("group") == pl.col("group").max())).over(
        "mineral"
    )
    return table.filter(~lacks & ~held), table.filter(~lacks & held), table.filter(lacks)


def classes() -> None:
    print_header(
        "Task", "Accuracy", "Mean confidence", "`ok`", "Right among `ok`", "Unknown is `ok`"
    )
    cells = pl.read_parquet(DATA / "cells_sers/spectra.parquet")
    is_test = pl.col("role") == "test"
    library, held, unknown = minerals()
    cases: list[tuple[dict[str, Any], pl.DataFrame]] = [
        (
            {"name": "cells", "kind": "classification", "spectra": cells.filter(~is_test)}
            | {"target": "label", "group": "spectrum_id", "crop": [396, 1814]},
            cells.filter(is_test),
        ),
        (
            {"name": "minerals", "kind": "retrieval", "spectra": library, "target": "mineral"}
            | {"group": "group", "task_grid": {"start": 216, "stop": 1796, "step": 2}},
            held,
        ),
    ]
    for task, test in cases:
        model = rqstats.load_model(rqstats.fit({"task": [task]}, quiet=True))
        table = model.predict(test)
        right = table["predicted_class"] == test[task["target"]]
        is_ok = table["status"] == "ok"
        found = right.mean(), table["confidence"].mean(), is_ok.mean(), right.filter(is_ok).mean()
        passes = shares((model.predict(unknown)["status"] == "ok").mean()) if test is held else ""
        print_row(task["name"], *map(shares, found), passes)


if __name__ == "__main__":
    warnings.simplefilter("ignore", rqstats.RqstatsWarning)
    regressions()
    classes()
