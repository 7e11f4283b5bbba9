"""How kept models do on samples that `fit` never saw, beside a plain interval and Q and T2."""

import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl

import rqstats
from rqstats.io.spectra_table import spectra_frame, spectrum_set
from rqstats.perturbations import PERTURBATIONS
from rqstats.perturbations.damage import Damage

from real_data import DATA, TARGETS, minerals, regression, thinned, with_setups
from timing import print_header, print_row

# Data, home, steps, and the number of samples to fit on.
CASES = [
    ("sugar", "0.5 s", [], 192),
    ("sugar", "0.5 s", [], 15),
    ("sugar", "5 s", ["snv"], 192),
    ("bioprocess", "anton_785", ["snv"], 43),
    ("corn", "mp5", [], 64),
]
MOVES = [
    ("sugar", "5 s", "0.5 s", []),
    ("bioprocess", "anton_785", "anton_532", ["snv"]),
    ("bioprocess", "anton_785", "timegate", ["snv"]),
    ("corn", "m5", "mp5", []),
    ("corn", "m5", "mp6", []),
]
KINDS = (
    *("baseline", "independent_noise", "correlated_noise", "shift", "broadening", "gain", "tilt"),
    *("cosmic_rays", "fluorescence", "shot_noise"),
)
ALPHAS = (0.03, 0.1, 0.4)  # none of them is the trial's


class Passing(NamedTuple):
    """The shares of some spectra that are `ok`, and within plain limits of Q and T2."""

    ok: float
    plain: float


class Limited:
    """A kept model, and limits of Q and T2 at their 99% points among its own spectra."""

    def __init__(self, study: dict[str, Any], **options: Any) -> None:
        self.results = rqstats.fit(study, quiet=True, **options)
        self.model = rqstats.load_model(self.results)
        self.limits = np.quantile(self._q_and_t2(study["task"][0]["spectra"]), 0.99, axis=0)

    def _q_and_t2(self, spectra: pl.DataFrame) -> Any:
        kept = self.model._kept
        readings = kept.answers(kept.gridded(list(spectrum_set(spectra)))).readings
        return np.column_stack([readings.energies.sum(axis=1), readings.t2])

    def passes(self, spectra: pl.DataFrame) -> Any:
        return (self._q_and_t2(spectra) <= self.limits).all(axis=1, keepdims=True)

    def passing(self, **sets: pl.DataFrame) -> dict[str, Passing]:
        return {
            name: Passing(
                (self.model.predict(spectra)["status"].to_numpy() == "ok").mean(),
                self.passes(spectra).mean(),
            )
            for name, spectra in sets.items()
        }


class Judged(Limited):
    """A regression, with the plain interval that its clean errors alone would give."""

    def __init__(self, name: str, train: pl.DataFrame, steps: list[str]) -> None:
        super().__init__(regression(name, train, preprocess=steps))
        self.targets = TARGETS[name]
        tested = self.results.table("test_predictions")
        misses = (
            (tested["predicted"] - tested["observed"]).to_numpy().reshape(-1, len(self.targets))
        )
        samples = train["sample"].n_unique()
        self.plain = np.quantile(abs(misses), min(0.95 * (samples + 1) / samples, 0.995), axis=0)

    def on(self, spectra: pl.DataFrame) -> dict[str, float]:
        table = self.model.predict(spectra)
        observed = spectra[self.targets].to_numpy()
        misses = abs(table["predicted"].to_numpy().reshape(observed.shape) - observed)
        half = (table["conf_high"] - table["predicted"]).to_numpy().reshape(observed.shape)
        is_ok = (table["status"] == "ok").to_numpy().reshape(observed.shape)
        passes = self.passes(spectra)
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


