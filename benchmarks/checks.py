"""`check` on real pairs of setups, on real days, under imitated drift, and its speed."""

import warnings
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d

import rqstats

from real_data import DATA, TARGETS, regression, with_setups
from timing import print_header, print_row, timed

PAIRS = [
    ("sugar", "5 s", "0.5 s"),
    ("sugar", "0.5 s", "5 s"),
    ("salmon", "450mW_10cm", "200mW_10cm"),
    ("salmon", "450mW_10cm", "450mW_20cm"),
    ("salmon", "450mW_10cm", "300mW_30cm"),
    ("bioprocess", "anton_785", "timegate"),
    ("corn", "m5", "mp5"),
]
check = partial(rqstats.check, quiet=True)


def spectra_of(name: str) -> pl.DataFrame:
    """Sugar is thinned to four spectra a well."""
    place = pl.int_range(pl.len()).over("sample", "instrument")
    step = pl.len().over("sample", "instrument") // 4
    return with_setups(name).filter(place % step == 0 if name == "sugar" else True)


def as_days(**days: pl.DataFrame) -> pl.DataFrame:
    parts = (
        spectra.select(
            "wavenumber", "intensity", spectrum_id=day + pl.col("spectrum_id"), day=pl.lit(day)
        )
        for day, spectra in days.items()
    )
    return pl.concat(parts, how="vertical_relaxed")


def drifted(spectra: pl.DataFrame, shift: float, width: float, gain: float, tilt: float) -> Any:
    """On a fine axis, so that the imitation shares no code or shortcut with `check`."""
    axis = spectra["wavenumber"][0].to_numpy().astype(float)
    fine = np.arange(axis[0], axis[-1], 0.25)
    x = CubicSpline(axis, np.array(spectra["intensity"].to_list(), float), axis=1)(fine)
    x = gaussian_filter1d(x, max(width, 1e-6) / 2.355 / 0.25, mode="nearest")
    response = gain * np.exp(tilt * (2 * (axis - axis[0]) / np.ptp(axis) - 1))
    rows = [response * np.interp(axis - shift, fine, row) for row in x]
    return spectra.with_columns(intensity=pl.Series(rows), wavenumber=pl.lit(axis.tolist()))


def _misses(table: pl.DataFrame, spectra: pl.DataFrame, name: str) -> Any:
    observed = spectra[TARGETS[name]].to_numpy()
    return table["predicted"].to_numpy().reshape(observed.shape) - observed


def real_pair(name: str, home: str, new: str, folds: int = 5) -> tuple[Any, Counter[str]]:
    """The clean, foretold, real and corrected RMSE in SDs, and the verdicts."""
    spectra = spectra_of(name).filter(pl.col("instrument").is_in([home, new]))
    spreads = spectra.filter(instrument=home)[TARGETS[name]].to_numpy().std(axis=0)
    squares = []
    verdicts = Counter[str]()
    for fold in range(folds):
        train = spectra.remove(fold=fold)
        model = rqstats.load_model(
            rqstats.fit(regression(name, train.filter(instrument=home)), quiet=True)
        )
        in_both = train.filter(pl.col("instrument").n_unique().over("sample") == 2)
        sample = in_both.filter(pl.col("sample").rank("dense") == 2 + fold)
        before, after = (sample.filter(instrument=setup) for setup in (home, new))
        days = as_days(a1=before, a2=before, a3=before, b=after)
        checked = check(days, model=model, reference="a*")
        verdicts[checked.table("checks")["verdict"][-1]] += 1
        errors = checked.table("check_errors").filter(day="b")["clean_rmse", "expected_rmse"]
        test = spectra.filter(fold=fold, instrument=new)
        real = (_misses(model.predict(test, check=each), test, name) for each in (None, checked))
        squares.append([*errors.to_numpy().T ** 2, *((each**2).mean(axis=0) for each in real)])
        if checked.table("checks")["verdict"][-1] == "stop":  # which corrects nothing
            squares[-1][-1] = np.nan * spreads
    means = np.ma.masked_invalid(squares).mean(axis=0).filled(np.nan)
    return np.sqrt((means / spreads**2).mean(axis=1)), verdicts