def sugar_without_maltose(spectra_a_well: int = 32) -> dict[str, Passing]:
    """Fitted on four fifths of the wells that have none; the foreign ones have 0.2 mol/L."""
    sugar = with_setups("sugar").filter(instrument="0.5 s")
    sugar = sugar.filter(pl.int_range(pl.len()).over("sample") % (32 // spectra_a_well) == 0)
    without = sugar.filter(maltose=0)
    is_held = pl.col("sample").rank("dense") % 5 == 0
    study = regression("sugar", without.remove(is_held), target=["sucrose", "fructose", "glucose"])
    foreign = sugar.filter((pl.col("maltose") - 0.2).abs() < 0.01)
    return Limited(study).passing(clean=without.filter(is_held), foreign=foreign)


def library_of(size: int, seed: int, is_single: bool = False) -> dict[str, Passing]:
    """Of that many minerals with three specimens or more, less one each or with only one."""
    table = minerals().filter(pl.col("group").n_unique().over("mineral") >= 3)
    names = np.random.default_rng(seed).permutation(table["mineral"].unique().sort()).tolist()
    known = table.filter(pl.col("mineral").is_in(names[:size]))
    is_held = (pl.col("group") == pl.col("group").max()).over("mineral")
    if is_single:
        is_held = (pl.col("group") != pl.col("group").min()).over("mineral")
        known = known.filter(is_held | pl.col("group").is_first_distinct())
    task = {"name": "minerals", "kind": "retrieval", "target": "mineral", "group": "group"}
    judged = Limited({"task": [task | {"spectra": known.remove(is_held)}]})
    foreign = table.filter(pl.col("mineral").is_in(names[size : size + 30]))
    return judged.passing(clean=known.filter(is_held), foreign=foreign)


def cells() -> dict[str, Passing]:
    """Fitted on their train and validation spectra. The blanks are noise of the same size."""
    table = pl.read_parquet(DATA / "cells_sers/spectra.parquet")
    is_test = pl.col("role") == "test"
    task = {"name": "cells", "kind": "classification", "target": "label", "group": "spectrum_id"}
    judged = Limited({"task": [task | {"spectra": table.remove(is_test), "crop": [396, 1814]}]})
    test = table.filter(is_test)
    x = np.array(test["intensity"].to_list())
    noise = np.diff(x[:, 150:850]).std(axis=1, keepdims=True) / np.sqrt(2)
    blanks = noise * np.random.default_rng(0).standard_normal(x.shape)
    return judged.passing(
        clean=test, foreign=test.with_columns(intensity=pl.Series(blanks.tolist()))
    )


def foreign_samples() -> None:
    print_header("Fitted on", "Foreign", "Clean: `ok`, within Q and T²", "Foreign: the same")
    for name, foreign, found in [
        ("sugar without maltose", "0.2 mol/L of maltose", [sugar_without_maltose()]),
        ("cells", "blanks", [cells()]),
        ("30 minerals, five draws", "30 others", [library_of(30, seed) for seed in range(5)]),
        (
            "40 minerals, a spectrum each",
            "30 others",
            [library_of(40, seed, True) for seed in range(5)],
        ),
    ]:
        means = (np.mean([each[kind] for each in found], axis=0) for kind in ("clean", "foreign"))
        print_row(name, foreign, *(shares(*mean) for mean in means))


def moved_models() -> None:
    """With the first standards that `fit` lists, on the other samples. Each fold is held out."""
    print_header("Home to new", "Standards", "`ok` in each fold", "Covers")
    for name, home, new, steps in MOVES:
        spectra = thinned(name).filter(pl.col("instrument").is_in([home, new]))
        keys = {"setup": "instrument", "home": home, "preprocess": steps}
        in_both = spectra.filter(pl.col("instrument").n_unique().over("sample") == 2)["sample"]
        found: dict[int, list[tuple[Any, Any]]] = {10: [], 20: []}
        for fold in range(5):
            train = spectra.remove(fold=fold)
            test = spectra.filter(fold=fold, instrument=new)
            listed = rqstats.fit(regression(name, train, model="pls", **keys), quiet=True).table(
                "standards"
            )
            order = listed["cluster"].filter(listed["cluster"].is_in(list(in_both)))
            for count, of_folds in found.items():
                is_measured = (pl.col("instrument") == home) | pl.col("sample").is_in(
                    list(order[:count])
                )
                study = regression(name, train.filter(is_measured), **keys)
                kept = rqstats.fit(study, to=new, remedy="rescale+update", quiet=True)
                table = rqstats.load_model(kept).predict(test)
                observed = pl.Series(test[TARGETS[name]].to_numpy().ravel())
                covered = observed.is_between(table["conf_low"], table["conf_high"])
                of_folds.append(((table["status"] == "ok").mean(), covered.mean()))
        for count, of_folds in found.items():
            ok, covers = np.transpose(of_folds)
            print_row(
                " ".join([name, home, "to", new, *steps]), count, shares(*ok), shares(covers.mean())
            )


if __name__ == "__main__":
    warnings.simplefilter("ignore", rqstats.RqstatsWarning)
    regressions()
    foreign_samples()
    moved_models()