def salmon_model() -> Any:
    spectra = with_setups("salmon").filter(instrument="450mW_10cm")
    return rqstats.load_model(rqstats.fit(regression("salmon", spectra), quiet=True))


def false_alarms(model: Any, every: int = 1) -> float:
    """The share of cyclohexane's other days that is not steady, over choices of three."""
    spectra = pl.read_parquet(DATA / "salmon/cyclohexane.parquet")
    choices = list(combinations(spectra["day"].unique().sort(), 3))[::every]
    rows = pl.concat(
        check(spectra, model=model, reference=list(days)).table("checks") for days in choices
    )
    return float(np.mean(rows.remove("is_reference")["verdict"].to_numpy() != "steady"))


def a_month() -> Iterator[list[float]]:
    """For each week of a growing drift: the shares missed and `ok`, without and with `check`."""
    spectra = with_setups("sugar").filter(instrument="0.5 s")
    train = spectra.filter(pl.col("fold") > 0).gather_every(8)
    model = rqstats.load_model(rqstats.fit(regression("sugar", train), quiet=True))
    sample = spectra.filter(pl.min_horizontal(TARGETS["sugar"]) > 0.1, pl.col("fold") > 0)
    sample = sample.filter(pl.col("sample") == pl.min("sample"))
    days = {f"day{number}": sample.sample(4, seed=number) for number in range(5)}
    for week in range(4):
        shares = []
        for number in range(5 * week + 1, 5 * week + 6):
            grown = number / 20
            drift = partial(
                drifted, shift=3 * grown, width=8 * grown, gain=1 - 0.2 * grown, tilt=0.05 * grown
            )
            today = as_days(**days, today=drift(sample.sample(4, seed=100 + number)))
            checked = check(today, model=model, reference="day*")
            test = drift(spectra.filter(fold=0).sample(200, seed=number))
            shares.append(
                [_missed_and_ok(model.predict(test, check=each), test) for each in (None, checked)]
            )
        yield np.mean(shares, axis=0).ravel().tolist()


def _missed_and_ok(table: pl.DataFrame, spectra: pl.DataFrame) -> tuple[Any, Any]:
    observed = pl.Series(spectra[TARGETS["sugar"]].to_numpy().ravel())
    is_ok = table["status"] == "ok"
    return (
        is_ok & ~observed.is_between(table["conf_low"], table["conf_high"])
    ).mean(), is_ok.mean()


def speed() -> None:
    """On the sugar of the bundled example's size."""
    spectra = spectra_of("sugar").filter(instrument="0.5 s")
    study = regression("sugar", spectra.filter(pl.col("sample").rank("dense") % 2 == 0))
    fitting, fitted = timed(partial(rqstats.fit, study, quiet=True))
    model = rqstats.load_model(fitted)
    sample = spectra.filter(pl.col("sample") == pl.min("sample"))
    days = {f"day{n}": drifted(sample.sample(3, seed=n), n / 100, n / 50, 1, 0) for n in range(365)}
    year = as_days(**days)
    seconds, checked = timed(partial(check, year, model=model, reference=["day0", "day1", "day2"]))
    print(f"A year of checks takes {seconds / fitting:.2f} times one fit.")
    every = with_setups("sugar").filter(instrument="0.5 s")
    today = drifted(every, 3.64, 7.28, 1, 0)
    plain = timed(partial(model.predict, drifted(every, 0, 0, 1, 0)), 5)[0]
    following = timed(partial(model.predict, today, check=checked), 5)[0]
    verdict = checked.table("checks")["verdict"][-1]
    print(f"Following the verdict {verdict} takes {following / plain:.2f} times predict.")


if __name__ == "__main__":
    warnings.simplefilter("ignore", rqstats.RqstatsWarning)
    speed()
    print(f"False alarms on cyclohexane: {false_alarms(salmon_model()):.1%}")
    print_header("Week", "Missed", "`ok`", "With --check: missed", "`ok`")
    for week, shares in enumerate(a_month(), 1):
        print_row(week, *(f"{share:.0%}" for share in shares))
    print_header("Home to new", "Clean", "Foretold", "Real", "Corrected", "Verdicts")
    for name, home, new in PAIRS:
        errors, verdicts = real_pair(name, home, new)
        print_row(f"{name} {home} to {new}", *(f"{error:.2f}" for error in errors), dict(verdicts))
